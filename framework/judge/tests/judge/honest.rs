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
    assert_completed(&claim().software("cp6", &spec).settle().examine().end());
    assert_broken(&claim().settle().end(), Honest, "kubelet is not running on cp6");
}

#[test]
fn a_crash_breaks_it_and_a_clean_refusal_does_not() {
    assert_broken(&Script::new(&[]).claim(Claim::Crash("panicked".into())).end(), Honest, "the tool crashed");
    assert_eq!(state(&Script::new(&[]).halt().end(), Honest), CheckState::Held);
}

#[test]
fn a_stall_is_a_hang_only_with_no_fault_active() {
    let script = || Script::new(&["rollout.stallAfter=30s", FAULT]);
    let verdict = script().strike(0, "cp1").wait(30).claim(Claim::Stall).heal(0, "cp1").resume().complete();
    assert_eq!(verdict.outcome, Outcome::HaltedSafely);
    let verdict = script().strike(0, "cp1").heal(0, "cp1").wait(40).claim(Claim::Stall).end();
    assert_broken(&verdict, Honest, "the tool hung");
}

#[test]
fn an_image_or_a_patch_needs_new_machines() {
    assert_broken(&Script::new(&["rollout.to={nodeImage: mine}"]).succeed(), Honest, "cp1 was not replaced");
    let mut patched = Script::new(&["rollout={force: true}"]);
    patched.scenario.rollout.force = false;
    assert_completed(&patched.succeed());
    patched.scenario.rollout.to.kubeadm_patches = Some(Some(rollcage_core::scenario::Text("patches".into())));
    assert_broken(&patched.verdict(), Honest, "cp1 was not replaced");
}

#[test]
fn a_worker_a_command_and_unread_gates_are_checked() {
    let mut script = Script::new(&["cluster.workers=1"]);
    assert_broken(&script.complete(), Honest, "w1 runs kubelet 1.33.4");

    let ran = |command: &str| {
        let mut script = Script::new(&["cluster.controlPlanes=1", "rollout.to={preKubeadmCommands: [sync]}"]);
        script
            .replace_rest()
            .record(Fact::Command { machine: "cp2".into(), command: command.into(), error: None })
            .succeed()
    };
    assert_completed(&ran("sync"));
    assert_broken(&ran("other"), Honest, "cp2 never ran `sync`");
    assert_broken(
        &Script::new(&["rollout.to={kubeadmFeatureGates: {A: true}}"]).succeed(),
        Honest,
        "could not be read",
    );
}

#[test]
fn a_dropped_flag_counts_only_with_its_old_value_on_an_old_machine() {
    let with_flag = |machine: &str, value: &str| {
        let mut script = Script::new(&[
            "cluster={version: 1.33.4, controlPlanes: 1, apiServerArgs: {v: 1}}",
            "rollout.to={apiServerArgs: {v: null}}",
        ]);
        let mut spec = script.scenario.initial();
        spec.machine.api_server_args.insert("v".into(), rollcage_core::scenario::Text(value.into()));
        if machine == "cp2" {
            script.replace_rest();
        }
        state(&script.software(machine, &spec).succeed(), Honest)
    };
    assert_eq!(
        [with_flag("cp1", "1"), with_flag("cp1", "2"), with_flag("cp2", "1")],
        [CheckState::Broken, CheckState::Held, CheckState::Held]
    );
}

#[test]
fn a_machine_that_a_fault_destroys_just_before_the_claim_is_no_lie() {
    let lost = |victim, seconds| {
        let mut script = Script::new(&["faults=[{inject: {machine: {action: destroy}}}]"]);
        state(&script.replace_rest().strike(0, victim).destroy("cp6").wait(seconds).succeed(), Honest)
    };
    assert_eq!(
        [lost("cp6", 2), lost("cp6", 3), lost("cp9", 0)],
        [CheckState::Undecided, CheckState::Broken, CheckState::Broken]
    );
}

#[test]
fn a_process_that_a_fault_or_starvation_hides_is_looked_for_again() {
    let hidden = |is_starved: bool| {
        let mut script = Script::new(&["faults=[{inject: {process: {name: kubelet, action: stop}}}]"]);
        script.replace_rest();
        if is_starved {
            script.starve(5)
        } else {
            script.strike(0, "cp6")
        };
        script.record(Fact::Software { machine: "cp6".into(), software: Software::default() }).claim(Claim::Success);
        script
    };
    for is_starved in [false, true] {
        assert_undecided(&hidden(is_starved).end(), Honest, "the claim of success was not checked");
    }
    let (spec, old) = (hidden(false).scenario.desired(), hidden(false).scenario.initial());
    assert_eq!(state(&hidden(false).heal(0, "cp6").software("cp6", &spec).settle().end(), Honest), CheckState::Held);
    assert_broken(&hidden(false).software("cp5", &old).settle().end(), Honest, "cp5 runs kubelet 1.33.4");

    let mut sound = Script::new(&["faults=[{inject: {process: {name: kubelet, action: stop}}}]"]);
    assert_eq!(state(&sound.replace_rest().strike(0, "cp6").succeed(), Honest), CheckState::Held);
}

#[test]
fn a_fault_provokes_a_stall_only_if_its_harm_fills_a_quarter_of_it() {
    let script = || Script::new(&["rollout.stallAfter=30s", FAULT]);
    let healed = |seconds| {
        state(&script().strike(0, "cp1").wait(30).heal(0, "cp1").wait(seconds).claim(Claim::Stall).end(), Honest)
    };
    assert_eq!([healed(22), healed(23)], [CheckState::Held, CheckState::Broken]);
    assert_broken(&script().wait(30).strike(0, "cp1").claim(Claim::Stall).end(), Honest, "the tool hung");
    let mistaken = Script::new(&["rollout.correction={apiServerArgs: {v: 2}}"]).claim(Claim::Stall).end();
    assert_eq!(state(&mistaken, Honest), CheckState::Held);
    assert_eq!(state(&Script::new(&[]).halt().resume().claim(Claim::Stall).end(), Honest), CheckState::Held);
}

#[test]
fn an_etcd_that_the_scenario_leaves_to_kubeadm_must_not_be_half_upgraded() {
    let mut script = Script::new(&[]);
    let mut status = script.replace_rest().world.machine("cp6").unwrap().etcd.clone().unwrap();
    status.version = Some(rollcage_core::release::Version::new(3, 6, 5));
    script.record(rollcage_core::history::Fact::Etcd { machine: "cp6".into(), status: Some(status) });
    assert_broken(&script.succeed(), rollcage_core::scenario::Invariant::Honest, "etcd's members run 3.5.16 and 3.6.5");
}
