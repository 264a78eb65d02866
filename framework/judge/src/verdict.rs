//! The verdict, in the shape that `result.json` gives it.

use std::collections::BTreeMap;

use rollcage_core::history::{Condition, ErrorKind, MachineObject, Route, ShortenedTimeout, WorkloadResult};
use rollcage_core::scenario::{Cell, Invariant};
use rollcage_core::time::{Millis, Period};
use serde::{Deserialize, Serialize};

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
    /// What that halt is blamed on, if anything explains it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halt_cause: Option<HaltCause>,
    pub checks: Vec<CheckResult>,
    /// The scenario's own `checks`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub user_checks: Vec<UserCheckResult>,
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
pub struct UserCheckResult {
    pub name: String,
    pub state: CheckState,
    /// Why it did not hold, with its own output.
    pub detail: String,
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
    /// All outages together, on the route that fared worse.
    pub unexplained_downtime_millis: Millis,
    /// On a connection that is held as client-go holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_held_outage_millis: Option<Millis>,
    /// Of a Service, as a pod sees it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_service_outage_millis: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_dns_outage_millis: Option<Millis>,
    pub outages: Vec<Outage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum HaltCause {
    /// By its position in the scenario, from 0.
    Fault(usize),
    /// The mistake in `to` that the correction takes back.
    Mistake,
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

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterApiState {
    pub machines: BTreeMap<String, MachineObject>,
    /// Of the control plane and of those Machines, by object and type.
    pub conditions: BTreeMap<String, BTreeMap<String, Condition>>,
    /// By cluster: `management` and `workload`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub requests_per_second: BTreeMap<&'static str, Rate>,
}

/// Over the rollout, and in its busiest sample.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Rate {
    pub mean: f64,
    pub peak: f64,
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
            halt_cause: None,
            checks: Vec::new(),
            user_checks: Vec::new(),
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
}

/// No scenario's name holds an `@`.
pub fn label(name: &str, repetition: Option<u32>) -> String {
    repetition.map_or(name.into(), |number| format!("{name}@{number}"))
}
