//! What each fault did, and so what is not the rollout's doing.

use std::collections::BTreeSet;

use rollcage_core::history::{Act, Effect, FaultChange, MachineName, MachineView, Occurrence, Victim};
use rollcage_core::scenario::Program;
use rollcage_core::time::{Millis, SECOND};

use super::RunState;
use crate::spans::{OPEN, Span};

/// A Node stays Ready for 50 s after its kubelet falls silent.
const NOTICED: Millis = 60 * SECOND;

#[derive(Default)]
pub struct FaultState {
    pub triggered: Option<Millis>,
    /// The first event after the trigger that ended its moment.
    pub window_closed: Option<(Millis, Occurrence)>,
    pub armed: Option<Millis>,
    pub held: bool,
    pub strikes: Vec<Strike>,
    pub proof: Option<(Millis, String)>,
    pub proved_pulses: BTreeSet<u32>,
    /// The pulls that it refused or delayed, each with its machine.
    pub pulls: Vec<(Millis, MachineName)>,
    pub healed: Option<Millis>,
    pub errors: Vec<String>,
}

pub struct Strike {
    /// The fault's position in the scenario.
    pub fault: usize,
    pub victim: Victim,
    pub span: Span,
    pub effect: Effect,
    pub pulse: u32,
    /// Whether it can take the machine's etcd member out of service.
    pub stops_etcd: bool,
    /// Whether it can take the machine's API server out of service.
    pub stops_api: bool,
}

impl RunState {
    pub(super) fn note_fault(&mut self, index: usize, change: &FaultChange) {
        let (Some(fault), at) = (self.faults.get_mut(index), self.now) else { return };

        match change {
            FaultChange::Armed { held, .. } => (fault.armed, fault.held) = (Some(at), *held),
            FaultChange::Struck { victim, effect, pulse } => {
                let view = victim.machine().and_then(|name| self.world.machine(name));
                let stops = |program: Program| {
                    view.is_some_and(|view| view.has(program))
                        && effect.act != Act::Handover
                        && effect.hits(&[program.into()])
                };
                // A setting cannot take the vote of a member that has yet to be added.
                let is_member = view.is_some_and(|view| self.world.member_of(&view.name).is_some());
                let stops_etcd = stops(Program::Etcd) && (!effect.is_setting() || is_member);
                fault.strikes.push(Strike {
                    fault: index,
                    victim: victim.clone(),
                    span: Span { from: at, to: OPEN },
                    effect: effect.clone(),
                    pulse: *pulse,
                    stops_etcd,
                    stops_api: stops_etcd || stops(Program::ApiServer),
                });
            }
            FaultChange::Released { victim } => {
                // A destroyed machine does not come back.
                let stands = |strike: &&mut Strike| strike.span.to == OPEN && strike.effect.act != Act::Destroy;
                let standing = fault.strikes.iter_mut().filter(|strike| strike.victim == *victim).filter(stands);
                standing.for_each(|strike| strike.span.to = at);
            }
            FaultChange::Confirmed { proof, pulse } => {
                fault.proof.get_or_insert((at, proof.clone()));
                fault.proved_pulses.insert(*pulse);
            }
            FaultChange::Healed => fault.healed = Some(at),
            FaultChange::Failed { error } => fault.errors.push(error.clone()),
        }
    }

    pub fn strikes(&self) -> impl Iterator<Item = &Strike> {
        self.faults.iter().flat_map(|fault| &fault.strikes)
    }

    /// Absent unless it hit a machine.
    pub fn machine_of(&self, strike: &Strike) -> Option<&MachineView> {
        self.world.machine(strike.victim.machine()?)
    }

    /// Whether any fault was armed and not yet healed at some time in `window`.
    pub fn had_fault_during(&self, window: Span) -> bool {
        self.faults.iter().any(|fault| {
            fault.armed.is_some_and(|armed| armed < window.to) && fault.healed.is_none_or(|healed| healed > window.from)
        })
    }

    pub fn destroyed_by_fault(&self, machine: &str) -> bool {
        self.strikes().any(|strike| strike.effect.act == Act::Destroy && strike.victim.is(machine))
    }

    /// Whatever lay on that machine alone is then no loss of the rollout's.
    pub fn lost_a_machine_to_faults(&self) -> bool {
        self.destroyed.keys().any(|machine| self.destroyed_by_fault(machine))
    }

    /// Whether a fault that still stands hides what the driver achieved: it hit a machine that the rollout
    /// left alone, or came too late for the driver to notice. The look after healing then decides.
    pub fn fault_clouds_claim(&self, claimed: Millis) -> bool {
        self.strikes().any(|strike| {
            let Some(view) = self.world.live().find(|view| strike.victim.is(&view.name)) else { return false };
            strike.effect.is_blunt() && strike.span.to == OPEN && (!view.is_new || strike.span.from + NOTICED > claimed)
        })
    }

    /// Since when etcd has lacked a majority, if a fault took it whose victim has not come back.
    pub fn majority_taken_by_faults(&self) -> Option<(Millis, &Strike)> {
        let lost = self.majority_lost?;
        let is_guilty = |strike: &&Strike| {
            let Some(view) = self.machine_of(strike) else { return false };
            let still_down = match view.destroyed {
                // Had the rollout cleared the dead member in time, it would not count against the majority.
                true => self.destroyed_by_fault(&view.name) && lost <= strike.span.from + 5 * SECOND,
                false => view.etcd.as_ref().is_none_or(|status| status.leader.is_none()),
            };
            strike.stops_etcd && strike.span.from <= lost && lost <= strike.span.to && still_down
        };
        Some((lost, self.strikes().find(is_guilty)?))
    }

    /// The same, if that lasted to the very end.
    pub fn majority_lost_to_faults(&self) -> Option<(Millis, &Strike)> {
        self.majority_taken_by_faults().filter(|_| self.finish.is_some())
    }
}
