//! Finds the machines that a target stands for.

use rollcage_core::history::{MachineName, MachineView, Occurrence, World};
use rollcage_core::scenario::{Program, Role, Target};

/// `None` while no machine fits. `new-nodes` may rightly start empty, since it takes in later ones.
pub fn resolve(target: &Target, trigger: &Occurrence, world: &World) -> Option<Vec<MachineName>> {
    let subject = world.live().find(|view| Some(&view.name) == trigger.machine.as_ref());
    let arriving = subject.filter(|_| trigger.event.is_of_new_node());
    let one: Option<&MachineView> = match target {
        Target::Machine(name) => world.live().find(|view| view.name == **name),
        Target::Role(Role::AllNodes) => {
            return Some(world.with(Program::Kubelet).map(|view| view.name.clone()).collect());
        }
        Target::Role(Role::Driver | Role::Cluster) => return Some(Vec::new()),
        Target::Role(Role::NewNodes) => return Some(arriving.iter().map(|view| view.name.clone()).collect()),
        Target::Role(Role::NewNode) => arriving.or_else(|| world.live().rev().find(|view| view.is_changed())),
        Target::Role(Role::OutgoingNode) => subject
            .filter(|_| trigger.event.is_departure())
            .or_else(|| world.with(Program::Kubelet).find(|view| !view.is_changed())),
        Target::Role(Role::EtcdLeader) => world.leader(),
        Target::Role(Role::EtcdFollower) => followers(world).next(),
        Target::Role(Role::VipHolder) => world.live().find(|view| world.holders.contains(&view.name)),
    };
    one.map(|view| vec![view.name.clone()])
}

/// Voters that are up and do not lead, oldest first. There are none while nobody leads.
pub fn followers(world: &World) -> impl DoubleEndedIterator<Item = &MachineView> {
    let leader = world.leader().map(|view| &view.name);
    world.live().filter(move |view| {
        let votes = world.voter_of(&view.name).is_some_and(|member| world.is_up(member.id));
        votes && leader.is_some_and(|leader| *leader != view.name)
    })
}
