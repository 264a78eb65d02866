//! Members that a rollout restarts together. One alone, or the only one, is an ordinary step of an upgrade in place.

use std::collections::BTreeMap;

use rollcage_core::history::{Fact, MachineName, Part};
use rollcage_core::scenario::Program;
use rollcage_core::time::{Millis, clock};

use super::{FORESEEABLE, LASTING, REPORTING_LAG};
use crate::invariants::Finding;
use crate::spans::{OPEN, Span, Spans};
use crate::state::{ONSET, RunState};

const FEWEST_VOTERS: usize = 3;

#[derive(Default)]
pub struct Restarts {
    /// By machine, the etcd process that was last seen running.
    processes: BTreeMap<MachineName, String>,
    /// By machine, when its member did not answer at all.
    silent: BTreeMap<MachineName, Spans>,
    /// By machine, its kubelet's process and etcd's manifest, and when either last changed.
    orders: BTreeMap<MachineName, ([Option<String>; 2], Option<Millis>)>,
    stops: Vec<Stop>,
}

pub struct Stop {
    machine: MachineName,
    at: Millis,
    /// When the rollout set it going, and so had its last chance to look at the others.
    ordered: Millis,
    /// The machines of all the voters then.
    voters: Vec<MachineName>,
}

impl Restarts {
    pub fn observe(&mut self, at: Millis, fact: &Fact, run: &RunState) {
        let world = &run.world;
        match fact {
            Fact::Etcd { machine, status } => {
                self.silent.entry(machine.clone()).or_default().track(at, status.is_none())
            }
            Fact::Components { machine, components } => {
                let running =
                    components.get(&Program::Etcd).filter(|etcd| etcd.healthy).and_then(|etcd| etcd.process.clone());
                let of = |program| components.get(&program).cloned().unwrap_or_default();
                let now = [of(Program::Kubelet).process, of(Program::Etcd).manifest];
                let (known, changed) = self.orders.entry(machine.clone()).or_insert((now.clone(), None));
                if *known != now {
                    (*known, *changed) = (now, Some(at));
                }
                let ordered = changed.filter(|changed| at <= changed + ONSET).unwrap_or(at);
                let before = self.processes.remove(machine);
                let has_stopped = before.is_some() && before != running && run.is_under_test();
                self.processes.extend(running.map(|process| (machine.clone(), process)));
                let voters: Vec<_> =
                    world.voters().filter_map(|voter| Some(world.owner_of(voter.id)?.name.clone())).collect();
                if has_stopped && voters.len() >= FEWEST_VOTERS && voters.contains(machine) {
                    self.stops.push(Stop { machine: machine.clone(), at, ordered, voters });
                }
            }
            _ => {}
        }
    }

    pub fn by_rollout<'a>(&'a self, run: &'a RunState) -> impl Iterator<Item = &'a Stop> {
        self.stops.iter().filter(|stop| {
            let moment = Span { from: stop.at.saturating_sub(REPORTING_LAG), to: stop.at + 1 };
            // A member that has been removed exits, maybe before the observer has the new list.
            let is_leaving = run.world.member_of(&stop.machine).is_none()
                && self.silence(&stop.machine, stop.at).is_none_or(|span| span.to == OPEN);
            !is_leaving && !run.was_harmed(&stop.machine, &[Part::Etcd], moment)
        })
    }

    /// The silence that covers a moment, or is seen just after it.
    fn silence(&self, machine: &str, at: Millis) -> Option<Span> {
        self.silent.get(machine)?.iter().find(|span| span.to > at && span.from <= at + LASTING)
    }

    /// The first stop that left no majority.
    pub fn finding(&self, run: &RunState) -> Option<Finding> {
        let stops: Vec<_> = self.by_rollout(run).collect();
        stops.iter().find_map(|stop| {
            let down_since = |machine: &MachineName| {
                let silence = self.silence(machine, stop.at)?;
                let is_behind_it = |other: &&&Stop| {
                    other.machine == *machine && other.at <= stop.at && self.silence(machine, other.at) == Some(silence)
                };
                let foreseen = (silence.from + FORESEEABLE <= stop.ordered).then_some(silence.from);
                stops.iter().find(is_behind_it).map(|other| other.at).or(foreseen)
            };
            let down: Vec<_> = stop.voters.iter().filter_map(|machine| Some((machine, down_since(machine)?))).collect();
            let (left, all) = (stop.voters.len() - down.len(), stop.voters.len());
            let is_blocked = run.health.first_write_after(stop.at).unwrap_or(run.now) >= stop.at + LASTING;
            (2 * left <= all && is_blocked).then(|| Finding {
                at: stop.at,
                message: format!("restarting etcd on {} left {left} of {all} voters running", stop.machine),
                evidence: down
                    .iter()
                    .map(|(machine, since)| format!("{machine}'s member was down from {}", clock(*since)))
                    .collect(),
            })
        })
    }
}
