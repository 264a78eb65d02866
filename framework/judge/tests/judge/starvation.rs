//! A starved host voids findings about timing, and no others.

use rollcage_core::history::{Claim, ErrorKind, Fact};
use rollcage_core::scenario::Invariant::*;
use rollcage_judge::Cause;

use crate::script::*;

/// An outage of 10 s, for this much of which a machine's components wait for the processor, in percent.
fn delayed_outage<'a>(script: &'a mut Script, machine: &str, percent: u64) -> &'a mut Script {
    script.endpoint_error = Some(ErrorKind::Timeout);
    script.delay(machine, 10, percent).endpoint_error = None;
    script.wait(2)
}

#[test]
fn a_delay_voids_an_outage_only_if_that_would_be_within_the_limit_without_it() {
    let verdict = delayed_outage(&mut Script::new(&[]), "cp1", 60).complete();
    assert_inconclusive(&verdict, "the host was starved during the outage");
    let shares: Vec<_> = verdict.requests.outages[0].causes.iter().map(|share| (&share.cause, share.millis)).collect();
    assert_eq!(shares, [(&Cause::StarvedHost, 5900), (&Cause::Step(None), 4100)]);
    assert_broken(&delayed_outage(&mut Script::new(&[]), "cp1", 40).complete(), Availability, "10.0s");
}

#[test]
fn the_delay_of_a_machine_that_serves_nobody_explains_no_outage() {
    assert_broken(&delayed_outage(Script::new(&[]).create("cp4"), "cp4", 100).halt().end(), Availability, "10.0s");
}

#[test]
fn a_full_host_does_not_explain_a_majority_that_does_not_exist() {
    let mut unstarted = Script::new(&["cluster.controlPlanes=1"]);
    let mut members = unstarted.create("cp2").member("cp2", false).world.members.clone();
    members[1].name.clear();
    unstarted.record(Fact::Members(members));
    let mut destroyed = Script::new(&["cluster.controlPlanes=1"]);
    destroyed.join("cp2").destroy("cp1");
    for mut script in [unstarted, destroyed] {
        assert_broken(&delayed_outage(&mut script, "cp2", 100).halt().end(), Availability, "no fault explains");
    }
}

#[test]
fn it_voids_a_count_of_failures_only_where_it_covers_them() {
    let script = || Script::new(&["expect.maxFailedRequests=4"]);
    let mut starved = script();
    starved.outage(1).wait(5).endpoint_error = Some(ErrorKind::Timeout);
    starved.delay("cp1", 1, 100).endpoint_error = None;
    assert_undecided(&starved.delay("cp1", 1, 100).complete(), Availability, "starved while requests failed");
    assert_broken(&script().outage(2).wait(5).starve(5).wait(30).complete(), Availability, "8 requests failed");
}

#[test]
fn it_voids_a_halt_a_hang_and_a_failed_recovery() {
    assert_inconclusive(&Script::new(&[]).starve(10).halt().resume().complete(), "may be why the rollout halted");
    let verdict = Script::new(&["rollout.stallAfter=30s"]).starve(30).claim(Claim::Stall).end();
    assert_undecided(&verdict, Honest, "starved, which may be why the rollout halted");
    assert_undecided(
        &Script::new(&[]).halt().resume().starve(10).halt().end(),
        Recovery,
        "starved, which may be why the recovery failed",
    );
}

#[test]
fn it_voids_what_a_slow_member_or_node_would_explain() {
    let mut script = Script::new(&["cluster.controlPlanes=1"]);
    script.create("cp2").member("cp2", false).starve(4).etcd("cp2", true);
    assert_undecided(&script.halt().end(), Quorum, "starved");

    let mut script = Script::new(&[]);
    script.add_voter("cp4").node("cp4", false).wait(5).retire("cp1").starve(60);
    assert_undecided(&script.halt().end(), BlastRadius, "starved while cp4 started");

    let verdict = Script::new(&[]).add_voter("cp4").starve(15).halt().end();
    assert_undecided(&verdict, Membership, "starved while the cluster settled");
}

#[test]
fn it_voids_a_stale_service_only_after_it_has_moved_the_vip_off_a_machine_that_was_well() {
    let after_move = |delayed, is_well, seconds| {
        let mut script = Script::new(&[]);
        script.delay(delayed, 4, 100).hold(&["cp2"]).etcd("cp1", is_well).wait(10).etcd("cp1", true);
        script.dns("cp2", false).wait(seconds).dns("cp2", true).wait(1).complete()
    };
    assert_undecided(&after_move("cp1", true, 37), Availability, "starved, which moved the endpoint");
    for verdict in [after_move("cp3", true, 37), after_move("cp1", false, 37), after_move("cp1", true, 75)] {
        assert_broken(&verdict, Availability, "could not reach the cluster's DNS");
    }
}

#[test]
fn it_does_not_void_a_lost_write() {
    let mut script = Script::new(&[]);
    let snapshot = script.register;
    script.starve(5).register = snapshot;
    assert_broken(&script.starve(5).complete(), Durability, "was lost");
}

#[test]
fn an_outage_in_which_the_relay_did_not_answer_is_not_the_clusters() {
    let verdict = |millis| Script::new(&[]).outage(10).record(Fact::RelayDelay { millis }).complete();
    assert_inconclusive(&verdict(10_000), "the host was starved during the outage");
    assert_broken(&verdict(500), Availability, "10.0s");
}
