//! Cluster API's stock controllers create the cluster and roll it, with Rollcage as their infrastructure provider.
//!
//! The driver does only what a user would: it writes a KubeadmControlPlane, and reads its status.

pub mod control_plane;
mod editor;
mod origin;
pub mod provider;
mod rollout;
pub mod status;
pub mod surroundings;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use async_trait::async_trait;
use kube::api::{DeleteParams, Patch, PatchParams};
use rollcage_cluster::Cluster;
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::management::Management;
use rollcage_cluster::management::objects::{Kind, REQUEST_LIMIT};
use rollcage_cluster::objects::text;
use rollcage_core::history::Claim;
use rollcage_core::scenario::{ClusterSpec, Pool, Rollout, Scenario};
use rollcage_engine::wait::within;
use rollcage_recorder::DriverSwitch;
use serde_json::Value;

use crate::driver::Driver;
use control_plane::ControlPlane;

pub use origin::Managed;

pub struct ClusterApi {
    rollout: Rollout,
    control_plane: ControlPlane,

    /// With `force`, the moment that outdates every machine of the first cluster.
    forced_after: OnceLock<jiff::Timestamp>,
}

impl ClusterApi {
    pub fn new(scenario: &Scenario) -> Self {
        let control_plane = ControlPlane::new(scenario);
        Self { rollout: scenario.rollout.clone(), control_plane, forced_after: OnceLock::new() }
    }

    async fn note_first_machines(&self, management: &Management) -> Result<()> {
        if self.rollout.force && self.forced_after.get().is_none() {
            // By the API server's clock, which need not be this host's.
            let made =
                management.list().await?.machines.into_iter().filter_map(|machine| machine.metadata.creation_timestamp);
            let _ =
                self.forced_after.set(made.max().context("there is no Machine")?.0 + std::time::Duration::from_secs(1));
        }
        Ok(())
    }

    /// Asks for a control plane. Returns the generation of that request.
    async fn request(&self, management: &Management, machines: &MachineService, spec: &ClusterSpec) -> Result<i64> {
        let template = surroundings::machine_template(management.version(), &spec.machine.release);
        apply(management, Kind::RollcageMachineTemplate, &template).await?;
        let mut object = self.control_plane.object(spec, self.forced_after.get().copied());
        let etcd = Vec::from_iter(
            machines.list().into_iter().filter(|machine| machine.pool() == Pool::Etcd).map(|machine| machine.address),
        );
        if !etcd.is_empty() {
            let external = rollcage_cluster::kubeadm::external_etcd(&etcd);
            object["spec"]["kubeadmConfigSpec"]["clusterConfiguration"]["etcd"] =
                serde_json::json!({"external": external});
        }
        apply(management, Kind::KubeadmControlPlane, &object).await
    }
}

#[async_trait]
impl Driver for ClusterApi {
    fn remarks(&self) -> Vec<String> {
        let block = &self.rollout.cluster_api;
        let managers = match &block.source {
            Some(source) => format!("Cluster API is built from {source}"),
            None => format!("Cluster API is the stock release {}", block.release()),
        };
        let check = match self.rollout.node_startup_timeout {
            Some(timeout) => format!("a MachineHealthCheck of {timeout}"),
            None => "no MachineHealthCheck".into(),
        };
        let overrides = self.control_plane.overrides.iter().map(|change| format!("controlPlane: {change}"));
        [format!("{managers}, with {check}")].into_iter().chain(overrides).collect()
    }

    async fn roll(&self, cluster: Arc<Cluster>, goal: ClusterSpec, _: &DriverSwitch) -> Claim {
        self.follow_rollout(&cluster, &goal).await.unwrap_or_else(|error| crate::driver::own_failure(&cluster, &error))
    }

    async fn intervene(&self, cluster: &Cluster) -> Result<Option<String>> {
        let management = management(cluster)?;
        let objects = management.list().await?.machine_objects();
        let stuck = cluster.recorder.world(|world| {
            let view = world.live().rev().find(|view| view.is_new && world.defect(view).is_some())?;
            objects.into_iter().find(|(_, object)| object.machine.as_ref() == Some(&view.name) && !object.deleting)
        });
        let Some((name, object)) = stuck else { return Ok(None) };
        within(REQUEST_LIMIT, management.api(Kind::Machine).delete(&name, &DeleteParams::default())).await?;
        Ok(Some(format!("delete the Machine {name} ({})", object.machine.unwrap_or_default())))
    }
}

fn management(cluster: &Cluster) -> Result<&Management> {
    cluster.management.as_deref().context("the run has no management plane")
}

/// Creates or changes an object, in the API version that it is written in. Returns its generation.
async fn apply(management: &Management, kind: Kind, object: &Value) -> Result<i64> {
    let written =
        text(&object["apiVersion"]).rsplit('/').next().and_then(rollcage_core::cluster_api::ApiVersion::from_name);
    let api = management.api_in(kind, written.context("the object has no API version")?);
    let parameters = PatchParams::apply("rollcage").force().validation_strict();
    let applied =
        within(REQUEST_LIMIT, api.patch(text(&object["metadata"]["name"]), &parameters, &Patch::Apply(object))).await;
    Ok(applied.with_context(|| format!("cannot apply the {kind:?}"))?.metadata.generation.unwrap_or_default())
}
