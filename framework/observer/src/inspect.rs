//! Looks that are too costly to repeat, taken for checkpoints.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::join_all;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::plants::PLANTED_NAME;
use rollcage_cluster::{Cluster, explain, kubeadm, objects};
use rollcage_core::history::{Fact, Software};
use rollcage_core::release::Version;
use rollcage_core::scenario::Program;
use rollcage_core::time::Period;
use rollcage_engine::wait::{until, until_every};
use rollcage_recorder::Recorder;
use serde_json::Value;

/// Records what each machine really runs, and what kubeadm has stored.
pub async fn inspect_software(cluster: &Cluster) {
    let recorder = &cluster.recorder;
    join_all(cluster.machines.list().into_iter().map(|machine| inspect_machine(recorder.clone(), machine))).await;

    // The server that is picked may be the one that has just failed.
    let read = || async { kubeadm::cluster_configuration(&cluster.serving_client()?).await };
    if let Ok(configuration) = until(Duration::from_secs(3), read).await {
        let gates = serde_json::from_value::<BTreeMap<_, _>>(configuration["featureGates"].clone());
        recorder.record(Fact::KubeadmFeatureGates(gates.unwrap_or_default()));
        let names = configuration["apiServer"]["certSANs"].as_array();
        recorder.record(Fact::PlantedSetting(names.is_some_and(|names| names.contains(&PLANTED_NAME.into()))));
    }
}

/// Records how long the endpoint's Lease lasts. It is the one that the VIP's holder holds under its plain name.
pub async fn inspect_lease(cluster: &Cluster) -> Result<()> {
    let leases: Value = objects::get(&cluster.serving_client()?, "/apis/coordination.k8s.io/v1/leases").await?;
    let holders = cluster.recorder.world(|world| world.holders.clone());
    let is_its = |lease: &&Value| {
        lease["metadata"]["namespace"] != "kube-node-lease"
            && holders.iter().any(|holder| lease["spec"]["holderIdentity"] == holder.as_str())
    };
    let seconds = objects::items(&leases["items"])
        .iter()
        .filter(is_its)
        .filter_map(|lease| lease["spec"]["leaseDurationSeconds"].as_u64());
    seconds
        .max()
        .into_iter()
        .for_each(|seconds| cluster.recorder.record(Fact::LeaseDuration(Period::from_secs(seconds))));
    Ok(())
}

pub async fn inspect_machine(recorder: Recorder, machine: Machine) {
    let _looking = machine.inspection.lock().await;
    if let Ok(report) = machine.container.sh("report-software \"$@\"", &Software::PROGRAMS.map(Program::name)).await {
        recorder.record(Fact::Software { machine: machine.name.clone(), software: parse_software(&report) });
    }
}

fn parse_software(report: &str) -> Software {
    let mut software = Software::default();
    for line in report.lines() {
        if line.starts_with("--") {
            software.api_server_args.push(line.into());
        } else if let Some((program, words)) = line.split_once(' ') {
            software.versions.extend(Version::find_in(words).map(|version| (program.to_owned(), version)));
        }
    }
    software
}

/// Records, for each machine, whether its pods come to reach those of the others within the limit.
pub async fn inspect_pod_network(cluster: &Cluster, limit: Duration) {
    let machines = cluster.members_with(Program::Kubelet);
    join_all(machines.iter().map(async |machine| {
        let outcome =
            until_every(Duration::from_millis(500), limit, || reach_others(cluster, machine, &machines)).await;
        let error = outcome.err().as_ref().map(explain);
        cluster.recorder.record(Fact::PodNetwork { machine: machine.name.clone(), error });
    }))
    .await;
}

/// A node whose own pod is missing fails by itself, and is not held against the others.
async fn reach_others(cluster: &Cluster, machine: &Machine, machines: &[Machine]) -> Result<()> {
    let pods = objects::pods(&cluster.serving_client()?).await?;
    let canary_of = |machine: &Machine| {
        let here = pods.iter().filter(|pod| pod.spec.node_name == machine.node);
        here.filter(|pod| pod.is_planted("canary") && pod.is_in_service()).find_map(|pod| pod.status.pod_ip.as_deref())
    };
    ensure!(canary_of(machine).is_some(), "its networked pod is not running");
    let service = cluster.subnet.canary_service().to_string();
    let targets: Vec<_> = [service.as_str()].into_iter().chain(machines.iter().filter_map(canary_of)).collect();
    machine.container.sh("check-pod-network \"$@\"", &targets).await.map(drop)
}
