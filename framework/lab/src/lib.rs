//! The real things that a run is made of: the engine, images, machines, the endpoint and the cluster.
//!
//! This crate is internal to Rollcage and has no stable API.

pub mod access;
pub mod endpoint;
pub mod engine;
mod explain;
mod haproxy;
pub mod holds;
pub mod images;
pub mod kubeadm;
mod lab;
pub mod machines;
pub mod objects;
pub mod recorder;
pub mod registry;
pub mod runs;
pub mod subnet;
pub mod wait;

pub use explain::explain;
pub use lab::{Cluster, Lab};

/// Where Rollcage keeps its own objects in a cluster.
pub const NAMESPACE: &str = "rollcage";
/// The Service in front of the canary pods.
pub const CANARY_SERVICE: &str = "10.96.0.80";
