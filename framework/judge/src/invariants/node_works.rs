//! `node-works`: at completion each node serves its own API, runs a networked pod and reaches a webhook.

use std::collections::BTreeSet;

use rollcage_core::history::{Checkpoint, Claim, Fact, MachineName, Record, Task};
use rollcage_core::scenario::Program;
use rollcage_core::time::{Millis, SECOND, clock};

use super::tasks::Tasks;
use super::{Check, Conclusion, Finding, Parts};
use crate::state::{Attempt, RunState};

/// One probe may fail among others that succeed.
const LATELY: Millis = 2 * SECOND;

pub fn check() -> Box<dyn Check> {
    let tasks = Tasks::new(&[
        (Task::Pod, "{} could not start a new pod"),
        (Task::Logs, "the logs of a pod on {} could not be read"),
        (Task::Exec, "no command could be run in a pod on {}"),
        (Task::Service, "a new pod on {} could not reach a new Service"),
        (Task::ApiFromPod, "a new pod on {} could not use the API"),
        (Task::Dns, "a new pod on {} could not look up a new Service"),
    ]);
    Box::new(Parts(vec![Box::<NodeWorks>::default(), Box::new(tasks)]))
}

#[derive(Default)]
struct NodeWorks {
    /// A claim of success that has not been checked.
    unchecked: Option<Millis>,
    /// The machines whose pods were tried since that claim.
    tried: BTreeSet<MachineName>,
    conclusion: Conclusion,
}

impl Check for NodeWorks {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        match (fact, self.unchecked) {
            (Fact::Claim(Claim::Success), _) => (self.unchecked, self.tried) = (Some(at), BTreeSet::new()),
            (Fact::PodNetwork { machine, .. }, _) => drop(self.tried.insert(machine.clone())),
            (Fact::Checkpoint(Checkpoint::Settled), Some(claimed)) => {
                let findings = self.look(run, claimed);
                if findings.is_empty() || !run.fault_clouds_claim(claimed) {
                    self.conclusion.add_at_rest(run, findings);
                    self.unchecked = None;
                }
            }
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        if !run.attempts.iter().any(Attempt::succeeded) {
            Conclusion::skipped("the rollout did not complete")
        } else if self.unchecked.is_some() {
            Conclusion::undecided("the nodes were not tried after the claim of success")
        } else {
            self.conclusion.clone()
        }
    }
}

impl NodeWorks {
    fn look(&mut self, run: &RunState, claimed: Millis) -> Vec<Finding> {
        let mut findings = Vec::new();
        for view in run.world.with(Program::Kubelet) {
            let served = run.health.of(&view.name).and_then(|health| health.last_served);
            let is_healthy = |program| {
                Some(if view.lacks(program) {
                    Err("it is not running, or fails its health check".to_owned())
                } else {
                    Ok(())
                })
            };
            let serves = if view.serving || served.is_some_and(|at| at + LATELY > run.now) {
                Ok(())
            } else {
                Err("its latest probe failed".to_owned())
            };
            let network = view.pod_network.clone().filter(|_| self.tried.contains(&view.name));
            let checks = [
                (Program::Kubelet, "has no working pod network", network),
                (Program::Kubelet, "has no working kubelet", is_healthy(Program::Kubelet)),
                (Program::ApiServer, "does not serve its own API", Some(serves)),
                (
                    Program::ControllerManager,
                    "has no working controller manager",
                    is_healthy(Program::ControllerManager),
                ),
                (Program::Scheduler, "has no working scheduler", is_healthy(Program::Scheduler)),
                (Program::ApiServer, "cannot reach the webhook from its API server", view.webhook.clone()),
            ];
            for (_, failure, outcome) in checks.into_iter().filter(|(program, ..)| view.has(*program)) {
                match outcome {
                    Some(Ok(())) => {}
                    Some(Err(error)) => findings.push(Finding {
                        at: claimed,
                        message: format!("the rollout completed while {} {failure}", view.name),
                        evidence: vec![format!("at {}: {error}", clock(run.now))],
                    }),
                    None => self.conclusion.undecided = Some(format!("{} was not tried", view.name)),
                }
            }
        }
        findings
    }
}
