//! The planted workloads and settings survive, and drains are graceful.

use std::collections::BTreeSet;

use rollcage_core::history::{Checkpoint, Fact, Keeper, Part, Record};
use rollcage_core::time::{Millis, SECOND, clock};

use crate::invariants::{Check, Conclusion, Finding};
use crate::rest::keeper_is_up;
use crate::spans::Span;
use crate::state::{Attempt, RunState};

/// A Node that a fault has hit may shed or lose pods for this long afterwards.
const AFTERMATH: Millis = 60 * SECOND;

/// Whether a fault may be why a pod has left the node.
pub(super) fn was_hit(run: &RunState, node: &str, at: Millis) -> bool {
    let parts = [Part::Kubelet, Part::Containerd, Part::Network, Part::ApiServer, Part::Etcd, Part::Bootstrap];
    run.was_harmed(node, &parts, Span { from: at.saturating_sub(AFTERMATH), to: at + 1 })
}

#[derive(Default)]
pub struct Planted {
    /// The StatefulSet's pod, from when it is first seen ready.
    running: Option<Keeper>,
    ended: Vec<Ending>,
    goodbyes: BTreeSet<String>,
    /// Since the latest claim, which is when it was last read.
    setting: Option<bool>,
    at_rest: Option<Conclusion>,
}

struct Ending {
    at: Millis,
    pod: Keeper,
    was_drained: bool,
    with_machine: bool,
}

impl Check for Planted {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        match fact {
            Fact::Goodbye { pod } => drop(self.goodbyes.insert(pod.clone())),
            Fact::Claim(_) => self.setting = None,
            Fact::PlantedSetting(present) => self.setting = Some(*present),
            Fact::Canaries(_) | Fact::MachineDestroyed { .. } => self.follow_keeper(at, run),
            Fact::Checkpoint(Checkpoint::Settled) => self.at_rest = Some(self.look(run)),
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        let mut conclusion = self.at_rest.clone().unwrap_or(Conclusion::skipped("the cluster never came to rest"));
        for Ending { at, pod, was_drained, with_machine } in
            self.ended.iter().filter(|end| !was_hit(run, &end.pod.node, end.at))
        {
            let is_graceful = self.goodbyes.contains(&pod.uid);
            let message = match (with_machine, was_drained, is_graceful) {
                (true, _, false) => format!("{} was destroyed under a pod whose shutdown hook had not run", pod.node),
                (false, true, false) => format!("the drain of {} cut a pod's shutdown hook short", pod.node),
                (false, false, _) => format!("the StatefulSet's pod was deleted from {}, with no drain", pod.node),
                _ => continue,
            };
            if !is_graceful
                && run
                    .starvation
                    .explains(Span { from: at.saturating_sub(AFTERMATH / 2), to: *at }, |machine| pod.node == machine)
            {
                conclusion.undecided = Some("the host was starved while a pod shut down".into());
            } else {
                conclusion.findings.push(Finding {
                    at: *at,
                    message,
                    evidence: vec![format!("the pod's UID was {}", pod.uid)],
                });
            }
        }
        conclusion
    }
}

impl Planted {
    fn follow_keeper(&mut self, at: Millis, run: &RunState) {
        let world = &run.world;
        let with_machine = |pod: &Keeper| run.destroyed.contains_key(&pod.node);
        let is_gone = |pod: &mut Keeper| {
            with_machine(pod) || world.canaries.keeper.as_ref().is_none_or(|present| present.uid != pod.uid)
        };
        if let Some(pod) = self.running.take_if(is_gone) {
            let node = world.nodes.get(&pod.node);

            // A kubelet that is not Ready cannot be asked to stop a pod.
            if run.is_under_test() && node.is_none_or(|node| node.ready) {
                let was_drained = node.is_none_or(|node| node.cordoned);
                self.ended.push(Ending { at, was_drained, with_machine: with_machine(&pod), pod });
            }
        }
        if keeper_is_up(world) {
            self.running.clone_from(&world.canaries.keeper);
        }
    }

    fn look(&self, run: &RunState) -> Conclusion {
        let (world, now, mut conclusion) = (&run.world, run.now, Conclusion::default());
        let finding = |message: &str| Finding {
            at: now,
            message: message.into(),
            evidence: vec![format!("seen at {}", clock(now))],
        };
        match self.setting {
            // None is planted in the user's own configuration, which the stock compares whole.
            _ if run.scenario.cluster.attach.is_some() => {}
            Some(true) => {}
            Some(false) => conclusion.findings.push(finding("the setting planted in kubeadm's configuration was lost")),
            None => conclusion.undecided = Some("kubeadm's configuration could not be read".into()),
        }
        if !world.nodes_are_current {
            conclusion.undecided = Some("no API server could list the pods".into());
        } else if run.attempts.last().is_some_and(Attempt::succeeded) && !keeper_is_up(world) {
            conclusion.add_at_rest(run, [finding("the StatefulSet had no ready pod once the rollout had completed")]);
        }
        conclusion
    }
}
