//! Lists the objects of every kind that the API serves, and digests those that nothing should change.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use rollcage_cluster::management::PROVIDER_LABEL;
use rollcage_cluster::objects::{self, items, text};
use rollcage_cluster::{NAMESPACE, explain};
use rollcage_core::history::StoredObject;
use serde_json::{Value, json};

use super::digest::Digests;
use super::persist;
use crate::{register, work};

const PAGE: usize = 250;
const AT_ONCE: usize = 3;
/// Records of the moment, and what follows the machines.
const PASSING: [&str; 10] = [
    "events",
    "events.events.k8s.io",
    "endpoints",
    "endpointslices.discovery.k8s.io",
    "leases.coordination.k8s.io",
    "certificatesigningrequests.certificates.k8s.io",
    "csinodes.storage.k8s.io",
    "volumeattachments.storage.k8s.io",
    "ipaddresses.networking.k8s.io",
    "nodes",
];
/// ConfigMaps that Kubernetes keeps writing, and those whose settings are compared one by one.
const REWRITTEN: [(&str, &str); 6] = [
    ("kube-public", "cluster-info"),
    ("kube-system", "extension-apiserver-authentication"),
    ("kube-system", "kube-apiserver-legacy-service-account-token-tracking"),
    ("kube-system", "kubeadm-config"),
    ("kube-system", "kubelet-config"),
    ("kube-system", "kube-proxy"),
];
/// Kubernetes keeps this one in every namespace.
const ROOT_CA: &str = "kube-root-ca.crt";
const OWN_MANAGERS: [&str; 4] =
    ["kubeadm", "kube-apiserver", "kube-controller-manager", "clusterrole-aggregation-controller"];
/// These are read for more than their digest.
const KEPT: [&str; 7] = ["nodes", "namespaces", "configmaps", "secrets", "persistentvolumes", BINDINGS[0], BINDINGS[1]];
pub const BINDINGS: [&str; 2] =
    ["clusterrolebindings.rbac.authorization.k8s.io", "rolebindings.rbac.authorization.k8s.io"];

#[derive(Default)]
pub struct Inventory {
    /// Whether Cluster API runs in the cluster that it rolls, where changing its own objects is its work.
    pub hosts_managers: bool,
    /// As first seen: the path of each resource, and the content of each object. Contents stay in memory.
    paths: BTreeMap<String, String>,
    contents: BTreeMap<String, Value>,
}

#[derive(Default)]
pub struct Listing {
    pub objects: BTreeMap<String, StoredObject>,
    pub aliases: BTreeMap<String, Vec<String>>,
    pub unreadable: BTreeMap<String, String>,
    kept: BTreeMap<String, Vec<Value>>,
}

impl Listing {
    pub fn all(&self, resource: &str) -> &[Value] {
        self.kept.get(resource).map_or(&[], Vec::as_slice)
    }
}

impl Inventory {
    pub async fn list(&mut self, api: &kube::Client, digests: &Digests) -> Result<Listing> {
        let (mut listing, mut chosen) = (Listing::default(), BTreeMap::new());
        for Served { resource, path, aliases } in discover(api).await? {
            listing.aliases.insert(resource.clone(), aliases);
            // Another version has other fields.
            if !chosen.contains_key(&resource) || self.paths.get(&resource) == Some(&path) {
                chosen.insert(resource, path);
            }
        }
        chosen.retain(|resource, _| !PASSING.contains(&resource.as_str()) || KEPT.contains(&resource.as_str()));
        chosen.retain(|resource, _| !self.hosts_managers || !resource.ends_with(".cluster.x-k8s.io"));
        let list = async |(resource, path): (String, String)| (persist(|| list_all(api, &path)).await, resource, path);
        let mut lists = stream::iter(chosen).map(list).buffered(AT_ONCE);
        while let Some((found, resource, path)) = lists.next().await {
            let name = format!("objects/{resource}");
            // A new release stops serving what was only ever alpha or beta.
            if !path.contains("alpha") && !path.contains("beta") {
                listing.objects.insert(name.clone(), StoredObject::default());
            }
            let Ok(found) = found.map_err(|error| listing.unreadable.insert(name.clone(), explain(&error))) else {
                continue;
            };
            let is_comparable = *self.paths.entry(resource.clone()).or_insert(path.clone()) == path;
            let hosts_managers = self.hosts_managers;
            let is_of_managers = |object: &Value| {
                let labels = &object["metadata"]["labels"];
                hosts_managers
                    && [PROVIDER_LABEL, "cluster.x-k8s.io/cluster-name"].iter().any(|it| labels[it].is_string())
            };
            for object in found.iter().filter(|object| is_lasting(&resource, object) && !is_of_managers(object)) {
                let place = [&object["metadata"]["namespace"], &object["metadata"]["name"]].map(text);
                let name = format!("{name}/{}", place.join("/").trim_start_matches('/'));
                // A list may come from the server's cache, which outlives the key that a Secret is stored under.
                let alone = format!("/api/v1/namespaces/{}/secrets/{}", place[0], place[1]);
                if resource == "secrets"
                    && listing.unreadable.len() < AT_ONCE
                    && let Err(error) = persist(|| async { Ok(objects::get::<Value>(api, &alone).await?) }).await
                {
                    listing.unreadable.insert(name.clone(), explain(&error));
                }
                let stored = self.describe(&name, content(&resource, object), is_comparable, digests);
                listing.objects.insert(name, StoredObject { builtin: is_builtin(object), digest: stored });
            }
            listing.kept.extend(KEPT.contains(&resource.as_str()).then_some((resource, found)));
        }
        Ok(listing)
    }

    fn describe(&mut self, name: &str, content: Option<Value>, is_comparable: bool, digests: &Digests) -> String {
        let Some(content) = content else { return String::new() };
        let first = self.contents.entry(name.into()).or_insert_with(|| content.clone());
        digests.of(&project(if is_comparable { &content } else { first }, first).to_string())
    }
}

/// One version of a resource.
struct Served {
    resource: String,
    path: String,
    aliases: Vec<String>,
}

/// Each resource that can be stored, in each version, the preferred one first.
async fn discover(api: &kube::Client) -> Result<Vec<Served>> {
    let get = async |path: &str| persist(|| async { Ok(objects::get::<Value>(api, path).await?) }).await;
    let groups = get("/apis").await.context("discovery")?;
    let versions = items(&groups["groups"]).iter().flat_map(|group| {
        items(&group["versions"])
            .iter()
            .map(|version| (format!(".{}", text(&group["name"])), format!("/apis/{}", text(&version["groupVersion"]))))
    });
    let mut found = Vec::new();
    for (suffix, base) in [(String::new(), "/api/v1".to_owned())].into_iter().chain(versions) {
        // The resources of a group that does not answer are missed by the comparison.
        let Ok(served) = get(&base).await else { continue };
        let is_stored =
            |resource: &&Value| ["list", "create"].iter().all(|verb| items(&resource["verbs"]).contains(&json!(verb)));
        for resource in items(&served["resources"]).iter().filter(is_stored) {
            let name = text(&resource["name"]);
            let aliases = items(&resource["shortNames"]).iter().chain([&resource["singularName"]]);
            let aliases = aliases.map(|alias| text(alias).to_owned()).collect();
            found.push(Served { resource: format!("{name}{suffix}"), path: format!("{base}/{name}"), aliases });
        }
    }
    Ok(found)
}

pub(super) async fn list_all(api: &kube::Client, path: &str) -> Result<Vec<Value>> {
    let (mut all, mut next) = (Vec::new(), String::new());
    loop {
        let mut page: Value = objects::get(api, &format!("{path}?limit={PAGE}&continue={next}")).await?;
        next = text(&page["metadata"]["continue"]).into();
        all.append(page["items"].as_array_mut().unwrap_or(&mut Vec::new()));
        if next.is_empty() {
            return Ok(all);
        }
    }
}

/// Not what an owner makes again, what runs out by itself, or what the API server keeps up to date.
pub(super) fn is_lasting(resource: &str, object: &Value) -> bool {
    let metadata = &object["metadata"];
    let is_controlled = items(&metadata["ownerReferences"]).iter().any(|owner| owner["controller"] == true);
    let is_passing = PASSING.contains(&resource)
        || [&metadata["name"], &metadata["namespace"]].iter().any(|name| text(name).starts_with(work::PREFIX))
        || object["type"] == "bootstrap.kubernetes.io/token"
        || !object["spec"]["ttlSecondsAfterFinished"].is_null()
        || (resource == "pods" && ["Succeeded", "Failed"].contains(&text(&object["status"]["phase"])))
        || metadata["labels"]["kube-aggregator.kubernetes.io/automanaged"].is_string()
        || metadata["annotations"]["apf.kubernetes.io/autoupdate-spec"] == "true";
    !is_controlled && !is_passing && metadata["deletionTimestamp"].is_null()
}

pub(super) fn is_builtin(object: &Value) -> bool {
    let mut writers = items(&object["metadata"]["managedFields"]).iter().filter(|entry| entry["subresource"].is_null());
    let is_own = |entry: &Value| OWN_MANAGERS.contains(&text(&entry["manager"]));
    writers.clone().next().is_some() && writers.all(is_own)
}

/// All of an object that someone has chosen, or `None` if that changes by itself.
fn content(resource: &str, object: &Value) -> Option<Value> {
    let (namespace, name) = (text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]));
    let is_rewritten = resource == "configmaps"
        && (name == ROOT_CA || REWRITTEN.contains(&(namespace, name)) || register::is_one(namespace, name));
    if is_rewritten || resource == "pods" || object["type"] == "kubernetes.io/service-account-token" {
        return None;
    }
    let mut content = object.clone();
    content["metadata"] = json!({"labels": object["metadata"]["labels"]});
    content.as_object_mut()?.retain(|field, _| !["status", "apiVersion", "kind"].contains(&field.as_str()));
    // Its rules are gathered from other roles.
    if object["aggregationRule"].is_object() {
        content["rules"] = Value::Null;
    }
    if let Some(spec) = content.get_mut("spec").and_then(Value::as_object_mut).filter(|_| resource.ends_with(".apps")) {
        // Readiness is compared for itself, and `kubectl rollout restart` writes an annotation.
        spec.remove("replicas");
        // Fresh work changes this in the planted StatefulSet.
        spec.retain(|field, _| field != "minReadySeconds" || object["metadata"]["namespace"] != NAMESPACE);
        spec.entry("paused").or_insert(false.into());
        spec.get_mut("template").and_then(|template| template["metadata"].as_object_mut()?.remove("annotations"));
    }
    Some(content)
}

/// The fields of `value` that `first` has, in its order. A new release may fill in more by default.
fn project(value: &Value, first: &Value) -> Value {
    match (value, first) {
        (Value::Object(_), Value::Object(fields)) if !fields.is_empty() => {
            let filled = fields.iter().filter(|(_, first)| !first.is_null());
            filled.map(|(name, first)| (name.clone(), project(&value[name], first))).collect()
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).map(|(now, first)| project(now, first)).collect()
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_config_map_counts_even_with_the_name_of_one_that_does_not() {
        for (home, name) in [(NAMESPACE, "register-0"), ("kube-public", "cluster-info")] {
            let counts =
                |place| content("configmaps", &json!({"metadata": {"namespace": place, "name": name}})).is_some();
            assert!(counts("shop") && !counts(home), "{name}");
        }
    }

    #[test]
    fn a_new_default_or_label_is_no_change_and_any_other_edit_is() {
        let first =
            json!({"metadata": {"name": "web"}, "spec": {"replicas": 2, "selector": {}, "ports": [{"port": 80}]}});
        let is_same = |pointer: &str, value: Value| {
            let (mut edited, mut inventory, digests) = (first.clone(), Inventory::default(), Digests::new());
            *pointer.split('/').fold(&mut edited, |place, field| &mut place[field]) = value;
            let [before, after] = [&first, &edited]
                .map(|object| inventory.describe("web", content("deployments.apps", object), true, &digests));
            before == after
        };
        assert!(is_same("metadata/labels", json!({"a": "b"})) && is_same("spec/replicas", json!(3)));
        assert!(
            is_same("spec/ports", json!([{"protocol": "TCP", "port": 80}])) && is_same("status", json!({"ready": 1}))
        );
        assert!(!is_same("spec/ports", json!([{"port": 81}])) && !is_same("spec/ports", json!([])));
        assert!(!is_same("spec/selector", json!({"a": "b"})) && !is_same("spec/paused", json!(true)));
    }
}
