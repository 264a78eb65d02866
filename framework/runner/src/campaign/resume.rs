//! `--resume`: takes up a campaign in the folder where it stopped.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rollcage_judge::Status;

use super::folders::open_run;
use super::{Campaign, Planned};
use crate::failure::Failure;
use crate::layout::CAMPAIGN;

const SET_ASIDE: &str = ".unfinished";

impl Campaign {
    /// Refuses to go on with anything but what was begun, since the report would mix the two.
    pub fn check_same_as(&self, begun: &Self, out: &Path) -> Result<(), Failure> {
        let differing =
            self.runs.iter().chain(&begun.runs).find(|run| !self.runs.contains(run) || !begun.runs.contains(run));
        // A file that was not there at first may be one that the tool has written.
        let changed = begun.files.iter().find_map(|(name, files)| {
            files.iter().find(|(path, digest)| self.files.get(name).and_then(|now| now.get(*path)) != Some(digest))
        });
        let cause = match differing {
            Some(run) => format!("{} is not as it was planned", run.label()),
            None if self.shard != begun.shard => format!("it is shard {}/{}", begun.shard.index, begun.shard.count),
            None => match changed {
                Some((path, _)) => format!("{path} has changed"),
                None => return Ok(()),
            },
        };
        Err(Failure::cannot_resume(&out.join(CAMPAIGN), &cause))
    }

    /// The runs of this shard that the output folder, if there is one yet, does not hold as finished.
    pub fn due_in(&self, out: Option<&Path>, seed: Option<u64>) -> Vec<&Planned> {
        self.in_order(seed)
            .into_iter()
            .filter(|run| !out.is_some_and(|out| self.has_verdict(&out.join(run.label()))))
            .collect()
    }

    /// A failure is never run again in hope of a pass. A run that proved nothing is.
    fn has_verdict(&self, folder: &Path) -> bool {
        matches!(open_run(folder.into(), Some(self)).verdict.status, Status::Passed | Status::Failed)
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
