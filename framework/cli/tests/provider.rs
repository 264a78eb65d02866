//! The infrastructure provider against Cluster API's contract, beside the real managers. `./dev test --all` runs this.

mod machines;

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::{DynamicObject, Patch};
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::management::objects::{Kind, conditions};
use rollcage_cluster::management::{CLUSTER, Management, NAMESPACE};
use rollcage_core::cluster_api::{ApiVersion, DEFAULT_RELEASE};
use rollcage_core::scenario::{self, CloudInit};
use rollcage_drivers::cluster_api::provider;
use rollcage_drivers::cluster_api::surroundings::{object, reference};
use rollcage_engine::wait::until;
use rollcage_images::{ManagerNeeds, ManagerSource, Needs};
use serde_json::{Value, json};

const VERSION: ApiVersion = ApiVersion::V1beta2;
const LIMIT: Duration = Duration::from_secs(90);
const GREETER: &str = r#"## template: jinja
#cloud-config
write_files: [{path: /run/greet, permissions: "0750", content: "echo {{ local_hostname }}"}]
runcmd: [/run/greet >/tmp/greeting]
"#;

async fn start(folder: &std::path::Path) -> (Arc<MachineService>, Arc<Management>) {
    let scenario = scenario::load("s", include_str!("../../../suites/cluster-api/capi-short.yaml"), &[]).unwrap();
    let release = scenario.initial().machine.release;
    let sources = vec![ManagerSource::Release(DEFAULT_RELEASE)];
    let managers = Some(ManagerNeeds { sources, bare_server: Some(release.kubernetes), run_as_pods: false });
    let needs = Needs { releases: vec![release], managers, ..Needs::default() };
    let (machines, _) = machines::start(&scenario, &needs, folder).await;
    (machines.clone(), Arc::new(Management::start(machines, &scenario, &machines::FIXTURES, None).await.unwrap()))
}

struct Objects<'a>(&'a Management);

impl Objects<'_> {
    async fn create(&self, kind: Kind, name: &str, spec: Value) {
        let object = serde_json::from_value(object(VERSION, kind, name, spec)).unwrap();
        self.0.api(kind).create(&Default::default(), &object).await.unwrap();
    }

    async fn ask_for_machine(&self, name: &str, data: &str) {
        let secret = serde_json::from_value(json!({"metadata": {"name": name}, "stringData": {"value": data}}));
        let secrets = Api::<Secret>::namespaced(self.0.client.clone(), NAMESPACE);
        secrets.create(&Default::default(), &secret.unwrap()).await.unwrap();
        self.create(Kind::RollcageMachine, name, json!({})).await;
        let spec = json!({
            "clusterName": CLUSTER,
            "version": "v1.33.4",
            "bootstrap": {"dataSecretName": name},
            "infrastructureRef": reference(VERSION, Kind::RollcageMachine, name),
        });
        self.create(Kind::Machine, name, spec).await;
    }

    /// Returns the object and the condition's message.
    async fn await_condition(&self, kind: Kind, name: &str, condition: &str, status: &str) -> (DynamicObject, String) {
        let look = || async {
            let found = self.0.api(kind).get(name).await?;
            let seen = conditions(&found).remove(condition).unwrap_or_default();
            ensure!(seen.status == status, "{condition} of {name} is {seen:?}");
            Ok((found, seen.message))
        };
        until(LIMIT, look).await.unwrap()
    }

    async fn pause(&self, paused: bool) {
        let patch = Patch::Merge(json!({"spec": {"paused": paused}}));
        self.0.api(Kind::Cluster).patch(CLUSTER, &Default::default(), &patch).await.unwrap();
    }
}

async fn check_contract(machines: Arc<MachineService>, management: Arc<Management>) {
    let objects = Objects(&management);
    objects.0.install(&provider::definitions(VERSION)).await.unwrap();
    tokio::spawn(provider::run(machines.clone(), management.clone(), CloudInit::Stop, Default::default()));
    objects.create(Kind::RollcageCluster, CLUSTER, json!({})).await;
    let infrastructure = reference(VERSION, Kind::RollcageCluster, CLUSTER);
    objects.create(Kind::Cluster, CLUSTER, json!({"infrastructureRef": infrastructure})).await;
    let (cluster, _) = objects.await_condition(Kind::Cluster, CLUSTER, "InfrastructureReady", "True").await;
    assert_eq!(cluster.data["spec"]["controlPlaneEndpoint"]["host"], json!(machines.network.subnet.endpoint()));

    objects.ask_for_machine("refused", &format!("{GREETER}bootcmd: [ls]")).await;
    let (_, message) = objects.await_condition(Kind::RollcageMachine, "refused", "Ready", "False").await;
    assert!(message.contains("`bootcmd`") && machines.list().is_empty(), "{message}");
    assert!(machines.recorder.check().is_err(), "a refusal ends the run, and is not held against the controllers");

    objects.ask_for_machine("sound", GREETER).await;
    objects.await_condition(Kind::RollcageMachine, "sound", "BootstrapCompleted", "True").await;
    let (request, _) = objects.await_condition(Kind::Machine, "sound", "InfrastructureReady", "True").await;
    let machine = machines.get("cp1").unwrap();
    assert_eq!(request.data["spec"]["providerID"], "rollcage://cp1");
    assert_eq!(request.data["status"]["addresses"][1], json!({"type": "InternalIP", "address": machine.address}));
    assert_eq!(machine.container.sh("cat /tmp/greeting; stat -c %a /run/greet", &[]).await.unwrap(), "cp1\n750\n");

    objects.ask_for_machine("lost", "#cloud-config\nruncmd: [ls]").await;
    objects.await_condition(Kind::RollcageMachine, "lost", "Ready", "True").await;
    machines.lose("cp2").await.unwrap();
    let (_, message) = objects.await_condition(Kind::RollcageMachine, "lost", "Ready", "False").await;
    assert_eq!(message, "cp2 no longer exists");

    objects.pause(true).await;
    let api = objects.0.api(Kind::RollcageMachine);
    api.delete("sound", &Default::default()).await.unwrap();
    objects.await_condition(Kind::RollcageMachine, "sound", "Paused", "True").await;
    assert!(machines.get("cp1").is_ok(), "a paused machine outlasts its deletion");
    objects.pause(false).await;
    let is_gone = || async {
        ensure!(api.get_opt("sound").await?.is_none(), "the finalizer is still there");
        Ok(())
    };
    until(LIMIT, is_gone).await.unwrap();
    assert!(machines.list().is_empty(), "the machine goes before its object");
}

#[tokio::test]
#[ignore = "needs an engine and Cluster API's managers: ./dev test --all"]
async fn the_provider_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    let (machines, management) = start(folder.path()).await;
    machines::removing_after(&machines, check_contract(machines.clone(), management)).await;
}
