//! Tells a slow rollout from a stalled one.

use std::collections::{BTreeMap, BTreeSet};

use super::{Components, Fact, Record, started};
use crate::scenario::{Event, Program};
use crate::time::Millis;

/// Net progress in one attempt. Making a machine again, and getting no further with it, is none.
#[derive(Debug)]
pub struct Progress {
    /// Events reached by each machine that this attempt made and has not destroyed.
    arrivals: BTreeMap<String, usize>,
    /// Events of machines that were there before.
    others: usize,
    components: BTreeMap<String, Components>,
    /// Each program that has started on one of those, with its manifest. A crash loop counts only once.
    restarts: BTreeSet<(String, Program, Option<String>)>,
    best: usize,
    advanced_at: Millis,
}

impl Progress {
    pub fn starting_at(at: Millis) -> Self {
        let (arrivals, components, restarts) = Default::default();
        Self { arrivals, components, restarts, others: 0, best: 0, advanced_at: at }
    }

    pub fn apply(&mut self, record: &Record) {
        match &record.fact {
            // Time spent waiting for faults is not the driver's.
            Fact::Hold { millis } => self.advanced_at = record.at.min(self.advanced_at + millis),
            Fact::Event(occurrence) if occurrence.event != Event::ComponentRestarted => {
                let Some(machine) = &occurrence.machine else { return };
                match (occurrence.event, self.arrivals.get_mut(machine)) {
                    (Event::MachineCreated, _) => drop(self.arrivals.insert(machine.clone(), 1)),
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
