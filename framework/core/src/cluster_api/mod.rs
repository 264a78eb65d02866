//! Cluster API's own formats, as far as a scenario must be checked against them before anything starts.

pub mod instance_data;
mod manifest;
mod variables;

use serde::Deserialize;

pub use manifest::Manifest;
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
