//! Acknowledged writes survive, and consistent reads never go back.
//!
//! Each write swaps a unique value into a register and learns the value it replaced, and each answer carries
//! its revision. So the order of the writes is known, and checking linearizability takes no search.
//! A write with no answer may take effect at any time after it began, or never.

use std::collections::BTreeMap;

use rollcage_core::history::{Answer, ErrorKind, Fact, Probe, ProbeResult, Record, RegisterId, Route};
use rollcage_core::time::{Millis, SECOND, clock};

use crate::invariants::{Check, Conclusion, Finding};
use crate::state::RunState;

/// A write that is still under way when the history ends has no record. None takes this long.
const IN_FLIGHT: Millis = 15 * SECOND;

#[derive(Default)]
pub struct Registers {
    each: BTreeMap<RegisterId, Register>,
    /// Answers that are wrong by themselves.
    wrong: Vec<Finding>,
    acknowledged_writes: usize,
    last_answered_start: Millis,
}

#[derive(Default)]
struct Register {
    /// Every state that a client was shown, by revision and value.
    shown: BTreeMap<(u64, u64, u64), Sighting>,
    /// When each write began, by its value. Absent for one that was never sent.
    writes: BTreeMap<u64, Option<Millis>>,
}

struct Sighting {
    answer: Answer,
    /// The state had come by the end of the first request that showed it.
    by: Millis,
    /// It lasted until the start of the last one, which took this route.
    until: (Millis, Route),
}

impl Check for Registers {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let Fact::Probe(probe) = fact else { return };
        let was_sent = probe.result != ProbeResult::Failed(ErrorKind::Unreachable);
        let register = self.each.entry(probe.register).or_default();
        register.writes.extend(probe.write.map(|value| (value, was_sent.then_some(probe.start))));
        let wrong = match (probe.result, probe.write) {
            (ProbeResult::Ok(answer), Some(value)) if answer.value != value => {
                Some(format!("write {value} was acknowledged, but the register held {}", answer.value))
            }
            (ProbeResult::Failed(ErrorKind::Missing), _) => Some("the register was gone".into()),
            _ => None,
        };
        let evidence = || vec![format!("the request began at {}, on {}", clock(probe.start), probe.route)];
        self.wrong.extend(wrong.map(|message| Finding { at, message, evidence: evidence() }));
        if let Some(answer) = probe.answer() {
            register.note_sighting(probe, *answer, at);
            self.last_answered_start = self.last_answered_start.max(probe.start);
            self.acknowledged_writes += usize::from(probe.write.is_some() && run.is_under_test());
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        let claimed = run.attempts.last().and_then(|attempt| attempt.claim.as_ref()).map(|(at, _)| *at);
        let mut anomalies = self.wrong.clone();
        for register in self.each.values() {
            anomalies.extend(register.reversals().into_iter().chain(register.broken_links(run.now)));
        }
        match anomalies.iter().min_by_key(|finding| finding.at).cloned() {
            Some(_) if !run.started_healthy() => Conclusion::skipped("the cluster did not start healthy"),
            Some(mut finding) => {
                finding.evidence.push(format!("contradictions in all: {}", anomalies.len()));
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

impl Register {
    fn note_sighting(&mut self, probe: &Probe, answer: Answer, at: Millis) {
        let until = (probe.start, probe.route.clone());
        let key = (answer.revision, answer.value, answer.previous);
        let sighting = self.shown.entry(key).or_insert(Sighting { answer, by: at, until: until.clone() });
        if until.0 > sighting.until.0 {
            sighting.until = until;
        }
    }

    /// States that a request was shown although it began after a later one had been.
    fn reversals(&self) -> Vec<Finding> {
        let (mut found, mut soonest_later) = (Vec::new(), None::<&Sighting>);
        for state in self.shown.values().rev() {
            let (began, route) = &state.until;
            if let Some(later) = soonest_later.filter(|later| later.by < *began) {
                let (new, old) = (later.answer, state.answer);
                found.push(Finding {
                    at: *began,
                    message: format!("the register went back from write {} to revision {}", new.value, old.revision),
                    evidence: vec![
                        format!("by {} a client had been shown revision {}", clock(later.by), new.revision),
                        format!("a request that began at {}, on {route}, got write {}", clock(*began), old.value),
                    ],
                });
            }
            soonest_later = soonest_later.filter(|later| later.by <= state.by).or(Some(state));
        }
        found
    }

    /// Each state must follow from the one before it, through writes that had begun by then.
    fn broken_links(&self, end: Millis) -> Vec<Finding> {
        let states: Vec<_> = self.shown.values().collect();
        // A state had also come by the time that any later one had.
        let mut deadlines: Vec<_> = states.iter().map(|state| state.by).collect();
        for index in (1..deadlines.len()).rev() {
            deadlines[index - 1] = deadlines[index - 1].min(deadlines[index]);
        }
        // The register's first value was not written by a probe.
        let (mut found, mut placed, mut before) = (Vec::new(), BTreeMap::new(), None::<Answer>);
        for (state, by) in states.into_iter().zip(deadlines) {
            let Answer { value, previous, revision } = state.answer;
            let latest = before.map_or(0, |before| before.value);
            let unseen = (previous != latest).then_some(previous);
            let had_begun = |value: &u64| match self.writes.get(value) {
                Some(start) => start.is_some_and(|start| start <= by),
                None => by + IN_FLIGHT > end,
            };
            let message = if before.is_some_and(|before| (before.value, before.previous) == (value, previous)) {
                // Someone else has labelled the object, or has stored it again under a new encryption key.
                None
            } else if value == 0 {
                before.map(|before| format!("write {} was lost: the register's first value came back", before.value))
            } else if before.is_some_and(|before| before.revision == revision) {
                Some(format!("writes {latest} and {value} were both seen at revision {revision}"))
            } else if unseen.is_some_and(|unseen| unseen == 0 || unseen == value || placed.contains_key(&unseen)) {
                Some(format!("write {latest} was lost: write {value} found the older {previous} in its place"))
            } else if let Some(earlier) = placed.get(&value) {
                Some(format!("write {value} took effect by revision {earlier}, and again at {revision}"))
            } else {
                let phantom = unseen.into_iter().chain([value]).find(|value| !had_begun(value));
                phantom.map(|phantom| format!("write {phantom} was read before it was ever sent"))
            };
            let evidence =
                || vec![format!("at {} a client was shown write {value} at revision {revision}", clock(state.by))];
            found.extend(message.map(|message| Finding { at: state.by, message, evidence: evidence() }));
            placed.extend(unseen.into_iter().chain([value]).map(|value| (value, revision)));
            before = Some(state.answer);
        }
        found
    }
}
