//! The rights that `kubeadm upgrade` grants, and that a machine which joins with a newer kubeadm counts on.

use anyhow::Result;
use serde_json::json;

use crate::objects;

/// Since kubernetes#138957, which patch releases have too, an API server's certificate for kubelets is in no group.
pub async fn bind_kubelet_client(api: &kube::Client) -> Result<()> {
    let binding = json!({
        "metadata": {"name": "kubeadm:apiserver-kubelet-client"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "system:kubelet-api-admin"},
        "subjects": [{"kind": "User", "name": "kube-apiserver-kubelet-client"}],
    });
    objects::create(api, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", &binding).await
}
