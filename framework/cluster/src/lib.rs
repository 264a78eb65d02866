//! A cluster: its machines, endpoint and credentials, what is planted in it, and the origins that make one.
//!
//! This crate is internal to Rollcage and has no stable API.

pub mod access;
pub mod add_ons;
pub mod changes;
mod cluster;
pub mod endpoint;
mod existing;
mod explain;
mod kind;
mod kind_names;
pub mod kubeadm;
pub mod logs;
pub mod machine;
pub mod machines;
pub mod management;
pub mod network;
pub mod objects;
pub mod origins;
pub mod plants;
mod secrets;
pub mod ssh;
pub mod subnet;
mod toolbox;

pub use cluster::Cluster;
pub use existing::Existing;
pub use explain::explain;
pub use kind::KindVersion;
pub use kind_names::machines_of;
pub use objects::NAMESPACE;
pub use toolbox::{INVENTORY, Inventory, Toolbox};
