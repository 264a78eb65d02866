//! `disk`: the disk under one folder of a machine is full, slow or read-only.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Act, Effect, Fault, FaultKind, FaultReview, Injection, MachineAction, MachineFault, Part};
use crate::scenario::trigger::Role;
use crate::text::Text;
use crate::time::Period;

pub const ETCD_DATA: &str = "/var/lib/etcd";
const LONGEST_DELAY: Period = Period::from_secs(60);
/// They hold mounts, sockets or the programs that the fault itself needs, which do not work through a file system in front.
const OUT_OF_REACH: [&str; 9] = [
    "/run",
    "/var/run",
    "/usr",
    "/bin",
    "/lib",
    "/sbin",
    "/var/lib/containerd",
    "/var/lib/kubelet",
    "/var/log/rollcage",
];

named_enum! {
    DiskMode {
        Full = "full",
        Slow = "slow",
        ReadOnly = "read-only",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Disk {
    pub mode: DiskMode,
    /// Of each sync.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<Period>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<Text>,
}

impl Disk {
    pub fn path(&self) -> &str {
        self.path.as_ref().map_or(ETCD_DATA, |path| path.trim_end_matches('/'))
    }

    pub fn delay(&self) -> Period {
        self.delay.unwrap_or(Period::from_secs(1))
    }

    fn holds_etcd(&self) -> bool {
        Path::new(self.path()).starts_with(ETCD_DATA)
    }
}

impl FaultKind for Disk {
    fn effect(&self) -> Effect {
        match (self.mode, self.holds_etcd()) {
            (DiskMode::Slow, true) => Effect::new(Act::Slow, &[Part::Etcd]).slowed_by(self.delay()),
            (_, true) => Effect::new(Act::Misconfigure, &[Part::Etcd]),
            (_, false) => Effect::on_whole_machine(Act::Misconfigure),
        }
    }

    fn detail(&self) -> String {
        let delay = if self.mode == DiskMode::Slow { format!(" by {}", self.delay()) } else { String::new() };
        format!("{} {}{delay}", self.path(), self.mode)
    }

    fn default_target(&self) -> Option<Role> {
        self.holds_etcd().then_some(Role::EtcdLeader)
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        review.require(self.mode == DiskMode::Slow || self.delay.is_none(), "delay", "`delay` goes with `mode: slow`");
        let is_bearable = (Period::from_millis(1)..=LONGEST_DELAY).contains(&self.delay());
        review.require(is_bearable, "delay", format!("must be from 1ms to {LONGEST_DELAY}"));
        let path = Path::new(self.path());
        if let Some(refusal) = crate::scenario::files::path_refusal(self.path()) {
            return review.require(false, "path", refusal);
        }
        if let Some(folder) =
            OUT_OF_REACH.iter().find(|folder| path.starts_with(folder) || Path::new(folder).starts_with(path))
        {
            review.require(false, "path", format!("the fault cannot reach {folder}, nor a folder in it or above it"));
        }
        let pauses =
            |fault: &Fault| matches!(fault.inject, Injection::Machine(MachineFault { action: MachineAction::Pause }));
        let can_pause = self.mode != DiskMode::Slow || !review.scenario().faults.iter().any(pauses);
        review.require(
            can_pause,
            "mode",
            "a machine that waits for its disk cannot be paused, as another fault would do",
        );
        let mut others = review.scenario().disk_paths().into_iter().filter(|other| *other != self.path());
        if let Some(other) = others.find(|other| path.starts_with(other)) {
            review.require(false, "path", format!("this lies in {other}, the path of another fault"));
        }
    }
}
