use rollcage_core::history::{Answer, Claim, ErrorKind, Fact, Probe, ProbeResult, RegisterId, Route};
use rollcage_core::scenario::Invariant::Durability;
use rollcage_judge::CheckState;

use crate::script::*;

#[test]
fn restoring_an_old_state_breaks_it() {
    let mut script = Script::new(&[]);
    let snapshot = script.register;
    script.wait(5).register = snapshot;
    assert_broken(&script.complete(), Durability, "was lost");
}

#[test]
fn a_lost_write_breaks_it_even_when_the_revision_goes_on_rising() {
    let mut script = Script::new(&[]);
    let snapshot = script.register;
    script.wait(5).register = Answer { revision: 10_000, ..snapshot };
    assert_broken(&script.complete(), Durability, "was lost");
}

/// A request for the second register, answered with a value, the one before it, and a revision.
fn on_second(script: &mut Script, write: Option<u64>, (value, previous, revision): (u64, u64, u64)) -> &mut Script {
    let (register, result) = (RegisterId(1), ProbeResult::Ok(Answer { value, previous, revision }));
    script.record(Fact::Probe(Probe { route: Route::New, start: script.now, late: 0, register, write, result })).wait(1)
}

#[test]
fn each_register_must_keep_its_own_writes() {
    let reading_back = |is_kept| {
        let mut script = Script::new(&[]);
        let value = script.next_value();
        on_second(&mut script, Some(value), (value, 0, 900));
        on_second(&mut script, None, if is_kept { (value, 0, 900) } else { (0, 0, 3) }).complete()
    };
    assert_completed(&reading_back(true));
    assert_broken(&reading_back(false), Durability, "went back");
}

#[test]
fn someone_else_may_store_a_register_again_as_it_is() {
    let mut script = Script::new(&[]);
    let value = script.next_value();
    for state in [(0, 0, 3), (0, 0, 800)] {
        on_second(&mut script, None, state);
    }
    on_second(&mut script, Some(value), (value, 0, 900));
    assert_completed(&on_second(&mut script, None, (value, 0, 901)).complete());
}

#[test]
fn one_stale_read_at_one_server_breaks_it() {
    let mut script = Script::new(&[]);
    let stale = ProbeResult::Ok(script.register);
    script.wait(2).probe(Route::Server("cp2".into()), None, stale);
    let violation = assert_broken(&script.complete(), Durability, "went back");
    assert!(violation.evidence.iter().any(|line| line.contains("the API server on cp2")));
}

#[test]
fn a_slow_read_may_return_what_was_current_when_it_began() {
    let mut script = Script::new(&[]);
    let (start, result) = (script.now, ProbeResult::Ok(script.register));
    script.wait(1).record(Fact::Probe(Probe {
        route: Route::Reused,
        start,
        late: 0,
        register: RegisterId::FIRST,
        write: None,
        result,
    }));
    assert_completed(&script.complete());
}

#[test]
fn a_write_that_timed_out_may_land_later_or_never() {
    let mut script = Script::new(&[]);
    let (lands, lost, timeout) = (script.next_value(), script.next_value(), ProbeResult::Failed(ErrorKind::Timeout));
    script.probe(Route::New, Some(lands), timeout).probe(Route::New, Some(lost), timeout).wait(2).swap(lands);
    assert_completed(&script.complete());
}

#[test]
fn a_vanished_register_breaks_it() {
    let mut script = Script::new(&[]);
    script.probe(Route::Reused, None, ProbeResult::Failed(ErrorKind::Missing));
    assert_broken(&script.complete(), Durability, "the register was gone");
}

#[test]
fn it_is_not_held_unless_something_is_read_back() {
    let mut script = Script::new(&["expect.maxOutage=1m", "cluster.controlPlanes=1"]);
    script.replace_rest().endpoint_error = Some(ErrorKind::Timeout);
    script.etcd("cp2", false).wait(1);
    assert_eq!(state(&script.halt().end(), Durability), CheckState::Undecided);
}

#[test]
fn an_answer_that_is_not_the_value_written_breaks_it() {
    let mut script = Script::new(&[]);
    let (value, answer) = (script.next_value(), ProbeResult::Ok(script.register));
    assert_broken(&script.probe(Route::New, Some(value), answer).verdict(), Durability, "was acknowledged, but");
}

#[test]
fn a_write_with_no_record_may_be_under_way_only_in_the_last_15_s() {
    let ending_after = |seconds| {
        let mut script = Script::new(&[]);
        let unrecorded = ProbeResult::Ok(script.swap(1_000_000));
        state(&script.probe(Route::Reused, None, unrecorded).wait(seconds).verdict(), Durability)
    };
    assert_eq!([ending_after(14), ending_after(15)], [CheckState::Skipped, CheckState::Broken]);
}

#[test]
fn it_needs_a_healthy_start_and_a_write_under_test() {
    let missing = ProbeResult::Failed(ErrorKind::Missing);
    let unhealthy = Script::unchecked(&[]).node("cp1", false).begin().probe(Route::Reused, None, missing).verdict();
    assert_eq!(state(&unhealthy, Durability), CheckState::Skipped);
    let mut script = Script::new(&[]);
    script.endpoint_error = Some(ErrorKind::Timeout);
    assert_undecided(&script.halt().end(), Durability, "no write was acknowledged");
    let read_at_the_claim = Script::new(&[]).wait(1).record(Fact::Claim(Claim::Success)).examine().verdict();
    assert_eq!(state(&read_at_the_claim, Durability), CheckState::Held);
}

#[test]
fn a_write_cannot_have_replaced_itself() {
    let mut script = Script::new(&[]);
    let value = script.next_value();
    let answer = Answer { previous: value, ..script.swap(value) };
    assert_broken(&script.probe(Route::New, Some(value), ProbeResult::Ok(answer)).verdict(), Durability, "was lost");
}
