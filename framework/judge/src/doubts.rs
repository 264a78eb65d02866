//! Reasons that a run did not test what its scenario says. Any one of them keeps it from passing.

use rollcage_core::history::{Claim, Ending, PROBE_TIMEOUT};
use rollcage_core::scenario::When;
use rollcage_core::time::{Millis, SECOND, clock};

use crate::cluster_api::limited_rates;
use crate::state::{Attempt, FaultState, LAG, RunState};

pub fn doubts(run: &RunState) -> Vec<String> {
    let mut doubts =
        Vec::from_iter(run.damage.iter().map(|damage| format!("the history cannot be read from line {damage}")));
    match &run.ending {
        None if run.damage.is_some() => {}
        None => doubts.push("the history has no end".into()),
        Some(Ending::Interrupted) => doubts.push("the run was interrupted".into()),
        Some(Ending::Broken) => doubts.push("the run was ended at the first sign of a failure".into()),
        Some(Ending::Error(error)) => doubts.push(format!("the environment failed: {error}")),
        Some(Ending::Finished) => match &run.start {
            Some((_, problems)) if !problems.is_empty() => {
                doubts.push(format!("the cluster was unhealthy at the start: {}", problems.join("; ")));
            }
            _ if run.finish.is_none() || run.attempts.is_empty() => {
                doubts.push("the history lacks a whole rollout".into())
            }
            _ => doubts.extend(about_faults(run)),
        },
    }
    if run.attempts.iter().any(|attempt| attempt.claims(|claim| *claim == Claim::Timeout)) {
        doubts
            .push(format!("the rollout had not stalled when its timeout of {} ran out", run.scenario.rollout.timeout));
    }
    if let Some((lost, _)) = run.majority_lost_to_faults() {
        doubts.push(format!("faults took etcd's majority at {}, and healing did not bring it back", clock(lost)));
    }

    if let Some(workload) = run.scenario.workload.as_ref().filter(|_| run.finish.is_some()) {
        match (run.workload_started, &run.workload) {
            (None, _) => doubts.push(format!("the workload never ran: {} did not come", workload.when)),
            (_, None) => doubts.push("the history lacks the workload's end".into()),
            (_, Some((_, result))) if result.overran => {
                doubts.push("the workload did not exit after the rollout; it should once $ROLLCAGE_DONE exists".into());
            }
            _ => {}
        }
    }
    if run.finish.is_some() {
        doubts.extend(about_managers(run));
    }
    doubts.extend(run.was_paused.then(|| "the run was paused, and the cluster may have been changed by hand".into()));
    doubts.extend(run.gaps.iter().cloned());
    doubts
}

fn about_managers(run: &RunState) -> Vec<String> {
    let block = &run.scenario.rollout.cluster_api;
    let has_completed = run.attempts.last().is_some_and(Attempt::succeeded);
    let unmeasured = limited_rates(run).filter(|(.., mean)| mean.is_none());
    let unmeasured =
        unmeasured.map(|(cluster, ..)| format!("the managers' requests to the {cluster} cluster were not counted"));
    let not_upgraded = block.upgrade_to.filter(|_| has_completed && !run.managers_were_upgraded);
    let none_in_place =
        block.in_place && has_completed && run.world.machines.iter().all(|it| it.upgrading_to.is_none());
    unmeasured
        .chain(not_upgraded.map(|to| format!("the managers were never upgraded to {to}")))
        .chain(none_in_place.then(|| "Cluster API updated no machine in place".into()))
        .collect()
}

fn about_faults(run: &RunState) -> Vec<String> {
    let faults = run.scenario.faults.iter().zip(&run.faults).enumerate();
    let describe = |(index, (spec, fault)): (usize, (&rollcage_core::scenario::Fault, _))| {
        Some(format!("fault {}, {}, {}", index + 1, spec.inject, flaw(run, spec.when, fault)?))
    };
    faults.filter_map(describe).collect()
}

fn flaw(run: &RunState, when: When, fault: &FaultState) -> Option<String> {
    let claimed = run.attempts.first().and_then(|attempt| attempt.claim.as_ref()).map_or(run.now, |(at, _)| *at);
    if let Some(error) = fault.errors.first() {
        return Some(format!("failed: {error}"));
    }
    // The sweep tries it again in a later run.
    if run.is_batch && fault.proof.is_none() && run.faults.iter().any(|other| other.proof.is_some()) {
        return None;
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
        _ => unproved_pulse(fault, claimed).or(fault.healed.is_none().then(|| "was never healed".into())),
    }
}

/// The end of the rollout may cut the last pulse short.
fn unproved_pulse(fault: &FaultState, claimed: Millis) -> Option<String> {
    let mut whole = fault.strikes.iter().filter(|strike| strike.span.from + 2 * LAG < claimed);
    let strike = whole.find(|strike| !fault.proved_pulses.contains(&strike.pulse))?;
    Some(format!("had no effect that could be seen in pulse {}", strike.pulse + 1))
}
