//! Rollcage as an infrastructure provider: the controllers of RollcageCluster and RollcageMachine.

pub mod cloud_config;
mod cluster;
mod machine;
mod report;
mod restored;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, TryFutureExt};
use kube::ResourceExt;
use kube::api::{DynamicObject, Patch, PatchParams};
use kube::runtime::controller::Action;
use kube::runtime::reflector::ObjectRef;
use kube::runtime::{Controller, watcher};
use rollcage_cluster::explain;
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::management::objects::Kind;
use rollcage_cluster::management::{LONGEST_SILENCE, Management, NAMESPACE};
use rollcage_core::cluster_api::ApiVersion;
use rollcage_core::scenario::{CloudInit, Programs};
use rollcage_core::secrets::redact;
use serde_json::{Value, json};

pub use restored::{adopt, prepare};

/// No change to an object tells of a machine's state or a Cluster's pause, so both are looked at again.
const LOOK_AGAIN: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(500);
const PAUSED: &str = "cluster.x-k8s.io/paused";

struct Provider {
    service: Arc<MachineService>,
    management: Arc<Management>,
    on_failure: CloudInit,
    /// What a control plane runs.
    programs: Programs,
}

/// The controller runtime wants an error of a concrete type.
type Failure = std::io::Error;

/// The CustomResourceDefinitions, to the contract of this version.
pub fn definitions(version: ApiVersion) -> Vec<Value> {
    let define = |kind: Kind| {
        let resource = kind.resource(version);
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": format!("{}.{}", resource.plural, resource.group),
                "labels": {format!("cluster.x-k8s.io/{version}"): version},
            },
            "spec": {
                "group": resource.group,
                "scope": "Namespaced",
                "names": {"kind": resource.kind, "plural": resource.plural},
                "versions": [{
                    "name": version,
                    "served": true,
                    "storage": true,
                    "subresources": {"status": {}},
                    "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
                }],
            },
        })
    };
    Kind::OF_PROVIDER.map(define).into()
}

/// Reconciles until it is dropped.
pub async fn run(service: Arc<MachineService>, management: Arc<Management>, on_failure: CloudInit, programs: Programs) {
    let provider = Arc::new(Provider { service, management, on_failure, programs });
    let (management, config) =
        (&provider.management, watcher::Config::default().timeout(LONGEST_SILENCE.as_secs() as u32 - 10));
    let resource = |kind: Kind| management.resource(kind);
    let controller = |kind| Controller::new_with(management.api(kind), config.clone(), resource(kind));
    let own = resource(Kind::RollcageMachine);
    let infrastructure_of = move |machine: DynamicObject| {
        Some(
            ObjectRef::new_with(machine.data["spec"]["infrastructureRef"]["name"].as_str()?, own.clone())
                .within(NAMESPACE),
        )
    };
    let failure = |error: anyhow::Error| Failure::other(explain(&error));
    let clusters = controller(Kind::RollcageCluster).run(
        move |object, provider| cluster::reconcile(object, provider).map_err(failure),
        retry,
        provider.clone(),
    );
    let machines = controller(Kind::RollcageMachine)
        .watches_with(management.api(Kind::Machine), resource(Kind::Machine), config.clone(), infrastructure_of)
        .run(move |object, provider| machine::reconcile(object, provider).map_err(failure), retry, provider.clone());
    tokio::join!(clusters.count(), machines.count());
}

/// Conflicts are routine, and faults make machines fail commands, so errors are only logged.
fn retry(object: Arc<DynamicObject>, error: &Failure, provider: Arc<Provider>) -> Action {
    let folder = provider.service.logs.join("managers");
    let line = format!("{} {}: {}", jiff::Timestamp::now(), object.name_any(), redact(&error.to_string()));
    let _ = std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::File::options().create(true).append(true).open(folder.join("provider.log")))
        .and_then(|mut log| writeln!(log, "{line}"));
    Action::requeue(RETRY)
}

impl Provider {
    async fn patch(&self, kind: Kind, object: &DynamicObject, change: Value) -> Result<()> {
        self.management.api(kind).patch(&object.name_any(), &PatchParams::default(), &Patch::Merge(change)).await?;
        Ok(())
    }

    async fn is_paused(&self, object: &DynamicObject) -> Result<bool> {
        let cluster = self.management.all(Kind::Cluster).await?.pop();
        Ok(object.annotations().contains_key(PAUSED)
            || cluster.is_some_and(|cluster| cluster.data["spec"]["paused"] == true))
    }
}

fn owner(object: &DynamicObject, kind: Kind) -> Option<&str> {
    let found = object.owner_references().iter().find(|owner| owner.kind == format!("{kind:?}"));
    found.map(|owner| owner.name.as_str())
}
