//! Cluster API and kubeadm change kube-proxy's DaemonSet last, and do not wait for its pods.

use anyhow::{Result, ensure};
use rollcage_cluster::objects::{self, text};
use rollcage_core::scenario::{ClusterSpec, Program};
use serde_json::Value;

pub async fn has_followed(api: &kube::Client, goal: &ClusterSpec) -> Result<()> {
    if !goal.machine.programs.has(Program::KubeProxy) {
        return Ok(());
    }
    let image = settled_image(api, goal.control_planes + goal.workers).await?;
    ensure!(image.ends_with(&format!(":v{}", goal.machine.release.kubernetes)), "kube-proxy's image is still {image}");
    Ok(())
}

/// Its image, if that runs on this many nodes.
pub async fn settled_image(api: &kube::Client, nodes: usize) -> Result<String> {
    let set: Value = objects::get(api, "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy").await?;
    let counts = ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"];
    let is_current = set["status"]["observedGeneration"] == set["metadata"]["generation"];
    ensure!(is_current && counts.iter().all(|count| set["status"][count] == nodes), "kube-proxy is not rolled out");
    Ok(text(&set["spec"]["template"]["spec"]["containers"][0]["image"]).into())
}
