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

use crate::access::Access;
use crate::cluster::Cluster;
use crate::machines::MachineService;

pub use attached::Attached;
pub use external_etcd::ExternalEtcd;
pub use kind::Kind;
pub use kubeadm::Kubeadm;
pub use snapshots::{Restorable, Snapshots, Snapshotted};

/// It must outlive the cluster that it makes.
#[async_trait]
pub trait Origin: Send + Sync {
    /// Makes or finds the machines, and the cluster on them.
    async fn create(&self, service: &Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Access>;

    /// Adds what belongs to one run alone, which a restored cluster needs too.
    async fn complete(&self, cluster: Cluster, _scenario: &Scenario) -> Result<Cluster> {
        Ok(cluster)
    }

    /// Drops what it keeps for later runs, since the cluster has turned out unhealthy.
    fn discard(&self) {}

    /// Stops acting on the machines, and saves the logs of what it runs beside them, also after a creation that failed.
    async fn finish(&self, _logs: &Path) {}
}

impl dyn Origin {
    pub async fn cluster(
        &self,
        service: Arc<MachineService>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
    ) -> Result<Cluster> {
        let access = self.create(&service, scenario, fixtures).await?;
        if let Some(size) = scenario.cluster.etcd_data {
            crate::add_ons::plant_data(&access, &service, size).await?;
        }
        self.complete(Cluster::new(service, access), scenario).await
    }
}
