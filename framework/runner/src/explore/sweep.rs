//! Tries each fault of the catalogue at each event of a rollout.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;

use anyhow::{Result, anyhow};
use futures::{StreamExt, stream};
use rollcage_core::scenario::{Cell, Expect};
use rollcage_judge::{Status, Verdict};

use super::trials::{self, Moment, Trial};
use super::{Explorer, Plan, causes, course};
use crate::layout::{NO_FAULT, SPLIT};
use crate::run::Manner;
use crate::saved::Saved;
use crate::selection::Selected;

/// For each reason that trials prove nothing, those trials.
type Uncovered = BTreeMap<String, Vec<String>>;

pub struct Swept {
    /// The failures by cause, and what was not covered.
    pub findings: String,
    /// The failure of the environment that cut it short.
    pub outcome: Result<()>,
}

impl Explorer {
    pub async fn sweep(&mut self, plan: &Plan) -> Swept {
        self.jobs = self.runner.jobs(plan.jobs, &[&self.base.scenario]);
        let (uncovered, failure) = Default::default();
        let (sweep, mut findings) = (Sweep { explorer: self, uncovered, failure }, String::new());
        let outcome = sweep.try_all(plan).await;
        let all = self.runs.borrow();
        for (cause, runs) in causes::group(all.iter().map(|run| &run.verdict)) {
            let _ = writeln!(findings, "FAILED, {} of {} runs: {cause}", runs.len(), all.len());
            findings.extend(runs.iter().map(|run| format!("  {}\n", run.name)));
        }
        for (reason, trials) in sweep.uncovered.take() {
            let _ = writeln!(findings, "Not covered, {}: {reason}", trials.len());
            findings.extend(trials.iter().map(|trial| format!("  {trial}\n")));
        }
        Swept { findings, outcome }
    }
}

/// Trials that run side by side share it, on one thread.
struct Sweep<'a> {
    explorer: &'a Explorer,
    uncovered: RefCell<Uncovered>,

    /// The first of the environment's.
    failure: RefCell<Option<anyhow::Error>>,
}

impl Sweep<'_> {
    async fn try_all(&self, plan: &Plan) -> Result<()> {
        let Explorer { base, out, jobs, runs, .. } = self.explorer;
        let clean = variant(base, &[]).map_err(|cause| anyhow!(cause))?;
        if self.settle(&clean, Manner::Usual).await? != Ok(Status::Passed) {
            self.leave_out("the rollout does not pass even with no fault", "every fault".into());
            return Ok(());
        }
        let moments = course::moments_of(&out.path.join(NO_FAULT))?;

        let mut singles = Vec::new();
        for trial in trials::cross(plan.catalogue(base)?, &moments)? {
            let alone = std::slice::from_ref(&trial);
            match variant(base, alone).err().or(trial.obstacle.clone()) {
                Some(cause) => self.leave_out(&format!("it does not apply: {cause}"), describe(alone)),
                None => singles.push(trial),
            }
        }
        let go_together = |trials: &[Trial]| with_faults(base, "together".into(), trials).is_ok();
        let groups = match plan.pairs {
            Some(most) => trials::pairs(&singles, most.into(), plan.seed, go_together),
            None => trials::batches(trials::spread(singles, plan.seed), plan.batch.into(), go_together),
        };
        // No run is dropped for another's failure, or its cluster would be left behind.
        let try_group = async |(group, number): (Vec<Trial>, usize)| {
            let outcome = if plan.pairs.is_some() {
                self.try_together(&group).await.map(drop)
            } else {
                self.try_batch(format!("batch-{number}"), group).await
            };
            self.failure.replace_with(|first| first.take().or(outcome.err()));
        };
        stream::iter(groups.into_iter().zip(1..)).for_each_concurrent(*jobs, try_group).await;
        // The grid's columns follow the runs, and read best in the rollout's order.
        let is_at = |run: &Saved, moment: &Moment| {
            run.verdict.cell.iter().flat_map(|cell| &cell.values).any(|(_, value)| *value == moment.when.to_string())
        };
        runs.borrow_mut().sort_by_cached_key(|run| moments.iter().position(|moment| is_at(run, moment)));
        self.failure.take().map_or(Ok(()), Err)
    }

    fn leave_out(&self, reason: &str, trials: String) {
        self.uncovered.borrow_mut().entry(reason.into()).or_default().push(trials);
    }

    fn reason_to_stop(&self) -> Option<&'static str> {
        if self.explorer.is_interrupted() {
            Some("the sweep was interrupted")
        } else if self.failure.borrow().is_some() {
            Some("the environment failed")
        } else {
            (!self.explorer.has_time_for(1)).then_some("the budget ran out")
        }
    }

    /// Puts a verdict on the scenario in the report, or says why there is none. What has passed or failed is not run again.
    async fn settle(&self, selected: &Selected, manner: Manner) -> Result<Result<Status, &'static str>> {
        let verdict = match (self.explorer.earlier(&selected.scenario), self.reason_to_stop()) {
            (Some(earlier), _) if matches!(earlier.status, Status::Passed | Status::Failed) => earlier,
            (_, None) => self.explorer.attempt(selected, manner).await?,
            (Some(earlier), Some(_)) => earlier,
            (None, Some(reason)) => return Ok(Err(reason)),
        };
        let status = verdict.status;
        self.explorer.keep(verdict, &selected.scenario.name);
        Ok(Ok(status))
    }

    /// Runs one fault or a pair, and a failure once more, to its end and from a fresh start. Returns whether it has failed.
    async fn try_together(&self, trials: &[Trial]) -> Result<bool> {
        let mut selected = variant(&self.explorer.base, trials).map_err(|cause| anyhow!(cause))?;
        match self.settle(&selected, Manner::Brief).await? {
            Ok(Status::Passed) => {}
            Ok(Status::Failed) => {
                (selected.scenario.name.0, selected.scenario.cell) =
                    (format!("{:.94}-again", selected.scenario.name.0), None);
                return self.settle(&selected, Manner::Fresh).await.map(|_| true);
            }
            Ok(_) => self.leave_out("the run was inconclusive", describe(trials)),
            Err(reason) => self.leave_out(reason, describe(trials)),
        }
        Ok(false)
    }

    /// A run that passes covers each fault that had the cluster to itself. The other faults are split in two.
    async fn try_batch(&self, name: String, batch: Vec<Trial>) -> Result<()> {
        let Explorer { base, out, .. } = self.explorer;
        let (mut left, mut split, mut has_culprit) = (VecDeque::from([(name, batch)]), Vec::new(), false);
        while let Some((name, trials)) = left.pop_front() {
            if trials.len() == 1 {
                has_culprit |= self.try_together(&trials).await?;
                continue;
            }
            let selected = with_faults(base, name.clone(), &trials).map_err(|cause| anyhow!(cause))?;
            let verdict = match (self.explorer.earlier(&selected.scenario), self.reason_to_stop()) {
                (Some(earlier), _) => earlier,
                (None, None) => self.explorer.attempt(&selected, Manner::Brief).await?,
                (None, Some(reason)) => {
                    trials.chunks(1).for_each(|alone| self.leave_out(reason, describe(alone)));
                    continue;
                }
            };
            let overlapping = if verdict.passed { Some(course::overlapping_in(&out.path.join(&name))?) } else { None };
            let mut doubtful = Vec::new();
            for (index, trial) in trials.into_iter().enumerate() {
                if overlapping.as_ref().is_none_or(|overlapping| overlapping.contains(&index)) {
                    doubtful.push(trial);
                } else {
                    let own = Verdict { name: name_of(&trial), cell: Some(cell_of(base, &trial)), ..verdict.clone() };
                    self.explorer.keep(own, &name);
                }
            }
            let first_unproved = verdict.faults.iter().position(|fault| !fault.confirmed);
            let has_served = doubtful.len() < verdict.faults.len();
            let parts = trials::split(doubtful, first_unproved, verdict.status == Status::Failed);
            let named = ["a", "b"].map(|letter| format!("{name}{letter}")).into_iter().zip(parts);
            left.extend(named.filter(|(_, part)| !part.is_empty()));
            split.extend((!has_served).then_some((verdict, name)));
        }
        for (verdict, name) in split {
            // Then it takes several of the faults, or there was no time to find out.
            if verdict.status == Status::Failed && !has_culprit {
                self.explorer.keep(verdict, &name);
            } else {
                std::fs::create_dir_all(out.path.join(SPLIT))?;
                std::fs::rename(out.path.join(&name), out.path.join(SPLIT).join(&name))?;
            }
        }
        Ok(())
    }
}

fn describe(trials: &[Trial]) -> String {
    Vec::from_iter(trials.iter().map(|trial| format!("{} at {}", trial.name, trial.fault.when))).join(", and ")
}

/// Either outcome passes. Of the scenario's own expectation, only its limits and the changes that it allows stay.
fn with_faults(base: &Selected, name: String, trials: &[Trial]) -> Result<Selected, String> {
    let (violation, tolerate, log) = Default::default();
    let expect = Expect { outcome: None, violation, tolerate, log, ..base.scenario.expect.clone() };
    base.varied(name, &Vec::from_iter(trials.iter().map(|trial| trial.fault.clone())), expect)
}

fn name_of(trial: &Trial) -> String {
    format!("{}-at-{}", trial.name, trial.moment())
}

fn cell_of(base: &Selected, trial: &Trial) -> Cell {
    let values = vec![("fault".into(), trial.name.clone()), ("event".into(), trial.fault.when.to_string())];
    Cell { of: base.scenario.name.to_string(), values }
}

fn variant(base: &Selected, trials: &[Trial]) -> Result<Selected, String> {
    let name =
        if trials.is_empty() { NO_FAULT.into() } else { Vec::from_iter(trials.iter().map(name_of)).join("-and-") };
    let mut variant = with_faults(base, name, trials)?;
    if let [trial] = trials {
        variant.scenario.cell = Some(cell_of(base, trial));
    }
    Ok(variant)
}
