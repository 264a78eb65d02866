//! The kinds that the management plane holds, and the fields that are read from them in either API version.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, TypeMeta};
use kube::{Api, ResourceExt};
use rollcage_core::cluster_api::ApiVersion;
use rollcage_core::history::{Condition, MachineName, MachineObject};
use rollcage_engine::wait::{until_every, within};
use serde_json::{Value, json};

use super::bare::{LIMIT, POLL};
use super::{Management, NAMESPACE};
use crate::changes::Changes;
use crate::objects::{items, text};

pub const REQUEST_LIMIT: Duration = Duration::from_secs(12);
/// A provider ID is this and a machine's name.
pub const PROVIDER_PREFIX: &str = "rollcage://";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Cluster,
    ClusterClass,
    Machine,
    MachineDeployment,
    MachineHealthCheck,
    MachineSet,
    KubeadmConfigTemplate,
    KubeadmControlPlane,
    KubeadmControlPlaneTemplate,
    RollcageCluster,
    RollcageClusterTemplate,
    RollcageMachine,
    RollcageMachineTemplate,
}

impl Kind {
    pub const OF_PROVIDER: [Self; 4] =
        [Self::RollcageCluster, Self::RollcageClusterTemplate, Self::RollcageMachine, Self::RollcageMachineTemplate];

    pub fn group(self) -> &'static str {
        match self {
            Self::KubeadmConfigTemplate => "bootstrap.cluster.x-k8s.io",
            Self::KubeadmControlPlane | Self::KubeadmControlPlaneTemplate => "controlplane.cluster.x-k8s.io",
            kind if Self::OF_PROVIDER.contains(&kind) => "infrastructure.cluster.x-k8s.io",
            _ => "cluster.x-k8s.io",
        }
    }

    pub fn resource(self, version: ApiVersion) -> ApiResource {
        ApiResource::from_gvk(&GroupVersionKind::gvk(self.group(), version.name(), &format!("{self:?}")))
    }
}

/// A Cluster and its parts, as of one look.
pub struct Listing {
    pub cluster: DynamicObject,
    /// Absent until a ClusterClass has been made into one.
    pub control_plane: Option<DynamicObject>,
    pub deployments: Vec<DynamicObject>,
    pub sets: Vec<DynamicObject>,
    pub machines: Vec<DynamicObject>,
    pub infrastructure: Vec<DynamicObject>,
}

impl Management {
    pub fn resource(&self, kind: Kind) -> ApiResource {
        kind.resource(if Kind::OF_PROVIDER.contains(&kind) { self.contract() } else { self.version() })
    }

    pub fn api(&self, kind: Kind) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), NAMESPACE, &self.resource(kind))
    }

    /// For the kind and the version that an object is written in.
    pub(super) fn api_of(&self, namespace: Option<&str>, object: &Value) -> Result<Api<DynamicObject>> {
        let types = TypeMeta { api_version: text(&object["apiVersion"]).into(), kind: text(&object["kind"]).into() };
        let (client, resource) = (self.client.clone(), ApiResource::from_gvk(&types.try_into()?));
        Ok(match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        })
    }

    /// Creates or changes an object, and returns what the server has made of it.
    pub async fn apply(&self, object: &Value) -> Result<DynamicObject> {
        self.apply_in(Some(NAMESPACE), object).await
    }

    pub(super) async fn apply_in(&self, namespace: Option<&str>, object: &Value) -> Result<DynamicObject> {
        let (api, name) = (self.api_of(namespace, object)?, text(&object["metadata"]["name"]));
        let parameters = PatchParams::apply("rollcage").force().validation_strict();
        let applied = within(2 * REQUEST_LIMIT, api.patch(name, &parameters, &Patch::Apply(object))).await;
        applied.with_context(|| format!("cannot apply the {} {name}", text(&object["kind"])))
    }

    pub async fn all(&self, kind: Kind) -> Result<Vec<DynamicObject>> {
        Ok(within(REQUEST_LIMIT, self.api(kind).list(&Default::default())).await?.items)
    }

    pub async fn list(&self) -> Result<Listing> {
        let listing = async {
            // Each comes before what follows from it. A Machine outlives its infrastructure, and by then holds its ID.
            anyhow::Ok(Listing {
                cluster: self.all(Kind::Cluster).await?.pop().context("there is no Cluster")?,
                control_plane: self.all(Kind::KubeadmControlPlane).await?.pop(),
                deployments: self.all(Kind::MachineDeployment).await?,
                sets: self.all(Kind::MachineSet).await?,
                infrastructure: self.all(Kind::RollcageMachine).await?,
                machines: self.all(Kind::Machine).await?,
            })
        };
        within(REQUEST_LIMIT, listing).await
    }

    /// Of what a rollout's progress is read from.
    pub fn changes(&self) -> Changes {
        let kinds = [Kind::KubeadmControlPlane, Kind::MachineDeployment, Kind::Machine];
        Changes::of(&self.client, kinds.map(|kind| self.api(kind).resource_url().to_owned()))
    }

    /// Tries for as long as the managers' webhook, or a self-hosted API, may be away.
    pub async fn set_paused(&self, is_paused: bool) -> Result<()> {
        let attempt = || async {
            let (cluster, patch) = (self.list().await?.cluster, Patch::Merge(json!({"spec": {"paused": is_paused}})));
            within(REQUEST_LIMIT, self.api(Kind::Cluster).patch(&cluster.name_any(), &Default::default(), &patch)).await
        };
        until_every(POLL, LIMIT, attempt).await.map(drop)
    }

    /// Fails unless each controller that could make or delete a Machine says that it has paused.
    pub async fn check_paused(&self) -> Result<()> {
        let listing = self.list().await?;
        for object in listing.control_plane.iter().chain(&listing.deployments) {
            let status = &object.data["status"];
            // 1.9 and 1.10 keep conditions of the new style apart.
            let mut all = items(&status["conditions"]).iter().chain(items(&status["v1beta2"]["conditions"]));
            let is_paused = all.any(|condition| condition["type"] == "Paused" && condition["status"] == "True");
            ensure!(is_paused, "{} does not say that it is paused", object.name_any());
        }
        Ok(())
    }
}

impl Listing {
    pub fn machine_objects(&self) -> BTreeMap<String, MachineObject> {
        let describe = |machine: &DynamicObject| {
            let (spec, status) = (&machine.data["spec"], &machine.data["status"]);
            let is_own =
                |other: &&DynamicObject| other.metadata.name.as_deref() == spec["infrastructureRef"]["name"].as_str();
            let mut holders = self.infrastructure.iter().filter(is_own).chain([machine]);
            let object = MachineObject {
                machine: holders.find_map(machine_name).map(MachineName::from),
                node: status["nodeRef"]["name"].as_str().map(String::from),
                version: text(&spec["version"]).into(),
                phase: text(&status["phase"]).into(),
                deleting: machine.metadata.deletion_timestamp.is_some(),
                failure_domain: spec["failureDomain"].as_str().map(String::from),
            };
            Some((machine.metadata.name.clone()?, object))
        };
        self.machines.iter().filter_map(describe).collect()
    }

    /// One line for each.
    pub(super) fn all_conditions(&self) -> String {
        let kinds = [
            ("Cluster", std::slice::from_ref(&self.cluster)),
            ("KubeadmControlPlane", self.control_plane.as_slice()),
            ("MachineDeployment", &self.deployments),
            ("Machine", &self.machines),
        ];
        let mut lines = String::new();
        for (kind, object) in kinds.iter().flat_map(|(kind, objects)| objects.iter().map(move |object| (kind, object)))
        {
            for (name, Condition { status, reason, message }) in conditions(object) {
                let message = message.replace('\n', " ");
                lines += &format!("{kind}/{} {name}={status} {reason}: {message}\n", object.name_any());
            }
        }
        lines
    }
}

/// The machine that a Machine or a RollcageMachine stands for.
pub fn machine_name(object: &DynamicObject) -> Option<&str> {
    object.data["spec"]["providerID"].as_str()?.strip_prefix(PROVIDER_PREFIX)
}

pub fn is_worker(machine: &DynamicObject) -> bool {
    machine.labels().contains_key("cluster.x-k8s.io/set-name")
}

/// By type.
pub fn conditions(object: &DynamicObject) -> BTreeMap<String, Condition> {
    let read =
        |condition: &Value| Some((text(&condition["type"]).into(), serde_json::from_value(condition.clone()).ok()?));
    items(&object.data["status"]["conditions"]).iter().filter_map(read).collect()
}
