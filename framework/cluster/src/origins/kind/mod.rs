//! Has the real kind build a cluster, whose nodes become the run's first machines.

mod config;
mod launch;
mod management;
mod origin;
mod version;

pub use management::management_node;
pub use origin::Kind;
pub use version::KindVersion;
