//! The cluster as the history last saw it. Drivers never read this: they look for themselves.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use super::*;
use super::{Components, started};
use crate::machine::{Pool, Program, Programs};
use crate::time::{Millis, Period};

#[derive(Debug, Clone, PartialEq)]
pub struct MachineView {
    pub name: MachineName,
    pub address: Ipv4Addr,
    pub programs: Programs,
    /// Whether the rollout made it.
    pub is_new: bool,
    /// The version of the latest upgrade in place that it has begun.
    pub upgrading_to: Option<crate::release::Version>,
    /// Whether the rollout has changed one of its static pod manifests.
    pub is_edited: bool,
    /// Absent before the first look.
    pub components: Option<Components>,
    /// The manifests as they were before the rollout, and as each process found its own when it started.
    first_manifests: BTreeMap<Program, String>,
    running_manifests: BTreeMap<Program, Option<String>>,
    /// Whether it has left the cluster: it is destroyed, or it has been reset and has not joined again.
    pub destroyed: bool,
    pub running: bool,
    pub etcd: Option<EtcdStatus>,
    /// Whether its own API server answered the latest probe.
    pub serving: bool,
    pub software: Option<Software>,
    /// How the latest check of each went. Absent before the first.
    pub webhook: Option<Result<(), String>>,
    pub pod_network: Option<Result<(), String>>,
    /// The commands that its bootstrap ran, each with whether it succeeded.
    pub commands: Vec<(String, bool)>,
    probed_at: Millis,
}

impl MachineView {
    pub fn has(&self, program: Program) -> bool {
        self.programs.has(program)
    }

    pub fn pool(&self) -> Pool {
        self.programs.pool()
    }
    /// Whether the rollout has made it, or begun to upgrade or edit it.
    pub fn is_changed(&self) -> bool {
        self.is_new || self.upgrading_to.is_some() || self.is_edited
    }

    /// Whether the kubelet has yet to act on a manifest that has changed.
    pub fn awaits_restart(&self) -> bool {
        let mut running = self.components.iter().flatten().filter(|(_, component)| component.process.is_some());
        running.any(|(program, component)| self.running_manifests.get(program) != Some(&component.manifest))
    }

    /// Whether it should run the program, which has been looked for, and is not healthy.
    pub fn lacks(&self, program: Program) -> bool {
        self.has(program)
            && self.components.as_ref().is_some_and(|all| !all.get(&program).is_some_and(|component| component.healthy))
    }

    fn apply_components(&mut self, components: &Components, rollout_started: bool) {
        let before = self.components.replace(components.clone()).unwrap_or_default();
        self.running_manifests
            .extend(started(&before, components).map(|(program, now)| (program, now.manifest.clone())));
        for (program, component) in components {
            let Some(manifest) = &component.manifest else { continue };
            if rollout_started {
                self.is_edited |= self.first_manifests.get(program).is_some_and(|first| first != manifest);
            } else {
                self.first_manifests.insert(*program, manifest.clone());
            }
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct World {
    /// Oldest first, destroyed ones included.
    pub machines: Vec<MachineView>,
    pub members: Vec<Member>,
    /// As last listed, which may be a while ago: see `nodes_are_current`.
    pub nodes: BTreeMap<MachineName, Node>,
    pub nodes_are_current: bool,
    pub holders: Vec<MachineName>,
    pub listed: BTreeMap<AddressList, Vec<ListEntry>>,
    pub canaries: Canaries,
    pub feature_gates: Option<BTreeMap<String, bool>>,
    /// Absent unless Cluster API manages the cluster.
    pub machine_objects: Option<BTreeMap<String, MachineObject>>,
    pub lease_duration: Option<Period>,
    pub rollout_started: bool,
    /// How long each machine has waited for the processor so far.
    pub delays: BTreeMap<MachineName, Millis>,
    /// When the latest request through the endpoint that succeeded began, for each route.
    served_at: BTreeMap<Route, Millis>,
    /// Fixed at first sight, because addresses get reused.
    owners: BTreeMap<MemberId, MachineName>,
}

impl World {
    pub fn apply(&mut self, fact: &Fact) {
        match fact {
            Fact::Stage(Stage::Rollout) => self.rollout_started = true,
            Fact::MachineCreated { machine, address, programs } => self.machines.push(MachineView {
                programs: *programs,
                webhook: None,
                pod_network: None,
                name: machine.clone(),
                address: *address,
                is_new: self.rollout_started,
                upgrading_to: None,
                is_edited: false,
                components: None,
                first_manifests: BTreeMap::new(),
                running_manifests: BTreeMap::new(),
                destroyed: false,
                running: true,
                etcd: None,
                serving: false,
                software: None,
                commands: Vec::new(),
                probed_at: 0,
            }),
            Fact::MachineDestroyed { machine } | Fact::Reset { machine, is_out: true } => {
                self.update(machine, |view| {
                    (view.destroyed, view.running, view.serving, view.etcd) = (true, false, false, None);
                })
            }
            Fact::Reset { machine, is_out: false } => {
                for view in self.machines.iter_mut().filter(|view| view.name == *machine) {
                    (view.destroyed, view.running, view.is_new) = (false, true, true);
                    (view.software, view.webhook) = (None, None);
                }
            }
            Fact::Delay { machine: Some(machine), waited, .. } => {
                let total = self.delays.entry(machine.clone()).or_default();
                *total = total.saturating_add(*waited);
            }
            Fact::LeaseDuration(period) => self.lease_duration = Some(*period),
            Fact::Container { machine, running } => self.update(machine, |view| view.running = *running),
            Fact::UpgradeSeen { machine, version } => self.update(machine, |view| view.upgrading_to = Some(*version)),
            Fact::Etcd { machine, status } => self.update(machine, |view| view.etcd.clone_from(status)),
            Fact::Software { machine, software } => self.update(machine, |view| view.software = Some(software.clone())),
            Fact::Command { machine, command, error } => {
                self.update(machine, |view| view.commands.push((command.clone(), error.is_none())));
            }
            Fact::Components { machine, components } => {
                let rollout_started = self.rollout_started;
                self.update(machine, |view| view.apply_components(components, rollout_started));
            }
            Fact::Webhook { machine, error } => self.update(machine, |view| view.webhook = Some(outcome(error))),
            Fact::PodNetwork { machine, error } => self.update(machine, |view| view.pod_network = Some(outcome(error))),
            Fact::Listed { list, entries } => drop(self.listed.insert(*list, entries.clone())),
            Fact::Canaries(canaries) => self.canaries.clone_from(canaries),
            Fact::Probe(probe) => self.apply_probe(probe),
            Fact::Members(members) => self.apply_members(members),
            Fact::Nodes(nodes) => {
                self.nodes_are_current = nodes.is_some();
                if let Some(nodes) = nodes {
                    self.nodes.clone_from(nodes);
                }
            }
            Fact::MachineObjects(objects) => self.machine_objects = Some(objects.clone()),
            Fact::Holders(holders) => self.holders.clone_from(holders),
            Fact::KubeadmFeatureGates(gates) => self.feature_gates = Some(gates.clone()),
            _ => {}
        }
    }

    /// Late news of a destroyed machine is dropped.
    fn update(&mut self, name: &str, change: impl FnOnce(&mut MachineView)) {
        if let Some(view) = self.machines.iter_mut().find(|view| view.name == name && !view.destroyed) {
            change(view);
        }
    }

    fn apply_probe(&mut self, probe: &Probe) {
        match &probe.route {
            // Probes overlap, and one that times out ends after later ones that succeed.
            Route::Server(machine) => self.update(machine, |view| {
                if probe.start >= view.probed_at {
                    (view.probed_at, view.serving) = (probe.start, !probe.has_failed());
                }
            }),
            route if !probe.has_failed() => {
                let served_at = self.served_at.entry(route.clone()).or_default();
                *served_at = probe.start.max(*served_at);
            }
            _ => {}
        }
    }

    fn apply_members(&mut self, members: &[Member]) {
        for member in members {
            // A member has no name until it starts, and then its Node's, which need not be its machine's.
            let at_address = || self.machines.iter().rev().find(|view| Some(view.address) == member.address);
            let owner =
                self.machine(&member.name).or_else(|| at_address().filter(|_| !self.owners.contains_key(&member.id)));
            if let Some(owner) = owner.map(|view| view.name.clone()) {
                self.owners.insert(member.id, owner);
            }
        }
        self.members = members.to_vec();
    }

    pub fn machine(&self, name: &str) -> Option<&MachineView> {
        self.machines.iter().find(|view| view.name == name)
    }

    /// Machines that are not destroyed, oldest first.
    pub fn live(&self) -> impl DoubleEndedIterator<Item = &MachineView> {
        self.machines.iter().filter(|view| !view.destroyed)
    }

    /// Those of them that should run the program.
    pub fn with(&self, program: Program) -> impl DoubleEndedIterator<Item = &MachineView> {
        self.live().filter(move |view| view.has(program))
    }

    /// The machine, destroyed or not, that a present or past member was added for.
    pub fn owner_of(&self, member: MemberId) -> Option<&MachineView> {
        self.machine(self.owners.get(&member)?)
    }

    pub fn member_of(&self, machine: &str) -> Option<&Member> {
        self.members.iter().find(|member| self.owners.get(&member.id).is_some_and(|owner| owner == machine))
    }

    /// The machine's member, unless that is only a learner.
    pub fn voter_of(&self, machine: &str) -> Option<&Member> {
        self.member_of(machine).filter(|member| !member.learner)
    }

    pub fn voters(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.learner)
    }

    /// Whether the member answers and knows a leader.
    pub fn is_up(&self, member: MemberId) -> bool {
        let status = self.owner_of(member).and_then(|view| view.etcd.as_ref());
        status.is_some_and(|status| status.id == member && status.leader.is_some())
    }

    pub fn has_majority(&self) -> bool {
        2 * self.voters().filter(|voter| self.is_up(voter.id)).count() > self.voters().count()
    }

    /// The highest Raft term that an answering member reports.
    pub fn term(&self) -> u64 {
        self.live().filter_map(|view| Some(view.etcd.as_ref()?.term)).max().unwrap_or(0)
    }

    /// The machine that says it leads in the highest term.
    pub fn leader(&self) -> Option<&MachineView> {
        let term = self.term();
        let leads = |status: &EtcdStatus| status.term == term && status.leader == Some(status.id);
        self.live().find(|view| view.etcd.as_ref().is_some_and(leads))
    }

    /// Whether requests that began at `moment` or later have succeeded on both routes through the endpoint.
    pub fn has_served_since(&self, moment: Millis) -> bool {
        [Route::New, Route::Reused].iter().all(|route| self.served_at.get(route).is_some_and(|at| *at >= moment))
    }

    /// The first reason that a machine does not work.
    pub fn defect(&self, view: &MachineView) -> Option<&'static str> {
        let (member, node) = (self.member_of(&view.name), self.nodes.get(&view.name));
        let controls = view.has(Program::ApiServer);
        let lacks = |daemon| node.is_some_and(|node| node.daemons.get(daemon) != Some(&true));
        let misses_webhook = self.canaries.ready_webhook_pods > 0 && view.webhook != Some(Ok(()));
        let defects = [
            (!view.running, "it is not running"),
            (view.has(Program::Etcd) && member.is_none(), "it has no etcd member"),
            (member.is_some_and(|member| member.learner), "its etcd member is only a learner"),
            (member.is_some_and(|member| !self.is_up(member.id)), "its etcd member is down"),
            (controls && !view.serving, "its API server does not serve"),
            (view.has(Program::Kubelet) && node.is_none(), "it has no Node"),
            (node.is_some_and(|node| !node.ready), "its Node is not Ready"),
            (view.lacks(Program::Kubelet), "its kubelet is not running"),
            (view.lacks(Program::Containerd), "its container runtime is not running"),
            (view.lacks(Program::ControllerManager), "its controller manager is not healthy"),
            (view.lacks(Program::Scheduler), "its scheduler is not healthy"),
            (view.has(Program::KubeProxy) && lacks("kube-proxy"), "its kube-proxy is not running"),
            (lacks("canary"), "its networked pod is not running"),
            (controls && misses_webhook, "its API server cannot reach the webhook"),
        ];
        defects.into_iter().find_map(|(present, defect)| present.then_some(defect))
    }
}

fn outcome(error: &Option<String>) -> Result<(), String> {
    error.clone().map_or(Ok(()), Err)
}
