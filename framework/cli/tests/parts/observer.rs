//! Changes the cluster behind the observer's back.

use rollcage_cluster::Cluster;
use rollcage_core::history::{Fact, MachineView, Occurrence, Probe, ProbeResult, Route, World};
use rollcage_core::scenario::{Event, Program};
use rollcage_engine::wait::within;
use testcontainers::runners::AsyncRunner;
use testcontainers::{GenericImage, ImageExt};

use crate::{LIMIT, Observed, on_a_cluster, with_fault};

const KUBECTL: &str = "kubectl --kubeconfig /etc/kubernetes/admin.conf";

fn view<'a>(world: &'a World, machine: &str) -> &'a MachineView {
    world.machine(machine).unwrap()
}

async fn etcd_of(observed: &Observed, machine: &str) -> etcd_client::Client {
    let cluster = &observed.cluster;
    cluster.access.etcd(cluster.machines.get(machine).unwrap().address).await.unwrap()
}

async fn causes(observed: &Observed, event: Event, machine: &str, act: impl Future) {
    let mut records = observed.cluster.recorder.subscribe();
    act.await;
    let search = async {
        loop {
            if let Fact::Event(Occurrence { event: seen, machine, .. }) = &records.recv().await.unwrap().fact
                && *seen == event
            {
                return anyhow::Ok(machine.clone());
            }
        }
    };
    assert_eq!(within(LIMIT, search).await.ok().flatten().as_deref(), Some(machine), "{event}");
}

async fn the_lead_moves(observed: &Observed) {
    let (leader, heir, term) = observed.cluster.recorder.world(|world| {
        let leader = world.leader().unwrap().name.clone();
        (leader.clone(), world.voters().find(|voter| leader != *voter.name).unwrap().clone(), world.term())
    });
    etcd_of(observed, &leader).await.move_leader(heir.id.0).await.unwrap();
    let has_moved = |world: &World| world.leader().is_some_and(|view| view.name == *heir.name) && world.term() > term;
    observed.sees("the lead has moved", has_moved).await;
}

async fn the_majority_goes(observed: &Observed) {
    observed.sh("etcd1", "pkill -STOP -x etcd").await;
    observed.sees("one member is silent", |world| view(world, "etcd1").etcd.is_none() && world.has_majority()).await;
    observed.sh("etcd2", "pkill -STOP -x etcd").await;
    observed.sees("nothing is served", |world| !world.has_majority() && !view(world, "cp1").serving).await;
    for machine in ["etcd1", "etcd2"] {
        observed.sh(machine, "pkill -CONT -x etcd").await;
    }
}

async fn a_component_restarts(observed: &Observed) {
    observed.sh("cp1", "systemctl stop kubelet").await;
    observed.sees("the kubelet is down", |world| view(world, "cp1").lacks(Program::Kubelet)).await;
    causes(observed, Event::ComponentRestarted, "cp1", observed.sh("cp1", "systemctl start kubelet")).await;
}

/// As kube-proxy's child does, just before it becomes nft.
async fn another_program_has_a_components_name(observed: &Observed) {
    observed.sh("cp1", "bash -c 'exec -a kube-proxy sleep 600' >/dev/null 2>&1 & until [ $(pgrep -cf ^kube-proxy.600) = 1 ]; do :; done").await;
    rollcage_observer::inspect_software(&observed.cluster).await;
    let versions = observed.cluster.recorder.world(|world| view(world, "cp1").software.clone().unwrap().versions);
    assert_eq!(versions["kube-proxy"].to_string(), "1.33.4");
}

async fn the_last_register_is_tampered_with(observed: &Observed) {
    let patch = r#"-n rollcage patch configmap register-11 -p '{"data": {"value": "987654321"}}'"#;
    observed.sh("cp1", &format!("{KUBECTL} {patch}")).await;
    let mut records = observed.cluster.recorder.subscribe();
    rollcage_observer::read_registers(&observed.cluster).await.unwrap();
    let shows_it = |fact: &Fact| {
        matches!(fact, Fact::Probe(Probe { route: Route::Server(_), result: ProbeResult::Ok(answer), .. })
            if answer.value == 987654321)
    };
    assert!(std::iter::from_fn(|| records.try_recv().ok()).any(|record| shows_it(&record.fact)));
}

async fn a_node_is_cordoned(observed: &Observed) {
    for (verb, is_cordoned) in [("cordon", true), ("uncordon", false)] {
        observed.sh("cp1", &format!("{KUBECTL} {verb} cp1")).await;
        observed.sees(verb, |world| world.nodes["cp1"].cordoned == is_cordoned).await;
    }
}

async fn a_machine_leaves(observed: &Observed) {
    observed.cluster.machines.get("etcd3").unwrap().container.kill().await.unwrap();
    observed.sees("its container has stopped", |world| !view(world, "etcd3").running).await;
    let now = observed.cluster.recorder.now();
    observed.sees("the other two go on", |world| world.has_served_since(now)).await;
    let member = observed.cluster.recorder.world(|world| world.member_of("etcd3").unwrap().id);
    // etcd refuses while a peer has only just come back.
    let remove = || async { Ok(etcd_of(observed, "etcd1").await.member_remove(member.0).await?) };
    causes(observed, Event::MemberRemoved, "etcd3", rollcage_engine::wait::until(LIMIT, remove)).await;
}

async fn pulls_have_left_no_copy_of_a_layer(observed: &Observed) {
    let listing = observed.sh("cp1", "crictl images; find /var/lib/containerd -type f -size +20M").await;
    assert!(listing.contains("kube-apiserver") && !listing.contains("/var/lib/containerd"), "{listing}");
}

async fn a_machine_is_removed_by_hand(observed: &Observed) {
    let container = observed.cluster.machines.get("etcd3").unwrap().container;
    causes(observed, Event::MachineDestroyed, "etcd3", container.remove()).await;
    assert!(observed.cluster.machines.get("etcd3").is_err());
}

async fn a_stranger_appears(observed: &Observed) {
    let Cluster { machines, recorder, holds, .. } = &*observed.cluster;
    let (image, run) = (machines.images.tools(), &machines.network.run);
    let start = async |role: &str| {
        let (name, tag) = image.split_once(':').unwrap();
        let request = GenericImage::new(name, tag).with_cmd(["sleep", "infinity"]).with_network(run.network());
        let container = request.with_labels(run.labels()).with_label("io.x-k8s.kind.role", role).start().await.unwrap();
        holds.fresh_look.wait().await;
        container
    };
    let balancer = start("external-load-balancer").await;
    recorder.check().unwrap();
    let node = start("worker").await;
    assert!(recorder.check().unwrap_err().to_string().contains("did not prepare"));
    tokio::try_join!(balancer.rm(), node.rm()).unwrap();
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test parts"]
async fn the_observer_sees_what_nobody_tells_it() {
    on_a_cluster(with_fault(""), |observed| async move {
        pulls_have_left_no_copy_of_a_layer(&observed).await;
        the_lead_moves(&observed).await;
        the_last_register_is_tampered_with(&observed).await;
        a_node_is_cordoned(&observed).await;
        another_program_has_a_components_name(&observed).await;
        a_component_restarts(&observed).await;
        observed.sees_health().await;
        the_majority_goes(&observed).await;
        observed.sees_health().await;
        a_machine_leaves(&observed).await;
        a_machine_is_removed_by_hand(&observed).await;
        a_stranger_appears(&observed).await;
    })
    .await;
}
