//! Makes a cluster from a snapshot, or else from nothing: `kubeadm init`, the add-ons, then the joins.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::scenario::{Program, Scenario, Size};
use rollcage_engine::wait::within;

use super::{ExternalEtcd, Origin, Snapshots};
use crate::access::Access;
use crate::add_ons;
use crate::cluster::Cluster;
use crate::kubeadm::{self, Join};
use crate::machine::{Bootstrap, Machine};
use crate::machines::MachineService;
use crate::origins::snapshots;

const KUBEADM_LIMIT: Duration = Duration::from_secs(330);
/// Well under etcd's limit for one request.
const BALLAST_VALUE: u64 = 512 << 10;

/// With no snapshots, it builds every cluster from nothing.
pub struct Kubeadm(pub Option<Snapshots>);

#[async_trait]
impl Origin for Kubeadm {
    async fn create(&self, service: Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Cluster> {
        for spec in scenario.initial().machines() {
            service.create(&spec).await?;
        }
        let machines = service.with(Program::Kubelet);
        let first = machines.first().context("a cluster needs a control plane")?;
        let init = service.site.init(first, &[], "", scenario.rollout.cloud_init);
        let inputs = snapshots::inputs(&service, scenario, fixtures, &init);
        let access = snapshots::restore_or(
            &service,
            self.0.as_ref().zip(inputs),
            &machines,
            build(&service, scenario, fixtures, &machines),
        )
        .await?;
        if let Some(size) = scenario.cluster.etcd_data {
            plant_data(&access, &service, size).await?;
        }
        Ok(Cluster::new(service, access))
    }

    fn discard(&self) {
        self.0.iter().for_each(Snapshots::discard);
    }
}

async fn build(
    service: &Arc<MachineService>,
    scenario: &Scenario,
    fixtures: &Dir<'_>,
    machines: &[Machine],
) -> Result<Access> {
    let (control_planes, workers) = machines.split_at(scenario.cluster.control_planes);
    let (first, others) = control_planes.split_first().context("a cluster needs a control plane")?;
    let (token, on_failure) = (kubeadm::new_token(), scenario.rollout.cloud_init);

    let initialize = async {
        let (etcd, ()) = tokio::try_join!(ExternalEtcd::start(service), service.pull_images(first))?;
        add_ons::publish_images(service, first, scenario).await?;
        let mut init = service.site.init(first, &etcd.addresses, &token, on_failure);
        init.files.extend(etcd.client_files);
        run(service, first, "kubeadm init", init).await?;
        add_ons::install(service, first, scenario, fixtures).await?;
        Access::read(&service.network.engine, first).await
    };
    // Init spends much of its time waiting, which the other machines use.
    let pull_ahead = async {
        for machine in others {
            service.pull_images(machine).await?;
        }
        Ok(())
    };
    let (access, ()) = tokio::try_join!(initialize, pull_ahead)?;

    let join = Join { access: &access, site: &service.site, token: &token, timeouts: &[], on_failure };
    tokio::try_join!(join_in_turn(service, &join, others), join_in_turn(service, &join, workers))?;
    // From here on, every token is the rollout's.
    first.container.sh("kubeadm token delete \"${1%.*}\"", &[&token]).await.context("cannot delete the first token")?;
    Ok(access)
}

async fn join_in_turn(service: &Arc<MachineService>, join: &Join<'_>, machines: &[Machine]) -> Result<()> {
    for machine in machines {
        run(service, machine, "kubeadm join", join.bootstrap(machine)).await?;
    }
    Ok(())
}

async fn run(service: &Arc<MachineService>, machine: &Machine, what: &str, bootstrap: Bootstrap) -> Result<()> {
    service.recorder.record(Fact::Waiting { reason: format!("{what} on {}", machine.name) });
    let outcome = within(KUBEADM_LIMIT, service.bootstrap(machine, bootstrap)).await.flatten();
    outcome.with_context(|| format!("cannot set up {}", machine.name))
}

/// The keys lie outside /registry, so that they weigh on etcd and not on the API servers.
pub async fn plant_data(access: &Access, service: &MachineService, Size(bytes): Size) -> Result<()> {
    let mut etcd = access.etcd(service.with(Program::Etcd).first().context("no machine runs etcd")?.address).await?;
    for offset in (0..bytes).step_by(BALLAST_VALUE as usize) {
        let value = vec![b'x'; BALLAST_VALUE.min(bytes - offset) as usize];
        etcd.put(format!("/rollcage/ballast/{offset}"), value, None).await.context("cannot plant `etcdData`")?;
    }
    Ok(())
}
