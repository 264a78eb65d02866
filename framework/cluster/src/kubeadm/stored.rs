//! The configuration that kubeadm keeps in the cluster, for the machines that join or are upgraded.

use anyhow::Result;
use rollcage_core::scenario::MachineSpec;
use serde_json::{Value, json};

use super::settings::{apply_kubelet_config, apply_spec};
use crate::objects;

/// A ConfigMap, and the key of its document.
const CLUSTER: (&str, &str) = ("/api/v1/namespaces/kube-system/configmaps/kubeadm-config", "ClusterConfiguration");
const KUBELET: (&str, &str) = ("/api/v1/namespaces/kube-system/configmaps/kubelet-config", "kubelet");

async fn read(api: &kube::Client, (path, key): (&str, &str)) -> Result<Value> {
    let map: Value = objects::get(api, path).await?;
    Ok(serde_saphyr::from_str(objects::text(&map["data"][key]))?)
}

pub async fn cluster_configuration(api: &kube::Client) -> Result<Value> {
    read(api, CLUSTER).await
}

/// The writes that the stored configuration needs, to say what a spec does.
pub struct Update(Vec<((&'static str, &'static str), Value)>);

impl Update {
    /// `all` has the scenario's every spec.
    pub async fn to(api: &kube::Client, spec: &MachineSpec, all: &[MachineSpec]) -> Result<Self> {
        let mut writes = Vec::new();
        let (before, has_kubelet_config) =
            (read(api, CLUSTER).await?, all.iter().any(|spec| !spec.kubelet_config.is_empty()));
        let mut after = before.clone();
        apply_spec(&mut after, spec, all);
        writes.extend((after != before).then_some((CLUSTER, after)));
        if has_kubelet_config {
            let before = read(api, KUBELET).await?;
            let mut after = before.clone();
            apply_kubelet_config(&mut after, spec, all);
            writes.extend((after != before).then_some((KUBELET, after)));
        }
        Ok(Self(writes))
    }

    pub fn is_needed(&self) -> bool {
        !self.0.is_empty()
    }

    pub async fn write(self, api: &kube::Client) -> Result<()> {
        for ((path, key), document) in self.0 {
            objects::merge(api, path, json!({"data": {key: format!("{document:#}")}})).await?;
        }
        Ok(())
    }
}
