use std::time::Duration;

use rollcage_cluster::machine::BootstrapState;
use rollcage_core::scenario::Safeguard::*;
use rollcage_drivers::replace::planner::Decision::*;
use rollcage_drivers::replace::planner::Decision::{self};
use rollcage_drivers::replace::state::{DaemonSet, GatePod};
use rollcage_drivers::replace::step::Step;

use crate::model::Model;

const TOO_LONG: Duration = Duration::from_secs(121);

fn wait(reason: &str) -> Decision {
    Wait(reason.into())
}

#[test]
fn one_machine_is_replaced_in_this_order() {
    let mut model = Model::outdated(1, &[]);
    assert_eq!(model.run(), Done);
    let steps = [
        "update kubeadm's ClusterConfiguration",
        "create a machine",
        "pull images on cp2",
        "issue a bootstrap token for cp2",
        "join cp2 with kubeadm",
        "run a test pod on cp2",
        "accept cp2",
        "retire cp1",
        "drain cp1",
        "take cp1 out of the endpoint",
        "move the etcd leader from cp1 to cp2",
        "remove the etcd member of cp1",
        "destroy cp1",
        "delete the Node cp1 and its pods",
        "update kube-proxy",
        "update CoreDNS",
    ];
    assert_eq!(model.steps, steps);
}

#[test]
fn a_token_is_renewed_when_it_runs_low_or_is_gone() {
    for (disable, left, renews) in
        [(&[][..], Some(800), false), (&[], Some(500), true), (&[], None, true), (&[RenewToken], None, false)]
    {
        let mut model = Model::outdated(3, disable);
        model.run_until("join");
        model.machine("cp4").bootstrap = BootstrapState::Running;
        model.api.tokens = left.map(|left| ("cp4".into(), Duration::from_secs(left))).into_iter().collect();
        let expected =
            if renews { Take(Step::RenewToken("cp4".into())) } else { wait("kubeadm has not finished on cp4") };
        assert_eq!(model.decide(), expected);
    }
}

#[test]
fn the_health_gate_waits_for_the_node_its_proxy_its_pod_and_the_webhook() {
    type Spoil = fn(&mut Model);
    let cases: [(Spoil, &str); 4] = [
        (|model| model.machine("cp4").reaches_webhook = false, "the API server on cp4 cannot reach the webhook"),
        (|model| model.node("cp4").ready = false, "cp4 is not Ready"),
        (|model| model.node("cp4").kube_proxy_trouble = Some("not running".into()), "kube-proxy on cp4 is not running"),
        (|model| model.node("cp4").gate_pod = GatePod::Trying, "the test pod on cp4 has not reached a Service"),
    ];
    for (spoil, reason) in cases {
        for (disable, expected) in [(&[][..], wait(reason)), (&[HealthGate], Take(Step::Accept("cp4".into())))] {
            let mut model = Model::outdated(3, disable);
            model.run_until("accept");
            spoil(&mut model);
            assert_eq!(model.decide(), expected);
        }
    }
}

#[test]
fn a_retirement_pauses_when_an_accepted_machine_breaks() {
    let mut model = Model::outdated(3, &[]);
    model.run_until("remove the etcd member of cp1");
    model.node("cp4").ready = false;
    assert_eq!(model.decide(), wait("cp4 is not Ready"));
    model.attempt.idle = TOO_LONG;
    assert_eq!(model.decide(), Halt("cp4 is not Ready, after 2m".into()));
}

#[test]
fn a_failed_machine_is_replaced_once_and_then_the_rollout_halts() {
    for (disable, last) in [(&[][..], "cp5"), (&[ReplaceStuck], "cp4")] {
        let mut model = Model::outdated(3, disable);
        let decision = loop {
            match model.run_until("join") {
                Take(Step::Join(name)) => model.machine(&name).bootstrap = BootstrapState::Failed("typo".into()),
                decision => break decision,
            }
        };
        assert_eq!(decision, Halt(format!("{last} did not come up: its bootstrap failed: typo")));
        assert_eq!((model.machines.len(), model.members.len()), (4, 3));
    }
}

#[test]
fn a_stuck_machine_with_an_outdated_spec_blocks_only_without_replace_stuck() {
    for (disable, completes) in [(&[][..], true), (&[ReplaceStuck], false)] {
        let mut model = Model::outdated(3, disable);
        model.run_until("join");
        let machine = model.machine("cp4");
        (machine.bootstrap, machine.up_to_date) = (BootstrapState::Failed("typo".into()), false);
        assert_eq!(model.run() == Done, completes);
    }
}

#[test]
fn a_halt_leaves_no_voter_without_a_node() {
    let mut model = Model::outdated(3, &[ReplaceStuck]);
    model.run_until("run a test pod");
    model.api.nodes.remove("cp4");
    model.machine("cp4").bootstrap = BootstrapState::Failed("no kubelet".into());
    assert!(matches!(model.run(), Halt(_)));
    assert_eq!(model.steps.last().unwrap(), "remove the etcd member of cp4");
}

#[test]
fn orphans_are_cleared_before_anything_else() {
    let mut model = Model::outdated(3, &[]);
    model.lose("cp2");
    assert_eq!(model.run(), Done);
    assert_eq!(model.steps[..2], ["remove etcd member 2, which has no machine", "delete the Node cp2 and its pods"]);
}

#[test]
fn members_and_nodes_stay_behind_without_their_safeguards() {
    let mut model = Model::outdated(3, &[RemoveNode]);
    assert_eq!((model.run(), model.api.nodes.len()), (Done, 6));

    let mut model = Model::outdated(3, &[RemoveMember]);
    assert_eq!(model.run(), wait("etcd member 1 is down"));
}

#[test]
fn only_the_quorum_check_keeps_one_of_two_voters_from_being_destroyed() {
    let mut model = Model::outdated(1, &[RemoveMember]);
    assert_eq!(model.run(), wait("going on would leave 1 of 2 etcd voters healthy"));

    let mut model = Model::outdated(1, &[RemoveMember, QuorumCheck]);
    assert_eq!(model.run(), wait("etcd has no leader"));
    assert!(!model.has_majority());
}

#[test]
fn a_machine_is_given_up_on_after_five_failed_pulls() {
    let mut model = Model::outdated(3, &[]);
    let Take(pull) = model.run_until("pull") else { panic!() };
    for _ in 0..5 {
        assert_eq!(model.decide(), Take(pull.clone()));
        model.attempt.failed(pull.clone(), "not found".into());
    }
    assert_eq!(model.decide(), Take(Step::Discard { machine: "cp4".into(), reason: "not found".into() }));
}

#[test]
fn coredns_is_not_changed_while_kube_proxy_is() {
    let mut model = Model::outdated(1, &[]);
    model.run_until("update CoreDNS");
    model.api.kube_proxy = DaemonSet::Rolling;
    assert_eq!(model.decide(), wait("kube-proxy is not updated everywhere"));
    (model.api.kube_proxy, model.node("cp2").kube_proxy_trouble) = (DaemonSet::Current, Some("not running".into()));
    assert_eq!(model.decide(), wait("kube-proxy on cp2 is not running"));
    model.node("cp2").kube_proxy_trouble = None;
    assert_eq!(model.decide(), Take(Step::UpdateDns));
}

#[test]
fn a_resumed_driver_gives_a_late_machine_its_time_again() {
    let mut model = Model::outdated(3, &[]);
    model.run_until("accept");
    (model.node("cp4").ready, model.machine("cp4").age) = (false, TOO_LONG);
    assert_eq!(model.decide(), wait("cp4 is not Ready"));
    model.attempt.age = TOO_LONG;
    assert!(matches!(model.decide(), Take(Step::Discard { .. })));
}

#[test]
fn a_webhook_that_is_down_for_everyone_holds_up_only_the_claim_of_success() {
    let mut model = Model::outdated(1, &[]);
    model.run_until("accept");
    (model.api.webhook_is_up, model.machine("cp2").reaches_webhook) = (false, false);
    assert_eq!(model.run(), wait("the webhook has no ready pod"));
    assert!(model.steps.contains(&"destroy cp1".into()));
}
