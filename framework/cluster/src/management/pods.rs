//! The managers as Deployments, with leader election and a Service for each one's webhooks.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Management;
use super::bare::LIMIT;
use super::identity::{FOLDER, OWN_NAMESPACE};
use super::install::{health_port, webhook_port};
use crate::changes::Changes;
use crate::objects::{self, items};

const ACCOUNT: &str = "managers";

fn object(api: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (api.into(), kind.into());
    fields["metadata"] = json!({"name": name, "namespace": OWN_NAMESPACE});
    fields
}

impl Management {
    /// Runs one of each, or none, and waits until that is so.
    pub(super) async fn scale_managers(&self, replicas: usize) -> Result<()> {
        let (flags, mut all) = (self.flags(), self.surroundings());
        for (index, (name, flags)) in flags.iter().enumerate() {
            let ports = json!([{"port": 443, "targetPort": webhook_port(index)}]);
            all.push(object("v1", "Service", name, json!({"spec": {"selector": {"app": name}, "ports": ports}})));
            all.push(self.deployment(index, name, flags, replicas));
        }
        for object in all {
            self.install_object(object).await?;
        }
        let path = format!("/api/v1/namespaces/{OWN_NAMESPACE}/pods");
        let are_scaled = || async {
            let pods: Value = objects::get(&self.client, &path).await?;
            let ready =
                items(&pods["items"]).iter().filter(|pod| pod["status"]["containerStatuses"][0]["ready"] == true);
            let (ready, wanted) = (ready.count(), replicas * flags.len());
            ensure!(
                [ready, items(&pods["items"]).len()] == [wanted; 2],
                "{ready} of their pods are ready, not {wanted}"
            );
            Ok(())
        };
        Changes::of(&self.client, [&path]).until(LIMIT, are_scaled).await
    }

    fn surroundings(&self) -> Vec<Value> {
        // The user's default policy must not keep these pods out.
        let metadata = json!({"name": OWN_NAMESPACE, "labels": {"pod-security.kubernetes.io/enforce": "privileged"}});
        let binding = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": "capi-managers"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": OWN_NAMESPACE}],
        });
        let files = json!({"tls.crt": self.identity.certificate, "tls.key": self.identity.key});
        vec![
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}),
            object("v1", "ServiceAccount", ACCOUNT, json!({})),
            binding,
            object("v1", "Secret", ACCOUNT, json!({"stringData": files})),
        ]
    }

    fn deployment(&self, index: usize, name: &str, flags: &[String], replicas: usize) -> Value {
        // By these a manager knows that it runs in the cluster that it manages.
        let own = [("POD_NAMESPACE", "namespace"), ("POD_NAME", "name"), ("POD_UID", "uid")].map(|(variable, field)| {
            json!({"name": variable, "valueFrom": {"fieldRef": {"fieldPath": format!("metadata.{field}")}}})
        });
        let container = json!({
            "name": name,
            "image": self.managers().pod_image(),
            "command": [name, "--leader-elect"],
            "args": flags,
            "env": own,
            "readinessProbe": {"httpGet": {"path": "/readyz", "port": health_port(index)}, "periodSeconds": 2},
            "volumeMounts": [{"name": ACCOUNT, "mountPath": FOLDER}],
        });
        let pod = json!({
            "serviceAccountName": ACCOUNT,
            "terminationGracePeriodSeconds": 10,
            "tolerations": [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}],
            "volumes": [{"name": ACCOUNT, "secret": {"secretName": ACCOUNT}}],
            "containers": [container],
        });
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
        object("apps/v1", "Deployment", name, json!({"spec": spec}))
    }
}
