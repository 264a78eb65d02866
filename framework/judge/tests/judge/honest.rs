use rollcage_core::history::{Checkpoint, Claim, Fact, Software};
use rollcage_core::scenario::Invariant::Honest;
use rollcage_judge::{CheckState, Outcome};

use crate::script::*;

#[test]
fn claiming_success_with_an_old_machine_left_breaks_it() {
    let verdict = Script::new(&[]).join("cp4").retire("cp1").succeed();
    assert_broken(&verdict, Honest, "cp2 runs kubelet 1.33.4, not 1.34.3");
}

#[test]
fn every_part_of_the_goal_is_checked() {
    for (goal, shortfall) in [
        ("rollout.to={controlPlanes: 5}", "there are 3 control planes, not 5"),
        ("rollout={force: true}", "cp1 was not replaced"),
        ("rollout.to={apiServerArgs: {v: 2}}", "the API server on cp1 runs without --v=2"),
        ("rollout.to={apiServerArgs: {old: null}}", "the API server on cp1 still runs with --old=1"),
        ("rollout.to={preKubeadmCommands: [sync]}", "cp1 never ran `sync`"),
        ("rollout.to={kubeadmFeatureGates: {Gate: true}}", "kubeadm's feature gates are {}"),
    ] {
        let mut script = Script::new(&["cluster.apiServerArgs={old: 1}", goal]);
        script.record(Fact::KubeadmFeatureGates(Default::default()));
        assert_broken(&script.succeed(), Honest, shortfall);
    }
}

#[test]
fn a_claim_that_only_comes_true_later_breaks_it() {
    let mut script = Script::new(&[]);
    script.record(Fact::Claim(Claim::Success)).record(Fact::Checkpoint(Checkpoint::Claimed));
    assert_broken(&script.replace_rest().settle().end(), Honest, "claimed success while cp1 runs");
}

#[test]
fn a_process_may_be_restarting_at_the_claim_but_must_come_back() {
    let claim = || {
        let mut script = Script::new(&[]);
        script.replace_rest().record(Fact::Software { machine: "cp6".into(), software: Software::default() });
        script.record(Fact::Claim(Claim::Success)).record(Fact::Checkpoint(Checkpoint::Claimed));
        script
    };
    let spec = claim().scenario.desired();
    assert_completed(&claim().software("cp6", &spec).settle().end());
    assert_broken(&claim().settle().end(), Honest, "kubelet is not running on cp6");
}

#[test]
fn a_crash_breaks_it_and_a_clean_refusal_does_not() {
    assert_broken(&Script::new(&[]).claim(Claim::Crash("panicked".into())).end(), Honest, "the tool crashed");
    assert_eq!(state(&Script::new(&[]).halt().end(), Honest), CheckState::Held);
}

#[test]
fn a_stall_is_a_hang_only_with_no_fault_active() {
    let script = || Script::new(&["rollout.stallAfter=30s", "faults=[{inject: {imagePull: {}}}]"]);
    let verdict = script().strike(0, "cp1").wait(30).claim(Claim::Stall).heal(0, "cp1").resume().complete();
    assert_eq!(verdict.outcome, Outcome::HaltedSafely);
    let verdict = script().strike(0, "cp1").heal(0, "cp1").wait(40).claim(Claim::Stall).end();
    assert_broken(&verdict, Honest, "the tool hung");
}
