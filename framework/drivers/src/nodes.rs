//! What the built-in drivers do to Nodes and their pods.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::Api;
use kube::api::{EvictParams, Patch, PatchParams};
use rollcage_cluster::changes::{BUDGETS, Changes, PODS};
use rollcage_cluster::objects::{self, Object};
use serde_json::json;

pub async fn pods_on(api: &kube::Client, node: &str) -> Result<Vec<Object>> {
    Ok(objects::pods(api).await?.into_iter().filter(|pod| pod.spec.node_name == node).collect())
}

pub fn api_of(api: &kube::Client, pod: &Object) -> Api<Pod> {
    Api::namespaced(api.clone(), &pod.metadata.namespace)
}

pub async fn set_cordon(api: &kube::Client, name: &str, cordoned: bool) -> Result<()> {
    let patch = Patch::Merge(json!({"spec": {"unschedulable": cordoned}}));
    Api::<Node>::all(api.clone()).patch(name, &PatchParams::default(), &patch).await?;
    Ok(())
}

pub async fn drain(api: &kube::Client, name: &str, limit: Duration) -> Result<()> {
    set_cordon(api, name, true).await?;
    let evict = || async {
        let pods: Vec<_> = pods_on(api, name).await?.into_iter().filter(Object::is_evictable).collect();
        // A disruption budget refuses an eviction until another pod has taken over. That holds up no other.
        let mut refusal = Ok(());
        for pod in pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            let eviction = unless_gone(api_of(api, pod).evict(&pod.metadata.name, &EvictParams::default()).await);
            refusal = refusal.and(eviction.with_context(|| format!("cannot evict {}", pod.metadata.name)));
        }
        refusal?;
        ensure!(pods.is_empty(), "{} pods are still there", pods.len());
        Ok(())
    };
    Changes::of(api, [&format!("{PODS}?fieldSelector=spec.nodeName%3D{name}"), BUDGETS]).until(limit, evict).await
}

pub fn unless_gone<T>(deletion: kube::Result<T>) -> kube::Result<()> {
    match deletion {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        other => other.map(drop),
    }
}
