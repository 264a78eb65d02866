//! The cluster that a scenario starts from, and the changes that it asks for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::files::File;
use super::{Size, Text};
use crate::kind_config::KindConfig;
use crate::kubeadm_config::KubeadmConfig;
use crate::machine::Program;
use crate::release::Version;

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

named_enum! {
    #[derive(Default)]
    EtcdStorage {
        #[default]
        Memory = "memory",
        Disk = "disk",
    }
}

named_enum! {
    ProxyMode {
        Nftables = "nftables",
        Iptables = "iptables",
        None = "none",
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
pub struct ClusterConfig {
    #[serde(default)]
    pub provider: Provider,
    /// The name of a kind cluster that exists already, to be used in place of a new one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attach: Option<Text>,
    pub version: Version,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub etcd: Option<Version>,
    #[serde(default)]
    pub etcd_storage: EtcdStorage,
    /// How many machines run etcd alone, in place of the control planes.
    #[serde(default)]
    pub external_etcd: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kube_proxy: Option<ProxyMode>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ssh: bool,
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
    pub controller_manager_args: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scheduler_args: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub etcd_args: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub kubelet_config: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubeadm_config: Option<Text>,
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
    /// Commands for this host, which run before the health check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<Vec<Text>>,
    /// With `provider: kind`: what `kindConfig` holds, or else the nodes alone.
    #[serde(skip)]
    pub kind: Option<KindConfig>,
    /// What `kubeadmConfig` holds.
    #[serde(skip)]
    pub kubeadm: KubeadmConfig,
}

fn three() -> usize {
    3
}

type FlagChanges = BTreeMap<String, Option<Text>>;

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
    pub controller_manager_args: BTreeMap<String, Option<Text>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scheduler_args: BTreeMap<String, Option<Text>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub etcd_args: BTreeMap<String, Option<Text>>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub kubelet_config: Map<String, Value>,
    /// Each takes the place of an earlier one at its path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub kubeadm_feature_gates: BTreeMap<String, Option<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pre_kubeadm_commands: Option<Vec<Text>>,
    /// Values for the variables of a ClusterClass.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub topology_variables: Map<String, Value>,
}

impl Change {
    /// Each map of flags, with its field's name and its program.
    pub fn args(&self) -> [(&'static str, Program, &FlagChanges); 4] {
        [
            ("apiServerArgs", Program::ApiServer, &self.api_server_args),
            ("controllerManagerArgs", Program::ControllerManager, &self.controller_manager_args),
            ("schedulerArgs", Program::Scheduler, &self.scheduler_args),
            ("etcdArgs", Program::Etcd, &self.etcd_args),
        ]
    }
}

/// Tells a null, which takes a setting away, from a field that is left out.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Text>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}
