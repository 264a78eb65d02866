//! Runs the real kind, for the cluster under test or for Cluster API's managers.

pub(crate) mod config;
pub(crate) mod launch;
mod management;
mod version;

pub(crate) use management::management_node;
pub use version::KindVersion;
