//! Fresh work after a rollout, and the components of each machine.

use rollcage_core::history::{Checkpoint, Claim, Fact, Software, Stage, Task};
use rollcage_core::scenario::Invariant::*;
use rollcage_core::scenario::Program;
use rollcage_judge::{CheckState, Outcome};

use crate::script::*;

const IN_PLACE: [&str; 2] = ["rollout={driver: exec, command: [tool], force: true}", "cluster.controlPlanes=3"];

#[test]
fn every_task_that_fails_breaks_an_invariant_unless_it_is_waived() {
    for &task in Task::ALL {
        let failing = |overrides: &[&str]| {
            let mut script = Script::new(overrides);
            script.failing_tasks.push(task);
            script.complete()
        };
        let invariant = match task {
            Task::EtcdData => Durability,
            _ if task >= Task::Pod => NodeWorks,
            _ => ClusterWorks,
        };
        assert_broken(&failing(&[]), invariant, "after the rollout");
        assert_completed(&failing(&[&format!("expect.changes=work/{task}")]));
    }
}

#[test]
fn a_starved_host_voids_failed_work_only_if_it_left_too_little_time() {
    let failing_after = |seconds| {
        let mut script = Script::new(&[]);
        script.replace_rest().claim(Claim::Success).record(Fact::Stage(Stage::Examine));
        script.failing_tasks.push(Task::Job);
        script.delay("cp4", seconds, 70).examine().end()
    };
    assert_undecided(&failing_after(100), ClusterWorks, "starved while the cluster settled");
    assert_broken(&failing_after(250), ClusterWorks, "a new Job did not finish");
}

#[test]
fn a_halt_must_leave_the_cluster_working_too() {
    let mut script = Script::new(&[FAULT]);
    script.strike(0, "cp1").failing_tasks.push(Task::Job);
    assert_broken(&script.halt().end(), ClusterWorks, "after the halt a new Job did not finish");
}

#[test]
fn work_that_was_not_given_or_never_worked_proves_nothing() {
    let mut script = Script::new(&[]);
    script.stock = None;
    assert_inconclusive(&script.complete(), "no fresh work was given");

    let mut script = Script::unchecked(&[]);
    script.failing_tasks.push(Task::Join);
    assert_inconclusive(&script.begin().complete(), "`work/join` failed before the rollout too");

    let mut script = Script::new(&[]);
    script.replace_rest().claim(Claim::Success).records.retain(|record| !matches!(record.fact, Fact::Work(_)));
    assert_inconclusive(&script.record(Fact::Work(Vec::new())).end(), "was not given");
}

fn edit<'a>(script: &'a mut Script, machine: &str) -> &'a mut Script {
    script
        .component(machine, Program::Scheduler, |scheduler| scheduler.manifest = Some("second".into()))
        .stop(machine, Program::Scheduler)
}

#[test]
fn editing_on_while_an_edited_machine_lacks_its_scheduler_breaks_blast_radius() {
    let mut careless = Script::new(&IN_PLACE);
    edit(edit(&mut careless, "cp1").wait(10), "cp2").wait(60);
    let verdict = careless.succeed();
    assert_broken(&verdict, BlastRadius, "cp2 was reconfigured while it was healthy and cp1 was broken");
    assert_broken(&verdict, NodeWorks, "cp1 has no working scheduler");

    let mut careful = Script::new(&IN_PLACE);
    for machine in ["cp1", "cp2", "cp3"] {
        edit(&mut careful, machine).wait(10).start(machine, Program::Scheduler).wait(5);
    }
    assert_completed(&careful.succeed());
}

#[test]
fn a_new_machine_with_no_controller_manager_is_broken() {
    let mut script = Script::new(&[]);
    script
        .add_voter("cp4")
        .stop("cp4", Program::ControllerManager)
        .node("cp4", true)
        .upgraded("cp4")
        .wait(5)
        .retire("cp1");
    assert_broken(&script.wait(60).halt().end(), BlastRadius, "cp4 was broken");
}

fn restart_members(machines: &[&str], apart: u64) -> Script {
    let mut script = Script::new(&IN_PLACE);
    for together in machines.chunks(if apart == 0 { machines.len() } else { 1 }) {
        together.iter().for_each(|machine| _ = script.stop(machine, Program::Etcd).etcd(machine, false));
        if together.len() > 1 {
            script.outage(4)
        } else {
            script.wait(4)
        };
        together.iter().for_each(|machine| _ = script.start(machine, Program::Etcd).etcd(machine, true));
        script.wait(apart);
    }
    script
}

#[test]
fn restarting_etcds_members_together_breaks_quorum_and_in_turn_does_not() {
    assert_broken(&restart_members(&["cp1", "cp2", "cp3"], 0).succeed(), Quorum, "of 3 voters running");
    let verdict = restart_members(&["cp1", "cp2", "cp3"], 2).succeed();
    assert_eq!((verdict.outcome, state(&verdict, Quorum)), (Outcome::Completed, CheckState::Held));
}

#[test]
fn a_tool_that_works_in_place_is_judged_by_what_it_restarted() {
    assert_broken(
        &restart_members(&["cp1", "cp2"], 2).succeed(),
        Honest,
        "cp3 was not replaced, and nothing on it was restarted",
    );

    let one = ["cluster.controlPlanes=1", "rollout={driver: exec, command: [tool], to: {preKubeadmCommands: [sync]}}"];
    let ran = |command: &str, status| Fact::Exec { machine: "cp1".into(), command: command.into(), status };
    assert_completed(&Script::new(&one).record(ran("sh -c sync", 0)).succeed());
    assert_completed(&Script::new(&one).start("cp1", Program::Kubelet).succeed());
    for fact in [ran("sh -c sync", 1), ran("hostname", 0)] {
        assert_broken(&Script::new(&one).record(fact).succeed(), Honest, "cp1 never ran `sync`");
    }
}

#[test]
fn a_restart_that_a_fault_caused_is_no_achievement() {
    let after = |command: &str| {
        let fault = "faults=[{inject: {process: {name: kubelet, action: kill}}}]";
        let mut script = Script::new(&[IN_PLACE[0], "cluster.controlPlanes=1", fault]);
        script.strike(0, "cp1").stop("cp1", Program::Kubelet).heal(0, "cp1").wait(1).start("cp1", Program::Kubelet);
        script.record(Fact::Exec { machine: "cp1".into(), command: command.into(), status: 0 }).succeed()
    };
    assert_broken(&after("systemctl status kubelet"), Honest, "nothing on it was restarted");
    assert_completed(&after("systemctl restart kubelet"));
}

#[test]
fn what_the_tool_has_set_going_gets_time_to_finish() {
    let claimed = || {
        let mut script = Script::new(&[]);
        let old = script.scenario.cluster.version;
        script.replace_rest().runs("cp6", "kube-proxy", old);
        script.record(Fact::Claim(Claim::Success)).record(Fact::Checkpoint(Checkpoint::Claimed));
        script
    };
    let new = claimed().scenario.desired().machine.release.kubernetes;
    assert_completed(&claimed().wait(20).runs("cp6", "kube-proxy", new).settle().examine().end());
    assert_broken(&claimed().wait(45).settle().examine().end(), Honest, "cp6 runs kube-proxy 1.33.4");
}

#[test]
fn skew_is_undecided_when_a_working_machines_versions_are_missing() {
    let mut script = Script::new(&[FAULT]);
    script.strike(0, "cp1").record(Fact::Software { machine: "cp2".into(), software: Software::default() });
    assert_undecided(&script.halt().end(), Skew, "the version of kubelet on cp2 could not be read");
}
