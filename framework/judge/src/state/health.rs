//! When each machine was seen to be unwell, whoever is to blame.

use std::collections::BTreeMap;

use rollcage_core::history::{Components, Fact, MachineName, MachineView, Route, World, started};
use rollcage_core::scenario::Program;
use rollcage_core::time::Millis;

use crate::spans::{Span, Spans};

#[derive(Default)]
pub struct Health {
    machines: BTreeMap<MachineName, MachineHealth>,
    /// When etcd's term rose.
    pub elections: Vec<Millis>,
    /// Who held the endpoint from each moment on.
    holders: Vec<(Millis, Vec<MachineName>)>,
    /// When each acknowledged write began and ended. Each proves that etcd had a majority in between.
    writes: Vec<(Millis, Millis)>,
    term: u64,
}

#[derive(Default)]
pub struct MachineHealth {
    /// When it had a defect. The last span stays open for a machine that is destroyed.
    pub broken: Spans,
    /// What was last wrong with it while it lived.
    pub defect: Option<&'static str>,
    /// When its API server or its etcd member did not answer.
    pub silent: Spans,
    /// When the manifest of either was gone.
    pub unplugged: Spans,
    pub failed_commands: Vec<Millis>,
    /// Whether anything has tried to set it up.
    pub was_tried: bool,
    /// Each new process, after the first look.
    pub restarts: Vec<(Millis, Program)>,
    pub last_served: Option<Millis>,
    components: Option<Components>,
}

impl Health {
    pub fn of(&self, machine: &str) -> Option<&MachineHealth> {
        self.machines.get(machine)
    }

    /// On any machine.
    pub fn has_restarted(&self, program: Program, window: Span) -> bool {
        let mut restarts = self.machines.values().flat_map(|health| &health.restarts);
        restarts.any(|(at, restarted)| *restarted == program && (window.from..=window.to).contains(at))
    }

    /// When the endpoint's holders changed.
    pub fn moves(&self) -> Vec<Millis> {
        self.holders.iter().map(|(at, _)| *at).collect()
    }

    /// When the endpoint left a machine, and which.
    pub fn departures(&self) -> impl Iterator<Item = (Millis, &MachineName)> {
        self.holders.iter().zip(self.holders.iter().skip(1)).flat_map(|((_, former), (at, holders))| {
            former.iter().filter(|machine| !holders.contains(machine)).map(|machine| (*at, machine))
        })
    }

    /// When a write that began after `moment` was first acknowledged.
    pub fn first_write_after(&self, moment: Millis) -> Option<Millis> {
        let later = &self.writes[self.writes.partition_point(|(_, ended)| *ended < moment)..];
        later.iter().find(|(began, _)| *began > moment).map(|(_, ended)| *ended)
    }

    pub(super) fn observe(&mut self, at: Millis, fact: &Fact, world: &World) {
        match fact {
            Fact::Heartbeat { .. } | Fact::Delay { .. } | Fact::Watched { .. } => return,
            Fact::Probe(probe) => match (&probe.route, probe.answer()) {
                (Route::Server(machine), answer) => {
                    self.entry(machine).last_served = answer.map(|_| at).or(self.entry(machine).last_served);
                }
                _ if probe.has_written() => return self.writes.push((probe.start, at)),
                _ => return,
            },
            Fact::Holders(holders) => self.holders.push((at, holders.clone())),
            Fact::Etcd { .. } if world.term() > self.term => {
                self.term = world.term();
                self.elections.push(at);
            }
            Fact::Command { machine, error: Some(_), .. } | Fact::Exec { machine, status: 1.., .. } => {
                self.entry(machine).failed_commands.push(at);
            }
            Fact::Components { machine, components } => {
                self.entry(machine).note_components(at, components, world.machine(machine))
            }
            _ => {}
        }
        for view in world.live() {
            self.entry(&view.name).follow(at, view, world);
        }
    }

    fn entry(&mut self, machine: &str) -> &mut MachineHealth {
        if !self.machines.contains_key(machine) {
            self.machines.insert(machine.into(), MachineHealth::default());
        }
        self.machines.get_mut(machine).expect("it has just been inserted")
    }
}

impl MachineHealth {
    fn follow(&mut self, at: Millis, view: &MachineView, world: &World) {
        let member = world.member_of(&view.name);
        self.defect = world.defect(view);
        self.broken.track(at, self.defect.is_some());
        let is_down = member.is_some_and(|member| !world.is_up(member.id));
        self.silent.track(at, is_down || (view.has(Program::ApiServer) && !view.serving));
        self.was_tried |= member.is_some() || world.nodes.contains_key(&view.name) || !self.failed_commands.is_empty();
    }

    fn note_components(&mut self, at: Millis, components: &Components, view: Option<&MachineView>) {
        if let Some(before) = self.components.replace(components.clone()) {
            self.restarts.extend(started(&before, components).map(|(program, _)| (at, program)));
        }
        let is_pod = |program| view.is_some_and(|view| view.has(Program::Kubelet) && view.has(program));
        let is_gone =
            |program| is_pod(program) && components.get(&program).is_none_or(|component| component.manifest.is_none());
        self.unplugged.track(at, is_gone(Program::Etcd) || is_gone(Program::ApiServer));
    }
}
