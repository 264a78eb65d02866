//! `durability`: acknowledged writes survive, and consistent reads never go back.
//!
//! Each write swaps a unique value into one register and learns the value it replaced, so the values must
//! form one chain. A write with no answer may or may not be in it.

use std::collections::{HashMap, HashSet};

use rollcage_core::history::{Answer, ErrorKind, Fact, Probe, ProbeResult, Record};
use rollcage_core::time::{Millis, clock};

use super::{Check, Conclusion, Finding};
use crate::story::Story;

#[derive(Default)]
pub struct Durability {
    /// Each newest state that a client had been shown, with when. In order of both.
    shown: Vec<(Millis, Answer)>,
    by_value: HashMap<u64, Answer>,
    successors: HashMap<u64, u64>,
    never_sent: HashSet<u64>,
    acknowledged_writes: usize,
    last_answered_start: Millis,
    first: Option<Finding>,
    anomalies: usize,
}

impl Check for Durability {
    fn observe(&mut self, &Record { at, ref fact }: &Record, story: &Story) {
        let Fact::Probe(probe) = fact else { return };
        let anomaly = match probe.result {
            ProbeResult::Ok(answer) => self.take(probe, answer, at),
            ProbeResult::Failed(ErrorKind::Missing) => Some(("the register was gone".into(), None)),
            ProbeResult::Failed(ErrorKind::Unreachable) => probe.write.and_then(|value| {
                self.never_sent.insert(value);
                self.by_value
                    .contains_key(&value)
                    .then(|| (format!("write {value} was never sent, and yet was read"), None))
            }),
            ProbeResult::Failed(_) => None,
        };
        if story.is_under_test() {
            self.acknowledged_writes += usize::from(probe.write.is_some() && probe.answer().is_some());
            if let Some((message, earlier)) = anomaly {
                self.anomalies += 1;
                let request = format!(
                    "the request began at {}, on {}, and got {:?}",
                    clock(probe.start),
                    probe.route,
                    probe.result
                );
                self.first.get_or_insert(Finding {
                    at,
                    message,
                    evidence: earlier.into_iter().chain([request]).collect(),
                });
            }
        }
    }

    fn conclude(&self, story: &Story) -> Conclusion {
        let claimed = story.attempts.last().and_then(|attempt| attempt.claim.as_ref()).map(|(at, _)| *at);
        match self.first.clone() {
            Some(mut finding) => {
                finding.evidence.push(format!("answers that contradict earlier ones: {}", self.anomalies));
                Conclusion::of([finding])
            }
            None if claimed.is_none() => Conclusion::skipped("the rollout did not end"),
            None if self.acknowledged_writes == 0 => Conclusion::undecided("no write was acknowledged"),
            None if claimed > Some(self.last_answered_start) => {
                Conclusion::undecided("nothing could be read back after the rollout")
            }
            None => Conclusion::default(),
        }
    }
}

impl Durability {
    /// Returns what is wrong with the answer, and the earlier one that it contradicts.
    fn take(&mut self, probe: &Probe, answer: Answer, at: Millis) -> Option<(String, Option<String>)> {
        let Answer { value, previous, revision } = answer;
        self.last_answered_start = self.last_answered_start.max(probe.start);
        let floor = self.shown[..self.shown.partition_point(|(end, _)| *end < probe.start)].last().copied();
        if self.shown.last().is_none_or(|(_, newest)| revision > newest.revision) {
            self.shown.push((at, answer));
        }
        let first_seen = *self.by_value.entry(value).or_insert(answer);
        // The register's first value replaced nothing.
        let sibling = if value == 0 { value } else { *self.successors.entry(previous).or_insert(value) };

        if let Some((shown_at, floor)) = floor {
            let earlier = || {
                Some(format!(
                    "by {} a client had been shown write {} at revision {}",
                    clock(shown_at),
                    floor.value,
                    floor.revision
                ))
            };
            if revision < floor.revision || (revision == floor.revision && value != floor.value) {
                return Some((
                    format!("the register went back from write {} to revision {revision}", floor.value),
                    earlier(),
                ));
            }
            let replaced = probe.write.and(self.by_value.get(&previous));
            if replaced.is_some_and(|replaced| replaced.revision < floor.revision) {
                return Some((
                    format!("write {} was lost: write {value} found the older {previous} in its place", floor.value),
                    earlier(),
                ));
            }
        }
        let message = if sibling != value {
            format!("one of writes {sibling} and {value} was lost: each replaced {previous}")
        } else if first_seen != answer {
            format!("write {value} was seen at revision {} and at {revision}", first_seen.revision)
        } else if self.never_sent.contains(&value) {
            format!("write {value} was never sent, and yet was read")
        } else {
            format!(
                "write {} was acknowledged, but the register held {value}",
                probe.write.filter(|written| *written != value)?
            )
        };
        Some((message, None))
    }
}
