use rollcage_core::history::{AddressList, Fact, ListEntry};
use rollcage_core::scenario::Invariant::Endpoints;
use rollcage_judge::CheckState;

use crate::script::*;

/// A finished rollout, after which `list` still has the address of cp3, the last to be destroyed.
fn keeping_cp3(list: AddressList, node: Option<&str>) -> Script {
    let mut script = Script::new(&["cluster.endpoint=proxy"]);
    let entry = ListEntry { address: script.world.machines[2].address, node: node.map(Into::into) };
    script.replace_rest().record(Fact::Listed { list, entries: vec![entry] });
    script
}

#[test]
fn a_retired_address_in_any_list_breaks_it() {
    for (list, place) in [
        (AddressList::LoadBalancer, "the load balancer"),
        (AddressList::KubernetesService, "the `kubernetes` Service"),
        (AddressList::EtcdDiscovery, "kubeadm's etcd discovery"),
    ] {
        let verdict = keeping_cp3(list, None).wait(32).succeed();
        let violation = assert_broken(&verdict, Endpoints, &format!("{place} kept the address of cp3"));
        assert!(violation.evidence[0].ends_with("35.0s later"), "{violation:?}");
    }
}

#[test]
fn a_lease_gets_time_to_expire() {
    let verdict = keeping_cp3(AddressList::KubernetesService, None).wait(31).succeed();
    assert_inconclusive(&verdict, "had no time to expire");
}

#[test]
fn the_mirror_pod_of_a_deleted_node_gets_time_to_be_collected() {
    let mirrored = || keeping_cp3(AddressList::EtcdDiscovery, Some("cp3"));
    assert_completed(&mirrored().wait(106).succeed());
    assert_broken(&mirrored().wait(107).succeed(), Endpoints, "kept the address of cp3");
}

#[test]
fn a_reused_address_is_the_new_machines_unless_the_entry_names_the_old() {
    let reused = |node| {
        let mut script = keeping_cp3(AddressList::EtcdDiscovery, node);
        let address = script.world.machines[2].address;
        script.record(Fact::MachineCreated { machine: "cp7".into(), address, programs: Default::default() });
        script.wait(120).halt().end()
    };
    assert_eq!(state(&reused(None), Endpoints), CheckState::Held);
    assert_broken(&reused(Some("cp3")), Endpoints, "kept the address of cp3");
}

#[test]
fn it_is_not_held_on_a_list_that_could_not_be_read() {
    let blind = |list| keeping_cp3(list, None).wait(40).record(Fact::Nodes(None)).succeed();
    assert_undecided(&blind(AddressList::EtcdDiscovery), Endpoints, "could not be read");
    assert_broken(&blind(AddressList::LoadBalancer), Endpoints, "the load balancer");

    let unlisted = |endpoint: &str| {
        let mut script = Script::new(&[endpoint]);
        script.records.retain(|record| !matches!(record.fact, Fact::Listed { list: AddressList::LoadBalancer, .. }));
        script.complete()
    };
    assert_undecided(&unlisted("cluster.endpoint=proxy"), Endpoints, "the load balancer could not be read");
    assert_completed(&unlisted("cluster.endpoint=vip"));
}

#[test]
fn it_does_not_apply_until_a_control_plane_is_destroyed() {
    let verdict = Script::new(&["cluster.workers=1"]).destroy("w1").delete_node("w1").halt().end();
    assert_eq!(state(&verdict, Endpoints), CheckState::Skipped);
}

#[test]
fn only_a_look_at_rest_counts() {
    let unsettled = keeping_cp3(AddressList::LoadBalancer, None).wait(40).verdict();
    assert_eq!(state(&unsettled, Endpoints), CheckState::Skipped);
}
