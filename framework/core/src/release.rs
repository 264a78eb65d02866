//! The software that a machine runs.

use serde::{Deserialize, Serialize};

pub use crate::version::Version;

/// Where a release's images come from.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ImageSource {
    /// Kubernetes' own release, as a package, a download or a build.
    Packages,
    /// Machines boot this image of the user's. Pod images still come from packages.
    NodeImage(String),
    /// Machines and pods run the programs in this folder of the user's.
    Binaries(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Release {
    pub kubernetes: Version,
    /// Absent for the one that this release's kubeadm picks.
    pub etcd: Option<Version>,
    pub source: ImageSource,
}

impl Release {
    pub fn packaged(kubernetes: Version) -> Self {
        Self { kubernetes, etcd: None, source: ImageSource::Packages }
    }

    /// Whether a program of this version belongs to it. The user's own build may be any pre-release of it.
    pub fn includes(&self, version: Version) -> bool {
        version == self.kubernetes || (self.source != ImageSource::Packages && version.finished() == self.kubernetes)
    }

    /// Says why Rollcage cannot run this etcd, if it cannot.
    pub fn etcd_refusal(etcd: Version) -> Option<String> {
        (etcd.major != 3 || etcd.minor < 5)
            .then(|| format!("etcd {etcd} is not supported; use 3.5 or a later 3.x release"))
    }

    /// Says why a cluster cannot go from the one etcd to the other, if it cannot.
    pub fn etcd_step_refusal(from: Version, to: Version) -> Option<String> {
        match i32::from(to.minor) - i32::from(from.minor) {
            ..0 => Some(format!("etcd cannot go back from {from} to {to}")),
            2.. => Some(format!("etcd cannot skip a minor version, from {from} to {to}")),
            _ => None,
        }
    }

    /// Says why Rollcage cannot run this Kubernetes version, if it cannot.
    pub fn refusal(kubernetes: Version) -> Option<String> {
        (kubernetes.major != 1 || kubernetes.minor < 30)
            .then(|| format!("Kubernetes {kubernetes} is not supported; use 1.30 or a later 1.x release"))
    }
}

named_enum! {
    /// An image that nodes pull from the run's registry.
    Image {
        ApiServer = "kube-apiserver",
        ControllerManager = "kube-controller-manager",
        Scheduler = "kube-scheduler",
        KubeProxy = "kube-proxy",
        Etcd = "etcd",
        Pause = "pause",
        CoreDns = "coredns",
        Cni = "cni",
        Canary = "canary",
        /// The webhook and the lease agent.
        Helper = "helper",
    }
}

impl Image {
    pub const STATIC_PODS: [Self; 4] = [Self::ApiServer, Self::ControllerManager, Self::Scheduler, Self::Etcd];
}
