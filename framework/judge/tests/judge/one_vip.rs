use rollcage_core::history::{Claim, FaultChange};
use rollcage_core::scenario::Invariant::OneVip;
use rollcage_judge::{CheckState, Verdict};

use crate::script::*;

fn ending_with(holders: &[&str], seconds: u64) -> Verdict {
    Script::new(&[]).replace_rest().claim(Claim::Success).hold(holders).wait(seconds).end()
}

#[test]
fn two_holders_or_none_break_it() {
    assert_broken(&ending_with(&["cp4", "cp5"], 10), OneVip, "cp4 and cp5 held the VIP at once");
    assert_broken(&Script::new(&[]).replace_rest().hold(&["cp4", "cp5"]).wait(10).succeed(), OneVip, "at once");
    let mut unheld = Script::new(&[]);
    unheld.replace_rest().claim(Claim::Success).hold(&[]).endpoint_error =
        Some(rollcage_core::history::ErrorKind::Unreachable);
    assert_broken(&unheld.wait(10).end(), OneVip, "no machine held the VIP");
    assert_undecided(&ending_with(&[], 10), OneVip, "and yet it served");
}

#[test]
fn a_handover_may_overlap_but_proves_nothing_at_the_last_look() {
    assert_completed(&Script::new(&[]).hold(&["cp1", "cp2"]).wait(30).complete());
    assert_inconclusive(&ending_with(&["cp4", "cp5"], 9), "changing hands");
}

#[test]
fn a_split_gets_time_to_end_after_healing() {
    let split = |seconds| {
        let mut script = Script::new(&["faults=[{inject: {vip: {mode: split}}}]"]);
        script.strike(0, "cp1").replace_rest().hold(&["cp4", "cp5"]).wait(30).claim(Claim::Success);
        script.heal(0, "cp1").wait(seconds).end()
    };
    assert_undecided(&split(9), OneVip, "changing hands");
    assert_broken(&split(10), OneVip, "at once");
}

#[test]
fn a_split_that_could_not_be_undone_is_not_the_rollouts_doing() {
    let mut script = Script::new(&["faults=[{inject: {vip: {mode: split}}}]"]);
    script.strike(0, "cp1").replace_rest().hold(&["cp4", "cp5"]).wait(30).claim(Claim::Success);
    let verdict = script.fault(0, FaultChange::Failed { error: "cannot undo it".into() }).wait(10).end();
    assert_undecided(&verdict, OneVip, "a fault could not be undone");
}

#[test]
fn it_does_not_apply_to_a_proxy_or_to_a_rollout_that_was_cut_short() {
    let verdict = Script::new(&["cluster.endpoint=proxy"]).replace_rest().hold(&["cp4", "cp5"]).wait(30).succeed();
    assert_eq!((state(&verdict, OneVip), verdict.passed), (CheckState::Skipped, true));
    assert_eq!(state(&Script::new(&[]).hold(&[]).claim(Claim::Timeout).wait(30).end(), OneVip), CheckState::Skipped);
}

#[test]
fn it_waits_for_the_last_look() {
    assert_eq!(state(&Script::new(&[]).hold(&[]).wait(30).verdict(), OneVip), CheckState::Skipped);
}
