//! Looks that are too costly to repeat, taken for checkpoints.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::join_all;
use rollcage_core::history::{Fact, Software};
use rollcage_core::release::Version;
use rollcage_lab::machines::Machine;
use rollcage_lab::wait::until;
use rollcage_lab::{CANARY_SERVICE, Cluster, objects};

use crate::api::serving_client;

/// Records what each machine really runs, and the feature gates that kubeadm has stored.
pub async fn inspect_software(cluster: &Cluster) {
    let recorder = &cluster.lab.recorder;
    join_all(cluster.lab.machines.list().into_iter().map(async |machine| {
        if let Ok(report) = machine.container.sh("report-software \"$@\"", &Software::PROGRAMS).await {
            recorder.record(Fact::Software { machine: machine.name, software: parse_software(&report) });
        }
    }))
    .await;

    let gates = || async {
        let configuration = objects::cluster_configuration(&serving_client(cluster)?).await?;
        anyhow::Ok(
            serde_json::from_value::<Option<BTreeMap<_, _>>>(configuration["featureGates"].clone())?
                .unwrap_or_default(),
        )
    };
    if let Ok(gates) = gates().await {
        recorder.record(Fact::KubeadmFeatureGates(gates));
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
    let machines = cluster.lab.machines.list();
    join_all(machines.iter().map(async |machine| {
        let outcome = until(limit, || reach_others(cluster, machine, machines.len())).await;
        let error = outcome.err().map(|error| format!("{error:#}"));
        cluster.lab.recorder.record(Fact::PodNetwork { machine: machine.name.clone(), error });
    }))
    .await;
}

async fn reach_others(cluster: &Cluster, machine: &Machine, nodes: usize) -> Result<()> {
    let pods = objects::pods(&serving_client(cluster)?).await?;
    let canaries = pods.iter().filter(|pod| pod.owner("DaemonSet") == Some("canary"));
    let addresses: Vec<_> = canaries.filter_map(|pod| pod.status.pod_ip.as_deref()).collect();
    ensure!(addresses.len() == nodes, "only {} of {nodes} canary pods have an address", addresses.len());
    machine.container.sh("check-pod-network \"$@\"", &[&[CANARY_SERVICE], &addresses[..]].concat()).await.map(drop)
}
