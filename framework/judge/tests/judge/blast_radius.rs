use rollcage_core::scenario::Invariant::BlastRadius;
use rollcage_judge::CheckState;

use crate::script::*;

fn with_unready_cp4() -> Script {
    let mut script = Script::new(&[]);
    script.add_voter("cp4").node("cp4", false).upgraded("cp4").wait(5);
    script
}

#[test]
fn retiring_a_healthy_node_beside_a_broken_new_one_breaks_it() {
    let verdict = with_unready_cp4().retire("cp1").wait(60).halt().end();
    let violation = assert_broken(&verdict, BlastRadius, "cp1 was retired while it was healthy and cp4 was broken");
    assert_eq!(violation.evidence[1], "it never came right: in the end its Node is not Ready");
}

#[test]
fn a_new_node_gets_time_to_start_but_not_for_ever() {
    assert_completed(&with_unready_cp4().retire("cp1").wait(30).node("cp4", true).complete());
    let verdict = with_unready_cp4().retire("cp1").wait(60).node("cp4", true).complete();
    assert_broken(&verdict, BlastRadius, "cp4 was broken");
}

#[test]
fn coming_right_only_after_healing_is_no_excuse() {
    let verdict = with_unready_cp4().retire("cp1").halt().wait(2).node("cp4", true).resume().complete();
    assert_broken(&verdict, BlastRadius, "cp4 was broken");
}

#[test]
fn retiring_a_node_that_was_broken_already_is_a_repair() {
    let verdict = with_unready_cp4().node("cp1", false).wait(30).retire("cp1").wait(60).halt().end();
    assert_eq!(state(&verdict, BlastRadius), CheckState::Skipped);
}

#[test]
fn a_new_node_that_breaks_after_the_retirement_is_not_held_against_it() {
    let verdict = Script::new(&[]).join("cp4").retire("cp1").node("cp4", false).wait(60).halt().end();
    assert_eq!(state(&verdict, BlastRadius), CheckState::Held);
}

/// The state after cp1's retirement, which begins at the end of `before`.
fn retired(before: impl FnOnce(&mut Script) -> &mut Script) -> CheckState {
    let mut script = Script::new(&["faults=[{inject: {machine: {action: destroy}}}]"]);
    state(&before(script.join("cp4")).remove_member("cp1").wait(46).verdict(), BlastRadius)
}

#[test]
fn a_node_that_worked_must_have_been_broken_for_3_s() {
    let broken_for = |seconds| retired(|script| script.node("cp4", false).wait(seconds));
    assert_eq!([broken_for(2), broken_for(3)], [CheckState::Held, CheckState::Broken]);
    assert_eq!(retired(|script| script.create("cp5").wait(1)), CheckState::Broken);
    assert_eq!(retired(|script| script.node("cp2", false).wait(9)), CheckState::Held);
}

#[test]
fn the_retired_node_counts_as_healthy_if_it_worked_10_s_before() {
    let down_for = |seconds| retired(|script| script.node("cp4", false).node("cp1", false).wait(seconds));
    assert_eq!([down_for(10), down_for(11)], [CheckState::Broken, CheckState::Skipped]);
    assert_eq!(retired(|script| script.node("cp4", false).wait(5).strike(0, "cp1")), CheckState::Skipped);
    let never_worked = with_unready_cp4().create("cp5").wait(1).destroy("cp5").wait(46).verdict();
    assert_eq!(state(&never_worked, BlastRadius), CheckState::Skipped);
}

#[test]
fn a_new_node_has_45_s_from_the_retirement() {
    let after = |seconds| with_unready_cp4().remove_member("cp1").wait(seconds).node("cp4", true).wait(1).verdict();
    assert_eq!(state(&after(45), BlastRadius), CheckState::Held);
    assert_eq!(assert_broken(&after(46), BlastRadius, "cp4").evidence[1], "it came right 46.0s after the retirement");

    let mut resumed = with_unready_cp4();
    resumed.halt().remove_member("cp1").wait(30).node("cp4", true);
    assert_eq!(state(&resumed.verdict(), BlastRadius), CheckState::Held);
}

#[test]
fn only_starvation_around_the_retirement_voids_it() {
    let verdict = with_unready_cp4().remove_member("cp1").wait(46).starve(30).verdict();
    assert_broken(&verdict, BlastRadius, "cp4 was broken");
    assert_undecided(&with_unready_cp4().remove_member("cp1").wait(30).starve(16).verdict(), BlastRadius, "starved");
}

#[test]
fn a_drain_is_no_retirement() {
    assert_eq!(state(&with_unready_cp4().cordon("cp2").wait(60).verdict(), BlastRadius), CheckState::Skipped);
}
