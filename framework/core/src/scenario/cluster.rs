//! The cluster that a scenario starts from, and the changes that it asks for.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attachments, Size, Text};
use crate::kind_config::KindConfig;
use crate::release::{ImageSource, Release, Version};

named_enum! {
    #[derive(Default)]
    Provider {
        #[default]
        Docker = "docker",
        Kind = "kind",
    }
}

named_enum! {
    #[derive(Default)]
    Endpoint {
        /// A floating address, held by keepalived.
        #[default]
        Vip = "vip",
        /// HAProxy in front of every API server.
        Proxy = "proxy",
        /// A floating address, held by whichever machine holds a Kubernetes Lease.
        Lease = "lease",
    }
}

impl Endpoint {
    /// Whether it is an address that moves between the machines.
    pub fn floats(self) -> bool {
        self != Self::Proxy
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Cluster {
    #[serde(default)]
    pub provider: Provider,
    pub version: Version,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub etcd: Option<Version>,
    #[serde(default = "three")]
    pub control_planes: usize,
    #[serde(default)]
    pub workers: usize,
    #[serde(default)]
    pub endpoint: Endpoint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint_manifest: Option<Text>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reuse_addresses: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub etcd_data: Option<Size>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_image: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binaries: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubeadm_patches: Option<Text>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub api_server_args: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kubeadm_feature_gates: BTreeMap<String, bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pre_kubeadm_commands: Vec<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind_config: Option<Text>,
    /// Leaves the pod network to `manifests`.
    #[serde(default, rename = "disableDefaultCNI", skip_serializing_if = "std::ops::Not::not")]
    pub disable_default_cni: bool,
    /// Images in the engine, for the run's registry to serve.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub manifests: Vec<Text>,
    /// With `provider: kind`: what `kindConfig` holds, or else the nodes alone.
    #[serde(skip)]
    pub kind: Option<KindConfig>,
}

fn three() -> usize {
    3
}

/// `rollout.to` or `rollout.correction`. Maps merge, a null entry removes its key, and lists replace.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Change {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etcd: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_planes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workers: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub node_image: Option<Option<Text>>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub binaries: Option<Option<Text>>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub kubeadm_patches: Option<Option<Text>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub api_server_args: BTreeMap<String, Option<Text>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub kubeadm_feature_gates: BTreeMap<String, Option<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pre_kubeadm_commands: Option<Vec<Text>>,
}

/// Tells a null, which takes a setting away, from a field that is left out.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Text>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// A folder of kubeadm patches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Patches {
    pub path: Text,
    /// By name. Empty in a scenario that was read back from a history.
    pub files: BTreeMap<String, String>,
}

/// All that makes one machine differ from another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MachineSpec {
    pub worker: bool,
    pub patches: Option<Patches>,
    pub release: Release,
    pub api_server_args: BTreeMap<String, Text>,
    pub kubeadm_feature_gates: BTreeMap<String, bool>,
    pub pre_kubeadm_commands: Vec<Text>,
}

impl MachineSpec {
    /// A control plane whose settings come with its bootstrap data.
    pub fn bare(release: Release) -> Self {
        let (api_server_args, kubeadm_feature_gates, pre_kubeadm_commands) = Default::default();
        Self { worker: false, patches: None, release, api_server_args, kubeadm_feature_gates, pre_kubeadm_commands }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClusterSpec {
    pub control_planes: usize,
    pub workers: usize,
    /// Of a control plane.
    pub machine: MachineSpec,
}

impl Cluster {
    pub(super) fn spec(&self, attachments: &Attachments) -> ClusterSpec {
        let machine = MachineSpec {
            worker: false,
            patches: patches(&self.kubeadm_patches, attachments),
            release: Release {
                kubernetes: self.version,
                etcd: self.etcd.unwrap_or(Release::PACKAGED_ETCD),
                source: source(&self.node_image, &self.binaries),
            },
            api_server_args: self.api_server_args.clone(),
            kubeadm_feature_gates: self.kubeadm_feature_gates.clone(),
            pre_kubeadm_commands: self.pre_kubeadm_commands.clone(),
        };
        ClusterSpec { control_planes: self.control_planes, workers: self.workers, machine }
    }
}

fn patches(path: &Option<Text>, attachments: &Attachments) -> Option<Patches> {
    path.clone().map(|path| Patches { files: attachments.get(&path).cloned().unwrap_or_default(), path })
}

fn source(node_image: &Option<Text>, binaries: &Option<Text>) -> ImageSource {
    match (node_image, binaries) {
        (Some(name), _) => ImageSource::NodeImage(name.to_string()),
        (_, Some(folder)) => ImageSource::Binaries(folder.to_string()),
        _ => ImageSource::Packages,
    }
}

impl ClusterSpec {
    /// A worker leaves out what only a control plane uses, so that a change of that alone does not roll it.
    pub fn worker(&self) -> MachineSpec {
        let mut worker = MachineSpec { worker: true, ..self.machine.clone() };
        worker.release.etcd = Release::PACKAGED_ETCD;
        worker.api_server_args.clear();
        worker.kubeadm_feature_gates.clear();
        worker
    }

    /// The spec and the number of workers, or of control planes.
    pub fn pool(&self, worker: bool) -> (MachineSpec, usize) {
        if worker { (self.worker(), self.workers) } else { (self.machine.clone(), self.control_planes) }
    }

    pub(super) fn with(mut self, change: &Change, attachments: &Attachments) -> Self {
        let machine = &mut self.machine;
        self.workers = change.workers.unwrap_or(self.workers);
        if change.node_image.is_some() || change.binaries.is_some() {
            machine.release.source = source(&change.node_image.clone().flatten(), &change.binaries.clone().flatten());
        }
        machine.release.etcd = change.etcd.unwrap_or(machine.release.etcd);
        if let Some(path) = &change.kubeadm_patches {
            machine.patches = patches(path, attachments);
        }
        self.control_planes = change.control_planes.unwrap_or(self.control_planes);
        machine.release.kubernetes = change.version.unwrap_or(machine.release.kubernetes);
        merge(&mut machine.api_server_args, &change.api_server_args);
        merge(&mut machine.kubeadm_feature_gates, &change.kubeadm_feature_gates);
        if let Some(commands) = &change.pre_kubeadm_commands {
            machine.pre_kubeadm_commands.clone_from(commands);
        }
        self
    }
}

fn merge<T: Clone>(map: &mut BTreeMap<String, T>, changes: &BTreeMap<String, Option<T>>) {
    for (key, value) in changes {
        match value {
            Some(value) => map.insert(key.clone(), value.clone()),
            None => map.remove(key),
        };
    }
}

impl fmt::Display for ClusterSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let machine = &self.machine;
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(f, "{} control plane{}", self.control_planes, plural(self.control_planes))?;
        if self.workers > 0 {
            write!(f, " and {} worker{}", self.workers, plural(self.workers))?;
        }
        write!(f, " on {}", machine.release.kubernetes)?;
        if machine.release.etcd != Release::PACKAGED_ETCD {
            write!(f, " with etcd {}", machine.release.etcd)?;
        }
        if let ImageSource::NodeImage(name) | ImageSource::Binaries(name) = &machine.release.source {
            write!(f, ", from {name}")?;
        }
        if let Some(patches) = &machine.patches {
            write!(f, ", patched by {}", patches.path)?;
        }
        for (flag, value) in &machine.api_server_args {
            write!(f, ", --{flag}={value}")?;
        }
        for (gate, enabled) in &machine.kubeadm_feature_gates {
            write!(f, ", {gate}={enabled}")?;
        }
        for command in &machine.pre_kubeadm_commands {
            write!(f, ", `{command}` before kubeadm")?;
        }
        Ok(())
    }
}
