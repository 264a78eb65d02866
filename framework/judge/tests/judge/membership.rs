use rollcage_core::history::Fact;
use rollcage_core::scenario::Invariant::Membership;
use rollcage_judge::CheckState;

use crate::script::*;

#[test]
fn a_member_that_outlives_its_machine_breaks_it() {
    let mut script = Script::new(&[]);
    script.join("cp4").destroy("cp1").wait(1).step("delete the Node").delete_node("cp1").wait(30);
    let violation = assert_broken(&script.halt().end(), Membership, "etcd voter e1 outlived its machine, cp1");
    assert_eq!(violation.after_step.as_deref(), Some("destroy cp1"));
    assert_eq!(violation.evidence[1], "the etcd members were e1 (cp1), e2 (cp2), e3 (cp3), e4 (cp4)");
}

#[test]
fn a_voter_with_no_node_breaks_it() {
    assert_broken(&Script::new(&[]).add_voter("cp4").halt().end(), Membership, "cp4 is an etcd voter with no Node");
}

#[test]
fn a_node_with_no_machine_breaks_it() {
    let verdict = Script::new(&[]).replace_rest().node("cp1", false).succeed();
    assert_broken(&verdict, Membership, "the Node cp1 has no machine");
}

#[test]
fn a_member_that_never_had_a_machine_breaks_it() {
    let verdict = Script::new(&[]).replace_rest().member("cp9", true).succeed();
    assert_broken(&verdict, Membership, "etcd learner e9 has no machine");
}

#[test]
fn a_halt_may_leave_one_pending_machine_and_a_success_none() {
    let verdict = Script::new(&[]).create("cp4").member("cp4", true).halt().end();
    assert_eq!(state(&verdict, Membership), CheckState::Held);
    let pending = "is a machine with no etcd voter";
    assert_broken(&Script::new(&[]).create("cp4").create("cp5").halt().end(), Membership, pending);
    assert_broken(&Script::new(&[]).replace_rest().create("cp7").succeed(), Membership, pending);
}

#[test]
fn it_is_not_held_while_the_nodes_cannot_be_listed() {
    let verdict = Script::new(&[]).replace_rest().record(Fact::Nodes(None)).succeed();
    assert_inconclusive(&verdict, "no API server could list the Nodes");
}

#[test]
fn a_worker_needs_a_node_and_a_machine_only_one_member() {
    let script = || Script::new(&["cluster.workers=1", "rollout.to={apiServerArgs: {v: 2}}"]);
    assert_broken(&script().delete_node("w1").complete(), Membership, "w1 is a machine with no Node");
    let mut twice = script();
    let mut members = twice.world.members.clone();
    members.push(rollcage_core::history::Member { id: rollcage_core::history::MemberId(0xa9), ..members[0].clone() });
    assert_broken(&twice.record(Fact::Members(members)).halt().end(), Membership, "cp1 has two etcd members");
}

#[test]
fn a_mismatch_dates_from_when_it_last_began() {
    let began = |between: fn(&mut Script) -> &mut Script| {
        let mut script = Script::new(&[]);
        between(script.node("cp9", true).wait(1)).wait(1).node("cp9", true).wait(1);
        assert_broken(&script.halt().end(), Membership, "the Node cp9").at_millis
    };
    assert_eq!(began(|script| script.delete_node("cp9")), 23_000);
    assert_eq!(began(|script| script.record(Fact::Nodes(None))), 21_000);
    assert_eq!(began(|script| script.node("cp2", false)), 21_000);
}

#[test]
fn one_look_with_nodes_is_enough_for_an_attempt() {
    let blind_twice = Script::new(&[]).record(Fact::Nodes(None)).halt().settle().end();
    assert_undecided(&blind_twice, Membership, "could list the Nodes");
    assert_eq!(state(&Script::new(&[]).halt().record(Fact::Nodes(None)).settle().end(), Membership), CheckState::Held);
    assert_eq!(state(&Script::new(&[]).halt().settle().end(), Membership), CheckState::Held);
    assert_eq!(state(&Script::new(&[]).end(), Membership), CheckState::Skipped);
}
