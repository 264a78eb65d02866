//! `durability` against todc's Wing-Gong-Lowe checker, which searches for an order and knows nothing of ours.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use rollcage_core::history::{Answer, ErrorKind, Fact, Probe, ProbeResult, Record, RegisterId, Route};
use rollcage_core::scenario::Invariant::Durability;
use rollcage_core::time::Millis;
use rollcage_judge::CheckState;
use todc_utils::{Action, History, Specification, WGLChecker};

use crate::script::*;

const FIRST: Answer = Answer { value: 0, previous: 0, revision: 100 };
const NEVER: Millis = 100_000;

#[derive(Debug, Clone)]
struct Request {
    start: Millis,
    end: Millis,
    write: Option<u64>,
    result: ProbeResult,
}

/// A register whose revision rises with every write, and whenever someone else stores it again.
/// That of a write with no answer is unknown until it is read.
struct Register;

impl Specification for Register {
    /// The value, the one before, the last revision known, and whether that is this value's.
    type State = (u64, u64, u64, bool);
    type Operation = Request;

    fn init() -> Self::State {
        (FIRST.value, FIRST.previous, FIRST.revision, true)
    }

    fn apply(request: &Request, state: &Self::State) -> (bool, Self::State) {
        let written = request.write.map_or(*state, |value| (value, state.0, state.2, false));
        let ProbeResult::Ok(Answer { value, previous, revision }) = request.result else { return (true, written) };
        let is_in_order = if written.3 { revision >= written.2 } else { revision > written.2 };
        ((value, previous) == (written.0, written.1) && is_in_order, (value, previous, revision, true))
    }
}

fn is_linearizable(requests: &[Request]) -> bool {
    let mut actions = Vec::new();
    for (client, request) in requests.iter().enumerate() {
        let end = match request.result {
            ProbeResult::Failed(ErrorKind::Unreachable) => continue,
            // Taking effect after everything else is the same as never taking effect.
            ProbeResult::Failed(_) => NEVER,
            ProbeResult::Ok(_) => request.end,
        };
        actions.push(((request.start, false), (client, Action::Call(request.clone()))));
        actions.push(((end, true), (client, Action::Response(request.clone()))));
    }
    actions.sort_by_key(|(moment, _)| *moment);
    let actions: Vec<_> = actions.into_iter().map(|(_, action)| action).collect();
    actions.is_empty() || WGLChecker::<Register>::is_linearizable(History::from_actions(actions))
}

/// `start` is a healthy start with no write in it.
fn judge_holds(start: &[Record], script: &mut Script, requests: &[Request]) -> bool {
    let began = start.last().unwrap().at + 1;
    let mut probes: Vec<_> = requests.iter().collect();
    probes.sort_by_key(|request| request.end);
    script.records = start.to_vec();
    script.records.extend(probes.into_iter().map(|&Request { start, end, write, result }| Record {
        at: began + end,
        fact: Fact::Probe(Probe {
            route: Route::New,
            start: began + start,
            late: 0,
            register: RegisterId::FIRST,
            write,
            result,
        }),
    }));
    script.records.push(Record { at: NEVER, fact: Fact::Hold { millis: 0 } });
    state(&script.verdict(), Durability) != CheckState::Broken
}

/// Overlapping requests to a store that sometimes misbehaves.
fn requests() -> impl Strategy<Value = Vec<Request>> {
    let plan = (any::<bool>(), 0..12u64, 0..12u64, 0..40u8, any::<prop::sample::Index>());
    prop::collection::vec(plan, 1..9).prop_map(|plans| {
        let (mut states, mut register, mut requests) = (vec![FIRST], FIRST, Vec::new());
        for (position, (writes, before, after, fate, pick)) in plans.into_iter().enumerate() {
            let (moment, write) = (20 + 4 * position as u64, writes.then_some(position as u64 + 1));
            let (mut start, mut end, older) = (moment - before, moment + after, *pick.get(&states));
            register = match fate {
                0 | 1 => older,
                2 | 3 => Answer { revision: register.revision + 1, ..older },
                _ => register,
            };
            if let Some(value) = write.filter(|_| !matches!(fate, 4..=7)) {
                register = Answer { value, previous: register.value, revision: register.revision + 1 };
            }
            states.push(register);
            let result = match fate {
                4 | 5 | 8..=13 => ProbeResult::Failed(ErrorKind::Timeout),
                6 | 14 => ProbeResult::Failed(ErrorKind::Unreachable),
                15 | 16 => ProbeResult::Ok(older),
                _ => ProbeResult::Ok(register),
            };
            match fate {
                // The client gave up before the write landed.
                8 | 9 => (start, end) = (start - 8, start - 4),
                // The request took effect before it was sent.
                10 | 17 => (start, end) = (end + 6, end + 9),
                _ => {}
            }
            requests.push(Request { start, end, write, result });
        }
        requests
    })
}

#[test]
fn durability_breaks_exactly_when_no_linearization_exists() {
    let mut script = Script::new(&[]);
    let mut start = script.records.clone();
    start.retain(|record| record.at == 0 || record.at == script.now);
    for record in &mut start {
        if let Fact::Probe(probe) = &mut record.fact {
            (probe.write, probe.result) = (None, ProbeResult::Ok(FIRST));
        }
    }
    let mut runner = TestRunner::new(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() });
    let mut counts = [0, 0];
    for _ in 0..5000 {
        let requests = requests().new_tree(&mut runner).unwrap().current();
        let expected = is_linearizable(&requests);
        assert_eq!(judge_holds(&start, &mut script, &requests), expected, "{requests:#?}");
        counts[usize::from(expected)] += 1;
    }
    assert!(counts.iter().all(|count| *count > 1000), "both answers must be common: {counts:?}");
}
