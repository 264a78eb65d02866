//! Works out a rollout's events from observed facts, so that no driver has to announce them.

use std::collections::{BTreeMap, BTreeSet};

use super::components::{Components, started};
use super::{Fact, MachineName, Member, Occurrence, Stage, World};
use crate::scenario::{Event, Program};

/// An event, the subject for which it comes once, and its machine.
type Candidate = (Event, String, Option<MachineName>);

#[derive(Debug, Default)]
pub struct EventLog {
    /// An event comes once for each member or machine, however often its state wavers.
    seen: BTreeSet<(Event, String)>,
    counts: BTreeMap<Event, u32>,
    members: Vec<Member>,
    /// By machine, each program as it last ran.
    components: BTreeMap<MachineName, Components>,
}

impl EventLog {
    /// The events that `fact` amounts to. `world` has already taken it in.
    pub fn derive(&mut self, fact: &Fact, world: &World) -> Vec<Occurrence> {
        let mut occurrences = Vec::new();
        for (event, subject, machine) in self.candidates(fact, world) {
            let counts = world.rollout_started || event == Event::BeforeStart;
            if self.seen.insert((event, subject)) && counts {
                let nth = self.counts.entry(event).and_modify(|count| *count += 1).or_insert(1);
                occurrences.push(Occurrence { event, nth: *nth, machine });
            }
        }
        occurrences
    }

    /// What a program first runs from is no change, so that is marked as seen.
    fn runs_from(&mut self, machine: &MachineName, program: Program, source: &str) -> Candidate {
        let subject = format!("{machine} {program} {source}");
        if self.seen.insert((Event::ComponentChanged, format!("{machine} {program}"))) {
            self.seen.insert((Event::ComponentChanged, subject.clone()));
        }
        (Event::ComponentChanged, subject, Some(machine.clone()))
    }

    fn candidates(&mut self, fact: &Fact, world: &World) -> Vec<Candidate> {
        let on = |event, machine: &MachineName| (event, machine.to_string(), Some(machine.clone()));
        let of =
            |event, member: &Member| (event, member.id.to_string(), world.owner_of(member.id).map(|m| m.name.clone()));
        match fact {
            Fact::Stage(Stage::BeforeStart) => vec![(Event::BeforeStart, String::new(), None)],
            Fact::Stage(Stage::Rollout) => vec![(Event::Start, String::new(), None)],
            Fact::MachineCreated { machine, .. } => vec![on(Event::MachineCreated, machine)],
            Fact::MachineDestroyed { machine } => vec![on(Event::MachineDestroyed, machine)],
            Fact::ImagesPresent { machine } => vec![on(Event::ImagesPulled, machine)],
            Fact::UpgradeSeen { machine, version } => {
                vec![(Event::UpgradeStarted, format!("{machine} {version}"), Some(machine.clone()))]
            }
            Fact::Components { machine, components } => {
                let (mut known, mut found) = (self.components.remove(machine).unwrap_or_default(), Vec::new());
                for (program, now) in started(&known, components) {
                    if known.contains_key(&program) {
                        let subject = format!("{machine} {:?}", now.process);
                        found.push((Event::ComponentRestarted, subject, Some(machine.clone())));
                    }
                    found.extend(now.manifest.as_ref().map(|manifest| self.runs_from(machine, program, manifest)));
                }
                known.extend(components.clone().into_iter().filter(|(_, now)| now.process.is_some()));
                self.components.insert(machine.clone(), known);
                found
            }
            Fact::Software { machine, software } => {
                let version = software.versions.get(Program::Kubelet.name());
                Vec::from_iter(version.map(|version| self.runs_from(machine, Program::Kubelet, &version.to_string())))
            }
            // It goes through all of a joining again.
            Fact::Reset { machine, is_out: false } => {
                self.seen.retain(|(_, subject)| subject.split(' ').next() != Some(machine));
                self.components.remove(machine);
                Vec::new()
            }
            Fact::Members(members) => {
                let before = std::mem::replace(&mut self.members, members.clone());
                let removed = before.iter().filter(|old| members.iter().all(|member| member.id != old.id));
                let stage = |member: &Member| if member.learner { Event::LearnerAdded } else { Event::MemberPromoted };
                let present = members.iter().map(|member| of(stage(member), member));
                removed.map(|member| of(Event::MemberRemoved, member)).chain(present).collect()
            }
            Fact::Nodes(Some(nodes)) => nodes
                .iter()
                .flat_map(|(name, node)| {
                    let drained = node.cordoned && node.evictable_pods == 0;
                    // A machine is drained again for each version that it passes through.
                    let drain = format!("{name} {:?}", world.machine(name).and_then(|view| view.upgrading_to));
                    [
                        Some(on(Event::NodeRegistered, name)),
                        node.ready.then(|| on(Event::NodeReady, name)),
                        drained.then(|| (Event::NodeDrained, drain, Some(name.clone()))),
                    ]
                    .into_iter()
                    .flatten()
                })
                .collect(),
            _ => Vec::new(),
        }
    }
}
