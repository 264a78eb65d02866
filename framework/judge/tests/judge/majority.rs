//! When a lost majority is the faults' doing, which leaves a run inconclusive.

use rollcage_core::history::{EtcdStatus, Fact, FaultChange};
use rollcage_core::scenario::Invariant::{Membership, Recovery};

use crate::script::*;

const KILL: &str = "process: {name: etcd, action: kill}";
const DESTROY: &str = "machine: {action: destroy}";

/// Whether the faults are blamed. The fault's victim is cp1, and cp2 is down by itself.
fn is_blamed(fault: &str, act: impl FnOnce(&mut Script) -> &mut Script) -> bool {
    let mut script = Script::new(&[&format!("faults=[{{inject: {{{fault}}}}}]")]);
    act(script.wait(1)).wait(1).halt().end().doubts.iter().any(|doubt| doubt.contains("faults took etcd's majority"))
}

fn lose(script: &mut Script) -> &mut Script {
    script.etcd("cp1", false).etcd("cp2", false)
}

#[test]
fn a_fault_must_stop_etcd_and_stand_when_the_majority_goes() {
    assert!(is_blamed(KILL, |script| lose(script.strike(0, "cp1"))));
    assert!(is_blamed(KILL, |script| lose(script.strike(0, "cp1").wait(9)).heal(0, "cp1")));
    assert!(!is_blamed(KILL, |script| lose(script).wait(1).strike(0, "cp1")));
    assert!(!is_blamed(KILL, |script| lose(script.strike(0, "cp1").heal(0, "cp1").wait(1))));
    assert!(!is_blamed("process: {name: kubelet, action: kill}", |script| lose(script.strike(0, "cp1"))));
    assert!(!is_blamed(KILL, |script| script.strike(0, "cp1").etcd("cp1", false)));
}

#[test]
fn its_victim_must_still_be_down() {
    assert!(!is_blamed(KILL, |script| lose(script.strike(0, "cp1")).etcd("cp3", false).etcd("cp1", true)));
    assert!(is_blamed(KILL, |script| {
        let status = script.world.machines[0].etcd.clone().map(|status| EtcdStatus { leader: None, ..status });
        lose(script.strike(0, "cp1")).record(Fact::Etcd { machine: "cp1".into(), status })
    }));
}

#[test]
fn a_destroyed_victim_counts_for_5_s_and_only_if_the_fault_destroyed_it() {
    let destroyed = |fault, seconds| {
        is_blamed(fault, |script| script.strike(0, "cp1").destroy("cp1").wait(seconds).etcd("cp2", false))
    };
    assert_eq!([destroyed(DESTROY, 5), destroyed(DESTROY, 6), destroyed(KILL, 0)], [true, false, false]);
    assert!(is_blamed(DESTROY, |script| {
        script.strike(0, "cp1").destroy("cp1").heal(0, "cp1").wait(2).etcd("cp2", false)
    }));
}

#[test]
fn releasing_one_victim_leaves_the_others_struck() {
    let released = |script: &mut Script, machine: &str| {
        _ = script.fault(0, FaultChange::Released { victim: machine.to_owned().into() }).wait(1)
    };
    assert!(is_blamed(KILL, |script| {
        released(script.strike(0, "cp1").strike(0, "cp3"), "cp3");
        lose(script)
    }));
    assert!(!is_blamed(KILL, |script| {
        released(script.strike(0, "cp1"), "cp1");
        released(lose(script), "cp1");
        script
    }));
}

#[test]
fn it_spoils_a_look_at_rest_and_a_recovery() {
    let mut script = Script::new(&[&format!("faults=[{{inject: {{{KILL}}}}}]")]);
    lose(script.node("cp9", true).strike(0, "cp1")).halt().heal(0, "cp1").resume().halt();
    assert_undecided(&script.verdict(), Membership, "faults had taken etcd's majority");
    assert!(script.verdict().doubts.iter().all(|doubt| !doubt.starts_with("faults took")));
    assert_undecided(&script.end(), Recovery, "for good");
}
