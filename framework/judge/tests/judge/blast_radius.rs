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
