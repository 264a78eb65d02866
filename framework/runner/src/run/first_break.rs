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

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::BufReader;

    use futures::FutureExt;

    use super::*;

    fn is_cut_short(name: &str) -> bool {
        let path = format!("{}/../../test-data/histories/{name}.jsonl.gz", env!("CARGO_MANIFEST_DIR"));
        let history = BufReader::new(flate2::read::GzDecoder::new(File::open(path).unwrap()));
        let (header, records) = rollcage_core::history::read(history).unwrap();
        let (sender, receiver) = tokio::sync::mpsc::unbounded_channel();
        records.for_each(|record| sender.send(record.unwrap().into()).unwrap());
        comes(&header, receiver).now_or_never().is_some()
    }

    #[test]
    fn only_a_break_before_the_claim_cuts_a_run_short() {
        assert_eq!(
            ["smoke-lost-quorum", "smoke-upgrade", "upgrade-node-panic"].map(is_cut_short),
            [true, false, false]
        );
    }
}
