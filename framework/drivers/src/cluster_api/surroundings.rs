//! The small objects of a cluster, and the references between them, in either API version.

use std::hash::{DefaultHasher, Hash, Hasher};

use rollcage_cluster::management::CLUSTER;
use rollcage_cluster::management::objects::Kind;
use rollcage_core::cluster_api::ApiVersion;
use rollcage_core::release::{ImageSource, Release};
use rollcage_core::time::Period;
use serde_json::{Value, json};

pub fn object(version: ApiVersion, kind: Kind, name: &str, spec: Value) -> Value {
    let resource = kind.resource(version);
    json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": name}, "spec": spec})
}

pub fn reference(version: ApiVersion, kind: Kind, name: &str) -> Value {
    let resource = kind.resource(version);
    match version {
        ApiVersion::V1beta1 => json!({"apiVersion": resource.api_version, "kind": resource.kind, "name": name}),
        ApiVersion::V1beta2 => json!({"apiGroup": resource.group, "kind": resource.kind, "name": name}),
    }
}

/// A user's object without its namespace, and without what a server has written in it.
pub fn rehomed(object: &Value) -> Value {
    let mut copy = object.clone();
    copy.as_object_mut().map(|fields| fields.remove("status"));
    let is_chosen = |field: &String| ["name", "labels", "annotations"].contains(&field.as_str());
    copy["metadata"].as_object_mut().into_iter().for_each(|fields| fields.retain(|field, _| is_chosen(field)));
    copy
}

pub fn digest(value: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
}

/// Another spec takes another name, and that is what makes a controller roll.
pub fn template(version: ApiVersion, kind: Kind, spec: Value) -> Value {
    object(version, kind, &format!("{CLUSTER}-{}", digest(&spec)), json!({"template": {"spec": spec}}))
}

/// One that `is_forced` differs in nothing else.
pub fn machine_template(version: ApiVersion, release: &Release, is_forced: bool) -> Value {
    let mut spec = match &release.source {
        ImageSource::Packages => json!({}),
        ImageSource::NodeImage(name) => json!({"nodeImage": name}),
        ImageSource::Binaries(folder) => json!({"binaries": folder}),
    };
    release.etcd.into_iter().for_each(|etcd| spec["etcd"] = json!(etcd));
    if is_forced {
        spec["forced"] = true.into();
    }
    template(version, Kind::RollcageMachineTemplate, spec)
}

/// Gives a machine `timeout` to get a Node, and a Node as long to be Ready.
pub fn health_check(version: ApiVersion, cluster: &str, timeout: Period) -> Value {
    let seconds = timeout.duration().as_secs();
    let unready = |field: &str, limit: Value| {
        ["False", "Unknown"].map(|status| json!({"type": "Ready", "status": status, field: limit}))
    };
    let mut spec = match version {
        ApiVersion::V1beta1 => {
            let limit = json!(format!("{seconds}s"));
            json!({"nodeStartupTimeout": limit, "unhealthyConditions": unready("timeout", limit.clone())})
        }
        ApiVersion::V1beta2 => json!({"checks": {
            "nodeStartupTimeoutSeconds": seconds,
            "unhealthyNodeConditions": unready("timeoutSeconds", seconds.into()),
        }}),
    };
    spec["clusterName"] = cluster.into();
    spec["selector"] = json!({"matchLabels": {"cluster.x-k8s.io/cluster-name": cluster}});
    object(version, Kind::MachineHealthCheck, CLUSTER, spec)
}
