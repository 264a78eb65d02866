//! From the invariants' conclusions to an outcome, and from that and the scenario's expectation to a status.

use rollcage_core::history::Ending;
use rollcage_core::scenario::{ExpectedOutcome, Invariant};

use crate::cluster_api::{self, limited_rates};
use crate::doubts::doubts;
use crate::invariants::Conclusion;
use crate::state::RunState;
use crate::verdict::*;

impl Verdict {
    pub(crate) fn reach(run: &RunState, conclusions: Vec<(Invariant, Conclusion)>) -> Self {
        let (mut violations, mut checks, mut requests) = (Vec::new(), Vec::new(), Requests::default());
        let mut user_checks = Vec::new();
        for (invariant, conclusion) in conclusions {
            checks.push(conclusion.result(invariant));
            requests = conclusion.requests.unwrap_or(requests);
            user_checks.extend(conclusion.user_checks);
            violations.extend(conclusion.findings.into_iter().map(|finding| Violation {
                invariant,
                message: finding.message,
                at_millis: finding.at,
                after_step: run.step_before(finding.at).map(String::from),
                evidence: finding.evidence,
            }));
        }
        violations.sort_by_key(|violation| violation.at_millis);

        // A broken cluster leaves other checks undecided, which takes nothing from the finding.
        let expected = &run.scenario.expect.violation;
        let matters = |check: &&CheckResult| violations.is_empty() || expected.contains(&check.invariant);
        let undecided = checks.iter().filter(|check| check.state == CheckState::Undecided).filter(matters);
        let mut doubts = doubts(run);
        doubts.extend(undecided.filter_map(|check| Some(format!("{}: {}", check.invariant, check.reason.as_ref()?))));

        let outcome = match run.attempts.as_slice() {
            _ if !violations.is_empty() => Outcome::Unsafe,
            [only] if doubts.is_empty() && only.succeeded() => Outcome::Completed,
            [first, second] if doubts.is_empty() && first.halted() && second.succeeded() => Outcome::HaltedSafely,
            _ => Outcome::Inconclusive,
        };
        if outcome == Outcome::Inconclusive && doubts.is_empty() {
            doubts.push("the history shows neither a completion nor a recovery".into());
        }
        let (status, summary) = weigh(run, outcome, &violations, &doubts);
        Self {
            name: run.scenario.name.to_string(),
            repetition: None,
            cell: None,
            workload: run.workload.as_ref().map(|(_, result)| result.clone()),
            passed: status == Status::Passed,
            status,
            outcome,
            summary,
            seconds: (run.now / 100) as f64 / 10.0,
            violations,
            doubts,
            halt_reason: run.attempts.first().and_then(|attempt| attempt.excuse()),
            halt_cause: run.halt_cause(),
            checks,
            user_checks,
            faults: fault_results(run),
            requests,
            stall_after: run.scenario.rollout.stall_after(),
            shortened_timeouts: run.shortened_timeouts.clone(),
            remarks: run.remarks.clone(),
            cluster_api: cluster_api::last_state(run),
            started_healthy: run.started_healthy(),
            lacking_logs: lacking_logs(run).collect(),
        }
    }
}

/// Holds the outcome against the scenario's expectation.
fn weigh(run: &RunState, outcome: Outcome, violations: &[Violation], doubts: &[String]) -> (Status, String) {
    let (expect, wanted) = (&run.scenario.expect, run.scenario.expected_outcome());
    let failed = |summary: String| (Status::Failed, summary);
    let is_listed = |invariant| expect.violation.contains(invariant) || expect.tolerate.contains(invariant);
    if let Some(violation) = violations.iter().find(|violation| !is_listed(&violation.invariant)) {
        return failed(format!(
            "The rollout was unsafe: {} broke, because {}.",
            violation.invariant, violation.message
        ));
    }
    if let Some(doubt) = doubts.first() {
        let is_error = matches!(run.ending, Some(Ending::Error(_)));
        return (
            if is_error { Status::Error } else { Status::Inconclusive },
            format!("The run proves nothing, because {doubt}."),
        );
    }
    if let Some(intact) =
        expect.violation.iter().find(|name| violations.iter().all(|violation| violation.invariant != **name))
    {
        return failed(format!("The failure did not reproduce: {intact} was expected to break, and did not."));
    }
    if let Some(text) = lacking_logs(run).next() {
        return failed(format!("The outcome was {}, but no log holds the expected text \"{text}\".", outcome.name()));
    }

    if let Some((cluster, limit, Some(mean))) = limited_rates(run).find(|(_, limit, mean)| *mean > Some(*limit)) {
        return failed(format!(
            "The managers sent the {cluster} cluster {mean} requests a second, and the limit is {limit}."
        ));
    }

    match (outcome, wanted) {
        (Outcome::Completed, ExpectedOutcome::Halt) => {
            failed("The rollout completed, but was expected to halt.".into())
        }
        (Outcome::Completed, _) => (Status::Passed, "The rollout completed, and no invariant broke.".into()),

        (Outcome::HaltedSafely, ExpectedOutcome::Complete) => {
            failed("The rollout halted safely, but was expected to complete.".into())
        }
        (Outcome::HaltedSafely, _) => {
            (Status::Passed, "The rollout halted safely, and completed once it was healed.".into())
        }
        _ => {
            let names: Vec<_> = expect.violation.iter().map(|name| name.name()).collect();
            (Status::Passed, format!("The rollout was unsafe, as expected: {} broke.", names.join(" and ")))
        }
    }
}

fn lacking_logs(run: &RunState) -> impl Iterator<Item = String> {
    let texts = run.scenario.expect.log.iter().map(|text| text.0.clone());
    texts.filter(|text| !matches!(run.log_searches.get(text), Some(Some(_))))
}

fn fault_results(run: &RunState) -> Vec<FaultResult> {
    let faults = run.scenario.faults.iter().zip(&run.faults);
    faults
        .map(|(spec, fault)| FaultResult {
            kind: spec.inject.kind(),
            description: format!("{} at {}", spec.inject, spec.when),
            fired: fault.armed.is_some(),
            confirmed: fault.proof.is_some(),
            held: fault.held,
            healed: fault.healed.is_some(),
            struck: fault.strikes.iter().map(|strike| strike.victim.to_string()).collect(),
            proof: fault.proof.as_ref().map(|(_, proof)| proof.clone()),
        })
        .collect()
}
