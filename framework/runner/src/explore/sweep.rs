//! Tries each fault of the catalogue at each event of a rollout.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use futures::{StreamExt, stream};
use rollcage_core::history::{Fact, FaultChange, Record};
use rollcage_core::scenario::{Cell, Event, Expect, When};
use rollcage_judge::{Status, Verdict};

use super::trials::{self, Catalogue, Moment, Trial};
use super::{Explorer, causes};
use crate::layout::{NO_FAULT, SPLIT};
use crate::run::Manner;
use crate::saved::{self, Saved};
use crate::selection::Selected;

/// For each reason that trials prove nothing, those trials.
type Uncovered = BTreeMap<String, Vec<String>>;

pub struct Swept {
    /// The failures by cause, and what was not covered.
    pub findings: String,
    /// The failure of the environment that cut it short.
    pub outcome: Result<()>,
}

pub struct Plan {
    /// Those of the catalogue to try. Empty for all.
    pub faults: BTreeSet<String>,
    pub seed: u64,
    /// That many pairs of faults are tried, in place of single ones.
    pub pairs: Option<u16>,
    /// The most faults that share a run.
    pub batch: u8,
    pub jobs: usize,
    /// Whether the output folder may hold a part of this sweep.
    pub resumes: bool,
}

impl Plan {
    /// The entries that are to be tried.
    pub fn catalogue(&self, base: &Selected) -> Result<Catalogue> {
        let text = base.fixtures.get_file("sweep.yaml").and_then(|file| file.contents_utf8());
        let mut all: Catalogue = serde_saphyr::from_str(text.context("no catalogue")?)?;
        if let Some(unknown) = self.faults.iter().find(|name| !all.contains_key(*name)) {
            bail!("--fault: there is no `{unknown}`; pick from {}", Vec::from_iter(all.keys().cloned()).join(", "));
        }
        all.retain(|name, _| self.faults.is_empty() || self.faults.contains(name));
        Ok(all)
    }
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
        let moments = moments_of(&out.path.join(NO_FAULT))?;

        let mut singles = Vec::new();
        for trial in trials::cross(plan.catalogue(base)?, &moments)? {
            let alone = std::slice::from_ref(&trial);
            match variant(base, alone).err().or(trial.obstacle.clone()) {
                Some(cause) => self.leave_out(&format!("it does not apply: {cause}"), describe(alone)),
                None => singles.push(trial),
            }
        }
        let groups = match plan.pairs {
            Some(most) => trials::pairs(&singles, most.into(), plan.seed),
            None => trials::batches(trials::spread(singles, plan.seed), plan.batch.into()),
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

    /// A run that passes with its faults one after the other covers them all. Any other is split in two.
    async fn try_batch(&self, name: String, batch: Vec<Trial>) -> Result<()> {
        let Explorer { base, out, .. } = self.explorer;
        let (mut left, mut split, mut has_culprit) = (VecDeque::from([(name, batch)]), Vec::new(), false);
        while let Some((name, trials)) = left.pop_front() {
            if trials.len() == 1 {
                has_culprit |= self.try_together(&trials).await?;
                continue;
            }
            let faults = Vec::from_iter(trials.iter().map(|trial| trial.fault.clone()));
            let selected = base.varied(name.clone(), &faults, any_outcome(base)).map_err(|cause| anyhow!(cause))?;
            let verdict = match (self.explorer.earlier(&selected.scenario), self.reason_to_stop()) {
                (Some(earlier), _) => earlier,
                (None, None) => self.explorer.attempt(&selected, Manner::Brief).await?,
                (None, Some(reason)) => {
                    trials.chunks(1).for_each(|alone| self.leave_out(reason, describe(alone)));
                    continue;
                }
            };
            if verdict.passed && came_in_turn(&out.path.join(&name))? {
                for trial in &trials {
                    let own = Verdict { name: name_of(trial), cell: Some(cell_of(base, trial)), ..verdict.clone() };
                    self.explorer.keep(own, &name);
                }
            } else {
                let (first, second) = trials.split_at(trials.len() / 2);
                left.extend([(format!("{name}a"), first.to_vec()), (format!("{name}b"), second.to_vec())]);
                split.push((verdict, name));
            }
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

/// Whether each fault of a saved run was healed before the next struck. Else one may have excused what another did.
fn came_in_turn(run: &Path) -> Result<bool> {
    let note = |(standing, overlaps): &mut (Option<usize>, bool), record: &Record| match record.fact {
        Fact::Fault { index, change: FaultChange::Struck { .. } } => {
            *overlaps |= standing.replace(index).is_some_and(|other| other != index)
        }
        Fact::Fault { index, change: FaultChange::Healed } if *standing == Some(index) => *standing = None,
        _ => {}
    };
    Ok(!saved::replay(run, |_| (None, false), note)?.1.1)
}

/// The events of a saved run, up to the driver's claim.
fn moments_of(run: &Path) -> Result<Vec<Moment>> {
    let note = |(moments, voters, has_ended): &mut (Vec<_>, usize, bool), record: &Record| match &record.fact {
        Fact::Event(seen) if !*has_ended && seen.event != Event::BeforeStart => {
            moments.push(Moment {
                when: When { event: seen.event, nth: seen.nth, hold: true },
                at: record.at,
                voters: *voters,
            });
        }
        Fact::Members(members) => *voters = members.iter().filter(|member| !member.learner).count(),
        fact => *has_ended |= matches!(fact, Fact::Claim(_)),
    };
    let (_, (moments, ..)) = saved::replay(run, |_| Default::default(), note)?;
    Ok(moments)
}

fn describe(trials: &[Trial]) -> String {
    Vec::from_iter(trials.iter().map(|trial| format!("{} at {}", trial.name, trial.fault.when))).join(", and ")
}

/// Either outcome passes. Of the scenario's own expectation, only its limits and the changes that it allows stay.
fn any_outcome(base: &Selected) -> Expect {
    let (violation, tolerate, log) = Default::default();
    Expect { outcome: None, violation, tolerate, log, ..base.scenario.expect.clone() }
}

fn name_of(trial: &Trial) -> String {
    format!("{}-at-{}", trial.name, trial.moment())
}

fn cell_of(base: &Selected, trial: &Trial) -> Cell {
    let values = vec![("fault".into(), trial.name.clone()), ("event".into(), trial.fault.when.to_string())];
    Cell { of: base.scenario.name.to_string(), values }
}

fn variant(base: &Selected, trials: &[Trial]) -> Result<Selected, String> {
    let faults: Vec<_> = trials.iter().map(|trial| trial.fault.clone()).collect();
    let name =
        if trials.is_empty() { NO_FAULT.into() } else { Vec::from_iter(trials.iter().map(name_of)).join("-and-") };
    let mut variant = base.varied(name, &faults, any_outcome(base))?;
    if let [trial] = trials {
        variant.scenario.cell = Some(cell_of(base, trial));
    }
    Ok(variant)
}
