//! The judge: a pure function from a history to a verdict.
//!
//! It trusts no driver, and shares no health logic with one. This crate is internal to Rollcage and has no stable API.

mod cluster_api;
mod doubts;
mod goal;
mod invariants;
mod rest;
mod ruling;
mod spans;
mod state;
mod verdict;

use std::io::BufRead;

use rollcage_core::history::{self, Fact, Header, Record, Stage, World};
use rollcage_core::scenario::{ClusterSpec, Invariant};

use invariants::Check;
use state::RunState;

pub use invariants::{STARTUP_GRACE, tally};
pub use verdict::*;

pub struct Judge {
    run: RunState,
    checks: Vec<(Invariant, Box<dyn Check>)>,
    /// What the cluster does once it has been helped by hand is not the rollout's doing.
    was_helped: bool,
}

impl Judge {
    pub fn new(header: &Header) -> Self {
        Self {
            run: RunState::new(header),
            checks: Invariant::ALL.iter().map(|name| (*name, invariants::check(*name))).collect(),
            was_helped: false,
        }
    }

    pub fn observe(&mut self, record: &Record) {
        self.was_helped |= record.fact == Fact::Stage(Stage::Intervention);
        if self.was_helped && !matches!(record.fact, Fact::Intervention { .. } | Fact::LogSearch { .. } | Fact::End(_))
        {
            return;
        }
        self.run.observe(record);
        for (_, check) in &mut self.checks {
            check.observe(record, &self.run);
        }
    }

    /// The verdict on all that has been observed. A history that has not ended never passes.
    pub fn verdict(&self) -> Verdict {
        let conclusions = self.checks.iter().map(|(name, check)| (*name, check.conclude(&self.run)));
        Verdict::reach(&self.run, conclusions.collect())
    }
}

/// Judges the content of a `history.jsonl`, up to any damage. An error starts with the number of the line at fault.
pub fn judge(history: impl BufRead) -> Result<(Header, Verdict), String> {
    let (header, records) = history::read(history)?;
    let mut judge = Judge::new(&header);
    for record in records {
        match record {
            Ok(record) => judge.observe(&record),
            Err(damage) => {
                judge.run.damage = Some(damage);
                break;
            }
        }
    }
    let verdict = Verdict { repetition: header.repetition, cell: header.cell.clone(), ..judge.verdict() };
    Ok((header, verdict))
}

/// Whether waiting longer could no longer make the cluster look any better to the judge.
pub fn is_at_rest(world: &World, halted: bool) -> bool {
    let sound = halted || (rest::canaries_are_up(world) && world.live().all(|view| world.defect(view).is_none()));
    let tidy = rest::mismatches(world, halted).is_empty() && !invariants::awaits_expiry(world);
    sound && tidy && world.nodes_are_current
}

/// Whether all that a tool has set going has come to pass, so that every machine runs the goal's versions and flags.
pub fn has_reached(world: &World, goal: &ClusterSpec) -> bool {
    world.live().all(|view| !view.awaits_restart() && goal::runs(view, goal))
}
