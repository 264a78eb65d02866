//! One module for each invariant. Each folds over the history once, and then concludes.

mod availability;
mod blast_radius;
mod checks;
mod cluster_works;
mod durability;
mod endpoints;
mod honest;
mod membership;
mod node_works;
mod one_vip;
mod preserved;
mod quorum;
mod recovery;
mod skew;
mod tasks;

use rollcage_core::history::Record;
use rollcage_core::scenario::Invariant;
use rollcage_core::time::Millis;

use crate::state::RunState;
use crate::verdict::{CheckResult, CheckState, Requests, UserCheckResult};

pub use availability::tally;
pub use blast_radius::STARTUP_GRACE;
pub use endpoints::awaits_expiry;

pub trait Check: Send {
    /// `run` has already taken the record in.
    fn observe(&mut self, record: &Record, run: &RunState);

    fn conclude(&self, run: &RunState) -> Conclusion;
}

pub fn check(invariant: Invariant) -> Box<dyn Check> {
    match invariant {
        Invariant::Quorum => Box::<quorum::Quorum>::default(),
        Invariant::Durability => durability::check(),
        Invariant::ClusterWorks => Box::new(cluster_works::check()),
        Invariant::Availability => Box::<availability::Availability>::default(),
        Invariant::Membership => Box::<membership::Membership>::default(),
        Invariant::BlastRadius => Box::<blast_radius::BlastRadius>::default(),
        Invariant::Endpoints => Box::<endpoints::Endpoints>::default(),
        Invariant::NodeWorks => node_works::check(),
        Invariant::OneVip => Box::<one_vip::OneVip>::default(),
        Invariant::Skew => Box::<skew::Skew>::default(),
        Invariant::Preserved => preserved::check(),
        Invariant::Checks => Box::<checks::Checks>::default(),
        Invariant::Honest => honest::check(),
        Invariant::Recovery => Box::new(recovery::Recovery),
    }
}

/// An invariant that has several parts. It is skipped if the first is, and no other has anything to say.
struct Parts(Vec<Box<dyn Check>>);

impl Check for Parts {
    fn observe(&mut self, record: &Record, run: &RunState) {
        self.0.iter_mut().for_each(|part| part.observe(record, run));
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        self.0.iter().map(|part| part.conclude(run)).reduce(Conclusion::and).unwrap_or_default()
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub at: Millis,
    /// A clause that can follow "because".
    pub message: String,
    pub evidence: Vec<String>,
}

#[derive(Default, Clone)]
pub struct Conclusion {
    pub findings: Vec<Finding>,
    pub skipped: Option<&'static str>,
    pub undecided: Option<String>,
    pub requests: Option<Requests>,
    pub user_checks: Vec<UserCheckResult>,
}

impl Conclusion {
    fn of(findings: impl IntoIterator<Item = Finding>) -> Self {
        Self { findings: findings.into_iter().collect(), ..Self::default() }
    }

    fn skipped(reason: &'static str) -> Self {
        Self { skipped: Some(reason), ..Self::default() }
    }

    fn undecided(reason: impl Into<String>) -> Self {
        Self { undecided: Some(reason.into()), ..Self::default() }
    }

    fn and(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        Self { undecided: self.undecided.or(other.undecided), ..self }
    }

    /// A finding that is known already is left out.
    fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if self.findings.iter().all(|known| known.message != finding.message) {
                self.findings.push(finding);
            }
        }
    }

    /// Adds what a look at rest found, unless that look is spoiled.
    fn add_at_rest(&mut self, run: &RunState, findings: impl IntoIterator<Item = Finding>) {
        match run.spoiled_rest() {
            Some(reason) => findings.into_iter().for_each(|_| self.undecided = Some(reason.into())),
            None => self.add(findings),
        }
    }

    pub fn result(&self, invariant: Invariant) -> CheckResult {
        let (state, reason) = self.state();
        CheckResult { invariant, state, reason }
    }

    /// With the reason that it is skipped or undecided.
    fn state(&self) -> (CheckState, Option<String>) {
        match (&self.undecided, self.skipped) {
            _ if !self.findings.is_empty() => (CheckState::Broken, None),
            (Some(reason), _) => (CheckState::Undecided, Some(reason.clone())),
            (_, Some(reason)) => (CheckState::Skipped, Some(reason.into())),
            _ => (CheckState::Held, None),
        }
    }
}
