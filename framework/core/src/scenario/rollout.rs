//! The rollout under test, and what each driver can do.

use serde::{Deserialize, Serialize};

use super::{Change, Event};
use crate::time::Period;

named_enum! {
    #[derive(Default)]
    DriverKind {
        #[default]
        Replace = "replace",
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
    pub node_startup_timeout: Period,
    pub cloud_init: CloudInit,
    pub disable: Vec<Safeguard>,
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
            node_startup_timeout: Period::from_secs(120),
            cloud_init: CloudInit::default(),
            disable: Vec::new(),
        }
    }
}

impl Rollout {
    pub fn stall_after(&self) -> Period {
        // Long enough for `replace` to try a machine twice and then give up by itself.
        let default = match self.driver {
            DriverKind::Replace => Period::from_millis(2 * self.node_startup_timeout.millis() + 90_000),
        };
        self.stall_after.unwrap_or(default)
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
            },
        }
    }
}
