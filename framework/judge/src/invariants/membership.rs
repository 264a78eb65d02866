//! `membership`: once settled, etcd members, Nodes, machines and Cluster API's Machines correspond.

use std::collections::BTreeMap;

use rollcage_core::history::{Checkpoint, Fact, MachineName, Record, World};
use rollcage_core::time::{Millis, clock};

use super::{Check, Conclusion, Finding};
use crate::rest::mismatches;
use crate::state::RunState;

#[derive(Default)]
pub struct Membership {
    /// Since when each present mismatch has stood, to blame the step that caused it.
    since: BTreeMap<String, Millis>,
    conclusion: Conclusion,
    /// For each attempt that came to rest, whether its Nodes could be listed then.
    complete_looks: BTreeMap<usize, bool>,
}

impl Check for Membership {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let world = &run.world;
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
                let Some(attempt) = run.attempts.last() else { return };
                *self.complete_looks.entry(run.attempts.len()).or_default() |= world.nodes_are_current;
                let findings = mismatches(world, !attempt.succeeded()).into_iter().map(|message| Finding {
                    at: self.since.get(&message).copied().unwrap_or(at),
                    message,
                    evidence: census(world, at),
                });
                self.conclusion.add_at_rest(run, findings);
            }
            _ => {}
        }
    }

    fn conclude(&self, _: &RunState) -> Conclusion {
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
    let list = |names: Vec<MachineName>| names.join(", ");
    vec![
        format!("at {} the machines were {}", clock(at), list(world.live().map(|view| view.name.clone()).collect())),
        format!("the etcd members were {}", Vec::from_iter(members).join(", ")),
        match world.nodes_are_current {
            true => format!("the Nodes were {}", list(world.nodes.keys().cloned().collect())),
            false => "the Nodes could not be listed".into(),
        },
    ]
}
