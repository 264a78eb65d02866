use rollcage_core::history::{Checkpoint, Claim, Fact};
use rollcage_core::scenario::Invariant::NodeWorks;

use crate::script::*;

#[test]
fn a_ready_node_breaks_it_without_its_pods_its_api_or_the_webhook() {
    let mut script = Script::new(&[]);
    script.network_errors.insert("cp5".into(), "no route".into());
    assert_broken(&script.complete(), NodeWorks, "cp5 has no working pod network");

    let verdict = Script::new(&[]).replace_rest().webhook("cp4", Some("timed out")).succeed();
    assert!(assert_broken(&verdict, NodeWorks, "cp4 cannot reach the webhook").evidence[0].ends_with("timed out"));

    let verdict = Script::new(&[]).replace_rest().etcd("cp6", false).succeed();
    assert_broken(&verdict, NodeWorks, "cp6 does not serve its own API");
}

#[test]
fn a_worker_is_held_to_its_pods_alone() {
    let script = || Script::new(&["cluster.workers=1", "rollout.to={apiServerArgs: {v: 2}}"]);
    assert_completed(&script().complete());
    let mut broken = script();
    broken.network_errors.insert("w1".into(), "no route".into());
    assert_broken(&broken.complete(), NodeWorks, "w1 has no working pod network");
}

#[test]
fn pods_that_were_tried_only_before_the_claim_prove_nothing() {
    let claimed = || {
        let mut script = Script::new(&[]);
        script.replace_rest().try_pods().record(Fact::Claim(Claim::Success));
        script.record(Fact::Checkpoint(Checkpoint::Claimed)).wait(1);
        script
    };
    assert_undecided(&claimed().record(Fact::Checkpoint(Checkpoint::Settled)).end(), NodeWorks, "cp6 was not tried");
    assert_undecided(&claimed().end(), NodeWorks, "the nodes were not tried");
}

#[test]
fn a_fault_that_the_driver_could_not_have_noticed_defers_the_look_until_it_is_healed() {
    let cut_off = |inject: &str, seconds| {
        let mut script = Script::new(&[&format!("faults=[{{inject: {inject}}}]")]);
        script.strike(0, "cp1").replace_rest().strike(0, "cp6").webhook("cp6", Some("timed out")).wait(seconds);
        script.claim(Claim::Success).heal(0, "cp6").webhook("cp6", None).settle().end()
    };
    assert_eq!(state(&cut_off("{network: {port: 443}}", 59), NodeWorks), rollcage_judge::CheckState::Held);
    assert_broken(&cut_off("{network: {port: 443}}", 60), NodeWorks, "cp6 cannot reach the webhook");
    assert_broken(&cut_off("{webhooks: {}}", 5), NodeWorks, "cp6 cannot reach the webhook");
}

#[test]
fn only_a_standing_fault_defers_it_and_one_on_a_machine_that_stays_does_for_any_time() {
    let deferred = |victim, is_healed| {
        let mut script = Script::new(&["rollout.to={controlPlanes: 1}", "faults=[{inject: {network: {port: 443}}}]"]);
        script.retire("cp1").retire("cp2").strike(0, victim).webhook("cp3", Some("timed out")).wait(90);
        if is_healed {
            script.heal(0, victim);
        }
        state(&script.succeed(), NodeWorks) == rollcage_judge::CheckState::Undecided
    };
    assert_eq!([deferred("cp3", false), deferred("cp3", true), deferred("cp1", false)], [true, false, false]);
}
