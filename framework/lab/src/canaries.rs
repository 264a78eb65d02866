//! What Rollcage plants in a cluster: the pod network, and workloads whose fate shows what a rollout did.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use http::header::CONTENT_TYPE;
use include_dir::Dir;
use serde_json::{Value, json};

use crate::machines::Machine;
use crate::subnet::Subnet;

/// Where Rollcage keeps its own objects in a cluster.
pub const NAMESPACE: &str = "rollcage";
/// The Service in front of the canary pods.
pub const CANARY_SERVICE: &str = "10.96.0.80";
pub const WEBHOOK_SERVICE: &str = "10.96.0.81";
/// A name for the API servers' certificates. It is in kubeadm's configuration only to see that it stays there.
pub const PLANTED_NAME: &str = "planted.rollcage.test";

const MANIFESTS: [&str; 4] = ["cni", "canary", "keeper", "webhook"];

pub(crate) fn manifest<'a>(fixtures: &Dir<'a>, name: &str) -> Result<&'a str> {
    let file = fixtures.get_file(format!("manifests/{name}.yaml"));
    file.and_then(|file| file.contents_utf8()).with_context(|| format!("the manifest {name} is missing"))
}

/// With `on_workers`, the workloads that run somewhere keep off the control planes.
pub async fn install(machine: &Machine, subnet: Subnet, on_workers: bool, fixtures: &Dir<'_>) -> Result<()> {
    let routes: Vec<_> = subnet.machines().map(|address| format!("{address}={}", subnet.pods_of(address))).collect();
    let identity = rcgen::generate_simple_self_signed([format!("webhook.{NAMESPACE}.svc")])?;
    let certificate = identity.cert.pem();
    let values = [
        ("@ROUTES@", routes.join(" ")),
        ("@REGISTRY@", subnet.registry().to_string()),
        ("@CANARY_SERVICE@", CANARY_SERVICE.into()),
        ("@WEBHOOK_SERVICE@", WEBHOOK_SERVICE.into()),
        ("@WEBHOOK_CA@", base64::prelude::BASE64_STANDARD.encode(&certificate)),
        ("@WEBHOOK_PEM@", (certificate + &identity.signing_key.serialize_pem()).replace('\n', "\\n")),
        (
            "@TOLERATED@",
            if on_workers { "rollcage.io/nothing" } else { "node-role.kubernetes.io/control-plane" }.into(),
        ),
    ];
    let manifests = MANIFESTS.iter().map(|name| manifest(fixtures, name)).collect::<Result<Vec<_>>>()?.join("---\n");
    let manifests = values.iter().fold(manifests, |text, (blank, value)| text.replace(blank, value));
    let script = r#"printf %s "$1" | kubectl --kubeconfig /etc/kubernetes/admin.conf create --validate=false -f -"#;
    machine.container.sh(script, &[&manifests]).await.map(drop).context("cannot install the add-ons")
}

/// Has the client's API server call the webhook. Nothing is stored.
pub async fn call_webhook(client: &kube::Client) -> Result<()> {
    let body = json!({"metadata": {"name": "webhook-call", "labels": {"rollcage.io/webhook": "call"}}});
    let request = http::Request::post(format!("/api/v1/namespaces/{NAMESPACE}/configmaps?dryRun=All"));
    let answer: Value =
        client.request(request.header(CONTENT_TYPE, "application/json").body(body.to_string().into())?).await?;
    ensure!(answer["data"]["admitted"] == "yes", "the API server did not call the webhook");
    Ok(())
}
