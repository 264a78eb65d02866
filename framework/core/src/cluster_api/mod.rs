//! Cluster API's own formats, as far as a scenario must be checked against them before anything starts.

mod class;
mod documents;
pub mod instance_data;
mod manifest;
mod own_cluster;
pub mod schema;
mod variables;

use serde::Deserialize;
use serde_json::Value;

pub use documents::Documents;
pub use manifest::Manifest;
pub use own_cluster::OwnCluster;
pub use variables::Lookup;

use crate::release::Version;

pub const MODULE: &str = "sigs.k8s.io/cluster-api";
pub const DEFAULT_RELEASE: Version = Version::new(1, 14, 2);
/// The first that writes kubeadm's v1beta4 configuration and removes etcd members in a deletion hook.
pub const OLDEST_RELEASE: Version = Version::new(1, 8, 2);

named_enum! {
    ApiVersion {
        V1beta1 = "v1beta1",
        V1beta2 = "v1beta2",
    }
}

impl ApiVersion {
    /// The version that a release stores, which is also that of its provider contract.
    pub fn of(release: Version) -> Self {
        if release.minor < 11 { Self::V1beta1 } else { Self::V1beta2 }
    }

    pub fn of_object(object: &Value) -> Option<Self> {
        Self::from_name(object["apiVersion"].as_str()?.rsplit('/').next()?)
    }

    /// Of two spellings, that of this version.
    pub fn pick<T>(self, v1beta1: T, v1beta2: T) -> T {
        if self == Self::V1beta1 { v1beta1 } else { v1beta2 }
    }

    /// Where a topology names its class.
    pub fn class_name(self) -> &'static str {
        self.pick("class", "classRef.name")
    }

    /// The field with which a class refers to a template.
    pub fn template_reference(self) -> &'static str {
        self.pick("ref", "templateRef")
    }

    /// Where a class of workers refers to its bootstrap template, and to that of its machines.
    pub fn worker_templates(self) -> [&'static str; 2] {
        let old = ["template.bootstrap.ref", "template.infrastructure.ref"];
        self.pick(old, ["bootstrap.templateRef", "infrastructure.templateRef"])
    }
}

/// The field at a dotted path.
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, field| &value[field])
}

/// Empty if the field is absent.
pub fn items(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

/// Whether a file's path is that of kube-vip's static pod.
pub fn is_vip_agent(path: &str) -> bool {
    path.starts_with("/etc/kubernetes/manifests/") && path.contains("kube-vip")
}

/// The oldest Kubernetes minor that a release's managers run on.
pub fn oldest_host(release: Version) -> u16 {
    release.minor.saturating_add(19)
}

/// The newest release series in a checkout's `metadata.yaml`.
pub fn newest_series(metadata: &str) -> Result<Version, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata {
        release_series: Vec<Series>,
    }
    #[derive(Deserialize)]
    struct Series {
        major: u16,
        minor: u16,
    }
    let metadata: Metadata = crate::yaml::document(metadata)?;
    let series = metadata.release_series.iter().map(|series| Version::new(series.major, series.minor, 0));
    series.max().ok_or("it lists no release series".into())
}
