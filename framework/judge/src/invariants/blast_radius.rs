//! `blast-radius`: no healthy node is retired or upgraded while a changed one is broken.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Fact, Record};
use rollcage_core::release::Version;
use rollcage_core::scenario::Event;
use rollcage_core::time::{Millis, SECOND, clock, seconds};

use super::{Check, Conclusion, Finding};
use crate::spans::{OPEN, Span, Spans};
use crate::story::Story;

/// A changed node that comes right by itself within this long of a retirement was starting, and not broken.
pub const STARTUP_GRACE: Millis = 45 * SECOND;
/// Retiring a node breaks it, and the observer may see that first.
const JUST_NOW: Millis = 10 * SECOND;
/// A node that worked must have been broken this long, or the tool could not have known.
const FORESEEABLE: Millis = 3 * SECOND;
const RETIREMENTS: [Event; 3] = [Event::MemberRemoved, Event::MachineDestroyed, Event::UpgradeStarted];

#[derive(Default)]
pub struct BlastRadius {
    /// When each machine was not working. It stays open for one that is destroyed.
    broken: BTreeMap<String, Spans>,
    /// What was last wrong with each machine while it lived.
    defects: BTreeMap<String, &'static str>,
    /// By machine, and the version that it was being upgraded to.
    retirements: BTreeMap<(String, Option<Version>), Retirement>,
    /// Machines whose retirement was decided when their Machine was deleted.
    condemned: BTreeSet<String>,
}

struct Retirement {
    at: Millis,
    /// `retired` or `upgraded`.
    act: &'static str,
    /// The changed machines that were broken then, and how.
    suspects: Vec<(String, &'static str)>,
}

impl Check for BlastRadius {
    fn observe(&mut self, &Record { at, ref fact }: &Record, story: &Story) {
        let world = &story.world;
        match fact {
            Fact::Event(seen) if RETIREMENTS.contains(&seen.event) => {
                seen.machine.iter().for_each(|machine| self.note_retirement(machine, at, story));
            }
            // A Machine's deletion cannot be taken back. What holds up its drain may be only the planted disruption budget.
            Fact::MachineObjects(objects) => {
                for machine in objects.values().filter(|object| object.deleting).flat_map(|object| &object.machine) {
                    self.note_retirement(machine, at, story);
                    self.condemned.insert(machine.clone());
                }
            }
            Fact::Heartbeat { .. } => {}
            _ => {
                for view in world.live() {
                    let defect = world.defect(view);
                    if self.defects.get(&view.name).copied() != defect {
                        self.broken.entry(view.name.clone()).or_default().track(at, defect.is_some());
                        match defect {
                            Some(defect) => self.defects.insert(view.name.clone(), defect),
                            None => self.defects.remove(&view.name),
                        };
                    }
                }
            }
        }
    }

    fn conclude(&self, story: &Story) -> Conclusion {
        if self.retirements.is_empty() {
            return Conclusion::skipped("no healthy node was retired");
        }
        let mut conclusion = Conclusion::default();
        for ((retired, _), Retirement { at, act, suspects }) in &self.retirements {
            for (suspect, defect) in suspects {
                let Some(spell) = self.unexcused_spell(suspect, *at, story) else { continue };
                if story.was_starved(Span { from: at.saturating_sub(JUST_NOW), to: at + STARTUP_GRACE }) {
                    conclusion.undecided = Some(format!("the host was starved while {suspect} started"));
                    continue;
                }
                let ending = match (spell.to, self.defects.get(suspect)) {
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
    fn note_retirement(&mut self, machine: &str, at: Millis, story: &Story) {
        if self.condemned.contains(machine)
            || !self.worked_just_before(machine, at)
            || story.destroyed_by_fault(machine)
        {
            return;
        }
        let changed = story.world.live().filter(|view| view.is_changed() && view.name != machine);
        let suspects = changed.filter_map(|view| Some((view.name.clone(), story.world.defect(view)?))).collect();
        let upgrade = story.world.machine(machine).and_then(|view| view.upgrading_to);
        let act = if upgrade.is_some() { "upgraded" } else { "retired" };
        self.retirements.entry((machine.into(), upgrade)).or_insert(Retirement { at, act, suspects });
    }

    fn worked_just_before(&self, machine: &str, at: Millis) -> bool {
        let Some(spells) = self.broken.get(machine) else { return false };
        // Every machine's first spell is its start, in which it has not worked yet.
        spells.around(at).is_none_or(|spell| spell.from + JUST_NOW >= at && spells.iter().next() != Some(spell))
    }

    fn unexcused_spell(&self, suspect: &str, at: Millis, story: &Story) -> Option<Span> {
        let spells = self.broken.get(suspect)?;
        let spell = spells.around(at)?;
        let foreseeable = spells.iter().next() == Some(spell) || spell.from + FORESEEABLE <= at;
        // Coming right only once the faults are healed is not coming right by itself.
        let deadline = (at + STARTUP_GRACE).min(story.healing.filter(|healing| *healing > at).unwrap_or(OPEN));
        (foreseeable && spell.to.min(story.now) > deadline).then_some(spell)
    }
}
