//! RollcageMachine: makes a machine, runs its bootstrap data, reports on it, and destroys it.
//!
//! As on a cloud, a machine is provisioned once it runs, whatever becomes of its bootstrap.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::api::DynamicObject;
use kube::runtime::controller::Action;
use kube::runtime::finalizer::{Event, finalizer};
use kube::{Api, ResourceExt};
use rollcage_cluster::explain;
use rollcage_cluster::machine::{BootstrapState, Machine};
use rollcage_cluster::management::objects::{Kind, PROVIDER_PREFIX, conditions, is_worker, machine_name};
use rollcage_cluster::management::{Management, NAMESPACE};
use rollcage_cluster::objects::text;
use rollcage_core::release::{ImageSource, Release};
use rollcage_core::scenario::{MachineSpec, Program};
use rollcage_core::secrets::redact;
use serde_json::{Value, json};

use super::cloud_config::CloudConfig;
use super::{Failure, LOOK_AGAIN, Provider, owner};

const FINALIZER: &str = "infrastructure.cluster.x-k8s.io/rollcagemachine";
/// Holds a Machine's deletion after its drain, until it has left the endpoint and the faults that are due are armed.
const HOOK: &str = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/rollcage";
/// The tag that ties a machine to its RollcageMachine, should the write of its provider ID fail.
pub(super) const OWNER: &str = "owner";
/// The tag of a machine whose kubelet waits for a cloud provider, until that has let its Node in.
const CLOUD: &str = "cloud-provider";
const ADMIT_NODE: &str = r#"
    kubectl() { command kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s "$@"; }
    taints=$(kubectl get node "$1" --output 'jsonpath={.spec.taints[*].key}')
    case $taints in *"$2"*) kubectl taint node "$1" "$2-" ;; esac"#;

pub async fn reconcile(object: Arc<DynamicObject>, provider: Arc<Provider>) -> Result<Action> {
    if provider.honour_pause(Kind::RollcageMachine, &object).await? {
        return Ok(Action::requeue(LOOK_AGAIN));
    }
    let api = provider.management.api(Kind::RollcageMachine);
    let act = async |event| {
        let outcome = match event {
            Event::Apply(object) => provider.provide(&object).await,
            Event::Cleanup(object) => provider.destroy(&object).await,
        };
        outcome.map(|()| Action::await_change()).map_err(|error| Failure::other(explain(&error)))
    };
    finalizer(&api, FINALIZER, object, act).await?;
    Ok(Action::requeue(LOOK_AGAIN))
}

/// For a Machine that has had its bootstrap data before.
pub(super) async fn required_bootstrap_data(management: &Management, request: &DynamicObject) -> Result<String> {
    bootstrap_data(management, request).await?.context("the bootstrap data is gone")
}

async fn bootstrap_data(management: &Management, request: &DynamicObject) -> Result<Option<String>> {
    let Some(name) = request.data["spec"]["bootstrap"]["dataSecretName"].as_str() else { return Ok(None) };
    let secret = Api::<Secret>::namespaced(management.client.clone(), NAMESPACE).get(name).await?;
    let value = secret.data.unwrap_or_default().remove("value").context("the bootstrap Secret has no value")?;
    Ok(Some(String::from_utf8(value.0)?))
}

impl Provider {
    fn machine_of(&self, object: &DynamicObject) -> Option<Machine> {
        self.service.list().into_iter().find(|machine| machine.tags.get(OWNER) == object.metadata.name.as_ref())
    }

    async fn provide(&self, object: &DynamicObject) -> Result<()> {
        let Some(name) = owner(object, Kind::Machine) else { return Ok(()) };
        let request = self.management.api(Kind::Machine).get(name).await?;
        let machine = match (self.machine_of(object), machine_name(object)) {
            (machine, _) if request.metadata.deletion_timestamp.is_some() => {
                return self.withdraw(&request, machine).await;
            }
            (Some(machine), _) => machine,
            (None, Some(lost)) => return self.fail(object, "UpdateError", &format!("{lost} no longer exists")).await,
            (None, None) => match bootstrap_data(&self.management, &request).await? {
                Some(data) => match self.create(object, &request, &data).await {
                    Ok(machine) => machine,
                    Err(error) => {
                        // What Rollcage cannot do must not be taken for what the controllers cannot.
                        self.service.recorder.fail(explain(&error));
                        return self.fail(object, "CreateError", &explain(&error)).await;
                    }
                },
                None => return Ok(()),
            },
        };

        if machine_name(object).is_none() {
            self.annotate(&request, json!("")).await?;
            let id = format!("{PROVIDER_PREFIX}{}", machine.name);
            self.patch(Kind::RollcageMachine, object, json!({"spec": {"providerID": id}})).await?;
        }
        self.describe(object, &machine).await?;
        if machine.bootstrap == BootstrapState::NotStarted {
            self.boot(&machine, &required_bootstrap_data(&self.management, &request).await?).await?;
        }
        if machine.tags.get(CLOUD).is_some_and(|state| state == "awaited") {
            self.admit(&machine).await;
        }
        Ok(())
    }

    /// Does the one thing of a cloud controller manager's that a Node needs. It fails until the Node is there.
    async fn admit(&self, machine: &Machine) {
        let servers = self.service.with(Program::ApiServer).into_iter();
        for server in servers.filter(|server| server.bootstrap == BootstrapState::Done) {
            if server
                .container
                .sh(ADMIT_NODE, &[&machine.name, "node.cloudprovider.kubernetes.io/uninitialized"])
                .await
                .is_ok()
            {
                return self.service.tag(&machine.name, CLOUD, "done");
            }
        }
    }

    async fn create(&self, object: &DynamicObject, request: &DynamicObject, data: &str) -> Result<Machine> {
        CloudConfig::read(data, "machine", self.service.network.subnet.endpoint())
            .context("cannot honour the bootstrap data")?;
        let version = text(&request.data["spec"]["version"]).parse().map_err(|cause: String| anyhow!(cause))?;
        let field = |name: &str| object.data["spec"][name].as_str().map(String::from);
        let image = field("nodeImage").map(ImageSource::NodeImage).or(field("binaries").map(ImageSource::Binaries));
        let etcd = field("etcd").and_then(|etcd| etcd.parse().ok());
        let programs = if is_worker(request) { self.programs.of_worker() } else { self.programs };
        let spec = MachineSpec::bare(
            programs,
            Release { source: image.unwrap_or(ImageSource::Packages), kubernetes: version, etcd },
        );
        let is_spare = |machine: &Machine| {
            !machine.is_new && machine.spec.programs == programs && !machine.tags.contains_key(OWNER)
        };
        let machine = match self.service.list().into_iter().find(is_spare) {
            Some(spare) => spare,
            None => self.service.create(&spec).await?,
        };
        self.service.tag(&machine.name, OWNER, &object.name_any());
        Ok(machine)
    }

    async fn boot(&self, machine: &Machine, data: &str) -> Result<()> {
        let mut config = CloudConfig::read(data, &machine.name, machine.address)?;
        if data.contains(CLOUD) {
            self.service.tag(&machine.name, CLOUD, "awaited");
        }
        config.add_to_init_configuration(&self.service.site.component_configurations());
        // kubeadm pulls again whatever this does not get.
        let _ = self.service.pull_images(machine).await;
        self.service.holds.wait().await;
        let bootstrap = config.install(&machine.container, self.on_failure).await?;
        drop(self.service.bootstrap(machine, bootstrap));
        Ok(())
    }

    async fn describe(&self, object: &DynamicObject, machine: &Machine) -> Result<()> {
        let (done, reason, message) = match &machine.bootstrap {
            BootstrapState::Failed(cause) if !machine.has_booted => {
                return self.fail(object, "CreateError", cause).await;
            }
            BootstrapState::Failed(cause) => (false, "Failed", redact(cause)),
            BootstrapState::Done => (true, "Completed", "".into()),
            BootstrapState::NotStarted | BootstrapState::Running => (false, "Running", "".into()),
        };
        let addresses =
            json!([{"type": "Hostname", "address": machine.name}, {"type": "InternalIP", "address": machine.address}]);
        self.report(Kind::RollcageMachine, object, |report| {
            report.provisioned().set("addresses", addresses).condition("BootstrapCompleted", done, reason, &message);
        })
        .await
    }

    async fn fail(&self, object: &DynamicObject, reason: &str, message: &str) -> Result<()> {
        self.report(Kind::RollcageMachine, object, |report| _ = report.failed(reason, message)).await
    }

    /// Takes a machine that is being deleted out of the endpoint, as a provider with a load balancer does.
    async fn withdraw(&self, request: &DynamicObject, machine: Option<Machine>) -> Result<()> {
        let conditions = conditions(request);
        let is_drained =
            conditions.get("Deleting").is_some_and(|deleting| deleting.reason == "WaitingForPreTerminateHook")
                || conditions.get("PreTerminateDeleteHookSucceeded").is_some_and(|hooks| hooks.status == "False");
        if is_drained && request.annotations().contains_key(HOOK) {
            self.service.holds.wait().await;
            if let Some(machine) = machine.filter(|machine| !machine.withdrawn) {
                // A machine that is beyond reach is about to be destroyed anyway.
                let _ = self.service.withdraw(&machine).await;
            }
            self.annotate(request, Value::Null).await?;
        }
        Ok(())
    }

    async fn annotate(&self, request: &DynamicObject, hook: Value) -> Result<()> {
        self.patch(Kind::Machine, request, json!({"metadata": {"annotations": {HOOK: hook}}})).await
    }

    async fn destroy(&self, object: &DynamicObject) -> Result<()> {
        self.service.holds.wait().await;
        if let Some(machine) = self.machine_of(object) {
            self.service.destroy(&machine.name).await?;
        }
        Ok(())
    }
}
