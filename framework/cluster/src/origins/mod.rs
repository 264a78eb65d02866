//! The ways in which the cluster of a run comes to be.

mod attached;
mod external_etcd;
mod kind;
mod kubeadm;
mod snapshots;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use include_dir::Dir;
use rollcage_core::scenario::Scenario;

use crate::cluster::Cluster;
use crate::machines::MachineService;

pub use attached::Attached;
pub use external_etcd::ExternalEtcd;
pub use kind::Kind;
pub use kubeadm::{Kubeadm, plant_data};
pub use snapshots::Snapshots;

/// It must outlive the cluster that it makes.
#[async_trait]
pub trait Origin: Send + Sync {
    async fn create(&self, service: Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Cluster>;

    /// Drops what it keeps for later runs, since the cluster has turned out unhealthy.
    fn discard(&self) {}

    /// Stops acting on the machines, and saves the logs of what it runs beside them, also after a creation that failed.
    async fn finish(&self, _logs: &Path) {}
}
