//! Makes a cluster from nothing: `kubeadm init`, the add-ons, then the joins.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::scenario::{Program, Scenario};
use rollcage_engine::wait::within;

use super::{ExternalEtcd, Origin, Restorable};
use crate::access::Access;
use crate::add_ons;
use crate::kubeadm::{self, Join};
use crate::machine::{Bootstrap, Machine};
use crate::machines::MachineService;

const KUBEADM_LIMIT: Duration = Duration::from_secs(330);

pub struct Kubeadm;

#[async_trait]
impl Origin for Kubeadm {
    async fn create(&self, service: &Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Access> {
        boot(service, scenario).await?;
        build(service, scenario, fixtures, &service.with(Program::Kubelet)).await
    }
}

#[async_trait]
impl Restorable for Kubeadm {
    fn recipe(&self, service: &MachineService, scenario: &Scenario) -> Option<String> {
        let (address, container) = (service.network.subnet.machines().next()?, service.network.engine.named(""));
        let first = Machine::new("cp1".into(), address, container, scenario.initial().machine);
        let Bootstrap { files, commands, .. } = service.site.init(&first, &[], "", scenario.rollout.cloud_init);
        Some(format!("kubeadm {files:?} {commands:?}"))
    }

    async fn boot(&self, service: &Arc<MachineService>, scenario: &Scenario, _: &Dir<'_>, _: &Path) -> Result<()> {
        boot(service, scenario).await
    }

    async fn prepare(&self, service: &Arc<MachineService>, scenario: &Scenario, machine: &Machine) -> Result<()> {
        if machine.spec.pre_kubeadm_commands.is_empty() {
            return Ok(());
        }
        service
            .bootstrap(machine, service.site.init(machine, &[], "", scenario.rollout.cloud_init).before_kubeadm())
            .await?
    }
}

async fn boot(service: &Arc<MachineService>, scenario: &Scenario) -> Result<()> {
    for spec in scenario.initial().machines() {
        service.create(&spec).await?;
    }
    Ok(())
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
