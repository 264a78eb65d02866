//! The history: timestamped facts, and what can be worked out from them.

mod cluster_api;
mod events;
mod fact;
mod format;
mod probe;
mod progress;
mod redact;
mod world;

pub use cluster_api::{Condition, MachineObject};
pub use events::EventLog;
pub use fact::*;
pub use format::{FORMAT_VERSION, Header, Record, read};
pub use probe::{Answer, ErrorKind, PROBE_TIMEOUT, Probe, ProbeResult, Route};
pub use progress::Progress;
pub use redact::{redact, redacted_json};
pub use world::{MachineView, World};
