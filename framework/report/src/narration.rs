//! A history as it would be told to someone watching.

use rollcage_core::history::{Claim, Fact, FaultChange, Stage};
use rollcage_core::scenario::{Moment, Scenario};
use rollcage_core::secrets::redact;

use crate::printable;

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// `stage`, `step`, `wait`, `event`, `fault`, `driver`, `client`, `check`, `note` or `error`.
    pub kind: &'static str,
    pub text: String,
}

/// Most facts, such as probes, are too small to tell.
pub fn narrate(fact: &Fact, scenario: &Scenario) -> Option<Line> {
    let (kind, text) = match fact {
        Fact::Stage(stage) => ("stage", stage_title(*stage, scenario)?),
        Fact::Step { text } => ("step", text.clone()),
        Fact::Waiting { reason } => ("wait", abridged(reason)),
        Fact::StepFailed { error } => ("error", error.clone()),
        Fact::Command { machine, command, error: Some(error) } => ("error", format!("{machine}: `{command}`: {error}")),
        Fact::Event(seen) => ("event", format!("{} #{}: {}", seen.event, seen.nth, seen.machine.as_ref()?)),
        Fact::Fault { index, change } => {
            let fault = scenario.faults.get(*index)?;
            let change = match change {
                FaultChange::Armed { machines, .. } if machines.is_empty() && fault.target().is_plural() => {
                    "lies in wait for new machines".into()
                }
                FaultChange::Struck { victim, .. } => format!("strikes {victim}"),
                FaultChange::Confirmed { proof, .. } => format!("is proved: {proof}"),
                FaultChange::Healed => "is healed".into(),
                FaultChange::Failed { error } => format!("failed: {error}"),
                FaultChange::Armed { .. } | FaultChange::Released { .. } => return None,
            };
            ("fault", format!("{} {change}", fault.inject))
        }
        Fact::Check { index, moment, error, .. } => {
            let when = if *moment == Moment::End {
                "at the end"
            } else if *moment == Moment::Before {
                "before the rollout"
            } else {
                "now"
            };
            let outcome =
                error.as_ref().map_or(format!("passes {when}"), |error| format!("fails {when}: {}", abridged(error)));
            ("check", format!("{} {outcome}", scenario.checks.get(*index)?.name))
        }
        Fact::Reset { machine, is_out } => {
            ("event", format!("{machine} {}", if *is_out { "is reset" } else { "joins again" }))
        }
        Fact::Remark { text } => ("note", text.clone()),
        Fact::Driver(state) => ("driver", format!("is {state}")),
        Fact::WorkloadStarted => ("client", "the workload starts".into()),
        Fact::WorkloadEnded(_) => ("client", "the workload has ended".into()),
        Fact::Claim(Claim::Success) => ("driver", "claims success".into()),
        Fact::Claim(Claim::Halt(reason)) => ("driver", format!("halts: {reason}")),
        Fact::Claim(Claim::Crash(reason)) => ("driver", format!("crashed: {reason}")),
        Fact::Claim(Claim::Stall) => {
            ("driver", format!("is stopped after {} without progress", scenario.rollout.stall_after()))
        }
        Fact::Claim(Claim::Timeout) => ("driver", format!("is stopped at the timeout of {}", scenario.rollout.timeout)),
        _ => return None,
    };
    Some(Line { kind, text: printable(&redact(&text)).replace('\n', " ") })
}

/// Cluster API's conditions run to many lines. The history and the verdict have them whole.
fn abridged(text: &str) -> String {
    const LONGEST: usize = 200;
    let text = redact(text);
    text.char_indices().nth(LONGEST).map_or(text.to_string(), |(end, _)| format!("{}…", &text[..end]))
}

fn stage_title(stage: Stage, scenario: &Scenario) -> Option<String> {
    Some(match stage {
        Stage::Images => "loading images and starting the registry".into(),
        Stage::Cluster => format!("creating {}", scenario.initial()),
        Stage::HealthCheck => "checking the cluster's health".into(),
        Stage::BeforeStart => return None,
        Stage::Rollout => format!("rolling out {}", scenario.desired()),
        Stage::Settle => "letting the cluster settle".into(),
        Stage::Heal if scenario.faults.is_empty() => return None,
        Stage::Heal => "healing every fault".into(),
        Stage::Examine => "giving the cluster fresh work, and taking stock".into(),
        Stage::Recovery => format!("resuming the rollout to {}", scenario.corrected()),
        Stage::Intervention => "trying to free the rollout by hand".into(),
        Stage::Collect => "collecting logs".into(),
    })
}
