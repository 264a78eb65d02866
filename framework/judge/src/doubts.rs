//! Reasons that a run did not test what its scenario says. Any one of them keeps it from passing.

use rollcage_core::history::{Claim, Ending, PROBE_TIMEOUT};
use rollcage_core::scenario::When;
use rollcage_core::time::{SECOND, clock};

use crate::spans::Span;
use crate::story::{Attempt, FaultStory, Story};

pub fn doubts(story: &Story) -> Vec<String> {
    let mut doubts = Vec::new();
    match &story.ending {
        None => doubts.push("the history has no end".into()),
        Some(Ending::Interrupted) => doubts.push("the run was interrupted".into()),
        Some(Ending::Error(error)) => doubts.push(format!("the environment failed: {error}")),
        Some(Ending::Finished) => match &story.start {
            Some((_, problems)) if !problems.is_empty() => {
                doubts.push(format!("the cluster was unhealthy at the start: {}", problems.join("; ")));
            }
            _ if story.finish.is_none() || story.attempts.is_empty() => {
                doubts.push("the history lacks a whole rollout".into())
            }
            _ => doubts.extend(about_faults(story)),
        },
    }
    if story.attempts.iter().any(|attempt| attempt.claims(|claim| *claim == Claim::Timeout)) {
        doubts.push(format!(
            "the rollout had not stalled when its timeout of {} ran out",
            story.scenario.rollout.timeout
        ));
    }
    if let Some((lost, _)) = story.majority_lost_to_faults() {
        doubts.push(format!("faults took etcd's majority at {}, and healing did not bring it back", clock(lost)));
    }
    if let Some(Attempt { began, claim: Some((ended, _)), .. }) = story.attempts.first().filter(|first| first.halted())
    {
        let starved = story.was_starved(Span { from: *began, to: *ended }).then(|| "the host was starved".into());
        let cause = starved.or_else(|| story.tight_limit(*ended));
        doubts.extend(cause.map(|cause| format!("{cause}, which may be why the rollout halted")));
    }
    if let Some(workload) = story.scenario.workload.as_ref().filter(|_| story.finish.is_some()) {
        match (story.workload_started, &story.workload) {
            (None, _) => doubts.push(format!("the workload never ran: {} did not come", workload.when)),
            (_, None) => doubts.push("the history lacks the workload's end".into()),
            (_, Some((_, result))) if result.overran => {
                doubts.push("the workload did not exit after the rollout; it should once $ROLLCAGE_DONE exists".into());
            }
            _ => {}
        }
    }
    doubts.extend(story.gaps.iter().cloned());
    doubts
}

fn about_faults(story: &Story) -> Vec<String> {
    // Such a halt is a failure in itself, and is the reason that no fault fired. A reproduction could pass on it.
    if story.halted_unprovoked() && story.scenario.expect.violation.is_empty() {
        return Vec::new();
    }
    let faults = story.scenario.faults.iter().zip(&story.faults).enumerate();
    let describe = |(index, (spec, fault)): (usize, (&rollcage_core::scenario::Fault, _))| {
        Some(format!("fault {}, {}, {}", index + 1, spec.inject, flaw(story, spec.when, fault)?))
    };
    faults.filter_map(describe).collect()
}

fn flaw(story: &Story, when: When, fault: &FaultStory) -> Option<String> {
    let claimed = story.attempts.first().and_then(|attempt| attempt.claim.as_ref()).map_or(story.now, |(at, _)| *at);
    if let Some(error) = fault.errors.first() {
        return Some(format!("failed: {error}"));
    }
    let Some(armed) = fault.armed else { return Some(format!("never fired: {when} did not come during the rollout")) };
    match (&fault.window_closed, &fault.proof) {
        _ if armed > claimed => Some("missed the rollout: it fired after the driver had finished".into()),
        (Some((closed, closer)), _) if armed > *closed => {
            Some(format!("missed its window: {} came before it was armed", closer.event))
        }
        (_, None) => Some("had no effect that could be seen".into()),
        (_, Some((proved, _))) if *proved > claimed + PROBE_TIMEOUT + SECOND => {
            Some("had no effect until the rollout was over".into())
        }
        _ => fault.healed.is_none().then(|| "was never healed".into()),
    }
}
