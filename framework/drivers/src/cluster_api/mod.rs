//! Cluster API's stock controllers create the cluster and roll it, with Rollcage as their infrastructure provider.
//!
//! The driver does only what a user would: it edits objects, and reads their status.

pub mod blueprint;
mod in_place;
mod origin;
pub mod provider;
mod rollout;
pub mod status;
pub mod surroundings;
mod upgrade;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use kube::ResourceExt;
use kube::api::DeleteParams;
use rollcage_cluster::Cluster;
use rollcage_cluster::changes::Changes;
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::management::Management;
use rollcage_cluster::management::objects::{Kind, REQUEST_LIMIT};
use rollcage_core::history::Claim;
use rollcage_core::scenario::{self, ClusterSpec, Pool, Scenario};
use rollcage_engine::wait::within;
use rollcage_recorder::DriverSwitch;
use serde_json::Value;

use crate::driver::Driver;
use blueprint::{Blueprint, Site};
use upgrade::ManagersUpgrade;

pub use origin::Managed;

pub struct ClusterApi {
    scenario: Scenario,
    blueprint: Blueprint,
    /// With `force`, the moment that outdates every machine of the first cluster.
    forced_after: OnceLock<jiff::Timestamp>,
    /// It outlasts an attempt that is given up.
    upgrade: OnceLock<ManagersUpgrade>,
}

impl ClusterApi {
    pub fn new(scenario: &Scenario) -> Self {
        let (forced_after, upgrade) = Default::default();
        Self { scenario: scenario.clone(), blueprint: Blueprint::new(scenario), forced_after, upgrade }
    }
}

#[async_trait]
impl Driver for ClusterApi {
    fn remarks(&self) -> Vec<String> {
        let block = &self.scenario.rollout.cluster_api;
        let managers = match &block.source {
            Some(source) => format!("Cluster API is built from {source}"),
            None => format!("Cluster API is the stock release {}", block.release()),
        };
        let has_own_check = block.written.iter().any(|object| object.to_string().contains("ealthCheck\""));
        let check = match self.scenario.rollout.node_startup_timeout {
            Some(timeout) => format!("a MachineHealthCheck of {timeout}"),
            None if has_own_check => "your own health checks".into(),
            None => "no MachineHealthCheck".into(),
        };
        let host = block.host_version(self.scenario.cluster.version);
        let home = match block.management {
            scenario::Management::Bare => None,
            scenario::Management::Kind => Some(format!("the managers run in a kind cluster on {host}")),
            scenario::Management::SelfHosted => Some("the managers run in the cluster that they roll".into()),
        };
        let when = block.upgrade_when.map_or("before the rollout".into(), |when| format!("at {when}"));
        let upgrade = block.upgrade_to.map(|to| format!("the managers are upgraded to {to} {when}"));
        let in_place = block.in_place.then(|| "Rollcage's extension updates machines in place".into());
        let notes = [Some(format!("{managers}, with {check}")), home, upgrade, in_place];
        notes.into_iter().flatten().chain(self.blueprint.overrides()).collect()
    }

    async fn roll(&self, cluster: Arc<Cluster>, goal: ClusterSpec, _: &DriverSwitch) -> Claim {
        self.follow_rollout(&cluster, &goal).await.unwrap_or_else(|error| crate::driver::own_failure(&cluster, &error))
    }

    async fn intervene(&self, cluster: &Cluster) -> Result<Option<String>> {
        let management = management(cluster)?;
        let Some(listing) = unless_down(management, management.list().await)? else { return Ok(None) };
        let stuck = cluster.recorder.world(|world| {
            let view = world.live().rev().find(|view| view.is_new && world.defect(view).is_some())?;
            let mut objects = listing.machine_objects().into_iter();
            objects.find(|(_, object)| object.machine.as_ref() == Some(&view.name) && !object.deleting)
        });
        let Some((name, object)) = stuck else { return Ok(None) };
        let deletion =
            within(REQUEST_LIMIT, management.api(Kind::Machine).delete(&name, &DeleteParams::default())).await;
        let step = format!("delete the Machine {name} ({})", object.machine.unwrap_or_default());
        Ok(unless_down(management, deletion)?.map(|_| step))
    }
}

fn management(cluster: &Cluster) -> Result<&Arc<Management>> {
    cluster.management.as_ref().context("the run has no management plane")
}

/// A failed request is an error only where the rollout cannot be its cause.
fn unless_down<T>(management: &Management, outcome: Result<T>) -> Result<Option<T>> {
    if management.may_be_down() { Ok(outcome.ok()) } else { outcome.map(Some) }
}

fn site(machines: &MachineService, forced_after: Option<jiff::Timestamp>) -> Site {
    let etcd = machines.list().into_iter().filter(|machine| machine.pool() == Pool::Etcd).map(|it| it.address);
    Site { subnet: Some(machines.network.subnet), etcd: etcd.collect(), forced_after, dns_tag: None }
}

async fn apply_all(management: &Management, objects: &[Value]) -> Result<()> {
    for object in objects {
        let applied = management.apply(object).await?;
        // A Cluster is refused, or left unchecked, until the controller has worked out its class's variables.
        let is_ready = || async {
            let class = within(REQUEST_LIMIT, management.api(Kind::ClusterClass).get(&applied.name_any())).await?;
            let is_seen = class.data["status"]["observedGeneration"].as_i64() >= class.metadata.generation;
            ensure!(is_seen, "the controller has not accepted the ClusterClass; see logs/managers");
            Ok(())
        };
        if object["kind"] == "ClusterClass" {
            let changes = Changes::of(&management.client, [management.api(Kind::ClusterClass).resource_url()]);
            changes.until(REQUEST_LIMIT, is_ready).await?;
        }
    }
    Ok(())
}

/// Whether the API server has turned an object down for what it says.
fn is_refusal(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if [400, 403, 422].contains(&status.code))
}
