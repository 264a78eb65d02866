//! The top of the page, which answers "can we ship?".

use rollcage_judge::{Outcome, Status, Verdict};

use crate::evidence::Evidence;
use crate::{Comparison, overall};

pub struct Overview {
    /// As the exit code has it, so that a regression is a failure.
    pub status: Status,
    pub answer: &'static str,
    pub counts: String,
    /// When the first run began, and the last.
    pub date: Option<String>,
    /// Each rollout's once, with upgrades first.
    pub versions: Vec<String>,
}

impl Overview {
    pub fn of(verdicts: &[Verdict], evidence: &[Option<Evidence>], comparison: Option<&Comparison>) -> Self {
        let (worst, counts) = overall(verdicts);
        let has_regression = comparison.is_some_and(|comparison| comparison.has_regression);
        let answer = match worst {
            Status::Failed => "Do not ship.",
            _ if has_regression => "Do not ship: it is worse than the baseline.",
            Status::Error | Status::Inconclusive => "Too little was proved to ship.",
            // A reproduction passes by breaking the cluster.
            Status::Passed if verdicts.iter().any(|verdict| verdict.outcome == Outcome::Unsafe) => {
                "All went as expected, which includes an unsafe rollout."
            }
            Status::Passed => "Nothing here stands in the way of shipping.",
        };
        let starts = || evidence.iter().flatten().filter_map(|evidence| evidence.started.as_ref());
        let date = starts().min().zip(starts().max());
        let mut runs = Vec::from_iter(evidence.iter().flatten());
        runs.sort_by_key(|run| (run.versions[0] == run.versions[1], &run.versions));
        let mut versions = Vec::from_iter(runs.into_iter().map(versions));
        versions.dedup();
        Self {
            status: if has_regression { Status::Failed } else { worst },
            answer,
            counts,
            date: date.map(|(first, last)| if first == last { first.clone() } else { format!("{first} to {last}") }),
            versions,
        }
    }
}

pub fn versions(Evidence { versions: [from, to], .. }: &Evidence) -> String {
    if from == to { format!("{from} (unchanged)") } else { format!("{from} → {to}") }
}
