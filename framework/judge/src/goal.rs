//! Compares what was seen running with what was asked for.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Goal, MachineView, Software, World};
use rollcage_core::scenario::{ClusterSpec, MachineSpec, Pool, Program, Scenario};

/// The gate that Cluster API turns on by itself, unless it is told otherwise.
pub const LOCAL_MODE: &str = "ControlPlaneKubeletLocalMode";

#[derive(Default)]
pub struct Shortfalls {
    /// Seen to differ.
    pub wrong: Vec<String>,
    /// A process differs, which the kubelet or a controller may be about to replace.
    pub unfinished: Vec<String>,
    /// Not seen at all, as a process is not while it restarts.
    pub unseen: Vec<String>,
}

pub fn shortfalls(world: &World, scenario: &Scenario, goals: &Goal, goal: &ClusterSpec) -> Shortfalls {
    let mut found = Shortfalls::default();
    for (pool, kind) in
        [(Pool::ControlPlane, "control planes"), (Pool::Worker, "workers"), (Pool::Etcd, "machines for etcd")]
    {
        let (count, wanted) = (world.live().filter(|view| view.pool() == pool).count(), goal.pool(pool).1);
        if count != wanted {
            found.wrong.push(format!("there are {count} {kind}, not {wanted}"));
        }
    }
    let gates = &goal.machine.kubeadm_feature_gates;
    match world.feature_gates.clone().map(|stored| scenarios_own(stored, scenario, goals, goal)) {
        Some(stored) if stored != *gates => {
            found.wrong.push(format!("kubeadm's feature gates are {stored:?}, not {gates:?}"))
        }
        None if !gates.is_empty() => found.unseen.push("kubeadm's feature gates could not be read".into()),
        _ => {}
    }
    for view in world.live() {
        compare(view, &goal.pool(view.pool()).0, &mut found);
    }
    // Where the scenario names no etcd, a tool may upgrade it or leave it, but not go half of the way.
    let versions = BTreeSet::from_iter(world.live().filter_map(|view| view.etcd.as_ref()?.version));
    if versions.len() > 1 && goal.machine.release.etcd.is_none() {
        found.unfinished.push(format!(
            "etcd's members run {}",
            Vec::from_iter(versions.into_iter().map(String::from)).join(" and ")
        ));
    }
    found
}

pub fn runs(view: &MachineView, goal: &ClusterSpec) -> bool {
    let mut found = Shortfalls::default();
    compare(view, &goal.pool(view.pool()).0, &mut found);
    found.unfinished.is_empty() && found.unseen.is_empty()
}

/// Cluster API's controller, the user's manifest for it, a kind config and a kubeadm config set gates too.
fn scenarios_own(
    mut stored: BTreeMap<String, bool>,
    scenario: &Scenario,
    goals: &Goal,
    goal: &ClusterSpec,
) -> BTreeMap<String, bool> {
    if scenario.rollout.driver.profile().has_managers
        || scenario.cluster.kind_config.is_some()
        || scenario.cluster.attach.is_some()
        || scenario.cluster.kubeadm_config.is_some()
    {
        let earlier = [&goals.initial, &goals.desired].map(|spec| &spec.machine.kubeadm_feature_gates);
        stored.retain(|gate, enabled| {
            let is_left_over = earlier.iter().any(|gates| gates.get(gate) == Some(enabled));
            goal.machine.kubeadm_feature_gates.contains_key(gate) || (is_left_over && !(gate == LOCAL_MODE && *enabled))
        });
    }
    stored
}

fn compare(view: &MachineView, spec: &MachineSpec, found: &mut Shortfalls) {
    let (name, nothing) = (&view.name, Software::default());
    let software = view.software.as_ref().unwrap_or(&nothing);
    for program in Software::PROGRAMS.into_iter().chain([Program::Etcd]).filter(|program| view.has(*program)) {
        let (running, wanted) = match program {
            Program::Etcd => (view.etcd.as_ref().and_then(|status| status.version), spec.release.etcd),
            _ => (software.versions.get(program.name()).copied(), Some(spec.release.kubernetes)),
        };
        match running {
            Some(running) if program != Program::Etcd && spec.release.includes(running) => {}
            Some(running) if let Some(wanted) = wanted.filter(|wanted| *wanted != running) => {
                found.unfinished.push(format!("{name} runs {program} {running}, not {wanted}"))
            }
            Some(_) => {}
            None => found.unseen.push(format!("{program} is not running on {name}")),
        }
    }
    for (flag, value) in spec.api_server_args.iter().filter(|_| !software.api_server_args.is_empty()) {
        if software.api_server_flag(flag) != Some(value) {
            found.unfinished.push(format!("the API server on {name} runs without --{flag}={value}"));
        }
    }
}
