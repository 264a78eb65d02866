//! What a cluster looks like when it is at rest, at the start of a run or at its end.

use rollcage_core::history::{Keeper, MachineView, World};
use rollcage_core::scenario::{Pool, Program};

/// After a halt one machine may be pending: it lacks a vote, and may lack a Node. So may any number of Cluster API's
/// workers, since a MachineDeployment's strategy says how many it makes at once.
pub fn mismatches(world: &World, halted: bool) -> Vec<String> {
    let mut found = Vec::new();
    let lacks_node = |name: &str| world.nodes_are_current && !world.nodes.contains_key(name);
    for member in &world.members {
        let role = if member.learner { "learner" } else { "voter" };
        match world.owner_of(member.id) {
            None => found.push(format!("etcd {role} {} has no machine", member.id)),
            Some(view) if view.destroyed => {
                found.push(format!("etcd {role} {} outlived its machine, {}", member.id, view.name))
            }
            Some(view) if !member.learner && view.has(Program::Kubelet) && lacks_node(&view.name) => {
                found.push(format!("{} is an etcd voter with no Node", view.name))
            }
            Some(view) if world.member_of(&view.name) != Some(member) => {
                found.push(format!("{} has two etcd members", view.name))
            }
            Some(_) => {}
        }
    }
    let left_behind =
        world.nodes.keys().filter(|name| world.nodes_are_current && world.live().all(|view| view.name != **name));
    found.extend(left_behind.map(|name| format!("the Node {name} has no machine")));

    let is_counted = |view: &&MachineView| !halted || world.machine_objects.is_none() || view.pool() != Pool::Worker;
    let pending = world.live().filter(is_counted).filter_map(|view| match view.has(Program::Etcd) {
        false => lacks_node(&view.name).then(|| format!("{} is a machine with no Node", view.name)),
        true => world.voter_of(&view.name).is_none().then(|| format!("{} is a machine with no etcd voter", view.name)),
    });
    let mut pending: Vec<_> = pending.collect();
    compare_objects(world, &mut found, &mut pending);
    if pending.len() > usize::from(halted) {
        found.extend(pending);
    }
    found
}

fn compare_objects(world: &World, found: &mut Vec<String>, pending: &mut Vec<String>) {
    let Some(objects) = &world.machine_objects else { return };
    for (name, object) in objects {
        match object.machine.as_ref().and_then(|machine| world.machine(machine)) {
            None => pending.push(format!("the Machine {name} has no machine")),
            Some(view) if view.destroyed => {
                let list = if object.deleting { &mut *pending } else { &mut *found };
                list.push(format!("the Machine {name} outlived {}", view.name));
            }
            Some(view) => match &object.node {
                Some(node) if view.name != **node => {
                    found.push(format!("the Machine {name} is {}, and names the Node {node}", view.name))
                }
                // A machine that is not a voter yet is pending already.
                None if world.voter_of(&view.name).is_some()
                    || (!view.has(Program::Etcd) && world.nodes.contains_key(&view.name)) =>
                {
                    pending.push(format!("the Machine {name} names no Node"))
                }
                _ => {}
            },
        }
    }
    let unowned = world
        .with(Program::Kubelet)
        .filter(|view| objects.values().all(|object| object.machine.as_ref() != Some(&view.name)));
    found.extend(unowned.map(|view| format!("{} has no Machine", view.name)));
}

pub fn keeper_is_up(world: &World) -> bool {
    let is_up = |keeper: &Keeper| keeper.ready && world.live().any(|view| view.name == keeper.node);
    world.canaries.keeper.as_ref().is_some_and(is_up)
}

pub fn canaries_are_up(world: &World) -> bool {
    world.canaries.ready_webhook_pods > 0 && keeper_is_up(world)
}
