//! Tells a slow rollout from a stalled one.

use std::collections::{BTreeMap, BTreeSet};

use super::{Components, Fact, MachineName, Record, started};
use crate::release::Version;
use crate::scenario::{Event, Program};
use crate::time::Millis;

/// Net progress in one attempt. Making a machine again, and getting no further with it, is none.
#[derive(Debug)]
pub struct Progress {
    /// Events reached by each machine that this attempt made and has not destroyed.
    arrivals: BTreeMap<MachineName, usize>,
    /// Events of machines that were there before.
    others: usize,
    components: BTreeMap<MachineName, Components>,
    /// Each program that has started on one of those, with its manifest. A crash loop counts only once.
    restarts: BTreeSet<(MachineName, Program, Option<String>)>,
    /// The kubelet's version on each machine that this attempt made.
    versions: BTreeMap<MachineName, Version>,
    best: usize,
    advanced_at: Millis,
}

impl Progress {
    pub fn starting_at(at: Millis) -> Self {
        let (arrivals, components, restarts, versions) = Default::default();
        Self { arrivals, components, restarts, versions, others: 0, best: 0, advanced_at: at }
    }

    pub fn apply(&mut self, record: &Record) {
        match &record.fact {
            // Time spent waiting for faults is not the driver's.
            Fact::Hold { millis } => self.advanced_at = record.at.min(self.advanced_at.saturating_add(*millis)),
            Fact::Event(occurrence) if !occurrence.event.is_restart() => {
                let Some(machine) = &occurrence.machine else { return };
                // In an upgrade through several versions, it was a step on the way.
                let is_outgrown =
                    self.versions.get(machine).is_some_and(|own| Some(own) < self.versions.values().max());
                match (occurrence.event, self.arrivals.get_mut(machine)) {
                    (Event::MachineCreated, _) => drop(self.arrivals.insert(machine.clone(), 1)),
                    (_, Some(reached)) if is_outgrown => *reached += 1,
                    (Event::MachineDestroyed, Some(reached)) => *reached = 0,
                    (event, Some(reached)) => *reached += usize::from(event.is_arrival()),
                    (_, None) => self.others += 1,
                }
            }
            Fact::Components { machine, components } if !self.arrivals.contains_key(machine) => {
                let Some(before) = self.components.insert(machine.clone(), components.clone()) else { return };
                let restarts =
                    started(&before, components).map(|(program, now)| (machine.clone(), program, now.manifest.clone()));
                self.restarts.extend(restarts);
            }
            Fact::Software { machine, software } if self.arrivals.contains_key(machine) => {
                let Some(version) = software.versions.get(Program::Kubelet.name()) else { return };
                if self.versions.values().max().is_some_and(|highest| version > highest) {
                    // The machines that made room for it need not be made up for.
                    self.best = 0;
                }
                self.versions.insert(machine.clone(), *version);
            }
            _ => return,
        }
        let score = self.others + self.restarts.len() + self.arrivals.values().sum::<usize>();
        if score > self.best {
            (self.best, self.advanced_at) = (score, record.at);
        }
    }

    pub fn advanced_at(&self) -> Millis {
        self.advanced_at
    }
}
