//! Fires each fault that needs no rollout, and compares the machines before it and after its healing.

use rollcage_core::history::{Fact, FaultChange, Occurrence};
use rollcage_core::scenario::Event;
use rollcage_engine::wait::within;
use rollcage_faults::{Levers, Schedule};
use rollcage_recorder::DriverSwitch;

use crate::{LIMIT, Observed, on_a_cluster, with_fault};

/// The machines must be prepared for it when they boot.
const SLOW_DISK: &str = "{inject: {disk: {mode: slow, delay: 100ms}}}";
const PROVED: [&str; 15] = [
    "{inject: {etcdLeaderFlap: {mode: transfer}}}",
    "{inject: {etcdLeaderFlap: {mode: stall}}}",
    "{inject: {etcdLeaderFlap: {mode: isolate}}}",
    "{inject: {etcdLeaderFlap: {mode: kill}}}",
    "{inject: {vip: {mode: blackhole}}}",
    "{inject: {webhooks: {}}, target: cp1}",
    "{inject: {process: {name: kubelet, action: stop}}, target: cp1}",
    "{inject: {process: {name: kube-apiserver, action: pause}}}",
    "{inject: {machine: {action: pause}}, target: etcd2}",
    "{inject: {network: {port: 2380}}, target: etcd2}",
    "{inject: {network: {delay: 50ms}}, target: etcd2}",
    SLOW_DISK,
    "{inject: {badConfig: {kubeletConfig: {maxPods: -1}}}, target: cp1}",
    "{inject: {command: {run: touch /etc/broken, proof: test -e /etc/broken, undo: rm /etc/broken}}, target: cp1}",
    "{inject: {object: {delete: {kind: ConfigMap, name: kubeadm-config, namespace: kube-system}}}}",
];
/// Its proof never passes, and its act must be undone all the same.
const UNPROVED: &str =
    "{inject: {command: {run: touch /etc/broken, proof: 'false', undo: rm /etc/broken}}, target: cp1}";

const DESCRIBE: &str = r#"
    nft list tables | sort
    ps -eo stat=,comm= | grep '^T'
    systemctl list-units --plain --no-legend 'rollcage-*'
    find /etc/broken /etc/kubernetes /etc/systemd/system /var/lib/kubelet/config.yaml -type f -exec sha256sum {} + 2>&1 | sort
    kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system get cm kubeadm-config -o jsonpath='{.data}' 2>/dev/null || :"#;

async fn describe(observed: &Observed) -> Vec<String> {
    let machines = observed.cluster.machines.list();
    let script = format!("set +e\n{DESCRIBE}");
    futures::future::join_all(machines.iter().map(|machine| observed.sh(&machine.name, &script))).await
}

/// Heals the fault once `is_enough` of it has been seen. Returns all that was recorded of it.
async fn fire(observed: &Observed, fault: &str, is_enough: fn(&FaultChange) -> bool) -> Vec<FaultChange> {
    let Observed { cluster, registry } = observed;
    let levers = Levers { registry: registry.clone(), driver: DriverSwitch::new(cluster.recorder.clone()) };
    let (mut records, mut changes) = (cluster.recorder.subscribe(), Vec::new());
    let mut schedule = Schedule::start(cluster, &levers, &with_fault(fault));
    cluster.recorder.record(Fact::Event(Occurrence { event: Event::Start, nth: 1, machine: None }));
    let follow = async {
        while !changes.last().is_some_and(|last| is_enough(last) || matches!(last, FaultChange::Failed { .. })) {
            changes.extend(change_in(&records.recv().await.unwrap().fact));
        }
        anyhow::Ok(())
    };
    let followed = within(LIMIT, follow).await;
    schedule.heal().await;
    changes.extend(std::iter::from_fn(|| records.try_recv().ok()).filter_map(|record| change_in(&record.fact)));
    assert!(followed.is_ok(), "{fault}: {changes:?}");
    changes
}

fn change_in(fact: &Fact) -> Option<FaultChange> {
    if let Fact::Fault { change, .. } = fact { Some(change.clone()) } else { None }
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test parts"]
async fn each_fault_proves_its_effect_and_leaves_nothing_behind() {
    on_a_cluster(with_fault(SLOW_DISK), |observed| async move {
        let is_proof: fn(&FaultChange) -> bool = |change| matches!(change, FaultChange::Confirmed { .. });
        let before = describe(&observed).await;
        for fault in PROVED.into_iter().chain([UNPROVED]) {
            let has_proof = fault != UNPROVED;
            let is_enough = if has_proof { is_proof } else { |change: &_| matches!(change, FaultChange::Armed { .. }) };
            let changes = fire(&observed, fault, is_enough).await;
            assert_eq!(changes.iter().any(is_proof), has_proof, "{fault}: {changes:?}");
            assert!(changes.contains(&FaultChange::Healed), "{fault}: {changes:?}");
            observed.sees_health().await;
            assert_eq!(describe(&observed).await, before, "{fault}");
        }
    })
    .await;
}
