//! What each fault did, and so what is not the rollout's doing.

use rollcage_core::history::{FaultChange, Occurrence};
use rollcage_core::scenario::{BadConfig, FlapMode, Injection, MachineAction, Program};
use rollcage_core::time::{Millis, SECOND};

use super::Story;
use crate::spans::{OPEN, Span};

const ETCD_PEER_PORT: u16 = 2380;
/// A Node stays Ready for 50 s after its kubelet falls silent.
const NOTICED: Millis = 60 * SECOND;

#[derive(Default)]
pub struct FaultStory {
    pub triggered: Option<Millis>,
    /// The first event after the trigger that ended its moment.
    pub window_closed: Option<(Millis, Occurrence)>,
    pub armed: Option<Millis>,
    pub held: bool,
    pub strikes: Vec<Strike>,
    pub proof: Option<(Millis, String)>,
    pub healed: Option<Millis>,
    pub errors: Vec<String>,
}

pub struct Strike {
    /// The fault's position in the scenario.
    pub fault: usize,
    pub machine: String,
    pub span: Span,
    /// Whether it can take the machine's etcd member out of service.
    pub stops_etcd: bool,
    /// Whether it can take the machine's API server out of service.
    pub stops_api: bool,
}

fn destroys(injection: &Injection) -> bool {
    matches!(injection, Injection::Machine(fault) if fault.action == MachineAction::Destroy)
}

/// Whether the fault stops processes or packets, as opposed to spoiling what a machine is given.
pub fn is_blunt(injection: &Injection) -> bool {
    matches!(injection, Injection::Process(_) | Injection::Machine(_) | Injection::Network(_))
}

impl Story {
    pub(super) fn note_fault(&mut self, index: usize, change: &FaultChange) {
        let (Some(fault), at) = (self.faults.get_mut(index), self.now) else { return };
        let injection = &self.scenario.faults[index].inject;
        match change {
            FaultChange::Armed { held, .. } => (fault.armed, fault.held) = (Some(at), *held),
            FaultChange::Struck { machine } => {
                let controls = self.world.machine(machine).is_some_and(|view| !view.worker);
                let (etcd, api) = match injection {
                    Injection::EtcdLeaderFlap(flap) => (flap.mode != FlapMode::Transfer, false),
                    Injection::BadConfig(BadConfig::PreKubeadmCommand(_)) => (false, false),
                    Injection::BadConfig(_) => (self.world.member_of(machine).is_some(), false),
                    Injection::Process(process) => {
                        (process.name == Some(Program::Etcd), process.name == Some(Program::ApiServer))
                    }
                    Injection::Machine(_) => (true, false),
                    Injection::Network(network) => {
                        (matches!(network.port, None | Some(ETCD_PEER_PORT)), network.port == Some(6443))
                    }
                    // A fault excuses no outage unless it is listed above.
                    _ => (false, false),
                };
                fault.strikes.push(Strike {
                    fault: index,
                    machine: machine.clone(),
                    span: Span { from: at, to: OPEN },
                    stops_etcd: controls && etcd,
                    stops_api: controls && (etcd || api),
                });
            }
            // A destroyed machine does not come back.
            FaultChange::Released { .. } if destroys(injection) => {}
            FaultChange::Released { machine } => {
                let standing =
                    fault.strikes.iter_mut().filter(|strike| strike.machine == *machine && strike.span.to == OPEN);
                standing.for_each(|strike| strike.span.to = at);
            }
            FaultChange::Confirmed { proof } => fault.proof = Some((at, proof.clone())),
            FaultChange::Healed => fault.healed = Some(at),
            FaultChange::Failed { error } => fault.errors.push(error.clone()),
        }
    }

    /// Every strike, with the fault that it belongs to.
    pub fn strikes(&self) -> impl Iterator<Item = (&Injection, &Strike)> {
        let faults = self.scenario.faults.iter().zip(&self.faults);
        faults.flat_map(|(spec, fault)| fault.strikes.iter().map(move |strike| (&spec.inject, strike)))
    }

    /// Whether any fault was armed and not yet healed at some time in `window`.
    pub fn had_fault_during(&self, window: Span) -> bool {
        self.faults.iter().any(|fault| {
            fault.armed.is_some_and(|armed| armed < window.to) && fault.healed.is_none_or(|healed| healed > window.from)
        })
    }

    pub fn destroyed_by_fault(&self, machine: &str) -> bool {
        self.strikes().any(|(injection, strike)| destroys(injection) && strike.machine == machine)
    }

    /// Whether a fault that still stands hides what the driver achieved: it hit a machine that the rollout
    /// left alone, or came too late for the driver to notice. The look after healing then decides.
    pub fn fault_clouds_claim(&self, claimed: Millis) -> bool {
        self.strikes().any(|(injection, strike)| {
            let Some(view) = self.world.live().find(|view| view.name == strike.machine) else { return false };
            is_blunt(injection) && strike.span.to == OPEN && (!view.is_new || strike.span.from + NOTICED > claimed)
        })
    }

    /// Since when etcd has lacked a majority, if a fault took it whose victim has not come back.
    pub fn majority_taken_by_faults(&self) -> Option<(Millis, &Strike)> {
        let lost = self.majority_lost?;
        let is_guilty = |strike: &&Strike| {
            let Some(view) = self.world.machine(&strike.machine) else { return false };
            let still_down = match view.destroyed {
                // Had the rollout cleared the dead member in time, it would not count against the majority.
                true => self.destroyed_by_fault(&view.name) && lost <= strike.span.from + 5 * SECOND,
                false => view.etcd.as_ref().is_none_or(|status| status.leader.is_none()),
            };
            strike.stops_etcd && strike.span.from <= lost && lost <= strike.span.to && still_down
        };
        Some((lost, self.strikes().map(|(_, strike)| strike).find(is_guilty)?))
    }

    /// The same, if that lasted to the very end.
    pub fn majority_lost_to_faults(&self) -> Option<(Millis, &Strike)> {
        self.majority_taken_by_faults().filter(|_| self.finish.is_some())
    }
}
