//! Cluster API changes CoreDNS's Deployment last, and does not wait for its pods.

use anyhow::{Result, ensure};
use rollcage_cluster::objects::{self, text};
use serde_json::Value;

pub async fn has_followed(api: &kube::Client, tag: &str) -> Result<()> {
    let deployment: Value = objects::get(api, "/apis/apps/v1/namespaces/kube-system/deployments/coredns").await?;
    let (spec, status) = (&deployment["spec"], &deployment["status"]);
    let image = text(&spec["template"]["spec"]["containers"][0]["image"]);
    ensure!(image.ends_with(&format!(":{tag}")), "CoreDNS's image is still {image}");
    let are_all_new =
        ["replicas", "updatedReplicas", "availableReplicas"].iter().all(|it| status[it] == spec["replicas"]);
    let is_current = status["observedGeneration"] == deployment["metadata"]["generation"];
    ensure!(is_current && are_all_new, "CoreDNS is not rolled out");
    Ok(())
}
