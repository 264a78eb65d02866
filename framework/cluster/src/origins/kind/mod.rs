//! Has the real kind build a cluster, whose nodes become the run's first machines.

mod config;
mod launch;
mod origin;
mod version;

pub use origin::Kind;
pub use version::KindVersion;
