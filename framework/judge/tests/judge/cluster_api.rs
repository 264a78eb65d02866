//! What the judge makes of Cluster API's Machines, gates and stalls.

use std::collections::BTreeMap;

use rollcage_core::history::{Checkpoint, Claim, Condition, Fact, MachineObject, Stage};
use rollcage_core::release::Version;
use rollcage_core::scenario::Invariant::*;
use rollcage_judge::{CheckState, Rate};

use crate::script::*;

type Objects = BTreeMap<String, MachineObject>;

/// Lists a Machine for each live machine, with a change.
fn list(script: &mut Script, change: impl FnOnce(&mut Objects)) -> &mut Script {
    let object =
        |name: &str| MachineObject { machine: Some(name.into()), node: Some(name.into()), ..Default::default() };
    let mut objects = script.world.live().map(|view| (format!("m-{}", view.name), object(&view.name))).collect();
    change(&mut objects);
    script.record(Fact::MachineObjects(objects))
}

fn managed(overrides: &[&str]) -> Script {
    let mut script = Script::unchecked(&[&["rollout.driver=cluster-api"], overrides].concat());
    list(&mut script, |_| {}).begin();
    script
}

#[test]
fn machines_must_be_listed() {
    assert_completed(&list(managed(&[]).replace_rest(), |_| {}).succeed());
    assert_inconclusive(&Script::new(&["rollout.driver=cluster-api"]).complete(), "the Machines were not listed");
}

#[test]
fn membership_takes_in_machines() {
    let of = |machine: &str| MachineObject { machine: Some(machine.into()), ..Default::default() };
    for (name, object, message) in [
        ("m-cp4", None, "cp4 has no Machine"),
        ("m-cp1", Some(of("cp1")), "the Machine m-cp1 outlived cp1"),
        ("m-cp4", Some(of("cp4")), "the Machine m-cp4 names no Node"),
        ("m-cp4", Some(MachineObject { node: Some("cp1".into()), ..of("cp4") }), "names the Node cp1"),
        ("spare", Some(MachineObject::default()), "the Machine spare has no machine"),
    ] {
        let change = |objects: &mut Objects| {
            objects.remove(name);
            objects.extend(object.map(|object| (name.into(), object)));
        };
        assert_broken(&list(managed(&[]).replace_rest(), change).succeed(), Membership, message);
    }
}

#[test]
fn a_halt_may_leave_one_machine_without_a_node() {
    let no_node = |objects: &mut Objects| objects.get_mut("m-cp4").unwrap().node = None;
    assert_eq!(state(&list(managed(&[]).create("cp4"), no_node).halt().end(), Membership), CheckState::Held);
}

#[test]
fn the_verdict_has_the_last_conditions_of_what_still_exists() {
    let mut script = managed(&[]);
    for (object, kind, status) in
        [("m-cp1", "A", "True"), ("m-cp4", "A", "True"), ("m-cp4", "B", "True"), ("m-cp4", "A", "False")]
    {
        let changed = [(kind.into(), Condition { status: status.into(), ..Default::default() })].into();
        script.record(Fact::Conditions { object: format!("Machine/{object}"), changed });
    }
    let reported = list(script.replace_rest(), |_| {}).succeed().cluster_api.unwrap();
    assert_eq!(Vec::from_iter(reported.machines.keys()), ["m-cp4", "m-cp5", "m-cp6"]);
    assert_eq!(Vec::from_iter(reported.conditions.keys()), ["Machine/m-cp4"]);
    assert_eq!(
        Vec::from_iter(reported.conditions["Machine/m-cp4"].values().map(|seen| &seen.status)),
        ["False", "True"]
    );
}

#[test]
fn a_machine_is_retired_when_its_deletion_begins() {
    let condemn = |objects: &mut Objects| objects.get_mut("m-cp1").unwrap().deleting = true;
    let beside_broken_cp4 = || {
        let mut script = managed(&[]);
        script.add_voter("cp4").node("cp4", false).upgraded("cp4").wait(5);
        script
    };
    assert_broken(&list(&mut beside_broken_cp4(), condemn).wait(60).halt().end(), BlastRadius, "cp1 was retired");

    let mut repair = beside_broken_cp4();
    list(repair.node("cp1", false).wait(30), condemn).node("cp1", true).wait(30).retire("cp1").wait(60);
    assert_eq!(state(&repair.halt().end(), BlastRadius), CheckState::Skipped);
}

#[test]
fn the_controllers_own_gates_are_no_lie_but_a_dropped_one_is() {
    let stored = |overrides, gate: &str| {
        let mut script = managed(overrides);
        list(script.replace_rest(), |_| {}).record(Fact::KubeadmFeatureGates([(gate.into(), true)].into())).succeed()
    };
    assert_completed(&stored(&[], "ControlPlaneKubeletLocalMode"));
    assert_broken(&stored(&["rollout.to.kubeadmFeatureGates={A: false}"], "A"), Honest, "feature gates");
}

#[test]
fn a_step_by_hand_is_named_and_what_follows_it_is_not_judged() {
    let mut script = managed(&["rollout.correction={apiServerArgs: {v: 2}}"]);
    script.claim(Claim::Stall).resume().claim(Claim::Stall).record(Fact::Checkpoint(Checkpoint::Final));
    script.record(Fact::Stage(Stage::Intervention)).destroy("cp1").destroy("cp2").wait(5);
    let verdict = script.record(Fact::Intervention { step: "delete it".into(), freed: true }).end();
    let violation = assert_broken(&verdict, Recovery, "did not complete");
    assert_eq!(violation.evidence.last().unwrap(), "this step, taken by hand, freed it: delete it");
    assert_eq!(verdict.violations.len(), 1);
}

#[test]
fn managers_that_are_only_upgraded_must_replace_no_machine() {
    let overrides = ["rollout.to={}", "rollout.clusterApi={version: 1.13.6, upgradeTo: 1.14.2}"];
    let upgraded = || {
        let mut script = managed(&overrides);
        script.record(Fact::ManagersUpgraded(Version::new(1, 14, 2)));
        script
    };
    assert_completed(&upgraded().wait(5).succeed());
    assert_broken(&list(upgraded().replace_rest(), |_| {}).succeed(), Preserved, "whose spec had not changed");
    assert_inconclusive(&managed(&overrides).wait(5).succeed(), "never upgraded to 1.14.2");
}

#[test]
fn nothing_may_change_during_a_pause() {
    let paused = |seconds_until_change| {
        let mut script = managed(&["faults=[{until: 30s, inject: {pause: {}}}]"]);
        script.strike(0, "driver").wait(seconds_until_change);
        list(script.create("cp4"), |_| {}).wait(20).heal(0, "driver").destroy("cp4");
        list(script.replace_rest(), |_| {}).succeed()
    };
    assert_completed(&paused(2));
    assert_broken(&paused(10), Honest, "the Machine m-cp4 was made during a pause");
}

#[test]
fn the_managers_requests_are_held_to_their_limit() {
    let sent = |samples: &[u64]| {
        let mut script = managed(&["expect.maxManagerRequests={workload: 3}"]);
        for &workload in samples {
            script.record(Fact::ManagerRequests { millis: 10_000, management: 500, workload });
        }
        list(script.replace_rest(), |_| {}).succeed()
    };
    let within = sent(&[10, 50]);
    assert!(within.passed);
    assert_eq!(within.cluster_api.unwrap().requests_per_second["workload"], Rate { mean: 3.0, peak: 5.0 });
    assert_eq!(
        sent(&[20, 50]).summary,
        "The managers sent the workload cluster 3.5 requests a second, and the limit is 3."
    );
    assert_inconclusive(&sent(&[]), "were not counted");
}

#[test]
fn a_rollout_that_replaces_every_machine_does_not_test_an_update_in_place() {
    let verdict = list(managed(&["rollout.clusterApi.inPlace=true"]).replace_rest(), |_| {}).succeed();
    assert_inconclusive(&verdict, "updated no machine in place");
}
