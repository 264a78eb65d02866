//! The history: timestamped facts, and what can be worked out from them.

mod cluster_api;
mod components;
mod events;
mod fact;
mod format;
mod member_id;
mod migrate;
mod probe;
mod progress;
mod stock;
mod victim;
mod work;
mod world;

pub use cluster_api::{Condition, MachineObject};
pub use components::{Component, Components, started};
pub use events::EventLog;
pub use fact::*;
pub use format::{FORMAT_VERSION, Goal, Header, ProbeKind, Record, read};
pub use member_id::MemberId;
pub use probe::{
    Answer, ErrorKind, HELD_IDLE, HELD_PING_TIMEOUT, PROBE_TIMEOUT, Probe, ProbeResult, RegisterId, Route,
};
pub use progress::Progress;
pub use stock::{Budget, GuardedPod, Readiness, Settings, Stock, StoredObject};
pub use victim::Victim;
pub use work::{TASK_LIMIT, Task, TaskResult};
pub use world::{MachineView, World};

pub use crate::machine::MachineName;
pub use crate::scenario::{Act, Effect, Part};
