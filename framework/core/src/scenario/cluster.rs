//! The cluster that a scenario starts from, and the changes that it asks for.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Text;
use crate::release::{Release, Version};

named_enum! {
    #[derive(Default)]
    Provider {
        #[default]
        Docker = "docker",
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
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Cluster {
    #[serde(default)]
    pub provider: Provider,
    pub version: Version,
    #[serde(default = "three")]
    pub control_planes: usize,
    #[serde(default)]
    pub endpoint: Endpoint,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub api_server_args: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kubeadm_feature_gates: BTreeMap<String, bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pre_kubeadm_commands: Vec<Text>,
}

fn three() -> usize {
    3
}

/// `rollout.to` or `rollout.correction`. Maps merge, a null entry removes its key, and lists replace.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Change {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_planes: Option<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub api_server_args: BTreeMap<String, Option<Text>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub kubeadm_feature_gates: BTreeMap<String, Option<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pre_kubeadm_commands: Option<Vec<Text>>,
}

/// All that makes one control-plane machine differ from another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MachineSpec {
    pub release: Release,
    pub api_server_args: BTreeMap<String, Text>,
    pub kubeadm_feature_gates: BTreeMap<String, bool>,
    pub pre_kubeadm_commands: Vec<Text>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClusterSpec {
    pub control_planes: usize,
    pub machine: MachineSpec,
}

impl Cluster {
    pub(super) fn spec(&self) -> ClusterSpec {
        let machine = MachineSpec {
            release: Release::packaged(self.version),
            api_server_args: self.api_server_args.clone(),
            kubeadm_feature_gates: self.kubeadm_feature_gates.clone(),
            pre_kubeadm_commands: self.pre_kubeadm_commands.clone(),
        };
        ClusterSpec { control_planes: self.control_planes, machine }
    }
}

impl ClusterSpec {
    pub fn with(mut self, change: &Change) -> Self {
        let machine = &mut self.machine;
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
        let plural = if self.control_planes == 1 { "" } else { "s" };
        write!(f, "{} control plane{plural} on {}", self.control_planes, machine.release.kubernetes)?;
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
