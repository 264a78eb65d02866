//! Judges a run as it goes, for a sweep that needs to know only whether it fails.

use rollcage_core::history::{Fact, Header};
use rollcage_core::time::{Millis, SECOND};
use rollcage_judge::Judge;
use rollcage_recorder::Records;

/// A verdict goes through all that has happened, so it is not reached for each record.
const PERIOD: Millis = 5 * SECOND;

/// Returns once an invariant has broken while the driver is at work.
/// Past that, the look at rest is near, and often names the cause.
pub async fn comes(header: &Header, mut records: Records) {
    let (mut judge, mut judged) = (Judge::new(header), 0);
    while let Some(record) = records.recv().await.filter(|record| !matches!(record.fact, Fact::Claim(_))) {
        judge.observe(&record);
        if record.at >= judged + PERIOD {
            if !judge.verdict().violations.is_empty() {
                return;
            }
            judged = record.at;
        }
    }
    std::future::pending().await
}
