//! Tries each fault of the catalogue at each event of a rollout.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use rollcage_core::history::{Fact, FaultChange, Record};
use rollcage_core::scenario::{Cell, Event, Expect, When};
use rollcage_judge::{Status, Verdict};

use super::trials::{self, Moment, Trial};
use super::{Explorer, causes};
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

/// Where a run with several faults goes once they have been tried apart.
const SPLIT: &str = "split";

#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    /// That many pairs of faults are tried, in place of single ones.
    pub pairs: Option<u16>,
    /// The most faults that share a run.
    pub batch: u8,
}

impl Explorer {
    pub async fn sweep(&mut self, plan: Plan) -> Swept {
        let (mut uncovered, mut findings) = (Uncovered::new(), String::new());
        let outcome = try_all(self, plan, &mut uncovered).await;
        for (cause, runs) in causes::group(self.runs.iter().map(|run| &run.verdict)) {
            let _ = writeln!(findings, "FAILED, {} of {} runs: {cause}", runs.len(), self.runs.len());
            findings.extend(runs.iter().map(|run| format!("  {}\n", run.name)));
        }
        for (reason, trials) in &uncovered {
            let _ = writeln!(findings, "Not covered, {}: {reason}", trials.len());
            findings.extend(trials.iter().map(|trial| format!("  {trial}\n")));
        }
        Swept { findings, outcome }
    }
}

async fn try_all(explorer: &mut Explorer, plan: Plan, uncovered: &mut Uncovered) -> Result<()> {
    let clean = variant(&explorer.base, &[]).map_err(|cause| anyhow!(cause))?;
    if !explorer.run(&clean).await?.passed {
        uncovered.insert("the rollout does not pass even with no fault".into(), vec!["every fault".into()]);
        return Ok(());
    }
    let moments = moments_of(&explorer.out.path.join(&*clean.scenario.name))?;
    let catalogue =
        explorer.base.fixtures.get_file("sweep.yaml").and_then(|file| file.contents_utf8()).context("no catalogue")?;
    let mut singles = Vec::new();
    for trial in trials::cross(catalogue, &moments)? {
        let alone = std::slice::from_ref(&trial);
        match variant(&explorer.base, alone).err().or(trial.obstacle.clone()) {
            Some(cause) => uncovered.entry(format!("it does not apply: {cause}")).or_default().push(describe(alone)),
            None => singles.push(trial),
        }
    }
    let groups = match plan.pairs {
        Some(most) => trials::pairs(&singles, most.into(), plan.seed),
        None => trials::batches(trials::spread(singles, plan.seed), plan.batch.into()),
    };
    let mut sweep = Sweep { explorer, uncovered, batches: 0 };
    for group in groups {
        if plan.pairs.is_some() { sweep.try_together(&group).await.map(drop) } else { sweep.try_batch(group).await }?;
    }
    // The grid's columns follow the runs, and read best in the rollout's order.
    let is_at = |run: &Saved, moment: &Moment| {
        run.verdict.cell.iter().flat_map(|cell| &cell.values).any(|(_, value)| *value == moment.when.to_string())
    };
    explorer.runs.sort_by_cached_key(|run| moments.iter().position(|moment| is_at(run, moment)));
    Ok(())
}

struct Sweep<'a> {
    explorer: &'a mut Explorer,
    uncovered: &'a mut Uncovered,
    batches: usize,
}

impl Sweep<'_> {
    fn leave_out(&mut self, reason: &str, trials: &[Trial]) {
        self.uncovered.entry(reason.into()).or_default().push(describe(trials));
    }

    fn lack_of_time(&self) -> Option<&'static str> {
        let reason = if self.explorer.is_interrupted() { "the sweep was interrupted" } else { "the budget ran out" };
        (!self.explorer.has_time_for(1)).then_some(reason)
    }

    /// Runs one fault or a pair, and a failure once more from a fresh start. Returns whether it has failed.
    async fn try_together(&mut self, trials: &[Trial]) -> Result<bool> {
        if let Some(reason) = self.lack_of_time() {
            self.leave_out(reason, trials);
            return Ok(false);
        }
        let mut selected = variant(&self.explorer.base, trials).map_err(|cause| anyhow!(cause))?;
        let status = self.explorer.run(&selected).await?.status;
        if status == Status::Inconclusive {
            self.leave_out("the run was inconclusive", trials);
        } else if status == Status::Failed && self.lack_of_time().is_none() {
            (selected.scenario.name.0, selected.scenario.cell) =
                (format!("{:.94}-again", selected.scenario.name.0), None);
            self.explorer.run_from(&selected, true).await?;
        }
        Ok(status == Status::Failed)
    }

    /// A run that passes with its faults one after the other covers them all. Any other is split in two.
    async fn try_batch(&mut self, batch: Vec<Trial>) -> Result<()> {
        let (mut left, mut split, mut has_culprit) = (VecDeque::from([batch]), Vec::new(), false);
        while let Some(trials) = left.pop_front() {
            if trials.len() == 1 || self.lack_of_time().is_some() {
                for trial in trials {
                    has_culprit |= self.try_together(&[trial]).await?;
                }
                continue;
            }
            self.batches += 1;
            let faults = Vec::from_iter(trials.iter().map(|trial| trial.fault.clone()));
            let selected =
                self.explorer.base.varied(format!("batch-{}", self.batches), &faults, any_outcome(&self.explorer.base));
            self.explorer.run(&selected.map_err(|cause| anyhow!(cause))?).await?;
            let Some(Saved { verdict, folder: Some(folder) }) = self.explorer.runs.pop() else { continue };
            if verdict.passed && came_in_turn(&folder)? {
                let covered = trials.iter().map(|trial| Saved {
                    verdict: Verdict {
                        name: name_of(trial),
                        cell: Some(cell_of(&self.explorer.base, trial)),
                        ..verdict.clone()
                    },
                    folder: Some(folder.clone()),
                });
                self.explorer.runs.extend(Vec::from_iter(covered));
            } else {
                let (first, second) = trials.split_at(trials.len() / 2);
                left.extend([first.to_vec(), second.to_vec()]);
                split.push((verdict, folder));
            }
        }
        for (verdict, folder) in split {
            // Then it takes several of the faults, or there was no time to find out.
            if verdict.status == Status::Failed && !has_culprit {
                self.explorer.runs.push(Saved { verdict, folder: Some(folder) });
            } else {
                std::fs::create_dir_all(self.explorer.out.path.join(SPLIT))?;
                std::fs::rename(folder, self.explorer.out.path.join(SPLIT).join(verdict.name))?;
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
        if trials.is_empty() { "no-fault".into() } else { Vec::from_iter(trials.iter().map(name_of)).join("-and-") };
    let mut variant = base.varied(name, &faults, any_outcome(base))?;
    if let [trial] = trials {
        variant.scenario.cell = Some(cell_of(base, trial));
    }
    Ok(variant)
}
