//! No ready pod is deleted where its disruption budget cannot spare it.

use std::collections::BTreeMap;

use rollcage_core::history::{Budget, Fact, MachineName, Record};

use super::keeper::was_hit;
use crate::invariants::{Check, Conclusion, Finding};
use crate::state::RunState;

#[derive(Default)]
pub struct Budgets {
    latest: BTreeMap<String, Budget>,
    /// Each with the budget's name and the node that lost the pod.
    breaches: Vec<(String, MachineName, Finding)>,
}

impl Check for Budgets {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let Fact::Budgets(budgets) = fact else { return };
        let earlier = std::mem::replace(&mut self.latest, budgets.clone());
        for (name, now) in budgets.iter().filter(|_| run.is_under_test()) {
            let Some(before) = earlier.get(name) else { continue };
            // A pod that only stops being ready, or dies with its machine, was not taken away.
            let is_alive = |node: &str| run.world.live().any(|view| view.name == node);
            let taken =
                before.pods.iter().find(|(uid, pod)| pod.ready && !now.pods.contains_key(*uid) && is_alive(&pod.node));
            let left =
                now.pods.iter().filter(|(uid, pod)| pod.ready || before.pods.get(*uid).is_some_and(|pod| pod.ready));
            let (left, wanted) = (left.count(), now.wanted.min(before.wanted));
            if let Some((_, pod)) = taken.filter(|_| left < wanted) {
                let message = format!("the disruption budget {name} was not kept");
                let evidence = vec![format!(
                    "a ready pod was deleted from {}, which left {left} of the {wanted} that it wants",
                    pod.node
                )];
                self.breaches.push((name.clone(), pod.node.clone(), Finding { at, message, evidence }));
            }
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        let mut first = BTreeMap::new();
        for (name, node, finding) in &self.breaches {
            let is_allowed = run.scenario.expect.allows_change(&format!("objects/poddisruptionbudgets.policy/{name}"));
            if !is_allowed && !was_hit(run, node, finding.at) {
                first.entry(name).or_insert(finding.clone());
            }
        }
        Conclusion::of(first.into_values())
    }
}
