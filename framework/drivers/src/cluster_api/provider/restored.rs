//! Takes over the machines of a snapshot, whose objects the management cluster has already.

use std::sync::Arc;

use anyhow::{Context, Result};
use kube::ResourceExt;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::management::Management;
use rollcage_cluster::management::objects::{Kind, machine_name};
use rollcage_core::scenario::CloudInit;

use super::cloud_config::CloudConfig;
use super::machine::{OWNER, required_bootstrap_data};
use super::owner;

/// Ties restored machines to their objects.
pub async fn adopt(service: &MachineService, management: &Management) -> Result<()> {
    for object in management.all(Kind::RollcageMachine).await? {
        service.tag(machine_name(&object).context("a saved Machine has no provider ID")?, OWNER, &object.name_any());
    }
    Ok(())
}

/// Gives a machine that is being restored its files, and runs its commands up to kubeadm.
pub async fn prepare(
    service: &Arc<MachineService>,
    management: &Management,
    machine: &Machine,
    on_failure: CloudInit,
) -> Result<()> {
    let objects = management.all(Kind::RollcageMachine).await?;
    let object = objects.iter().find(|object| machine_name(object) == Some(&machine.name));
    let name = object.and_then(|object| owner(object, Kind::Machine)).context("it has no saved Machine")?;
    let data = required_bootstrap_data(management, &management.api(Kind::Machine).get(name).await?).await?;
    let config = CloudConfig::read(&data, &machine.name, machine.address)?;
    let bootstrap = config.install(&machine.container, on_failure).await?;
    service.bootstrap(machine, bootstrap.before_kubeadm()).await?
}
