//! Settled clusters in the cache, which are quicker to restore than to build.

mod capture;
mod restore;
mod settled;
mod store;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::future::join_all;
use include_dir::Dir;
use rollcage_core::release::ImageSource;
use rollcage_core::scenario::{ProxyMode, Scenario};

use super::Origin;
use crate::access::Access;
use crate::cluster::Cluster;
use crate::machine::Machine;
use crate::machines::MachineService;
use crate::plants;

pub use store::Snapshots;

/// An origin whose work a snapshot can stand in for.
#[async_trait]
pub trait Restorable: Origin {
    /// All of its own that decides what the cluster is like. It has none for one that a snapshot cannot hold.
    fn recipe(&self, service: &MachineService, scenario: &Scenario) -> Option<String>;

    /// Adds what it keeps outside the machines to a snapshot.
    async fn save(&self, _service: &MachineService, _scenario: &Scenario, _snapshot: &Path) -> Result<()> {
        Ok(())
    }

    /// Starts the machines that it would make, with no cluster on them.
    async fn boot(
        &self,
        service: &Arc<MachineService>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        snapshot: &Path,
    ) -> Result<()>;

    /// Does to a booted machine what would come before kubeadm, since that may leave more than a snapshot holds.
    async fn prepare(&self, _service: &Arc<MachineService>, _scenario: &Scenario, _machine: &Machine) -> Result<()> {
        Ok(())
    }

    /// Takes charge of the restored cluster, which runs.
    async fn resume(&self, _service: &Arc<MachineService>, _scenario: &Scenario) -> Result<()> {
        Ok(())
    }
}

/// Restores the origin's cluster. Where there is no snapshot of it, the origin makes it, and one is kept.
pub struct Snapshotted<O> {
    pub origin: O,
    pub store: Arc<Snapshots>,
}

#[async_trait]
impl<O: Restorable> Origin for Snapshotted<O> {
    async fn create(&self, service: &Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Access> {
        let Self { origin, store } = self;
        let Some(inputs) = inputs(origin, service, scenario, fixtures).filter(|inputs| !store.is_barred(inputs)) else {
            return origin.create(service, scenario, fixtures).await;
        };
        if let Some(snapshot) = store.find(&inputs) {
            let restored = restore::restore(origin, service, scenario, fixtures, &snapshot).await;
            return restored.inspect_err(|_| store.discard()).context("cannot restore the snapshot");
        }
        let access = origin.create(service, scenario, fixtures).await?;
        capture::capture(self, service, scenario, &access, &inputs).await.map(|()| access)
    }

    async fn complete(&self, cluster: Cluster, scenario: &Scenario) -> Result<Cluster> {
        self.origin.complete(cluster, scenario).await
    }

    fn discard(&self) {
        self.store.discard();
    }

    async fn finish(&self, logs: &Path) {
        self.origin.finish(logs).await;
    }
}

/// Whether the cluster has only parts that a restore knows how to start.
fn can_hold(scenario: &Scenario) -> bool {
    let cluster = &scenario.cluster;
    !(cluster.external_etcd > 0
        || cluster.disable_default_cni
        || cluster.kube_proxy == Some(ProxyMode::None)
        || matches!(scenario.initial().machine.release.source, ImageSource::NodeImage(_)))
}

/// All that decides what the cluster is like, if it can have a snapshot. The addresses count, since certificates hold them.
fn inputs(
    origin: &impl Restorable,
    service: &MachineService,
    scenario: &Scenario,
    fixtures: &Dir<'_>,
) -> Option<String> {
    let spec = can_hold(scenario).then(|| scenario.initial())?;
    let (images, planted) = (&service.images, plants::render(service.network.subnet, scenario, fixtures).ok()?);
    let software = images.identify(&spec.machine.release);
    let own = (scenario.manifests(), scenario.endpoint_pod());
    let cluster =
        (spec, &service.site, scenario.cluster.endpoint, software, planted, own, origin.recipe(service, scenario)?);
    Some(format!("{} {cluster:?}", env!("CARGO_PKG_VERSION")))
}

async fn on_each(machines: &[Machine], script: &str) -> Result<()> {
    let outcomes = join_all(machines.iter().map(|machine| machine.container.sh(script, &[]))).await;
    outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))
}

fn file_of(machine: &Machine) -> String {
    format!("{}.tar.gz", machine.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_with_parts_that_a_restore_cannot_start_is_always_built() {
        let holds = |fields: &str| {
            let text = format!(
                "{{apiVersion: rollcage/v1, kind: Scenario, name: s, rollout: {{force: true}}, \
                  cluster: {{version: 1.34.3, {fields}}}}}"
            );
            can_hold(&rollcage_core::scenario::load("s", &text, &[]).unwrap())
        };
        for usual in ["workers: 1", "endpoint: lease", "images: [mine]", "preKubeadmCommands: [date]"] {
            assert!(holds(usual), "{usual}");
        }
        for own in ["externalEtcd: 3", "nodeImage: mine"] {
            assert!(!holds(own), "{own}");
        }
    }
}
