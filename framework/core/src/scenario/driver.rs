//! The drivers, and all that a scenario needs to know of each.

use super::{Event, Rollout};
use crate::time::{Millis, Period};

/// kubeadm gives a static pod 5 minutes, and then puts the old one back.
const KUBEADMS_PATIENCE: Millis = 600_000;

named_enum! {
    #[derive(Default)]
    DriverKind {
        #[default]
        Replace = "replace",
        KubeadmUpgrade = "kubeadm-upgrade",
        Exec = "exec",
        ClusterApi = "cluster-api",
    }
}

/// What a driver does and takes, from which validation, the runner and the judge all work.
pub struct DriverProfile {
    /// Events between its steps, where it waits for due faults to arm.
    pub held_events: &'static [Event],
    /// Events inside a command that it runs, which a fault races.
    pub racing_events: &'static [Event],
    /// Whether it works on after a stall, as a controller does, and so resumes by itself once a fault is healed.
    pub never_exits: bool,
    /// Whether it is Cluster API's managers, which run in containers beside the cluster.
    pub has_managers: bool,
    /// Whether it is a program of the user's, of which only what is seen from outside is known.
    pub is_users_tool: bool,
    /// Whether it halts when new machines take longer than `nodeStartupTimeout`.
    pub gives_up_on_slow_machines: bool,
    /// Of the fields that not every driver uses, its own.
    pub(super) fields: &'static [&'static str],
    pub(super) default_stall: fn(&Rollout) -> Millis,
}

impl DriverProfile {
    pub fn has(&self, event: Event) -> bool {
        self.held_events.contains(&event) || self.racing_events.contains(&event)
    }
}

impl DriverKind {
    pub fn profile(self) -> DriverProfile {
        use Event::*;
        let plain = DriverProfile {
            held_events: &[],
            racing_events: &[],
            never_exits: false,
            has_managers: false,
            is_users_tool: false,
            gives_up_on_slow_machines: false,
            fields: &[],
            default_stall: |_| KUBEADMS_PATIENCE,
        };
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
                // Long enough to try a machine twice and then give up by itself.
                default_stall: |rollout| 2 * rollout.node_startup_timeout().millis() + 90_000,
                gives_up_on_slow_machines: true,
                fields: &["disable", "force", "bootstrapTokenTtl", "nodeStartupTimeout", "reuseAddresses"],
                ..plain
            },
            Self::KubeadmUpgrade => DriverProfile {
                held_events: &[BeforeStart, Start, UpgradeStarted, NodeDrained],
                racing_events: &[ComponentRestarted, ComponentChanged],
                fields: &["kubeadmUpgrade", "via", "nodeStartupTimeout"],
                ..plain
            },
            // The tool is held whenever it calls `rollcage machine`, which only these are sure to be followed by.
            Self::Exec => DriverProfile {
                held_events: &[BeforeStart, Start, MachineCreated, MachineDestroyed],
                racing_events: &[
                    ImagesPulled,
                    LearnerAdded,
                    MemberPromoted,
                    NodeRegistered,
                    NodeReady,
                    UpgradeStarted,
                    NodeDrained,
                    MemberRemoved,
                    ComponentRestarted,
                    ComponentChanged,
                ],
                is_users_tool: true,
                fields: &["command", "force", "reuseAddresses"],
                ..plain
            },
            Self::ClusterApi => DriverProfile {
                held_events: &[
                    BeforeStart,
                    Start,
                    MachineCreated,
                    ImagesPulled,
                    UpgradeStarted,
                    NodeDrained,
                    MemberRemoved,
                    MachineDestroyed,
                ],
                racing_events: &[LearnerAdded, MemberPromoted, NodeRegistered, NodeReady],
                // Several of the controllers' retries, which come up to 20 s apart, after a health check has had its turn.
                default_stall: |rollout| rollout.node_startup_timeout.map_or(0, Period::millis) + 120_000,
                never_exits: true,
                has_managers: true,
                fields: &["clusterApi", "via", "force", "bootstrapTokenTtl", "nodeStartupTimeout", "reuseAddresses"],
                ..plain
            },
        }
    }
}
