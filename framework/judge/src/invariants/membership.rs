//! `membership`: once settled, etcd members, Nodes, machines and Cluster API's Machines correspond.

use std::collections::BTreeMap;

use rollcage_core::history::{Checkpoint, Fact, Record, World};
use rollcage_core::time::{Millis, clock};

use super::{Check, Conclusion, Finding};
use crate::story::Story;

#[derive(Default)]
pub struct Membership {
    /// Since when each present mismatch has stood, to blame the step that caused it.
    since: BTreeMap<String, Millis>,
    conclusion: Conclusion,
    /// For each attempt that came to rest, whether its Nodes could be listed then.
    complete_looks: BTreeMap<usize, bool>,
}

/// After a halt one machine may be pending: it lacks a vote, and may lack a Node.
pub fn mismatches(world: &World, halted: bool) -> Vec<String> {
    let mut found = Vec::new();
    let lacks_node = |name: &str| world.nodes_are_current && !world.nodes.contains_key(name);
    for member in &world.members {
        let role = if member.learner { "learner" } else { "voter" };
        match world.owner_of(&member.id) {
            None => found.push(format!("etcd {role} {} has no machine", member.id)),
            Some(view) if view.destroyed => {
                found.push(format!("etcd {role} {} outlived its machine, {}", member.id, view.name))
            }
            Some(view) if !member.learner && lacks_node(&view.name) => {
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

    let pending = world.live().filter_map(|view| match view.worker {
        true => lacks_node(&view.name).then(|| format!("{} is a machine with no Node", view.name)),
        false => world.voter_of(&view.name).is_none().then(|| format!("{} is a machine with no etcd voter", view.name)),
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
                Some(node) if *node != view.name => {
                    found.push(format!("the Machine {name} is {}, and names the Node {node}", view.name))
                }
                // A machine that is not a voter yet is pending already.
                None if world.voter_of(&view.name).is_some() => {
                    pending.push(format!("the Machine {name} names no Node"))
                }
                _ => {}
            },
        }
    }
    let unowned =
        world.live().filter(|view| objects.values().all(|object| object.machine.as_ref() != Some(&view.name)));
    found.extend(unowned.map(|view| format!("{} has no Machine", view.name)));
}

impl Check for Membership {
    fn observe(&mut self, &Record { at, ref fact }: &Record, story: &Story) {
        let world = &story.world;
        match fact {
            Fact::Members(_)
            | Fact::Nodes(_)
            | Fact::MachineObjects(_)
            | Fact::MachineCreated { .. }
            | Fact::MachineDestroyed { .. } => {
                let standing = mismatches(world, false);
                // A spell with no list of Nodes ends no mismatch.
                self.since.retain(|mismatch, _| standing.contains(mismatch) || !world.nodes_are_current);
                for mismatch in standing {
                    self.since.entry(mismatch).or_insert(at);
                }
            }
            Fact::Checkpoint(Checkpoint::Settled) => {
                let Some(attempt) = story.attempts.last() else { return };
                *self.complete_looks.entry(story.attempts.len()).or_default() |= world.nodes_are_current;
                let findings = mismatches(world, !attempt.succeeded()).into_iter().map(|message| Finding {
                    at: self.since.get(&message).copied().unwrap_or(at),
                    message,
                    evidence: census(world, at),
                });
                self.conclusion.add_at_rest(story, findings);
            }
            _ => {}
        }
    }

    fn conclude(&self, _: &Story) -> Conclusion {
        if !self.conclusion.findings.is_empty() || self.conclusion.undecided.is_some() {
            self.conclusion.clone()
        } else if self.complete_looks.is_empty() {
            Conclusion::skipped("the cluster never came to rest")
        } else if self.complete_looks.values().any(|complete| !complete) {
            Conclusion::undecided("no API server could list the Nodes")
        } else {
            Conclusion::default()
        }
    }
}

fn census(world: &World, at: Millis) -> Vec<String> {
    let members = world.members.iter().map(|member| {
        let name = if member.name.is_empty() { "unstarted" } else { &member.name };
        format!("{} ({name}{})", member.id, if member.learner { ", learner" } else { "" })
    });
    let list = |names: Vec<String>| names.join(", ");
    vec![
        format!("at {} the machines were {}", clock(at), list(world.live().map(|view| view.name.clone()).collect())),
        format!("the etcd members were {}", list(members.collect())),
        match world.nodes_are_current {
            true => format!("the Nodes were {}", list(world.nodes.keys().cloned().collect())),
            false => "the Nodes could not be listed".into(),
        },
    ]
}
