//! Tells a cluster DNS that waits for the control plane from one that would not answer anyway.

use rollcage_cluster::objects::{self, Object};
use serde_json::Value;

const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/kube-system/deployments?labelSelector=k8s-app%3Dkube-dns";

/// Whether no pod of it is ready or on its way. `None` if it has no pod at all.
fn are_stuck(pods: &[Object]) -> Option<bool> {
    let is_stuck = |pod: &Object| {
        let mut states = pod.status.container_statuses.iter().flat_map(|container| &container.state);
        // One with no node is not stuck: a scheduler that is stopped leaves its last refusal standing.
        states.any(|(kind, state)| kind != "running" && state.reason.as_deref() != Some("ContainerCreating"))
    };
    let live = pods.iter().filter(|pod| pod.is_cluster_dns() && pod.metadata.deletion_timestamp.is_none());
    live.map(is_stuck).reduce(|all, next| all && next)
}

/// Whether it is down for a reason of its own: its pods fail, or none is wanted.
pub async fn is_broken(client: &kube::Client, pods: &[Object]) -> kube::Result<bool> {
    if let Some(stuck) = are_stuck(pods) {
        return Ok(stuck);
    }
    // A controller manager that is stopped makes no pod in place of one that was evicted.
    let deployments: Value = objects::get(client, DEPLOYMENT).await?;
    Ok(deployments["items"].as_array().into_iter().flatten().all(|deployment| deployment["spec"]["replicas"] == 0))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(status: Value) -> Value {
        json!({"metadata": {"namespace": "kube-system", "labels": {"k8s-app": "kube-dns"}}, "status": status})
    }

    fn in_state(kind: &str, reason: Option<&str>) -> Value {
        pod(json!({"containerStatuses": [{"state": {kind: {"reason": reason}}}]}))
    }

    fn stuck(pods: &[&Value]) -> Option<bool> {
        are_stuck(&serde_json::from_value::<Vec<Object>>(json!(pods)).unwrap())
    }

    #[test]
    fn pods_are_stuck_only_if_a_working_control_plane_would_help_none_of_them() {
        let crashing = in_state("waiting", Some("CrashLoopBackOff"));
        for failing in [&in_state("terminated", Some("Error")), &in_state("waiting", Some("ErrImagePull"))] {
            assert_eq!(stuck(&[&crashing, failing]), Some(true), "{failing}");
        }
        for coming in [&pod(json!({})), &in_state("waiting", Some("ContainerCreating")), &in_state("running", None)] {
            assert_eq!(stuck(&[&crashing, coming]), Some(false), "{coming}");
        }

        let mut evicted = in_state("running", None);
        evicted["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
        assert_eq!(stuck(&[&evicted, &json!({"metadata": {"namespace": "kube-system"}})]), None);
    }
}
