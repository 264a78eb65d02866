//! Tries each fault of the catalogue at each event of a rollout.

mod batch;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, anyhow};
use futures::{StreamExt, stream};
use rollcage_core::scenario::{Cell, Expect};
use rollcage_judge::{Status, Verdict};

use super::trials::{self, Moment, Trial};
use super::{Explorer, Plan, causes, course};
use crate::layout::NO_FAULT;
use crate::run::{Manner, Turns};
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
        let jobs = self.runner.jobs(plan.jobs, &[&self.base.scenario]);
        self.under_way = jobs + usize::from(self.runner.has_room_ahead(jobs, &self.base.scenario));
        let ((uncovered, failure), turns) = (Default::default(), Turns::new(jobs));
        let (sweep, mut findings) = (Sweep { explorer: self, turns, uncovered, failure }, String::new());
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
    turns: Turns,
    uncovered: RefCell<Uncovered>,
    /// The first of the environment's.
    failure: RefCell<Option<anyhow::Error>>,
}

impl Sweep<'_> {
    async fn try_all(&self, plan: &Plan) -> Result<()> {
        let Explorer { base, out, runs, .. } = self.explorer;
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
        if let Some(most) = plan.pairs {
            let pairs = trials::pairs(&singles, most.into(), plan.seed, go_together);
            self.side_by_side(pairs, async |pair| self.try_together(&pair).await).await;
        } else {
            let (mut due, mut numbers) = (trials::spread(singles, plan.seed), 1..);
            while !due.is_empty() {
                let batches =
                    Vec::from_iter(trials::batches(due, plan.batch.into(), go_together).into_iter().zip(&mut numbers));
                let try_batch =
                    async |(batch, number): (Vec<Trial>, usize)| self.try_batch(format!("batch-{number}"), batch).await;
                due = self.side_by_side(batches, try_batch).await.concat();
            }
        }
        // The grid's columns follow the runs, and read best in the rollout's order.
        let is_at = |run: &Saved, moment: &Moment| {
            run.verdict.cell.iter().flat_map(|cell| &cell.values).any(|(_, value)| *value == moment.when.to_string())
        };
        runs.borrow_mut().sort_by_cached_key(|run| moments.iter().position(|moment| is_at(run, moment)));
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Returns the outcomes in the order of the work, so that a resumed sweep takes the same course.
    async fn side_by_side<W, T>(&self, work: Vec<W>, carry_out: impl AsyncFn(W) -> Result<T>) -> Vec<T> {
        // No run is dropped for another's failure, or its cluster would be left behind.
        let note_failure = |error| drop(self.failure.replace_with(|first| first.take().or(Some(error))));
        let numbered = async |(index, work): (usize, W)| (index, carry_out(work).await.map_err(note_failure).ok());
        let under_way = stream::iter(work).enumerate().map(numbered).buffer_unordered(self.explorer.under_way);
        under_way.collect::<BTreeMap<_, _>>().await.into_values().flatten().collect()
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

    /// Puts a verdict in the report, or says why there is none. What has passed or failed is not run again.
    async fn settle(&self, selected: &Selected, manner: Manner) -> Result<Result<Status, &'static str>> {
        let verdict = match self.explorer.earlier(&selected.scenario) {
            Some(earlier) if matches!(earlier.status, Status::Passed | Status::Failed) => Ok(earlier),
            earlier => self.run_in_turn(selected, manner).await?.or_else(|reason| earlier.ok_or(reason)),
        };
        Ok(verdict.map(|verdict| {
            let status = verdict.status;
            self.explorer.keep(verdict, &selected.scenario.name);
            status
        }))
    }

    /// Or says why the sweep has stopped by the time that its turn comes.
    async fn run_in_turn(&self, selected: &Selected, manner: Manner) -> Result<Result<Verdict, &'static str>> {
        let turn = self.turns.take().await;
        match self.reason_to_stop() {
            Some(reason) => Ok(Err(reason)),
            None => self.explorer.attempt(selected, manner, Some(&turn)).await.map(Ok),
        }
    }

    /// Runs one fault or a pair, and a failure once more, whole and from a fresh start. Returns whether it has failed.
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
