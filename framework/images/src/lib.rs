//! Images, built from packages, Go modules and Kubernetes' downloads.
//!
//! Building needs the network, and an engine only on a host with no mmdebstrap. Loading needs the engine and no network.
//!
//! This crate is internal to Rollcage and has no stable API.

mod build_container;
mod builder;
mod bundle;
mod cache;
mod fitness;
mod go;
mod kind;
mod kubernetes;
mod layer;
mod managers;
mod oci;
mod packages;
pub mod registry;
mod set;
mod staging;
mod tool;
mod toolchain;

pub use cache::Cache;
pub use fitness::check_tools;
pub use kubernetes::{Defaults, Unobtainable};
pub use layer::{NODE_PROGRAMS, POD_PROGRAMS};
pub use managers::{MANAGERS, ManagerObjects, ManagerSource};
pub use set::{ImageSet, ManagerNeeds, Managers, Needs, REGISTRY_HOST, etcd_tag, package_version};
pub use staging::Staging;
