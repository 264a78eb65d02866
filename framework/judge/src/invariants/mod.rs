//! One module for each invariant. Each folds over the history once, and then concludes.

mod availability;
mod blast_radius;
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

use rollcage_core::history::Record;
use rollcage_core::scenario::Invariant;
use rollcage_core::time::Millis;

pub use availability::tally;
pub use blast_radius::STARTUP_GRACE;
pub use endpoints::{POD_COLLECTION, awaits_pod_collection, stale_entries};
pub use membership::mismatches;
pub use preserved::keeper_is_up;

use crate::story::Story;
use crate::{CheckResult, CheckState, Requests};

pub trait Check: Send {
    /// `story` has already taken the record in.
    fn observe(&mut self, record: &Record, story: &Story);

    fn conclude(&self, story: &Story) -> Conclusion;
}

pub fn check(invariant: Invariant) -> Box<dyn Check> {
    match invariant {
        Invariant::Quorum => Box::<quorum::Quorum>::default(),
        Invariant::Durability => Box::<durability::Durability>::default(),
        Invariant::Availability => Box::<availability::Availability>::default(),
        Invariant::Membership => Box::<membership::Membership>::default(),
        Invariant::BlastRadius => Box::<blast_radius::BlastRadius>::default(),
        Invariant::Endpoints => Box::<endpoints::Endpoints>::default(),
        Invariant::NodeWorks => Box::<node_works::NodeWorks>::default(),
        Invariant::OneVip => Box::<one_vip::OneVip>::default(),
        Invariant::Skew => Box::<skew::Skew>::default(),
        Invariant::Preserved => Box::<preserved::Preserved>::default(),
        Invariant::Honest => Box::<honest::Honest>::default(),
        Invariant::Recovery => Box::new(recovery::Recovery),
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

    /// Adds what a look at rest found, unless that look is spoiled. A finding that is known already is left out.
    fn add_at_rest(&mut self, story: &Story, findings: impl IntoIterator<Item = Finding>) {
        let spoiled = story.spoiled_rest();
        for finding in findings {
            match spoiled {
                Some(reason) => self.undecided = Some(reason.into()),
                None if self.findings.iter().any(|known| known.message == finding.message) => {}
                None => self.findings.push(finding),
            }
        }
    }

    pub fn result(&self, invariant: Invariant) -> CheckResult {
        let (state, reason) = match (&self.undecided, self.skipped) {
            _ if !self.findings.is_empty() => (CheckState::Broken, None),
            (Some(reason), _) => (CheckState::Undecided, Some(reason.clone())),
            (_, Some(reason)) => (CheckState::Skipped, Some(reason.into())),
            _ => (CheckState::Held, None),
        };
        CheckResult { invariant, state, reason }
    }
}
