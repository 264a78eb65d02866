//! The rollout under test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Change, ClusterApi, DriverKind, Text};
use crate::release::Version;
use crate::time::Period;

named_enum! {
    /// A precaution of the `replace` driver that a scenario can switch off.
    Safeguard {
        RenewToken = "renew-token",
        LearnerJoin = "learner-join",
        HealthGate = "health-gate",
        ReplaceStuck = "replace-stuck",
        RemoveMember = "remove-member",
        RemoveNode = "remove-node",
        QuorumCheck = "quorum-check",
    }
}

named_enum! {
    /// What a machine's bootstrap does after a command fails.
    #[derive(Default)]
    CloudInit {
        #[default]
        Stop = "stop",
        Continue = "continue",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Rollout {
    pub driver: DriverKind,
    pub to: Change,
    pub force: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correction: Option<Change>,
    pub timeout: Period,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall_after: Option<Period>,
    pub bootstrap_token_ttl: Period,
    /// `cluster-api` has no MachineHealthCheck without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_startup_timeout: Option<Period>,
    pub cloud_init: CloudInit,
    pub disable: Vec<Safeguard>,
    #[serde(skip_serializing_if = "ClusterApi::is_empty")]
    pub cluster_api: ClusterApi,
    /// The versions on the way to `to`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<Version>,
    #[serde(skip_serializing_if = "KubeadmUpgrade::is_empty")]
    pub kubeadm_upgrade: KubeadmUpgrade,
    /// The tool of the `exec` driver.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<Text>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct KubeadmUpgrade {
    /// For `kubeadm upgrade apply`.
    pub apply_args: Vec<Text>,
    /// For `kubeadm upgrade node`.
    pub node_args: Vec<Text>,
    /// A file for the `--config` of both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Text>,
}

impl KubeadmUpgrade {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for Rollout {
    fn default() -> Self {
        Self {
            driver: DriverKind::default(),
            to: Change::default(),
            force: false,
            correction: None,
            timeout: Period::from_secs(30 * 60),
            stall_after: None,
            bootstrap_token_ttl: Period::from_secs(15 * 60),
            node_startup_timeout: None,
            cloud_init: CloudInit::default(),
            disable: Vec::new(),
            cluster_api: ClusterApi::default(),
            via: Vec::new(),
            kubeadm_upgrade: KubeadmUpgrade::default(),
            command: Vec::new(),
        }
    }
}

impl Rollout {
    /// `to` and any `correction`, each with its dotted path.
    pub fn changes(&self) -> impl Iterator<Item = (&'static str, &Change)> {
        [("rollout.to", &self.to)]
            .into_iter()
            .chain(self.correction.iter().map(|change| ("rollout.correction", change)))
    }

    /// Whether it may upgrade a machine in place.
    pub fn upgrades_in_place(&self) -> bool {
        let profile = self.driver.profile();
        if profile.has_managers { self.cluster_api.in_place } else { profile.has(super::Event::UpgradeStarted) }
    }

    pub fn stall_after(&self) -> Period {
        self.stall_after.unwrap_or(Period::from_millis((self.driver.profile().default_stall)(self)))
    }

    /// How long `replace` gives a machine.
    pub fn node_startup_timeout(&self) -> Period {
        self.node_startup_timeout.unwrap_or(Period::from_secs(120))
    }

    pub fn has(&self, safeguard: Safeguard) -> bool {
        !self.disable.contains(&safeguard)
    }
}
