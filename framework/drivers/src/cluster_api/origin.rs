//! Has the controllers build a cluster from nothing.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_trait::async_trait;
use include_dir::Dir;
use rollcage_cluster::access::Access;
use rollcage_cluster::machine::BootstrapState;
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::management::objects::Kind;
use rollcage_cluster::management::{CLUSTER, Management, NAMESPACE};
use rollcage_cluster::origins::{ExternalEtcd, Origin, plant_data};
use rollcage_cluster::{Cluster, add_ons, objects};
use rollcage_core::history::Fact;
use rollcage_core::scenario::{ClusterSpec, MachineSpec, Pool, Scenario};
use rollcage_engine::wait::until;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::{ClusterApi, apply, provider, status, surroundings};

const MACHINE_LIMIT: Duration = Duration::from_secs(330);

#[derive(Default)]
pub struct Managed {
    management: OnceLock<Arc<Management>>,
    provider: OnceLock<AbortOnDropHandle<()>>,
}

#[async_trait]
impl Origin for Managed {
    async fn finish(&self, logs: &Path) {
        self.provider.get().into_iter().for_each(AbortOnDropHandle::abort);
        if let Some(management) = self.management.get() {
            management.save_logs(logs).await;
        }
    }

    async fn create(&self, service: Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Cluster> {
        let (driver, rollout, spec) = (ClusterApi::new(scenario), &scenario.rollout, scenario.initial());
        let image = service.images.managers().context("the managers were not built")?;
        let started = Management::start(&service.network, image, rollout.bootstrap_token_ttl).await?;
        let management = self.management.get_or_init(|| Arc::new(started));
        let (version, say) = (management.version(), |reason: String| service.recorder.record(Fact::Waiting { reason }));
        say(format!("starting the managers, whose layer is {:.12}", management.digest));
        let installation = management.install(provider::definitions(version), driver.control_plane.api);
        let (_, _pulls) = tokio::try_join!(installation, boot_spares(&service, &spec))?;
        add_ons::publish_images(&service, &service.list()[0], scenario).await?;
        start_external_etcd(&service, management, &spec).await?;
        let provider =
            tokio::spawn(provider::run(service.clone(), management.clone(), rollout.cloud_init, spec.machine.programs));
        let _ = self.provider.set(AbortOnDropHandle::new(provider));

        let infrastructure = surroundings::object(version, Kind::RollcageCluster, CLUSTER, json!({}));
        apply(management, Kind::RollcageCluster, &infrastructure).await?;
        driver.request(management, &service, &spec).await?;
        apply(management, Kind::Cluster, &surroundings::cluster(version)).await?;

        for count in 1..=spec.control_planes {
            say(format!("Cluster API sets up machine {count} of {}", spec.control_planes));
            let is_booted =
                || service.list().get(count - 1).is_some_and(|machine| machine.bootstrap == BootstrapState::Done);
            await_controllers(&service, management, is_booted).await?;
            if count == 1 {
                add_ons::install(&service, &service.list()[0], scenario, fixtures).await?;
            }
        }
        let first = service.list().into_iter().next().context("a cluster needs a control plane")?;
        let access = Access::read(&service.network.engine, &first).await?;

        if let Some(size) = scenario.cluster.etcd_data {
            plant_data(&access, &service, size).await?;
        }
        if let Some(timeout) = rollout.node_startup_timeout {
            apply(management, Kind::MachineHealthCheck, &surroundings::health_check(version, timeout)).await?;
        }
        Ok(Cluster { management: Some(management.clone()), ..Cluster::new(service.clone(), access) })
    }
}

/// Boots the first machines ahead of the controllers' request, and returns the pulls that are still under way.
///
/// The controllers try to reach a new cluster only every 30 s, so a slow first machine costs a whole round.
async fn boot_spares(service: &Arc<MachineService>, spec: &ClusterSpec) -> Result<AbortOnDropHandle<()>> {
    let bare = MachineSpec::bare(spec.machine.programs, spec.machine.release.clone());
    service.pull_images(&service.create(&bare).await?).await?;
    let mut others = Vec::new();
    for _ in 1..spec.control_planes {
        others.push(service.create(&bare).await?);
    }
    let machines = service.clone();
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        for machine in others {
            // The provider pulls again whatever this does not get.
            let _ = machines.pull_images(&machine).await;
        }
    })))
}

/// The controllers take its certificates from Secrets with these names, and hand them to each machine.
async fn start_external_etcd(service: &Arc<MachineService>, management: &Management, spec: &ClusterSpec) -> Result<()> {
    let (member, count) = spec.pool(Pool::Etcd);
    for _ in 0..count {
        service.create(&member).await?;
    }
    let [(_, authority), (_, certificate), (_, key)] = &ExternalEtcd::start(service).await?.client_files[..] else {
        return Ok(());
    };
    for (name, data) in [
        ("etcd", json!({"tls.crt": authority})),
        ("apiserver-etcd-client", json!({"tls.crt": certificate, "tls.key": key})),
    ] {
        let metadata =
            json!({"name": format!("{CLUSTER}-{name}"), "labels": {"cluster.x-k8s.io/cluster-name": CLUSTER}});
        let secret = json!({"metadata": metadata, "type": "cluster.x-k8s.io/secret", "stringData": data});
        objects::create(&management.client, &format!("/api/v1/namespaces/{NAMESPACE}/secrets"), &secret).await?;
    }
    Ok(())
}

/// A machine that fails ends the wait at once.
async fn await_controllers(
    service: &MachineService,
    management: &Management,
    is_reached: impl Fn() -> bool,
) -> Result<()> {
    let look = || async {
        let failure = service.list().into_iter().find_map(|machine| match machine.bootstrap {
            BootstrapState::Failed(cause) => Some(anyhow!("cannot set up {}: {cause}", machine.name)),
            _ => None,
        });
        if let Some(failure) = failure.or(service.recorder.check().err()) {
            return Ok(Err(failure));
        }
        ensure!(is_reached());
        Ok(Ok(()))
    };
    if let Ok(outcome) = until(MACHINE_LIMIT, look).await {
        return outcome;
    }
    let listing = management.list().await?;
    bail!("Cluster API did not build the cluster: {}", status::obstacles(&listing.control_plane, &listing.machines))
}
