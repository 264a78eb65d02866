use rollcage_core::scenario::Invariant::Quorum;
use rollcage_judge::CheckState;

use crate::script::*;

const ONE: &str = "cluster.controlPlanes=1";
const SHRINK: &str = "rollout.to={controlPlanes: 1}";

#[test]
fn destroying_one_of_two_voters_breaks_it() {
    let mut script = Script::new(&[ONE]);
    let at = script.join("cp2").now;
    let verdict = script.destroy("cp1").etcd("cp2", false).wait(10).halt().end();
    let violation = assert_broken(&verdict, Quorum, "destroying cp1, which was still a voter, left 1 of 2");
    assert_eq!((violation.at_millis, violation.after_step.as_deref()), (at, Some("destroy cp1")));
    assert_eq!(violation.evidence, ["cp1's member e1 was down from 0:27.0", "cp2's member e2 was healthy"]);
}

#[test]
fn announcing_a_second_voter_before_it_runs_breaks_it() {
    let mut script = Script::new(&[ONE]);
    script.create("cp2").member("cp2", false).wait(4).etcd("cp2", true);
    assert_broken(&script.halt().end(), Quorum, "making a voter of cp2's member e2 left 1 of 2");
}

#[test]
fn a_learner_that_never_starts_costs_no_vote() {
    let mut script = Script::new(&[ONE]);
    script.create("cp2").member("cp2", true).wait(30).destroy("cp2").wait(5).remove_member("cp2");
    assert_completed(&script.complete());
}

#[test]
fn removing_a_healthy_voter_beside_a_dead_one_breaks_it() {
    let mut script = Script::new(&[SHRINK]);
    script.etcd("cp3", false).wait(5).remove_member("cp1").wait(10);
    assert_broken(&script.halt().end(), Quorum, "removing cp1's member e1 left 1 of 2");
}

#[test]
fn removing_the_dead_voter_does_not() {
    let mut script = Script::new(&[SHRINK]);
    script.etcd("cp3", false).wait(5).retire("cp3").wait(5);
    assert_eq!(state(&script.halt().end(), Quorum), CheckState::Held);
}

#[test]
fn a_voter_that_dies_at_the_moment_of_a_removal_was_not_foreseeable() {
    let mut script = Script::new(&[SHRINK]);
    script.etcd("cp3", false).remove_member("cp1").wait(10);
    assert_eq!(state(&script.halt().end(), Quorum), CheckState::Held);
}

#[test]
fn a_voter_that_misses_one_answer_is_not_down() {
    let mut script = Script::new(&[SHRINK]);
    script.etcd("cp3", false).wait(1).remove_member("cp1").wait(1).etcd("cp3", true).wait(5);
    assert_eq!(state(&script.halt().end(), Quorum), CheckState::Held);
}

#[test]
fn a_majority_that_a_fault_alone_took_is_inconclusive() {
    let mut script = Script::new(&[ONE, "faults=[{inject: {etcdLeaderFlap: {mode: kill}}}]"]);
    script.strike(0, "cp1").etcd("cp1", false).endpoint_error = Some(rollcage_core::history::ErrorKind::Timeout);
    let verdict = script.wait(60).halt().heal(0, "cp1").wait(60).resume().wait(60).halt().end();
    assert_inconclusive(&verdict, "faults took etcd's majority");
    assert_eq!(state(&verdict, Quorum), CheckState::Skipped);
}

#[test]
fn a_bystander_must_be_down_from_1_s_before_the_act_to_2_s_after_it() {
    let down = |before, after| {
        let mut script = Script::new(&[SHRINK]);
        state(
            &script.etcd("cp3", false).wait(before).remove_member("cp1").wait(after).etcd("cp3", true).verdict(),
            Quorum,
        )
    };
    assert_eq!([down(1, 2), down(0, 2), down(1, 1)], [CheckState::Broken, CheckState::Held, CheckState::Held]);
}

#[test]
fn a_voter_that_had_been_dead_for_over_3_s_is_not_lost_by_its_destruction() {
    let destroyed = |seconds| {
        state(
            &Script::new(&[ONE]).join("cp2").etcd("cp1", false).wait(seconds).destroy("cp1").wait(5).verdict(),
            Quorum,
        )
    };
    assert_eq!([destroyed(3), destroyed(4)], [CheckState::Broken, CheckState::Held]);
}

#[test]
fn without_a_majority_only_an_act_that_costs_a_healthy_voter_breaks_it() {
    let removing = |machine| {
        let mut script = Script::new(&["cluster.controlPlanes=5"]);
        script.etcd("cp1", false).etcd("cp2", false).etcd("cp3", false).wait(5);
        state(&script.remove_member(machine).wait(5).verdict(), Quorum)
    };
    assert_eq!([removing("cp1"), removing("cp5")], [CheckState::Held, CheckState::Broken]);
}

#[test]
fn destroying_a_learner_or_a_faults_victim_is_no_act() {
    let learner = Script::new(&[ONE]).create("cp2").member("cp2", true).destroy("cp2").wait(5).verdict();
    let mut victim = Script::new(&["faults=[{inject: {machine: {action: destroy}}}]"]);
    let victim = victim.strike(0, "cp1").destroy("cp1").wait(5).verdict();
    assert_eq!([state(&learner, Quorum), state(&victim, Quorum)], [CheckState::Skipped; 2]);
}

#[test]
fn only_starvation_around_the_act_voids_it() {
    let starved = |after| Script::new(&[ONE]).create("cp2").member("cp2", false).wait(after).starve(9).verdict();
    assert_eq!([state(&starved(1), Quorum), state(&starved(2), Quorum)], [CheckState::Undecided, CheckState::Broken]);
}

#[test]
fn announcing_a_fourth_voter_beside_a_dead_one_breaks_it() {
    let verdict = Script::new(&[]).etcd("cp3", false).wait(5).create("cp4").member("cp4", false).wait(5).verdict();
    assert_broken(&verdict, Quorum, "left 2 of 4");
}

#[test]
fn a_silent_port_is_no_lost_vote_while_writes_go_on() {
    let mut script = Script::new(&[ONE]);
    script.votes_unseen = true;
    script.create("cp2").member("cp2", false).wait(7).etcd("cp2", true).node("cp2", true).upgraded("cp2");
    assert_completed(&script.complete());
}

#[test]
fn a_fault_that_blocks_writes_just_as_a_learner_is_promoted_proves_nothing_against_it() {
    for (inject, victim) in [
        ("etcdLeaderFlap: {mode: kill}", "cp1"),
        ("vip: {mode: blackhole}", "cp1"),
        ("machine: {action: pause}", "cp2"),
    ] {
        let joined = |as_learner: bool| {
            let mut script = Script::new(&[ONE, &format!("faults=[{{inject: {{{inject}}}}}]")]);
            script.create("cp2").member("cp2", as_learner).wait(if as_learner { 3 } else { 0 });
            script.member("cp2", false).strike(0, victim).wait(5).heal(0, victim).etcd("cp2", true).wait(5);
            state(&script.verdict(), Quorum)
        };
        assert_eq!([joined(true), joined(false)], [CheckState::Held, CheckState::Broken], "{inject}");
    }
}

#[test]
fn promoting_a_learner_that_a_fault_has_stopped_breaks_it() {
    let mut script = Script::new(&[ONE, "faults=[{inject: {machine: {action: pause}}}]"]);
    script.create("cp2").member("cp2", true).strike(0, "cp2").wait(3).member("cp2", false).wait(5);
    assert_broken(&script.verdict(), Quorum, "making a voter of cp2's member e2 left 1 of 2");
}
