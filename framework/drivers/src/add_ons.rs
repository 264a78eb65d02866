//! Cluster API and kubeadm change kube-proxy and CoreDNS last, and do not wait for their pods.

use anyhow::{Result, ensure};
use rollcage_cluster::objects::{self, text};
use rollcage_core::scenario::{ClusterSpec, Program};
use serde_json::Value;

struct AddOn {
    name: &'static str,
    path: &'static str,
    /// The fields of its status that each count all its pods once it is rolled out.
    counts: [&'static str; 3],
}

const KUBE_PROXY: AddOn = AddOn {
    name: "kube-proxy",
    path: "daemonsets/kube-proxy",
    counts: ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"],
};
const DNS: AddOn = AddOn {
    name: "CoreDNS",
    path: "deployments/coredns",
    counts: ["replicas", "updatedReplicas", "availableReplicas"],
};

pub async fn kube_proxy_has_followed(api: &kube::Client, goal: &ClusterSpec) -> Result<()> {
    if !goal.machine.programs.has(Program::KubeProxy) {
        return Ok(());
    }
    let tag = format!("v{}", goal.machine.release.kubernetes);
    KUBE_PROXY.is_rolled_out(api, Some(goal.control_planes + goal.workers), Some(&tag)).await
}

pub async fn kube_proxy_is_at_rest(api: &kube::Client, nodes: usize) -> Result<()> {
    KUBE_PROXY.is_rolled_out(api, Some(nodes), None).await
}

pub async fn dns_has_followed(api: &kube::Client, tag: &str) -> Result<()> {
    DNS.is_rolled_out(api, None, Some(tag)).await
}

impl AddOn {
    /// Without `pods`, it has as many as it asks for. With them it may have more: a Node that was left behind counts too,
    /// and is for the judge to name.
    async fn is_rolled_out(&self, api: &kube::Client, pods: Option<usize>, tag: Option<&str>) -> Result<()> {
        let object: Value = objects::get(api, &format!("/apis/apps/v1/namespaces/kube-system/{}", self.path)).await?;
        let (name, spec, status) = (self.name, &object["spec"], &object["status"]);
        let image = text(&spec["template"]["spec"]["containers"][0]["image"]);
        ensure!(tag.is_none_or(|tag| image.ends_with(&format!(":{tag}"))), "{name}'s image is still {image}");
        let is_whole =
            |count: &Value| pods.map_or(*count == spec["replicas"], |pods| count.as_u64() >= Some(pods as u64));
        let is_current = status["observedGeneration"] == object["metadata"]["generation"];
        ensure!(is_current && self.counts.iter().all(|count| is_whole(&status[count])), "{name} is not rolled out");
        Ok(())
    }
}
