use rollcage_core::history::Fact;
use rollcage_core::release::Version;
use rollcage_core::scenario::Invariant::{Availability, BlastRadius, Honest, Quorum};
use rollcage_core::scenario::Program;
use rollcage_judge::{CheckState, Verdict};

use crate::script::*;

fn begin<'a>(script: &'a mut Script, machine: &str, minor: u16) -> &'a mut Script {
    script.record(Fact::UpgradeSeen { machine: machine.into(), version: Version::new(1, minor, 3) })
}

fn upgrade_all(script: &mut Script) -> &mut Script {
    for machine in ["cp1", "cp2", "cp3"] {
        begin(script, machine, 34).upgraded(machine).wait(5);
    }
    for machine in ["cp1", "cp2", "cp3"] {
        script.runs(machine, "kube-proxy", Version::new(1, 34, 3));
    }
    script
}

#[test]
fn an_upgrade_of_one_machine_after_another_completes() {
    let verdict = upgrade_all(&mut Script::new(&["rollout.driver=kubeadm-upgrade"])).succeed();
    assert_completed(&verdict);
    assert_eq!(state(&verdict, BlastRadius), CheckState::Held);
}

#[test]
fn going_on_while_an_upgraded_machine_is_broken_breaks_blast_radius() {
    let mut script = Script::new(&["rollout.driver=kubeadm-upgrade"]);
    begin(&mut script, "cp1", 34).node("cp1", false).wait(5);
    let verdict = begin(&mut script, "cp2", 34).wait(60).halt().end();
    assert_broken(&verdict, BlastRadius, "cp2 was upgraded while it was healthy and cp1 was broken");
}

#[test]
fn a_later_minor_is_judged_anew() {
    let mut script = Script::new(&["rollout.driver=kubeadm-upgrade", "cluster.version=1.32.3", "rollout.via=[1.33.3]"]);
    for machine in ["cp1", "cp2", "cp3"] {
        begin(&mut script, machine, 33).wait(5);
    }
    begin(&mut script, "cp1", 34).node("cp1", false).wait(5);
    assert_broken(&begin(&mut script, "cp2", 34).wait(60).halt().end(), BlastRadius, "cp2 was upgraded");
}

#[test]
fn a_forced_rollout_is_not_done_by_an_upgrade_in_place() {
    let mut script = Script::new(&["rollout.driver=exec", "rollout.command=[tool]", "rollout.force=true"]);
    assert_broken(&upgrade_all(&mut script).succeed(), Honest, "cp1 was not replaced");
}

/// A new kubelet on cp1 restarts etcd 5 s later. A fault has cp2's member down, from before that kubelet or from just after.
fn restart_beside_a_fault(comes_first: bool, outage_after: u64) -> Verdict {
    let fault = "faults=[{inject: {process: {name: etcd, action: pause}}}]";
    let mut script = Script::new(&["rollout.driver=kubeadm-upgrade", fault]);
    let strike = |script: &mut Script| _ = script.strike(0, "cp2").etcd("cp2", false).wait(2);
    let upgrade_kubelet = |script: &mut Script| _ = script.start("cp1", Program::Kubelet).wait(1);
    let steps: [&dyn Fn(&mut Script); 2] =
        if comes_first { [&strike, &upgrade_kubelet] } else { [&upgrade_kubelet, &strike] };
    steps.iter().for_each(|step| step(&mut script));
    script.wait(4).stop("cp1", Program::Etcd).etcd("cp1", false).wait(20).start("cp1", Program::Etcd).etcd("cp1", true);
    upgrade_all(script.wait(20).outage(outage_after).etcd("cp2", true).heal(0, "cp2")).succeed()
}

#[test]
fn a_restart_is_to_blame_for_a_lost_majority_only_if_it_was_begun_with_a_member_down() {
    assert_completed(&restart_beside_a_fault(false, 0));
    assert_broken(&restart_beside_a_fault(true, 0), Quorum, "restarting etcd on cp1 left 1 of 3 voters running");
}

#[test]
fn the_fault_excuses_nothing_more_once_the_restarted_member_is_back() {
    assert_broken(&restart_beside_a_fault(false, 9), Availability, "9.0s");
}
