//! The verdict, in the shape that `result.json` gives it.

use std::collections::BTreeMap;

use rollcage_core::history::{Ending, ErrorKind, Route, ShortenedTimeout, WorkloadResult};
use rollcage_core::scenario::{Cell, ExpectedOutcome, Invariant};
use rollcage_core::time::{Millis, Period};
use serde::{Deserialize, Serialize};

use crate::cluster_api::ClusterApiState;
use crate::doubts::doubts;
use crate::invariants::Conclusion;
use crate::story::Story;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Completed,
    HaltedSafely,
    Unsafe,
    Inconclusive,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::HaltedSafely => "halted-safely",
            Self::Unsafe => "unsafe",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// How the outcome stands to what the scenario expects. A later one outranks an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Inconclusive,
    /// The environment failed.
    Error,
    Failed,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Inconclusive => "inconclusive",
            Self::Error => "error",
            Self::Failed => "failed",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repetition: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    pub passed: bool,
    pub status: Status,
    pub outcome: Outcome,
    /// The verdict in a sentence.
    pub summary: String,
    pub seconds: f64,
    pub violations: Vec<Violation>,
    /// Why the run proves less than it should.
    pub doubts: Vec<String>,
    /// Why the rollout did not complete at first, in the driver's own words.
    pub halt_reason: Option<String>,
    pub checks: Vec<CheckResult>,
    pub faults: Vec<FaultResult>,
    pub requests: Requests,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<WorkloadResult>,
    pub stall_after: Period,
    pub shortened_timeouts: Vec<ShortenedTimeout>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_api: Option<ClusterApiState>,
    #[serde(skip)]
    pub started_healthy: bool,
    /// The texts of `expect.log` that no log holds.
    #[serde(skip)]
    pub lacking_logs: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    pub invariant: Invariant,
    pub message: String,
    /// On the history's clock.
    pub at_millis: Millis,
    /// The last step that the driver announced before then.
    pub after_step: Option<String>,
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckState {
    Held,
    Broken,
    /// It did not apply.
    Skipped,
    /// It applied, but the history cannot settle it.
    Undecided,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CheckResult {
    pub invariant: Invariant,
    pub state: CheckState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FaultResult {
    pub kind: &'static str,
    pub description: String,
    pub fired: bool,
    pub confirmed: bool,
    pub held: bool,
    pub healed: bool,
    /// The machine of each pulse or act, in order.
    pub struck: Vec<String>,
    pub proof: Option<String>,
}

/// Requests through the endpoint.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Requests {
    pub sent: usize,
    pub failed: BTreeMap<ErrorKind, usize>,
    pub unexplained_failures: usize,
    pub longest_outage_millis: Millis,
    pub longest_unexplained_millis: Millis,
    pub outages: Vec<Outage>,
}

/// A time in which no request on one route succeeded.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outage {
    pub route: Route,
    pub at_millis: Millis,
    pub millis: Millis,
    /// They add up to its length.
    pub causes: Vec<Share>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Share {
    pub cause: Cause,
    pub millis: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// By its position in the scenario, from 0.
    Fault(usize),
    StarvedHost,
    /// The driver's last step, if it had taken one.
    Step(Option<String>),
}

impl Verdict {
    /// The name of its folder and of its test case.
    pub fn label(&self) -> String {
        label(&self.name, self.repetition)
    }

    /// For a run that was planned and has left no history.
    pub fn absent(name: String, repetition: Option<u32>, cell: Option<Cell>, doubt: String) -> Self {
        Self {
            name,
            repetition,
            cell,
            passed: false,
            status: Status::Inconclusive,
            outcome: Outcome::Inconclusive,
            summary: format!("The run proves nothing, because {doubt}."),
            seconds: 0.0,
            violations: Vec::new(),
            doubts: vec![doubt],
            halt_reason: None,
            checks: Vec::new(),
            faults: Vec::new(),
            requests: Requests::default(),
            workload: None,
            stall_after: Period::from_secs(0),
            shortened_timeouts: Vec::new(),
            remarks: Vec::new(),
            cluster_api: None,
            started_healthy: false,
            lacking_logs: Vec::new(),
        }
    }

    pub(crate) fn reach(story: &Story, conclusions: Vec<(Invariant, Conclusion)>) -> Self {
        let (mut violations, mut checks, mut requests) = (Vec::new(), Vec::new(), Requests::default());
        for (invariant, conclusion) in conclusions {
            checks.push(conclusion.result(invariant));
            requests = conclusion.requests.unwrap_or(requests);
            violations.extend(conclusion.findings.into_iter().map(|finding| Violation {
                invariant,
                message: finding.message,
                at_millis: finding.at,
                after_step: story.step_before(finding.at).map(String::from),
                evidence: finding.evidence,
            }));
        }
        violations.sort_by_key(|violation| violation.at_millis);

        // A broken cluster leaves other checks undecided, which takes nothing from the finding.
        let expected = &story.scenario.expect.violation;
        let matters = |check: &&CheckResult| violations.is_empty() || expected.contains(&check.invariant);
        let undecided = checks.iter().filter(|check| check.state == CheckState::Undecided).filter(matters);
        let mut doubts = doubts(story);
        doubts.extend(undecided.filter_map(|check| Some(format!("{}: {}", check.invariant, check.reason.as_ref()?))));

        let outcome = match story.attempts.as_slice() {
            _ if !violations.is_empty() => Outcome::Unsafe,
            [only] if doubts.is_empty() && only.succeeded() => Outcome::Completed,
            [first, second] if doubts.is_empty() && first.halted() && second.succeeded() => Outcome::HaltedSafely,
            _ => Outcome::Inconclusive,
        };
        if outcome == Outcome::Inconclusive && doubts.is_empty() {
            doubts.push("the history shows neither a completion nor a recovery".into());
        }
        let (status, summary) = weigh(story, outcome, &violations, &doubts);
        Self {
            name: story.scenario.name.to_string(),
            repetition: None,
            cell: None,
            workload: story.workload.as_ref().map(|(_, result)| result.clone()),
            passed: status == Status::Passed,
            status,
            outcome,
            summary,
            seconds: (story.now / 100) as f64 / 10.0,
            violations,
            doubts,
            halt_reason: story.attempts.first().and_then(|attempt| attempt.excuse()),
            checks,
            faults: fault_results(story),
            requests,
            stall_after: story.scenario.rollout.stall_after(),
            shortened_timeouts: story.shortened_timeouts.clone(),
            remarks: story.remarks.clone(),
            cluster_api: ClusterApiState::at_end_of(story),
            started_healthy: story.started_healthy(),
            lacking_logs: lacking_logs(story).collect(),
        }
    }
}

/// No scenario's name holds an `@`.
pub fn label(name: &str, repetition: Option<u32>) -> String {
    repetition.map_or(name.into(), |number| format!("{name}@{number}"))
}

/// Holds the outcome against the scenario's expectation.
fn weigh(story: &Story, outcome: Outcome, violations: &[Violation], doubts: &[String]) -> (Status, String) {
    let (expect, wanted) = (&story.scenario.expect, story.scenario.expected_outcome());
    let failed = |summary: String| (Status::Failed, summary);
    let is_listed = |invariant| expect.violation.contains(invariant) || expect.tolerate.contains(invariant);
    if let Some(violation) = violations.iter().find(|violation| !is_listed(&violation.invariant)) {
        return failed(format!(
            "The rollout was unsafe: {} broke, because {}.",
            violation.invariant, violation.message
        ));
    }
    if let Some(doubt) = doubts.first() {
        let is_error = matches!(story.ending, Some(Ending::Error(_)));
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
    if let Some(text) = lacking_logs(story).next() {
        return failed(format!("The outcome was {}, but no log holds the expected text \"{text}\".", outcome.name()));
    }
    let needless = story.halted_unprovoked() && (wanted != ExpectedOutcome::Halt || !story.faults.is_empty());
    match (outcome, wanted) {
        (Outcome::Completed, ExpectedOutcome::Halt) => {
            failed("The rollout completed, but was expected to halt.".into())
        }
        (Outcome::Completed, _) => (Status::Passed, "The rollout completed, and no invariant broke.".into()),
        (Outcome::HaltedSafely, _) if needless => {
            failed("The rollout halted before any fault or mistake gave it cause.".into())
        }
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

fn lacking_logs(story: &Story) -> impl Iterator<Item = String> {
    let texts = story.scenario.expect.log.iter().map(|text| text.0.clone());
    texts.filter(|text| !matches!(story.log_searches.get(text), Some(Some(_))))
}

fn fault_results(story: &Story) -> Vec<FaultResult> {
    let faults = story.scenario.faults.iter().zip(&story.faults);
    faults
        .map(|(spec, fault)| FaultResult {
            kind: spec.inject.kind(),
            description: format!("{} at {}", spec.inject, spec.when),
            fired: fault.armed.is_some(),
            confirmed: fault.proof.is_some(),
            held: fault.held,
            healed: fault.healed.is_some(),
            struck: fault.strikes.iter().map(|strike| strike.machine.clone()).collect(),
            proof: fault.proof.as_ref().map(|(_, proof)| proof.clone()),
        })
        .collect()
}
