//! `blast-radius`: no healthy node is retired or upgraded while a changed one is broken.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Fact, MachineName, Record};
use rollcage_core::release::Version;
use rollcage_core::scenario::Event;
use rollcage_core::time::{Millis, SECOND, clock, seconds};

use super::{Check, Conclusion, Finding};
use crate::spans::{OPEN, Span};
use crate::state::RunState;

/// A changed node that comes right by itself within this long of a retirement was starting, and not broken.
pub const STARTUP_GRACE: Millis = 45 * SECOND;
/// Retiring a node breaks it, and the observer may see that first.
const JUST_NOW: Millis = 10 * SECOND;
/// A node that worked must have been broken this long, or the tool could not have known.
const FORESEEABLE: Millis = 3 * SECOND;
const RETIREMENTS: [Event; 3] = [Event::MemberRemoved, Event::MachineDestroyed, Event::UpgradeStarted];

#[derive(Default)]
pub struct BlastRadius {
    /// Machines whose manifests the rollout has begun to edit.
    edited: BTreeSet<MachineName>,
    /// By machine, and the version that it was being upgraded to.
    retirements: BTreeMap<(MachineName, Option<Version>), Retirement>,
    /// Machines whose retirement was decided when their Machine was deleted.
    condemned: BTreeSet<MachineName>,
}

struct Retirement {
    at: Millis,
    /// `retired`, `upgraded` or `reconfigured`.
    act: &'static str,
    /// The changed machines that were broken then, and how.
    suspects: Vec<(MachineName, &'static str)>,
}

impl Check for BlastRadius {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let world = &run.world;
        match fact {
            Fact::Event(seen) if RETIREMENTS.contains(&seen.event) => {
                seen.machine.iter().for_each(|machine| self.note_retirement(machine, at, run));
            }
            // A Machine's deletion cannot be taken back. What holds up its drain may be only the planted disruption budget.
            Fact::MachineObjects(objects) => {
                for machine in objects.values().filter(|object| object.deleting).flat_map(|object| &object.machine) {
                    self.note_retirement(machine, at, run);
                    self.condemned.insert(machine.clone());
                }
            }
            Fact::Components { machine, .. } => {
                let is_edited = world
                    .machine(machine)
                    .is_some_and(|view| view.is_edited && !view.is_new && view.upgrading_to.is_none());
                if is_edited && self.edited.insert(machine.clone()) {
                    self.note_retirement(machine, at, run);
                }
            }
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        if self.retirements.is_empty() {
            return Conclusion::skipped("no healthy node was retired");
        }
        let mut conclusion = Conclusion::default();
        for ((retired, _), Retirement { at, act, suspects }) in &self.retirements {
            for (suspect, defect) in suspects {
                let Some(spell) = unexcused_spell(suspect, *at, run) else { continue };
                let start = Span { from: at.saturating_sub(JUST_NOW), to: at + STARTUP_GRACE };
                if run.starvation.explains(start, |machine| suspect == machine) {
                    conclusion.undecided = Some(format!("the host was starved while {suspect} started"));
                    continue;
                }
                let ending = match (spell.to, run.health.of(suspect).and_then(|health| health.defect)) {
                    (OPEN, Some(last)) => format!("it never came right: in the end {last}"),
                    (to, _) => format!("it came right {} after the retirement", seconds(to - at)),
                };
                conclusion.findings.push(Finding {
                    at: *at,
                    message: format!("{retired} was {act} while it was healthy and {suspect} was broken"),
                    evidence: vec![format!("{suspect} had been broken since {}: {defect}", clock(spell.from)), ending],
                });
            }
        }
        conclusion
    }
}

impl BlastRadius {
    fn note_retirement(&mut self, machine: &str, at: Millis, run: &RunState) {
        if self.condemned.contains(machine) || !worked_just_before(machine, at, run) || run.destroyed_by_fault(machine)
        {
            return;
        }
        let changed = run.world.live().filter(|view| view.is_changed() && view.name != machine);
        let suspects = changed.filter_map(|view| Some((view.name.clone(), run.world.defect(view)?))).collect();
        let upgrade = run.world.machine(machine).and_then(|view| view.upgrading_to);
        let is_in_place = self.edited.contains(machine) && run.world.member_of(machine).is_some();
        let act = if upgrade.is_some() {
            "upgraded"
        } else if is_in_place {
            "reconfigured"
        } else {
            "retired"
        };
        self.retirements.entry((machine.into(), upgrade)).or_insert(Retirement { at, act, suspects });
    }
}

fn worked_just_before(machine: &str, at: Millis, run: &RunState) -> bool {
    let Some(spells) = run.health.of(machine).map(|health| &health.broken) else { return false };
    // Every machine's first spell is its start, in which it has not worked yet.
    spells.around(at).is_none_or(|spell| spell.from + JUST_NOW >= at && spells.iter().next() != Some(spell))
}

fn unexcused_spell(suspect: &str, at: Millis, run: &RunState) -> Option<Span> {
    let spells = &run.health.of(suspect)?.broken;
    let spell = spells.around(at)?;
    let foreseeable = spells.iter().next() == Some(spell) || spell.from + FORESEEABLE <= at;
    // Coming right only once the faults are healed is not coming right by itself.
    let deadline = (at + STARTUP_GRACE).min(run.healing.filter(|healing| *healing > at).unwrap_or(OPEN));
    (foreseeable && spell.to.min(run.now) > deadline).then_some(spell)
}
