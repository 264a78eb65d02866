//! Brings a cluster to the state in which a new one settles. A restored one claims to be there before anything runs.
//!
//! `since` is a time as Kubernetes writes it, before which nothing counts.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures::future::try_join_all;
use rollcage_core::scenario::Program;
use rollcage_engine::wait::until_every;
use serde_json::{Value, json};

use crate::access::{Access, Connections};
use crate::changes::{Changes, NODES, PODS};
use crate::machine::Machine;
use crate::machines::MachineService;
use crate::objects::{self, Metadata, Object};

const LIMIT: Duration = Duration::from_secs(120);
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
const PROBE_NOW: &str = "rollcage.io/probe-now";
/// Neither a server that starts nor an election in etcd tells anyone.
const PERIOD: Duration = Duration::from_millis(400);

fn control_planes(machines: &[Machine]) -> impl Iterator<Item = &Machine> {
    machines.iter().filter(|machine| machine.has(Program::ApiServer))
}

pub(super) async fn await_servers(service: &MachineService, access: &Access, machines: &[Machine]) -> Result<()> {
    for address in control_planes(machines).map(|machine| machine.address).chain([service.network.subnet.endpoint()]) {
        let client = access.api(address, Connections::New)?;
        let is_ready = || objects::check_ready(&client);
        until_every(PERIOD, LIMIT, is_ready).await.with_context(|| format!("{address} is not ready"))?;
    }
    Ok(())
}

pub(super) async fn await_pods(access: &Access, machines: &[Machine], since: &str) -> Result<()> {
    let client = access.api(machines[0].address, Connections::Reused)?;
    let all_run = || async {
        let pods = objects::pods(&client).await?;
        hasten_probes(&client, &pods).await?;
        check_pods(&client, &pods, machines, since).await
    };
    Changes::of(&client, [PODS, NODES]).until(LIMIT, all_run).await
}

/// CoreDNS fails its first probe, and the next is 10 s later. A change to the pod has it probed at once.
async fn hasten_probes(client: &kube::Client, pods: &[Object]) -> Result<()> {
    for pod in pods.iter().filter(|pod| pod.is_cluster_dns() && !pod.has_condition("Ready")) {
        let Metadata { namespace, name, annotations, .. } = &pod.metadata;
        let toggled = (!annotations.contains_key(PROBE_NOW)).then_some("");
        let patch = json!({"metadata": {"annotations": {PROBE_NOW: toggled}}});
        objects::merge(client, &format!("/api/v1/namespaces/{namespace}/pods/{name}"), patch).await?;
    }
    Ok(())
}

/// Static pods are left out, whose probes take 20 s to say what others have shown already.
pub(super) async fn check_pods(
    client: &kube::Client,
    pods: &[Object],
    machines: &[Machine],
    since: &str,
) -> Result<()> {
    let runs = |pod: &Object| {
        let mut starts =
            pod.status.container_statuses.iter().map(|status| status.state.get("running")?.started_at.as_deref());
        pod.is_in_service() && starts.all(|start| start >= Some(since))
    };
    if let Some(pod) = pods.iter().find(|pod| pod.owner("Node").is_none() && !runs(pod)) {
        bail!("the pod {} does not run", pod.metadata.name);
    }
    let nodes = objects::nodes(client).await?;
    for Machine { node: name, .. } in machines {
        let is_ready = nodes.iter().any(|node| node.metadata.name == *name && node.has_condition("Ready"));
        let has_canary = pods.iter().any(|pod| pod.spec.node_name == *name && pod.is_planted("canary"));
        ensure!(is_ready && has_canary, "{name} is not ready");
    }
    Ok(())
}

/// Takes the Leases from the snapshot's processes, whose successors would otherwise wait them out.
pub(super) async fn await_elections(access: &Access, first: &Machine, since: &str) -> Result<()> {
    let client = access.api(first.address, Connections::Reused)?;
    let await_leader = async |name| {
        let path = format!("{LEASES}/{name}");
        let is_led = || async {
            let lease: Value = objects::get(&client, &path).await?;
            if lease["spec"]["renewTime"].as_str() < Some(since) {
                let metadata = json!({"resourceVersion": lease["metadata"]["resourceVersion"]});
                objects::merge(&client, &path, json!({"metadata": metadata, "spec": {"holderIdentity": ""}})).await?;
                bail!("no {name} leads");
            }
            Ok(())
        };
        Changes::at(&client, &path).until(LIMIT, is_led).await
    };
    try_join_all(["kube-controller-manager", "kube-scheduler"].map(await_leader)).await.map(drop)
}

/// Keeps the VIP on the first machine during `work`. A move would leave clients on dead connections for 45 s.
pub(super) async fn with_vip_at_rest<T>(
    service: &MachineService,
    machines: &[Machine],
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let let_others_bid = async |may_bid| {
        try_join_all(control_planes(machines).skip(1).map(|other| service.endpoint.let_bid(other, may_bid))).await
    };
    let_others_bid(false).await?;
    let outcome = work.await?;
    // An agent that starts does not take the address from one that is as healthy.
    let_others_bid(true).await.map(|_| outcome)
}

/// In a new cluster the first machine leads etcd, and faults pick their targets by that.
pub(super) async fn have_first_lead(access: &Access, machines: &[Machine]) -> Result<()> {
    let leads = || async {
        let status = access.etcd(machines[0].address).await?.status().await?;
        let own = status.header().context("etcd gave no ID")?.member_id();
        if status.leader() != own {
            for machine in control_planes(machines).skip(1) {
                // Only the leader accepts.
                let _ = access.etcd(machine.address).await?.move_leader(own).await;
            }
            bail!("the first machine does not lead etcd");
        }
        Ok(())
    };
    until_every(PERIOD, LIMIT, leads).await
}
