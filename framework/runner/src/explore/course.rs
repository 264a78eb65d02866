//! Reads from a saved run when its events came, and when its faults stood.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use rollcage_core::history::{Fact, FaultChange, MachineName, Record};
use rollcage_core::scenario::{Event, When};
use rollcage_core::time::{Millis, SECOND};

use super::trials::Moment;
use crate::saved;

/// A new kubelet restarts every static pod within this time, which is one moment to a fault.
const BURST: Millis = 8 * SECOND;

/// The events up to the driver's claim.
pub fn moments_of(run: &Path) -> Result<Vec<Moment>> {
    Ok(saved::replay(run, |_| Moments::default(), Moments::observe)?.1.distinct())
}

/// The faults that stood at the same time as another, which may have excused what they did.
pub fn overlapping_in(run: &Path) -> Result<BTreeSet<usize>> {
    Ok(saved::replay(run, |_| Overlaps::default(), Overlaps::observe)?.1.found)
}

#[derive(Default)]
struct Moments {
    all: Vec<(Moment, Option<MachineName>)>,
    voters: usize,
    has_ended: bool,
}

impl Moments {
    fn observe(&mut self, &Record { at, ref fact }: &Record) {
        match fact {
            Fact::Event(seen) if !self.has_ended && seen.event != Event::BeforeStart => {
                let when = When { event: seen.event, nth: seen.nth, hold: true };
                self.all.push((Moment { when, at, voters: self.voters }, seen.machine.clone()));
            }
            Fact::Members(members) => self.voters = members.iter().filter(|member| !member.learner).count(),
            fact => self.has_ended |= matches!(fact, Fact::Claim(_)),
        }
    }

    /// Faults cause restarts too, and so shift their numbers. Where a machine's components change, those events serve instead.
    fn distinct(self) -> Vec<Moment> {
        let changes = self.all.iter().filter(|(moment, _)| moment.when.event == Event::ComponentChanged);
        let changed = BTreeSet::from_iter(changes.map(|(_, machine)| machine.clone()));
        let stays = |(moment, machine): &(Moment, _)| {
            moment.when.event != Event::ComponentRestarted || !changed.contains(machine)
        };
        let mut moments = Vec::from_iter(self.all.into_iter().filter(stays).map(|(moment, _)| moment));
        moments.dedup_by(|next, last| {
            last.when.event.is_restart() && next.when.event.is_restart() && next.at < last.at + BURST
        });
        moments
    }
}

#[derive(Default)]
struct Overlaps {
    standing: BTreeSet<usize>,
    found: BTreeSet<usize>,
}

impl Overlaps {
    fn observe(&mut self, record: &Record) {
        match record.fact {
            Fact::Fault { index, change: FaultChange::Struck { .. } } => {
                self.standing.insert(index);
                self.found.extend(self.standing.iter().filter(|_| self.standing.len() > 1));
            }
            Fact::Fault { index, change: FaultChange::Healed } => drop(self.standing.remove(&index)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use rollcage_core::history::{Act, Claim, Effect, Occurrence, Victim};

    use super::*;

    #[test]
    fn restarts_in_a_burst_are_one_moment_and_nothing_after_the_claim_is_one() {
        let (mut moments, restart) = (Moments::default(), Event::ComponentRestarted);
        let event = |event, nth| Fact::Event(Occurrence { event, nth, machine: None });
        for (seconds, fact) in [
            (0, event(restart, 1)),
            (5, event(restart, 2)),
            (9, event(restart, 3)),
            (10, event(Event::NodeDrained, 1)),
            (11, event(restart, 4)),
            (20, Fact::Claim(Claim::Success)),
            (30, event(restart, 5)),
        ] {
            moments.observe(&Record { at: seconds * SECOND, fact });
        }
        assert_eq!(Vec::from_iter(moments.distinct().iter().map(|moment| moment.at / SECOND)), [0, 9, 10, 11]);
    }

    #[test]
    fn a_restart_is_a_moment_only_on_a_machine_where_nothing_changes() {
        let (mut moments, [restart, change]) =
            (Moments::default(), [Event::ComponentRestarted, Event::ComponentChanged]);
        for (seconds, event, machine) in
            [(0, restart, "cp1"), (20, restart, "cp1"), (20, change, "cp1"), (40, restart, "cp2")]
        {
            let fact = Fact::Event(Occurrence { event, nth: 1, machine: Some(machine.into()) });
            moments.observe(&Record { at: seconds * SECOND, fact });
        }
        let kept = Vec::from_iter(moments.distinct().iter().map(|moment| (moment.at / SECOND, moment.when.event)));
        assert_eq!(kept, [(20, change), (40, restart)]);
    }

    #[test]
    fn only_faults_that_stood_together_overlap() {
        let mut overlaps = Overlaps::default();
        let struck =
            || FaultChange::Struck { victim: Victim::Driver, effect: Effect::on_whole_machine(Act::Stop), pulse: 0 };
        let healed = FaultChange::Healed;
        let alone = [(0, struck()), (0, struck()), (0, healed.clone())];
        let together = [(1, struck()), (2, struck()), (1, healed.clone()), (2, healed)];
        for (index, change) in alone.into_iter().chain(together).chain([(3, struck())]) {
            overlaps.observe(&Record { at: 0, fact: Fact::Fault { index, change } });
        }
        assert_eq!(overlaps.found, [1, 2].into());
    }
}
