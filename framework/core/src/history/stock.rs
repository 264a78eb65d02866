//! What a cluster holds and how it is set up, taken before a rollout and after it. It has digests, and no contents.
//!
//! Every name here is one that `expect.changes` can list.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::machine::MachineName;

/// By name, a digest or a plain word such as `refused`.
pub type Settings = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stock {
    /// By `objects/RESOURCE/NAMESPACE/NAME`. A resource has an entry of its own.
    pub objects: BTreeMap<String, StoredObject>,
    /// The singular and short names of each resource, which kubectl takes too.
    pub aliases: BTreeMap<String, Vec<String>>,
    /// Why a resource could not be listed, by `objects/RESOURCE`.
    pub unreadable: BTreeMap<String, String>,
    /// By `workloads/RESOURCE/NAMESPACE/NAME`.
    pub workloads: BTreeMap<String, Readiness>,
    pub cluster: Settings,
    pub machines: BTreeMap<MachineName, Settings>,
    /// The settings that kubeadm itself writes differently for the goal than for the first cluster.
    pub explained: BTreeSet<String>,
    /// The settings that the scenario's kubeadm patches make.
    pub declared: Settings,
    /// What could not be looked at.
    pub unseen: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredObject {
    /// Of the fields that it had at first. Empty for an object whose content changes by itself.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub digest: String,
    /// Whether Kubernetes or kubeadm wrote it, so that a new version may write it differently.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub builtin: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Readiness {
    pub ready: u64,
    /// For a DaemonSet, which wants as many pods as there are nodes for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
}

impl Readiness {
    pub fn is_worse_than(self, before: Self) -> bool {
        let lacking = |state: Self| state.nodes.map(|nodes| nodes.saturating_sub(state.ready));
        match before.nodes {
            Some(_) => lacking(self) > lacking(before) || (self.ready == 0 && before.ready > 0),
            None => self.ready < before.ready,
        }
    }
}

/// The pods that one PodDisruptionBudget guards.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// How many must stay ready.
    pub wanted: usize,
    /// By UID, those that are not being deleted.
    pub pods: BTreeMap<String, GuardedPod>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuardedPod {
    pub node: MachineName,
    pub ready: bool,
}
