//! `--resume`: takes up a campaign in the folder where it stopped.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rollcage_core::history::{Ending, Fact};

use super::{Campaign, FILE, Planned};
use crate::exit::Failure;
use crate::saved::replay;

const SET_ASIDE: &str = ".unfinished";

impl Campaign {
    /// Refuses to go on with anything but what was begun, since the report would mix the two.
    pub fn check_same_as(&self, begun: &Self, out: &Path) -> Result<(), Failure> {
        let differing =
            self.runs.iter().chain(&begun.runs).find(|run| !self.runs.contains(run) || !begun.runs.contains(run));
        let cause = match differing {
            Some(run) => format!("{} is not as it was planned", run.label()),
            None if self.shard != begun.shard => format!("it is shard {}/{}", begun.shard.index, begun.shard.count),
            None => return Ok(()),
        };
        Err(Failure::bad_input(format!("{}: cannot resume: {cause}", out.join(FILE).display())))
    }

    /// The runs of this shard that the output folder, if there is one yet, does not hold as finished.
    pub fn due_in(&self, out: Option<&Path>, seed: Option<u64>) -> Vec<&Planned> {
        self.in_order(seed)
            .into_iter()
            .filter(|run| !out.is_some_and(|out| Self::has_finished(&out.join(run.label()))))
            .collect()
    }

    /// Whether the run came to its end, whatever its verdict. A failure is never run again in hope of a pass.
    fn has_finished(folder: &Path) -> bool {
        let ended = replay(folder, |_| false, |ended, record| *ended = record.fact == Fact::End(Ending::Finished));
        let has_failed =
            || crate::saved::judge_folder(folder).is_ok_and(|verdict| verdict.status == rollcage_judge::Status::Failed);
        ended.is_ok_and(|(_, ended)| ended) || has_failed()
    }

    /// Moves what an unfinished run left out of the way of the next try.
    pub fn set_aside(out: &Path, label: &str) -> Result<()> {
        let (from, attic) = (out.join(label), out.join(SET_ASIDE));
        if !from.exists() {
            return Ok(());
        }
        let free = (1..).map(|number| attic.join(format!("{label}-{number}"))).find(|path| !path.exists());
        let moved = fs::create_dir_all(&attic).and_then(|()| fs::rename(&from, free.unwrap_or_default()));
        moved.with_context(|| format!("cannot move {}", from.display()))
    }
}
