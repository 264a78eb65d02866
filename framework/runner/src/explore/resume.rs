//! `sweep --resume`: takes the runs that the same sweep has made before, in place of new ones.

use std::fs;
use std::path::Path;

use anyhow::Result;
use rollcage_core::scenario::Scenario;
use rollcage_judge::Verdict;
use sha2::{Digest, Sha256};

use super::{Explorer, Plan, check_empty};
use crate::campaign;
use crate::failure::Failure;
use crate::layout::{HISTORY, NO_FAULT, SPLIT};
use crate::saved;
use crate::selection::programs;

impl Plan {
    /// Each history of a sweep has this. It covers all that decides which runs there are, and what they prove.
    pub(super) fn id(&self, base: &Scenario) -> String {
        let inputs =
            (&self.faults, self.seed, self.pairs, self.batch, campaign::digest(base, base), programs::digests(base));
        format!("{:.16x}", Sha256::digest(format!("{inputs:?}")))
    }

    /// Refuses a folder that holds anything but this sweep.
    pub(super) fn check_folder(&self, base: &Scenario, path: &Path) -> Result<(), Failure> {
        let first = path.join(NO_FAULT);
        if !self.resumes || !first.join(HISTORY).exists() {
            return check_empty(path);
        }
        let header = saved::header(&first).map_err(|error| Failure::bad_input(format!("{error:#}")))?;
        match header.campaign == Some(self.id(base)) {
            true => Ok(()),
            false => Err(refusal(path, "the scenario, its files, --fault, --seed, --batch or --pairs have changed")),
        }
    }
}

fn refusal(out: &Path, cause: &str) -> Failure {
    Failure::bad_input(format!("{}: cannot resume: {cause}", out.display()))
}

impl Explorer {
    /// Puts the runs that were split back where they were made, as the sweep goes through them again.
    pub(super) fn take_up(&self) -> Result<(), Failure> {
        let (out, images) = (&self.out.path, self.runner.images_of(&self.base.original));
        if saved::header(&out.join(NO_FAULT)).is_ok_and(|header| header.images.as_ref() != images) {
            return Err(refusal(out, "the images have changed"));
        }
        for run in out.join(SPLIT).read_dir().into_iter().flatten().flatten() {
            fs::rename(run.path(), out.join(run.file_name())).map_err(anyhow::Error::from)?;
        }
        Ok(())
    }

    /// The verdict on the run of this scenario that is in the output folder already.
    pub(super) fn earlier(&self, scenario: &Scenario) -> Option<Verdict> {
        let (header, verdict) = saved::judge_with_header(&self.out.path.join(&*scenario.name)).ok()?;
        // Another release of Rollcage may give the same name to other faults.
        (header.campaign == self.id && header.scenario.faults == scenario.faults).then_some(verdict)
    }
}
