//! Has the controllers build a cluster from nothing.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::scenario::{ClusterSpec, MachineSpec, Scenario};
use rollcage_lab::access::Access;
use rollcage_lab::machines::BootstrapState;
use rollcage_lab::management::CLUSTER;
use rollcage_lab::management::objects::Kind;
use rollcage_lab::wait::until;
use rollcage_lab::{Cluster, Lab, add_ons, kubeadm};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::{ClusterApi, apply, management, provider, status, surroundings};

const MACHINE_LIMIT: Duration = Duration::from_secs(330);

impl ClusterApi {
    pub(super) async fn create_cluster(
        &self,
        lab: Arc<Lab>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
    ) -> Result<Cluster> {
        let (management, spec) = (management(&lab)?, scenario.initial());
        let (version, say) = (management.version(), |reason: String| lab.recorder.record(Fact::Waiting { reason }));
        say(format!("starting the managers, whose layer is {:.12}", management.digest));
        let installation = management.install(provider::definitions(version), self.control_plane.api);
        let (_, _pulls) = tokio::try_join!(installation, boot_spares(&lab, &spec))?;
        let provider = tokio::spawn(provider::run(lab.clone(), self.rollout.cloud_init));
        let _ = self.provider.set(AbortOnDropHandle::new(provider));

        let infrastructure = surroundings::object(version, Kind::RollcageCluster, CLUSTER, json!({}));
        apply(management, Kind::RollcageCluster, &infrastructure).await?;
        self.request(management, &spec).await?;
        apply(management, Kind::Cluster, &surroundings::cluster(version)).await?;

        for count in 1..=spec.control_planes {
            say(format!("Cluster API sets up machine {count} of {}", spec.control_planes));
            let is_booted =
                || lab.machines.list().get(count - 1).is_some_and(|machine| machine.bootstrap == BootstrapState::Done);
            await_controllers(&lab, is_booted).await?;
            if count == 1 {
                add_ons::install(&lab, &lab.machines.list()[0], scenario, fixtures).await?;
            }
        }
        let first = lab.machines.list().into_iter().next().context("a cluster needs a control plane")?;
        let access = Access::read(&lab.engine, &first).await?;

        if let Some(size) = scenario.cluster.etcd_data {
            kubeadm::plant_data(&access, &first, size).await?;
        }
        if let Some(timeout) = self.rollout.node_startup_timeout {
            apply(management, Kind::MachineHealthCheck, &surroundings::health_check(version, timeout)).await?;
        }
        if self.rollout.force {
            // By the API server's clock, which need not be this host's.
            let made =
                management.list().await?.machines.into_iter().filter_map(|machine| machine.metadata.creation_timestamp);
            let _ = self.forced_after.set(made.max().context("there is no Machine")?.0 + Duration::from_secs(1));
        }
        Ok(Cluster { lab: lab.clone(), access, inherited: Default::default() })
    }
}

/// Boots the first machines ahead of the controllers' request, and returns the pulls that are still under way.
///
/// The controllers try to reach a new cluster only every 30 s, so a slow first machine costs a whole round.
async fn boot_spares(lab: &Lab, spec: &ClusterSpec) -> Result<AbortOnDropHandle<()>> {
    let bare = MachineSpec::bare(spec.machine.release.clone());
    lab.machines.pull_images(&lab.machines.create(&bare).await?).await?;
    let mut others = Vec::new();
    for _ in 1..spec.control_planes {
        others.push(lab.machines.create(&bare).await?);
    }
    let machines = lab.machines.clone();
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        for machine in others {
            // The provider pulls again whatever this does not get.
            let _ = machines.pull_images(&machine).await;
        }
    })))
}

/// A machine that fails ends the wait at once.
async fn await_controllers(lab: &Lab, is_reached: impl Fn() -> bool) -> Result<()> {
    let look = || async {
        let failure = lab.machines.list().into_iter().find_map(|machine| match machine.bootstrap {
            BootstrapState::Failed(cause) => Some(anyhow!("cannot set up {}: {cause}", machine.name)),
            _ => None,
        });
        if let Some(failure) = failure.or(lab.recorder.check().err()) {
            return Ok(Err(failure));
        }
        ensure!(is_reached());
        Ok(Ok(()))
    };
    if let Ok(outcome) = until(MACHINE_LIMIT, look).await {
        return outcome;
    }
    let listing = management(lab)?.list().await?;
    bail!("Cluster API did not build the cluster: {}", status::obstacles(&listing.control_plane, &listing.machines))
}
