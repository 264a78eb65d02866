//! Nodes and pods, cut down to the fields in use. They are listed every second, and whole ones are costly to decode.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

pub use rollcage_core::cluster_api::items;

/// Where Rollcage keeps its own objects in a cluster.
pub const NAMESPACE: &str = "rollcage";

#[derive(Deserialize)]
struct List<T> {
    items: Vec<T>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub annotations: BTreeMap<String, String>,
    pub labels: BTreeMap<String, String>,
    pub owner_references: Vec<Owner>,
    pub deletion_timestamp: Option<String>,
}

#[derive(Deserialize)]
pub struct Owner {
    pub kind: String,
    pub name: String,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub unschedulable: bool,
    pub node_name: String,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub phase: String,
    #[serde(rename = "podIP")]
    pub pod_ip: Option<String>,
    pub node_info: NodeInfo,
    pub addresses: Vec<Address>,
    pub conditions: Vec<Condition>,
    pub container_statuses: Vec<ContainerStatus>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeInfo {
    pub kubelet_version: String,
}

#[derive(Deserialize)]
pub struct Address {
    pub address: String,
}

#[derive(Deserialize)]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
}

#[derive(Deserialize)]
pub struct ContainerStatus {
    #[serde(rename = "containerID")]
    pub id: Option<String>,
    /// One entry: `running`, `waiting` or `terminated`.
    pub state: BTreeMap<String, ContainerState>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContainerState {
    pub reason: Option<String>,
    pub started_at: Option<String>,
}

/// A Node or a pod.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Object {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

impl Object {
    pub fn has_condition(&self, kind: &str) -> bool {
        self.status.conditions.iter().any(|condition| condition.kind == kind && condition.status == "True")
    }

    /// Whether this pod is Ready and not on its way out.
    pub fn is_in_service(&self) -> bool {
        self.has_condition("Ready") && self.metadata.deletion_timestamp.is_none()
    }

    /// Whether this pod belongs to the workload of that name that Rollcage planted.
    pub fn is_planted(&self, app: &str) -> bool {
        self.metadata.namespace == NAMESPACE && self.metadata.labels.get("app").is_some_and(|label| label == app)
    }

    pub fn is_cluster_dns(&self) -> bool {
        self.metadata.namespace == "kube-system"
            && self.metadata.labels.get("k8s-app").is_some_and(|app| app == "kube-dns")
    }

    /// The name of its owner of that kind. A mirror pod is owned by its Node.
    pub fn owner(&self, kind: &str) -> Option<&str> {
        self.metadata.owner_references.iter().find(|owner| owner.kind == kind).map(|owner| owner.name.as_str())
    }

    /// Whether a drain would have to evict this pod.
    pub fn is_evictable(&self) -> bool {
        let finished = ["Succeeded", "Failed"].contains(&self.status.phase.as_str());
        !finished && self.owner("DaemonSet").is_none() && self.owner("Node").is_none()
    }
}

pub async fn get<T: DeserializeOwned>(client: &kube::Client, path: &str) -> kube::Result<T> {
    client.request(http::Request::get(path).body(Vec::new()).map_err(kube::Error::HttpError)?).await
}

/// Posts an object, and returns what the server has made of it.
pub async fn post(client: &kube::Client, path: &str, object: &Value) -> kube::Result<Value> {
    let request = http::Request::post(path).header(http::header::CONTENT_TYPE, "application/json");
    client.request(request.body(object.to_string().into()).map_err(kube::Error::HttpError)?).await
}

/// Makes an object in a collection, unless an earlier request that seemed to fail has done so.
pub async fn create(client: &kube::Client, collection: &str, object: &Value) -> anyhow::Result<()> {
    match post(client, collection, object).await {
        Err(kube::Error::Api(status)) if status.reason == "AlreadyExists" => Ok(()),
        outcome => Ok(outcome.map(drop)?),
    }
}

/// Deletes an object at once if it is there, and leaves its dependents to the garbage collector.
pub async fn delete(client: &kube::Client, path: &str) -> anyhow::Result<()> {
    let request = http::Request::delete(format!("{path}?propagationPolicy=Background&gracePeriodSeconds=0"));
    match client.request_text(request.body(Vec::new())?).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        outcome => Ok(outcome.map(drop)?),
    }
}

/// Fails unless the client's API server says that it is ready.
pub async fn check_ready(client: &kube::Client) -> anyhow::Result<()> {
    Ok(client.request_text(http::Request::get("/readyz").body(Vec::new())?).await.map(drop)?)
}

pub async fn nodes(client: &kube::Client) -> kube::Result<Vec<Object>> {
    get(client, "/api/v1/nodes").await.map(|list: List<Object>| list.items)
}

pub async fn pods(client: &kube::Client) -> kube::Result<Vec<Object>> {
    get(client, "/api/v1/pods").await.map(|list: List<Object>| list.items)
}

/// Sends a patch of that media type, and returns the object as it is afterwards.
pub async fn patch<T: DeserializeOwned>(client: &kube::Client, path: &str, kind: &str, body: Value) -> kube::Result<T> {
    let request = http::Request::patch(path).header(http::header::CONTENT_TYPE, kind);
    client.request(request.body(body.to_string().into()).map_err(kube::Error::HttpError)?).await
}

pub async fn merge(client: &kube::Client, path: &str, body: Value) -> anyhow::Result<()> {
    Ok(patch::<IgnoredAny>(client, path, "application/merge-patch+json", body).await.map(drop)?)
}

/// Empty if the field is absent.
pub fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}
