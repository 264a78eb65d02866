//! The objects around the control plane, in either API version.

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

pub fn cluster(version: ApiVersion) -> Value {
    let spec = json!({
        "controlPlaneRef": reference(version, Kind::KubeadmControlPlane, CLUSTER),
        "infrastructureRef": reference(version, Kind::RollcageCluster, CLUSTER),
    });
    object(version, Kind::Cluster, CLUSTER, spec)
}

/// Another image takes another template, and that is what makes the controller roll.
pub fn template_name(release: &Release) -> String {
    let mut hasher = DefaultHasher::new();
    (&release.source, release.etcd).hash(&mut hasher);
    format!("{CLUSTER}-{:08x}", hasher.finish() as u32)
}

pub fn machine_template(version: ApiVersion, release: &Release) -> Value {
    let mut spec = match &release.source {
        ImageSource::Packages => json!({}),
        ImageSource::NodeImage(name) => json!({"nodeImage": name}),
        ImageSource::Binaries(folder) => json!({"binaries": folder}),
    };
    release.etcd.into_iter().for_each(|etcd| spec["etcd"] = json!(etcd));
    object(version, Kind::RollcageMachineTemplate, &template_name(release), json!({"template": {"spec": spec}}))
}

/// Gives a machine `timeout` to get a Node, and a Node as long to be Ready.
pub fn health_check(version: ApiVersion, timeout: Period) -> Value {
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
    spec["clusterName"] = CLUSTER.into();
    spec["selector"] = json!({"matchLabels": {"cluster.x-k8s.io/control-plane": ""}});
    object(version, Kind::MachineHealthCheck, CLUSTER, spec)
}
