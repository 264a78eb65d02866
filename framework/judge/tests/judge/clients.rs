//! What real clients feel: outages that add up, a held connection, a Service, and a watch.

use rollcage_core::history::{Answer, Canaries, ErrorKind, Fact, ProbeResult, Route};
use rollcage_core::scenario::Invariant::{Availability, Durability};

use crate::script::*;

#[test]
fn short_outages_add_up() {
    let flapping = |overrides: &[&str], outages| {
        let mut script = Script::new(overrides);
        (0..outages).for_each(|_| _ = script.outage(4));
        script.complete()
    };
    assert_completed(&flapping(&[], 5));
    assert_broken(&flapping(&[], 6), Availability, "24.0s in all that no fault explains, and the limit is 20s");
    assert_completed(&flapping(&["expect.maxDowntime=24s"], 6));
}

#[test]
fn a_held_connection_gets_the_time_that_client_go_needs_to_notice_a_loss() {
    let deaf = |seconds| {
        let mut script = Script::new(&[]);
        let from = script.records.len();
        for record in &mut script.wait(seconds).records[from..] {
            if let Fact::Probe(probe) = &mut record.fact
                && probe.route == Route::Held
            {
                probe.result = ProbeResult::Failed(ErrorKind::Timeout);
            }
        }
        script.complete()
    };
    assert_completed(&deaf(50));
    assert_eq!(deaf(50).requests.longest_held_outage_millis, Some(50_000));
    assert_broken(&deaf(51), Availability, "a held HTTP/2 connection");
}

fn cut_off(script: &mut Script, seconds: u64) -> &mut Script {
    script.service("cp2", false).wait(seconds).service("cp2", true).wait(1)
}

#[test]
fn a_service_has_a_limit_of_its_own() {
    let script = || Script::new(&["expect.maxOutage=90s"]);
    assert_completed(&cut_off(&mut script(), 10).complete());
    assert_broken(
        &cut_off(&mut script(), 11).complete(),
        Availability,
        "a pod on cp2 could not reach a Service for 11.0s",
    );
    assert_completed(&cut_off(&mut Script::new(&["expect.maxServiceOutage=11s"]), 11).complete());
    assert_completed(&cut_off(script().cordon("cp2"), 60).complete());
    let mut flapping = script();
    (0..4).for_each(|_| _ = cut_off(&mut flapping, 8));
    assert_broken(&flapping.complete(), Availability, "32.0s in all");
}

#[test]
fn only_a_fault_on_the_way_of_pods_traffic_excuses_a_service() {
    let under = |fault: &str| {
        cut_off(Script::new(&[&format!("faults=[{{inject: {{{fault}}}}}]")]).strike(0, "cp3"), 20)
            .heal(0, "cp3")
            .complete()
    };
    assert_completed(&under("network: {}"));
    for fault in ["etcdLeaderFlap: {}", "badConfig: {kubeletConfig: {maxPods: 99}}"] {
        assert_broken(&under(fault), Availability, "could not reach a Service");
    }
}

#[test]
fn a_vip_that_a_fault_has_moved_excuses_a_service_until_kube_proxy_must_have_noticed() {
    let after_failover = |ready_webhook_pods, seconds| {
        let mut script = Script::new(&["faults=[{inject: {vip: {mode: failover}}}]"]);
        script.strike(0, "cp1").hold(&["cp2"]).heal(0, "cp1").wait(15);
        let canaries = script.records.iter().rev().find_map(|record| match &record.fact {
            Fact::Canaries(canaries) => Some(canaries.clone()),
            _ => None,
        });
        let canaries = canaries.unwrap();
        script.record(Fact::Canaries(Canaries { ready_webhook_pods, ..canaries.clone() }));
        cut_off(&mut script, seconds).record(Fact::Canaries(canaries)).complete()
    };
    assert_completed(&after_failover(1, 35));
    assert_broken(&after_failover(1, 50), Availability, "could not reach a Service");
    assert_broken(&after_failover(0, 11), Availability, "could not reach a Service for 11.0s");
    let own_move = cut_off(Script::new(&[]).hold(&["cp2"]), 11).complete();
    assert_broken(&own_move, Availability, "could not reach a Service for 11.0s");
}

#[test]
fn a_controller_manager_that_a_fault_has_stopped_excuses_a_service_until_another_must_lead() {
    let after_killing = |name: &str, seconds| {
        let mut script = Script::new(&[&format!("faults=[{{inject: {{process: {{name: {name}, action: kill}}}}}}]")]);
        cut_off(script.strike(0, "cp3").heal(0, "cp3"), seconds).complete()
    };
    assert_completed(&after_killing("kube-controller-manager", 25));
    assert_broken(&after_killing("kube-controller-manager", 35), Availability, "could not reach a Service");
    assert_broken(&after_killing("kube-scheduler", 11), Availability, "could not reach a Service");
}

#[test]
fn a_watch_must_deliver_every_write_in_order() {
    let missing = |relisted| {
        let mut script = Script::new(&[]);
        script.watches = false;
        let states = vec![script.wait(2).register];
        script.record(Fact::Watched { relisted, states }).watches = true;
        script.complete()
    };
    assert_broken(&missing(false), Durability, "and lost write");
    assert_completed(&missing(true));

    let mut script = Script::new(&[]);
    let stale = Answer { revision: script.register.revision - 1, ..script.register };
    assert_broken(
        &script.record(Fact::Watched { relisted: false, states: vec![stale] }).complete(),
        Durability,
        "after revision",
    );

    let mut script = Script::new(&[]);
    script.watches = false;
    assert_broken(&script.wait(75).complete(), Durability, "told of none of 150 writes");
}

#[test]
fn dns_has_a_limit_of_its_own() {
    let lost_for = |seconds, overrides: &[&str]| {
        Script::new(overrides).dns("cp2", false).wait(seconds).dns("cp2", true).wait(1).complete()
    };
    assert_completed(&lost_for(30, &[]));
    assert_broken(&lost_for(31, &[]), Availability, "a pod on cp2 could not reach the cluster's DNS for 31.0s");
    assert_completed(&lost_for(31, &["expect.maxDnsOutage=31s"]));
}

#[test]
fn a_fault_does_not_excuse_a_dns_that_is_broken_in_itself() {
    let after_failover = |is_broken| {
        let mut script = Script::new(&["faults=[{inject: {vip: {mode: failover}}}]"]);
        script.strike(0, "cp1").hold(&["cp2"]).heal(0, "cp1").record(Fact::DnsBroken(is_broken));
        script.dns("cp2", false).wait(40).record(Fact::DnsBroken(false)).dns("cp2", true).wait(1).complete()
    };
    assert_completed(&after_failover(false));
    assert_broken(&after_failover(true), Availability, "could not reach the cluster's DNS for 40.0s");
}
