//! Whether pods reach a Service, and the cluster's DNS, all along.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Fact, MachineName, MachineView, Part, ProbeKind, Record, World};
use rollcage_core::scenario::Program;
use rollcage_core::time::{Millis, Period, SECOND, clock, seconds};

use crate::invariants::{Conclusion, Finding};
use crate::spans::{Span, Spans};
use crate::state::{LAG, RunState};

/// A Node's pods stay in a Service for this long after its kubelet falls silent.
const NOTICED: Millis = 60 * SECOND;
const CARRIES_TRAFFIC: [Part; 6] =
    [Part::Network, Part::KubeProxy, Part::Kubelet, Part::Containerd, Part::Images, Part::Webhook];
/// How many outages of the longest allowed length there may be in all.
const MOST_OUTAGES: Millis = 3;

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Asked {
    /// Its two pods have a disruption budget, so a careful rollout never cuts it off.
    #[default]
    Planted,
    Dns,
}

#[derive(Default)]
pub struct Service {
    asked: Asked,
    /// By the machine that asks.
    failing: BTreeMap<MachineName, Spans>,
    answers: BTreeMap<MachineName, Option<bool>>,
    /// A new machine counts once it has got through.
    reached: BTreeSet<MachineName>,
    /// Until a pod is ready again.
    shared_a_lost_node: bool,
    /// When it had no pod to answer, for a reason that no trouble of the control plane explains.
    empty: Spans,
}

/// Whether one Node is not Ready, and another that could have run one of the pods is.
fn has_lost_one_of_several(world: &World) -> bool {
    let is_ready = |view: &MachineView| world.nodes.get(&view.name).map(|node| node.ready);
    let lost = Vec::from_iter(world.live().filter(|view| is_ready(view) == Some(false)));
    matches!(lost[..], [lost] if world.live().any(|view| view.pool() == lost.pool() && is_ready(view) == Some(true)))
}

impl Service {
    pub fn dns() -> Self {
        Self { asked: Asked::Dns, ..Self::default() }
    }

    /// The longest outage that is allowed, unless the run did not ask.
    fn limit(&self, run: &RunState) -> Option<Period> {
        match self.asked {
            Asked::Planted => run.has(ProbeKind::Service).then_some(run.goal.max_service_outage),
            Asked::Dns => run.goal.max_dns_outage.filter(|_| run.has(ProbeKind::Dns)),
        }
    }

    pub fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        match (fact, self.asked) {
            (Fact::ServiceAnswers { machine, answers }, Asked::Planted)
            | (Fact::DnsAnswers { machine, answers }, Asked::Dns) => {
                self.answers.insert(machine.clone(), *answers);
                self.reached.extend((*answers == Some(true)).then(|| machine.clone()));
            }
            // Both pods may be on one node, and then that placement is to blame if they go with it.
            (Fact::Canaries(canaries), Asked::Planted) => {
                self.empty.track(at, canaries.ready_webhook_pods == 0);
                let had_pods_there = self.shared_a_lost_node || has_lost_one_of_several(&run.world);
                self.shared_a_lost_node = canaries.ready_webhook_pods == 0 && had_pods_there;
            }
            // A DNS without kubeadm's label looks broken from before the start, and never changes.
            (Fact::DnsBroken(is_broken), Asked::Dns) => self.empty.track(at, *is_broken && run.is_under_test()),
            (Fact::Nodes(_) | Fact::MachineDestroyed { .. } | Fact::Reset { .. } | Fact::Checkpoint(_), _) => {}
            _ => return,
        }
        for machine in &self.reached {
            // A node that is cordoned has no pods left that would mind.
            let is_in_use =
                run.world.nodes.get(machine).is_some_and(|node| !node.cordoned) && !run.destroyed.contains_key(machine);
            let fails =
                run.is_under_test() && run.finish.is_none() && is_in_use && self.answers[machine] == Some(false);
            self.failing.entry(machine.clone()).or_default().track(at, fails && !self.shared_a_lost_node);
        }
    }

    pub fn longest(&self, run: &RunState) -> Option<Millis> {
        let lengths =
            self.failing.values().flat_map(|spans| spans.within(Span { from: 0, to: run.now })).map(Span::length);
        self.limit(run).map(|_| lengths.max().unwrap_or_default())
    }

    /// `api_down` has the outages at the endpoint. During `stale`, a node may send traffic to pods that have moved.
    pub fn conclude(&self, api_down: &Spans, stale: &Spans, run: &RunState) -> Conclusion {
        let Some(limit) = self.limit(run) else { return Conclusion::default() };
        let service = if self.asked == Asked::Dns { "the cluster's DNS" } else { "a Service" };
        if run.goal.initial.control_planes + run.goal.initial.workers > self.reached.len() {
            return Conclusion::undecided(format!("not every machine had an answer from {service}"));
        }
        let harm: Spans = (run.strikes().filter(|strike| strike.effect.hits(&CARRIES_TRAFFIC)))
            .flat_map(|strike| Vec::from_iter(run.harm(strike).iter()))
            .collect();

        let finding = |(machine, spans): (&MachineName, &Spans)| {
            let is_unexplained = |outage: &Span| {
                let by_fault =
                    harm.cover(Span { from: outage.from.saturating_sub(NOTICED), to: outage.from + LAG }) > 0;
                // A machine that restarts as a whole takes the API and the pods with it, and `maxOutage` allows for that.
                let is_allowed = api_down.cover(Span { from: outage.from.saturating_sub(LAG), to: outage.to }) > 0
                    && outage.length() <= run.scenario.expect.max_outage.millis()
                    && run.health.has_restarted(
                        Program::Containerd,
                        Span { from: outage.from.saturating_sub(NOTICED), to: outage.to },
                    );
                !by_fault && !is_allowed
            };
            let outages: Vec<_> = spans.within(Span { from: 0, to: run.now }).filter(is_unexplained).collect();
            let counted =
                |outage: &Span| outage.length() - if self.empty.cover(*outage) == 0 { stale.cover(*outage) } else { 0 };
            let (longest, total) = (outages.iter().copied().max_by_key(counted)?, outages.iter().map(counted).sum());
            let evidence =
                vec![format!("the longest outage was from {} to {}", clock(longest.from), clock(longest.to))];
            let (length, limit) = match counted(&longest) > limit.millis() {
                true => (seconds(counted(&longest)), limit.to_string()),
                false if total > MOST_OUTAGES * limit.millis() => {
                    (format!("{} in all", seconds(total)), format!("{MOST_OUTAGES} times {limit}"))
                }
                false => return None,
            };
            let message = format!(
                "a pod on {machine} could not reach {service} for {length} that no fault explains, and the limit is {limit}"
            );
            Some((longest, Finding { at: longest.from, message, evidence }))
        };
        match self.failing.iter().find_map(finding) {
            Some((outage, _)) if run.was_starved(outage) => {
                Conclusion::undecided(format!("the host was starved while {service} failed at {}", clock(outage.from)))
            }
            found => Conclusion::of(found.map(|(_, finding)| finding)),
        }
    }
}
