//! `endpoints`: no retired address stays in the load balancer, the `kubernetes` Service or kubeadm's etcd discovery.

use rollcage_core::history::{AddressList, Checkpoint, Fact, MachineView, Record, World};
use rollcage_core::scenario::{Endpoint, Program};
use rollcage_core::time::{Millis, SECOND, clock, seconds};

use super::{Check, Conclusion, Finding};
use crate::state::RunState;

/// An API server's lease lasts 15 s, and the others look every 10 s.
const LEASE_EXPIRY: Millis = 35 * SECOND;
/// Kubernetes collects a deleted Node's pods after a change of leader, two of its 20 s rounds and a 40 s quarantine.
const POD_COLLECTION: Millis = 110 * SECOND;

#[derive(Default)]
pub struct Endpoints {
    /// As of the latest look at rest. Before it, a fault may still have kept an entry from expiring.
    latest: Option<Conclusion>,
}

/// Each entry that stands for a destroyed machine. An address that a live machine has taken over is that one's.
fn stale_entries(world: &World) -> Vec<(AddressList, &MachineView)> {
    let entries = world.listed.iter().flat_map(|(list, entries)| entries.iter().map(move |entry| (*list, entry)));
    let stale = entries.filter_map(|(list, entry)| {
        let owner = match &entry.node {
            Some(node) => world.machine(node),
            None => {
                world.machines.iter().rev().find(|view| view.address == entry.address && view.has(Program::ApiServer))
            }
        };
        Some((list, owner.filter(|view| view.destroyed)?))
    });
    stale.collect()
}

/// Whether an entry is a mirror pod whose Node is deleted, which goes by itself.
fn is_orphaned_pod(world: &World, list: AddressList, owner: &MachineView) -> bool {
    let mut entries = world.listed.get(&list).into_iter().flatten();
    entries.any(|entry| entry.node.as_ref() == Some(&owner.name)) && !world.nodes.contains_key(&owner.name)
}

/// Whether a list has a stale entry that is worth waiting for.
pub fn awaits_expiry(world: &World) -> bool {
    stale_entries(world).into_iter().any(|(list, owner)| !is_orphaned_pod(world, list, owner))
}

impl Check for Endpoints {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        if *fact != Fact::Checkpoint(Checkpoint::Settled) {
            return;
        }
        let world = &run.world;
        let applies = |list: &&AddressList| {
            **list != AddressList::LoadBalancer || run.scenario.cluster.endpoint == Endpoint::Proxy
        };
        let is_current = |list: &AddressList| {
            world.listed.contains_key(list) && (world.nodes_are_current || *list == AddressList::LoadBalancer)
        };
        let mut conclusion = Conclusion::default();
        if let Some(list) = AddressList::ALL.iter().filter(applies).find(|list| !is_current(list)) {
            conclusion.undecided = Some(format!("{} could not be read", name(*list)));
        }
        for (list, view) in stale_entries(world).into_iter().filter(|(list, _)| is_current(list)) {
            let destroyed = run.destroyed.get(&view.name).copied().unwrap_or(at);
            // The rollout has done its part, and fresh work shows whether the controller manager does its own.
            if is_orphaned_pod(world, list, view) && at < destroyed + POD_COLLECTION {
                continue;
            }
            if at < destroyed + LEASE_EXPIRY {
                conclusion.undecided = Some(format!("{}'s entry in {} had no time to expire", view.name, name(list)));
                continue;
            }
            let finding = Finding {
                at: destroyed,
                message: format!("{} kept the address of {}, which was destroyed", name(list), view.name),
                evidence: vec![format!(
                    "{} was still listed at {}, {} later",
                    view.address,
                    clock(at),
                    seconds(at - destroyed)
                )],
            };
            conclusion.add_at_rest(run, [finding]);
        }
        self.latest = Some(conclusion);
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        match &self.latest {
            _ if run.world.machines.iter().all(|view| !view.has(Program::ApiServer) || !view.destroyed) => {
                Conclusion::skipped("no control plane was destroyed")
            }
            Some(conclusion) => conclusion.clone(),
            None => Conclusion::skipped("the cluster never came to rest"),
        }
    }
}

fn name(list: AddressList) -> &'static str {
    match list {
        AddressList::LoadBalancer => "the load balancer",
        AddressList::KubernetesService => "the `kubernetes` Service",
        AddressList::EtcdDiscovery => "kubeadm's etcd discovery",
    }
}
