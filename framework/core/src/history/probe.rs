//! The observer's requests. Each acts on one register, kept in a ConfigMap.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::machine::MachineName;
use crate::time::Millis;

pub const PROBE_TIMEOUT: Millis = 2000;
/// client-go pings a connection that has been silent for the first, and gives it up after the second.
pub const HELD_IDLE: Millis = 30_000;
pub const HELD_PING_TIMEOUT: Millis = 15_000;

/// One request. The record's own time is when it ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub route: Route,
    pub start: Millis,
    /// How long after its place in the schedule the request began.
    pub late: Millis,
    #[serde(default, skip_serializing_if = "RegisterId::is_first")]
    pub register: RegisterId,
    /// The value swapped in, which no other probe writes. Absent for a consistent read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub write: Option<u64>,
    pub result: ProbeResult,
}

impl Probe {
    pub fn answer(&self) -> Option<&Answer> {
        match &self.result {
            ProbeResult::Ok(answer) => Some(answer),
            ProbeResult::Failed(_) => None,
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.result, ProbeResult::Failed(_))
    }

    /// Whether etcd has acknowledged a write.
    pub fn has_written(&self) -> bool {
        self.write.is_some() && !self.has_failed()
    }
}

/// The first register is the one that is watched, and takes every write unless an earlier one is still under way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RegisterId(pub u8);

impl RegisterId {
    pub const FIRST: Self = Self(0);

    pub fn is_first(&self) -> bool {
        *self == Self::FIRST
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Route {
    /// Through the endpoint, on a connection of its own.
    New,
    /// Through the endpoint, on a connection that is kept open.
    Reused,
    /// Through the endpoint, on one HTTP/2 connection that is held as client-go holds it.
    Held,
    /// Straight to one machine's API server.
    Server(MachineName),
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("new connections to the endpoint"),
            Self::Reused => f.write_str("reused connections to the endpoint"),
            Self::Held => f.write_str("a held HTTP/2 connection to the endpoint"),
            Self::Server(machine) => write!(f, "the API server on {machine}"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ProbeResult {
    Ok(Answer),
    Failed(ErrorKind),
}

/// The register as an API server returned it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub value: u64,
    /// The value that `value` replaced.
    pub previous: u64,
    /// The etcd revision at which `value` was written.
    pub revision: u64,
}

named_enum! {
    ErrorKind {
        /// No connection was made, so the request was never sent.
        Unreachable = "unreachable",
        Timeout = "timeout",
        /// The connection broke, as with EOF or a reset.
        Dropped = "dropped",
        LeaderChanged = "leader-changed",
        EtcdTimeout = "etcd-timeout",
        /// The server says that the register does not exist.
        Missing = "missing",
        /// Any other error status.
        Rejected = "rejected",
    }
}
