//! A starved host voids findings about timing, and no others.

use rollcage_core::history::{Claim, ErrorKind, Fact};
use rollcage_core::scenario::Invariant::*;
use rollcage_judge::{Cause, Verdict};

use crate::script::*;

/// An outage of 10 s, with the host's load sampled every 2 s.
fn outage_under(loads: [(u8, u8); 5]) -> Verdict {
    loaded_outage(&mut Script::new(&[]), loads).complete()
}

fn loaded_outage(script: &mut Script, loads: [(u8, u8); 5]) -> &mut Script {
    script.endpoint_error = Some(ErrorKind::Timeout);
    for (idle, foreign) in loads {
        script.wait(2).record(Fact::Load { millis: 2000, idle, foreign });
    }
    script.endpoint_error = None;
    script.wait(2).record(Fact::Load { millis: 2000, idle: 50, foreign: 0 })
}

#[test]
fn a_host_is_starved_when_it_is_full_of_others_work_for_two_samples() {
    let verdict = outage_under([(9, 45); 5]);
    assert_inconclusive(&verdict, "the host was starved during the outage");
    assert_eq!(verdict.requests.outages[0].causes[0].cause, Cause::StarvedHost);
    for loads in [[(10, 80); 5], [(2, 44); 5], [(2, 90), (2, 0), (2, 90), (2, 0), (2, 90)]] {
        assert_broken(&outage_under(loads), Availability, "10.0s");
    }
}

#[test]
fn a_cluster_that_fills_the_host_by_itself_explains_the_part_of_an_outage_in_which_it_does() {
    let verdict = outage_under([(1, 10), (1, 10), (2, 10), (1, 10), (4, 10)]);
    assert_inconclusive(&verdict, "the host was starved during the outage");
    let shares: Vec<_> = verdict.requests.outages[0].causes.iter().map(|share| (&share.cause, share.millis)).collect();
    assert_eq!(shares, [(&Cause::StarvedHost, 5500), (&Cause::Step(None), 4500)]);
    assert_broken(&outage_under([(2, 10), (1, 10), (2, 10), (1, 10), (2, 10)]), Availability, "10.0s");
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
        assert_broken(&loaded_outage(&mut script, [(0, 10); 5]).halt().end(), Availability, "10.0s");
    }
}

#[test]
fn it_voids_a_count_of_failures_only_where_it_covers_them() {
    let script = || Script::new(&["expect.maxFailedRequests=4"]);
    let mut starved = script();
    starved.outage(1).wait(5).record(Fact::Load { millis: 2000, idle: 0, foreign: 90 });
    starved.endpoint_error = Some(ErrorKind::Timeout);
    starved.wait(1).endpoint_error = None;
    starved.wait(1).record(Fact::Load { millis: 2000, idle: 0, foreign: 90 });
    assert_undecided(&starved.complete(), Availability, "starved while requests failed");
    assert_broken(&script().outage(2).wait(5).starve(5).wait(30).complete(), Availability, "8 requests failed");
}

#[test]
fn it_voids_a_halt_a_hang_and_a_failed_recovery() {
    assert_inconclusive(&Script::new(&[]).starve(10).halt().resume().complete(), "may be why the rollout halted");
    let verdict = Script::new(&["rollout.stallAfter=30s"]).starve(30).claim(Claim::Stall).end();
    assert_undecided(&verdict, Honest, "starved while the rollout stalled");
    assert_undecided(
        &Script::new(&[]).halt().resume().starve(10).halt().end(),
        Recovery,
        "starved during the recovery",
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
