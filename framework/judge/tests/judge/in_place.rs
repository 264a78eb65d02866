use rollcage_core::history::Fact;
use rollcage_core::release::Version;
use rollcage_core::scenario::Invariant::{BlastRadius, Honest};
use rollcage_judge::CheckState;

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
