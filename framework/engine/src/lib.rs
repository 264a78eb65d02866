//! Containers, networks and programs on this host, and the cleaning up after them. It knows no Kubernetes.
//!
//! This crate is internal to Rollcage and has no stable API.

mod docker;
pub mod environment;
pub mod haproxy;
pub mod host;
pub mod journal;
pub mod output_log;
pub mod process_group;
mod run;
mod runs;
mod signals;
mod tls;
mod undoing;
pub mod wait;

pub use docker::{
    Archive, Container, ContainerSpec, Engine, FOLLOWER, Found, Inotify, Lines, SystemInfo, Tethered, has_cgroup_v2,
    is_engine_failure,
};
pub use run::{Run, selector};
pub use runs::Runs;
pub use signals::StopSignals;
pub use tls::choose_cryptography;
pub use undoing::undo;
