//! The rollout under test, and what each driver can do.

use serde::{Deserialize, Serialize};

use super::{Change, ClusterApi, Event};
use crate::time::Period;

named_enum! {
    #[derive(Default)]
    DriverKind {
        #[default]
        Replace = "replace",
        ClusterApi = "cluster-api",
    }
}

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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
}

impl Default for Rollout {
    fn default() -> Self {
        Self {
            driver: DriverKind::default(),
            to: Change::default(),
            force: false,
            correction: None,
            timeout: Period::from_secs(15 * 60),
            stall_after: None,
            bootstrap_token_ttl: Period::from_secs(15 * 60),
            node_startup_timeout: None,
            cloud_init: CloudInit::default(),
            disable: Vec::new(),
            cluster_api: ClusterApi::default(),
        }
    }
}

impl Rollout {
    pub fn stall_after(&self) -> Period {
        let default = match self.driver {
            // Long enough to try a machine twice and then give up by itself.
            DriverKind::Replace => 2 * self.node_startup_timeout().millis() + 90_000,
            // Several of the controllers' retries, which come up to 20 s apart, after a health check has had its turn.
            DriverKind::ClusterApi => self.node_startup_timeout.map_or(0, Period::millis) + 120_000,
        };
        self.stall_after.unwrap_or(Period::from_millis(default))
    }

    /// How long `replace` gives a machine.
    pub fn node_startup_timeout(&self) -> Period {
        self.node_startup_timeout.unwrap_or(Period::from_secs(120))
    }

    pub fn has(&self, safeguard: Safeguard) -> bool {
        !self.disable.contains(&safeguard)
    }
}

/// What a driver offers to faults.
pub struct DriverProfile {
    /// Events between its steps, where it waits for due faults to arm.
    pub held_events: &'static [Event],
    /// Events inside a command that it runs, which a fault races.
    pub racing_events: &'static [Event],
    /// Whether it works on after a stall, as a controller does, and so resumes by itself once a fault is healed.
    pub never_exits: bool,
}

impl DriverProfile {
    pub fn has(&self, event: Event) -> bool {
        self.held_events.contains(&event) || self.racing_events.contains(&event)
    }
}

impl DriverKind {
    pub fn profile(self) -> DriverProfile {
        use Event::*;
        match self {
            Self::Replace => DriverProfile {
                held_events: &[
                    BeforeStart,
                    Start,
                    MachineCreated,
                    ImagesPulled,
                    NodeReady,
                    NodeDrained,
                    MemberRemoved,
                    MachineDestroyed,
                ],
                racing_events: &[LearnerAdded, MemberPromoted, NodeRegistered],
                never_exits: false,
            },
            Self::ClusterApi => DriverProfile {
                held_events: &[
                    BeforeStart,
                    Start,
                    MachineCreated,
                    ImagesPulled,
                    NodeDrained,
                    MemberRemoved,
                    MachineDestroyed,
                ],
                racing_events: &[LearnerAdded, MemberPromoted, NodeRegistered, NodeReady],
                never_exits: true,
            },
        }
    }
}
