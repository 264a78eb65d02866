//! What Rollcage plants in a cluster: the pod network, and workloads whose fate shows what a rollout did.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use http::header::CONTENT_TYPE;
use include_dir::Dir;
use rollcage_core::scenario::Scenario;
use serde_json::{Value, json};

use crate::machine::Machine;
use crate::objects::NAMESPACE;
use crate::subnet::Subnet;

/// A name for the API servers' certificates. It is in kubeadm's configuration only to see that it stays there.
pub const PLANTED_NAME: &str = "planted.rollcage.test";

/// What work on the cluster leaves outside Rollcage's namespace has this label.
pub const WORK_LABEL: &str = "rollcage.io/work";
/// Run on a control plane, it takes out all that a run has put in the API.
pub(crate) const REMOVE: &str = r#"
    delete() { kubectl --kubeconfig /etc/kubernetes/admin.conf delete --ignore-not-found --timeout 40s "$@"; }
    delete mutatingwebhookconfiguration rollcage
    delete secrets,certificatesigningrequests,namespaces --namespace kube-system --selector rollcage.io/work
    delete namespace rollcage"#;

const MANIFESTS: [&str; 4] = ["cni", "canary", "keeper", "webhook"];

pub(crate) fn manifest<'a>(fixtures: &Dir<'a>, name: &str) -> Result<&'a str> {
    let file = fixtures.get_file(format!("manifests/{name}.yaml"));
    file.and_then(|file| file.contents_utf8()).with_context(|| format!("the manifest {name} is missing"))
}

/// Keeps the workloads that need not run on every node off the first machines, if there are others.
///
/// Only under Cluster API, where a drain that finds any pod takes 20 s more.
fn affinity(scenario: &Scenario) -> Value {
    let pools = [("cp", scenario.cluster.control_planes), ("w", scenario.cluster.workers)];
    let first =
        Vec::from_iter(pools.iter().flat_map(|(pool, size)| (1..=*size).map(move |number| format!("{pool}{number}"))));
    let elsewhere = json!([{"key": "kubernetes.io/hostname", "operator": "NotIn", "values": first}]);
    let wishes = json!([{"weight": 100, "preference": {"matchExpressions": elsewhere}}]);
    match scenario.rollout.driver.profile().has_managers {
        true => json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": wishes}}),
        false => Value::Null,
    }
}

/// The manifests, with blanks for the webhook's certificate.
pub(crate) fn render(subnet: Subnet, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<String> {
    let routes: Vec<_> = subnet.machines().map(|address| format!("{address}={}", subnet.pods_of(address))).collect();
    let tolerated =
        if scenario.keeps_workers() { "rollcage.io/nothing" } else { "node-role.kubernetes.io/control-plane" };
    // The user's nodes may have taints of their own.
    let everywhere = match scenario.cluster.attach {
        Some(_) => json!({"effect": "NoSchedule", "operator": "Exists"}),
        None => json!({"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}),
    };
    let values = [
        ("@ROUTES@", routes.join(" ")),
        ("@REGISTRY@", subnet.registry().to_string()),
        ("@CANARY_SERVICE@", subnet.canary_service().to_string()),
        ("@WEBHOOK_SERVICE@", subnet.webhook_service().to_string()),
        ("@TOLERATED@", tolerated.into()),
        ("\"@EVERYWHERE@\"", everywhere.to_string()),
        ("\"@AFFINITY@\"", affinity(scenario).to_string()),
    ];
    let has_network = scenario.cluster.disable_default_cni || scenario.cluster.attach.is_some();
    let wanted = MANIFESTS.iter().filter(|name| **name != "cni" || !has_network);
    let manifests = wanted.map(|name| manifest(fixtures, name)).collect::<Result<Vec<_>>>()?.join("---\n");
    Ok(values.iter().fold(manifests, |text, (blank, value)| text.replace(blank, value)))
}

pub(crate) async fn install(machine: &Machine, subnet: Subnet, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<()> {
    let identity = rcgen::generate_simple_self_signed([format!("webhook.{NAMESPACE}.svc")])?;
    let certificate = identity.cert.pem();
    let manifests = render(subnet, scenario, fixtures)?
        .replace("@WEBHOOK_CA@", &base64::prelude::BASE64_STANDARD.encode(&certificate))
        .replace("@WEBHOOK_PEM@", &(certificate + &identity.signing_key.serialize_pem()).replace('\n', "\\n"));
    let script = r#"printf %s "$1" | kubectl --kubeconfig /etc/kubernetes/admin.conf create --validate=false -f -"#;
    machine.container.sh(script, &[&manifests]).await.map(drop).context("cannot plant the workloads")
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
