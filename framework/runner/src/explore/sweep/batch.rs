//! Tries several faults in one run, and finds out which of them is to blame if it does not pass.

use std::collections::VecDeque;
use std::fs;

use anyhow::{Result, anyhow};
use rollcage_judge::{Status, Verdict};

use super::{Sweep, cell_of, describe, name_of, with_faults};
use crate::explore::trials::{self, Trial};
use crate::explore::{Explorer, course};
use crate::layout::SPLIT;
use crate::run::Manner;

impl Sweep<'_> {
    /// Returns the faults that a run has passed without trying, which are for a later batch.
    pub(super) async fn try_batch(&self, name: String, batch: Vec<Trial>) -> Result<Vec<Trial>> {
        let Explorer { base, out, .. } = self.explorer;
        let (mut left, mut has_culprit) = (VecDeque::from([(name, batch)]), false);
        let (mut split, mut untried) = (Vec::new(), Vec::new());
        while let Some((name, trials)) = left.pop_front() {
            if trials.len() == 1 {
                has_culprit |= self.try_together(&trials).await?;
                continue;
            }
            let selected = with_faults(base, name.clone(), &trials).map_err(|cause| anyhow!(cause))?;
            let verdict = match self.explorer.earlier(&selected.scenario) {
                Some(earlier) => Ok(earlier),
                None => self.run_in_turn(&selected, Manner::Batch).await?,
            };
            let verdict = match verdict {
                Ok(verdict) => verdict,
                Err(reason) => {
                    trials.chunks(1).for_each(|alone| self.leave_out(reason, describe(alone)));
                    continue;
                }
            };
            let rest = self.keep_passes(&name, &verdict, &trials)?;
            if rest.len() < trials.len() {
                untried.extend(rest);
                continue;
            }
            let first_unproved = verdict.faults.iter().position(|fault| !fault.confirmed);
            let [first, second] = trials::split(trials, first_unproved, verdict.status == Status::Failed);
            left.extend([(format!("{name}a"), first), (format!("{name}b"), second)]);
            split.push((verdict, name));
        }
        for (verdict, name) in split {
            // Then it takes several of the faults, or there was no time to find out.
            if verdict.status == Status::Failed && !has_culprit {
                self.explorer.keep(verdict, &name);
            } else {
                fs::create_dir_all(out.path.join(SPLIT))?;
                fs::rename(out.path.join(&name), out.path.join(SPLIT).join(&name))?;
            }
        }
        Ok(untried)
    }

    /// A run that passes covers each fault that took effect, and had the cluster to itself. Returns the others.
    fn keep_passes(&self, run: &str, verdict: &Verdict, trials: &[Trial]) -> Result<Vec<Trial>> {
        if !verdict.passed {
            return Ok(trials.into());
        }
        let Explorer { base, out, .. } = self.explorer;
        let (overlapping, mut rest) = (course::overlapping_in(&out.path.join(run))?, Vec::new());
        for (index, (trial, fault)) in trials.iter().zip(&verdict.faults).enumerate() {
            if fault.confirmed && !overlapping.contains(&index) {
                let own = Verdict { name: name_of(trial), cell: Some(cell_of(base, trial)), ..verdict.clone() };
                self.explorer.keep(own, run);
            } else {
                rest.push(trial.clone());
            }
        }
        Ok(rest)
    }
}
