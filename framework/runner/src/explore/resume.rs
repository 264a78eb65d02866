//! `sweep --resume`: takes the runs that the same sweep has made before, in place of new ones.

use std::fs;
use std::path::Path;

use anyhow::Result;
use rollcage_core::history::{Ending, Fact, Record};
use rollcage_core::scenario::Scenario;
use rollcage_judge::{Status, Verdict};

use super::{Explorer, Plan, check_empty};
use crate::failure::Failure;
use crate::layout::{HISTORY, NO_FAULT, SPLIT};
use crate::saved;

impl Plan {
    /// Refuses a folder that holds anything but this sweep.
    pub(super) fn check_folder(&self, base: &Scenario, path: &Path) -> Result<(), Failure> {
        let first = path.join(NO_FAULT);
        if !self.resumes || !first.join(HISTORY).exists() {
            return check_empty(path);
        }
        let header = saved::header(&first).map_err(|error| Failure::bad_input(format!("{error:#}")))?;
        match header.campaign == Some(self.id(base)) {
            true => Ok(()),
            false => Err(Failure::cannot_resume(
                path,
                "the scenario, its files, --fault, --seed, --batch or --pairs have changed",
            )),
        }
    }
}

impl Explorer {
    /// Puts the runs that were split back where they were made, as the sweep goes through them again.
    pub(super) fn take_up(&self) -> Result<(), Failure> {
        let (out, images) = (&self.out.path, self.runner.images_of(&self.base.original));
        if saved::header(&out.join(NO_FAULT)).is_ok_and(|header| header.images.as_ref() != images) {
            return Err(Failure::cannot_resume(out, "the images have changed"));
        }
        for run in out.join(SPLIT).read_dir().into_iter().flatten().flatten() {
            fs::rename(run.path(), out.join(run.file_name())).map_err(anyhow::Error::from)?;
        }
        Ok(())
    }

    /// The verdict on this scenario's run in the output folder, if that has failed or has reached its end.
    pub(super) fn earlier(&self, scenario: &Scenario) -> Option<Verdict> {
        let folder = self.out.path.join(&*scenario.name);
        let (header, verdict) = saved::judge_with_header(&folder).ok()?;
        let note = |is_whole: &mut bool, record: &Record| *is_whole |= record.fact == Fact::End(Ending::Finished);
        let counts = verdict.status == Status::Failed || saved::replay(&folder, |_| false, note).ok()?.1;
        // Another release of Rollcage may give the same name to other faults.
        (counts && header.campaign == self.id && header.scenario.faults == scenario.faults).then_some(verdict)
    }
}
