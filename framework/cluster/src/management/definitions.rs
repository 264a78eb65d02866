//! Completes the CustomResourceDefinitions and webhooks of Cluster API's sources, which leave that to kustomize.

use rollcage_core::cluster_api::ApiVersion;
use rollcage_images::Managers;
use serde_json::{Value, json};

use crate::objects::{items, text};

pub(super) fn stored_name(definition: &Value) -> &str {
    let stored = items(&definition["spec"]["versions"]).iter().find(|version| version["storage"] == true);
    stored.map_or("", |version| text(&version["name"]))
}

pub(super) fn stored_version(managers: &Managers) -> ApiVersion {
    let mut definitions = managers.objects.iter().flat_map(|objects| &objects.definitions);
    let machine = definitions.find(|definition| definition["spec"]["names"]["kind"] == "Machine");
    machine.and_then(|machine| ApiVersion::from_name(stored_name(machine))).unwrap_or(ApiVersion::V1beta2)
}

/// Serves a kind in its stored version and in those that are `wanted`, since each further one slows the start.
pub(super) fn served(mut definition: Value, wanted: &[&str], converter: Value) -> Value {
    let mut versions = items(&definition["spec"]["versions"]).to_vec();
    versions.retain(|version| version["storage"] == true || wanted.contains(&text(&version["name"])));
    for name in versions.iter().map(|version| text(&version["name"])) {
        definition["metadata"]["labels"][format!("cluster.x-k8s.io/{name}")] = name.into();
    }
    if versions.len() > 1 {
        definition["spec"]["conversion"] =
            json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": converter}});
    }
    definition["spec"]["versions"] = versions.into();
    definition
}

/// `client` says how a path of the manager is reached.
pub(super) fn directed(mut configuration: Value, manager: &str, client: impl Fn(&str) -> Value) -> Value {
    configuration["metadata"] = json!({"name": format!("capi-{manager}")});
    for webhook in configuration["webhooks"].as_array_mut().into_iter().flatten() {
        webhook["clientConfig"] = client(webhook["clientConfig"]["service"]["path"].as_str().unwrap_or("/"));
    }
    configuration
}
