//! What a halt is blamed on, and halts that nothing explains.

use rollcage_core::history::{Claim, Fact, FaultChange};
use rollcage_core::scenario::Invariant::Honest;
use rollcage_judge::{HaltCause, Outcome, Verdict};

use crate::script::*;

const EXEC: [&str; 2] = ["rollout.driver=exec", "rollout.command=[tool]"];
const UNEXPLAINED: &str = "the tool gave up, and no fault or planted mistake explains that";

fn with_fault(fault: &str) -> Script {
    Script::new(&[EXEC[0], EXEC[1], &format!("faults=[{{inject: {{{fault}}}}}]")])
}

fn recover(script: &mut Script, victim: &str) -> Verdict {
    script.halt().heal(0, victim).resume().complete()
}

#[track_caller]
fn assert_blamed(verdict: &Verdict, cause: HaltCause) {
    assert_eq!((verdict.outcome, verdict.halt_cause), (Outcome::HaltedSafely, Some(cause)), "{verdict:#?}");
}

#[test]
fn a_halt_is_blamed_on_the_fault_whose_victim_is_still_suffering() {
    let mut script = Script::new(&["faults=[{inject: {vip: {}}}, {inject: {imagePull: {}}}]"]);
    script.strike(0, "cp1").heal(0, "cp1").create("cp4").strike(1, "cp4").wait(120).halt().heal(1, "cp4");
    assert_blamed(&script.resume().destroy("cp4").complete(), HaltCause::Fault(1));
}

#[test]
fn a_setting_that_harms_nothing_explains_no_halt_and_no_hang() {
    for fault in ["badConfig: {file: {path: /etc/motd, content: x}}", "badConfig: {kubeletConfig: {maxPods: 99}}"] {
        assert_broken(&recover(with_fault(fault).strike(0, "cp1").wait(5), "cp1"), Honest, UNEXPLAINED);
        assert_broken(&with_fault(fault).strike(0, "cp1").wait(600).claim(Claim::Stall).end(), Honest, "the tool hung");
        let mut harmed = with_fault(fault);
        harmed.strike(0, "cp1").node("cp1", false).wait(5).halt().heal(0, "cp1").node("cp1", true);
        assert_blamed(&harmed.resume().complete(), HaltCause::Fault(0));
    }
}

#[test]
fn a_machine_that_the_tool_never_tried_to_join_is_not_harmed_by_its_settings() {
    let halted = |is_tried: bool| {
        let mut script = with_fault("badConfig: {preKubeadmCommand: x}");
        script.create("cp4").strike(0, "cp4").step(if is_tried {
            "machine exec cp4 kubeadm join"
        } else {
            "machine list"
        });
        script.wait(5).halt().heal(0, "cp4").resume().destroy("cp4").complete()
    };
    assert_blamed(&halted(true), HaltCause::Fault(0));
    assert_broken(&halted(false), Honest, UNEXPLAINED);
}

#[test]
fn harm_that_has_passed_explains_only_a_halt_that_follows_it_closely() {
    let flapped = || {
        let mut script = with_fault("etcdLeaderFlap: {}");
        script.strike(0, "cp1").heal(0, "cp1");
        script
    };
    assert_blamed(&flapped().wait(60).halt().resume().complete(), HaltCause::Fault(0));
    assert_broken(&flapped().wait(61).halt().resume().complete(), Honest, UNEXPLAINED);
    assert_broken(&flapped().wait(16).join("cp4").halt().resume().complete(), Honest, UNEXPLAINED);
}

#[test]
fn a_passing_fault_explains_a_machine_that_it_left_half_joined() {
    let mut script = with_fault("etcdLeaderFlap: {}");
    script.create("cp4").member("cp4", true).strike(0, "cp1").heal(0, "cp1").wait(200).halt().resume();
    assert_blamed(&script.remove_member("cp4").destroy("cp4").complete(), HaltCause::Fault(0));
}

#[test]
fn no_fault_explains_a_command_that_is_not_found() {
    let exited = |status| {
        recover(
            with_fault("process: {name: kubelet, action: stop}").strike(0, "cp1").record(Fact::ToolExited(status)),
            "cp1",
        )
    };
    assert_blamed(&exited(1), HaltCause::Fault(0));
    assert_broken(&exited(127), Honest, UNEXPLAINED);
}

#[test]
fn a_correction_stands_for_a_planted_mistake() {
    let halted = |status| {
        Script::new(&[EXEC[0], EXEC[1], "rollout.correction={apiServerArgs: {v: 2}}"])
            .record(Fact::ToolExited(status))
            .halt()
            .resume()
            .complete()
    };
    assert_blamed(&halted(1), HaltCause::Mistake);
    assert_broken(&halted(127), Honest, UNEXPLAINED);
}

#[test]
fn a_starved_host_takes_nothing_from_a_halt_that_a_fault_explains() {
    let mut script = Script::new(&[FAULT]);
    script.create("cp4").strike(0, "cp4").starve(30).halt().heal(0, "cp4");
    assert_blamed(&script.wait(30).resume().destroy("cp4").complete(), HaltCause::Fault(0));
}

#[test]
fn each_pulse_needs_a_proof_of_its_own_unless_the_rollout_cuts_it_short() {
    let second_pulse = |is_proved: bool, seconds| {
        let mut script = Script::new(&["faults=[{inject: {etcdLeaderFlap: {count: 2}}}]"]);
        let effect = script.scenario.faults[0].effect();
        script
            .strike(0, "cp1")
            .replace_rest()
            .fault(0, FaultChange::Struck { victim: "cp4".to_owned().into(), effect, pulse: 1 });
        if is_proved {
            script.fault(0, FaultChange::Confirmed { proof: "seen".into(), pulse: 1 });
        }
        script.heal(0, "cp4").wait(seconds).succeed()
    };
    assert_completed(&second_pulse(true, 10));
    assert_completed(&second_pulse(false, 2));
    assert_inconclusive(&second_pulse(false, 10), "had no effect that could be seen in pulse 2");
}
