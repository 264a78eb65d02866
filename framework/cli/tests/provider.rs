//! The infrastructure provider against Cluster API's contract, beside the real managers. `./dev test --all` runs this.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use include_dir::{Dir, include_dir};
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::{DynamicObject, Patch};
use rollcage_core::cluster_api::{ApiVersion, DEFAULT_RELEASE};
use rollcage_core::history::Header;
use rollcage_core::scenario::{self, CloudInit};
use rollcage_drivers::cluster_api::provider;
use rollcage_drivers::cluster_api::surroundings::{object, reference};
use rollcage_lab::Lab;
use rollcage_lab::engine::Engine;
use rollcage_lab::images::{Cache, ImageSet, ManagerSource, Needs};
use rollcage_lab::management::objects::{Kind, conditions};
use rollcage_lab::management::{CLUSTER, Management, NAMESPACE};
use rollcage_lab::recorder::Recorder;
use rollcage_lab::runs::Runs;
use rollcage_lab::wait::until;
use serde_json::{Value, json};

static FIXTURES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures");
const VERSION: ApiVersion = ApiVersion::V1beta2;
const LIMIT: Duration = Duration::from_secs(90);
const GREETER: &str = r#"## template: jinja
#cloud-config
write_files: [{path: /run/greet, permissions: "0750", content: "echo {{ local_hostname }}"}]
runcmd: [/run/greet >/tmp/greeting]
"#;

async fn start_lab(folder: &std::path::Path) -> Arc<Lab> {
    let scenario = scenario::load("s", include_str!("../../../suites/cluster-api/capi-short.yaml"), &[]).unwrap();
    let release = scenario.initial().machine.release;
    let managers = Some((ManagerSource::Release(DEFAULT_RELEASE), release.kubernetes));
    let needs = Needs { releases: vec![release], managers, ..Needs::default() };
    let images = ImageSet::build(&Cache::open().unwrap(), &FIXTURES, &needs, &|_| {}).await.unwrap();
    let header = Header::new(scenario, String::new());
    let recorder = Recorder::create(&folder.join("history"), &header).unwrap();
    let (engine, run) = (Engine::connect().await.unwrap(), Runs::open(folder).unwrap().begin().unwrap());
    let lab = Lab::start(engine, run.into(), images.into(), &header.scenario, &FIXTURES, recorder, folder.into());
    Arc::new(lab.await.unwrap())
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

async fn check_contract(lab: Arc<Lab>) {
    let objects = Objects(lab.management.as_ref().unwrap());
    objects.0.install(provider::definitions(VERSION), VERSION).await.unwrap();
    tokio::spawn(provider::run(lab.clone(), CloudInit::Stop));
    objects.create(Kind::RollcageCluster, CLUSTER, json!({})).await;
    let infrastructure = reference(VERSION, Kind::RollcageCluster, CLUSTER);
    objects.create(Kind::Cluster, CLUSTER, json!({"infrastructureRef": infrastructure})).await;
    let (cluster, _) = objects.await_condition(Kind::Cluster, CLUSTER, "InfrastructureReady", "True").await;
    assert_eq!(cluster.data["spec"]["controlPlaneEndpoint"]["host"], json!(lab.subnet.endpoint()));

    objects.ask_for_machine("refused", &format!("{GREETER}bootcmd: [ls]")).await;
    let (_, message) = objects.await_condition(Kind::RollcageMachine, "refused", "Ready", "False").await;
    assert!(message.contains("`bootcmd`") && lab.machines.list().is_empty(), "{message}");
    assert!(lab.recorder.check().is_err(), "a refusal ends the run, and is not held against the controllers");

    objects.ask_for_machine("sound", GREETER).await;
    objects.await_condition(Kind::RollcageMachine, "sound", "BootstrapCompleted", "True").await;
    let (request, _) = objects.await_condition(Kind::Machine, "sound", "InfrastructureReady", "True").await;
    let machine = lab.machines.get("cp1").unwrap();
    assert_eq!(request.data["spec"]["providerID"], "rollcage://cp1");
    assert_eq!(request.data["status"]["addresses"][1], json!({"type": "InternalIP", "address": machine.address}));
    assert_eq!(machine.container.sh("cat /tmp/greeting; stat -c %a /run/greet", &[]).await.unwrap(), "cp1\n750\n");

    objects.ask_for_machine("lost", "#cloud-config\nruncmd: [ls]").await;
    objects.await_condition(Kind::RollcageMachine, "lost", "Ready", "True").await;
    lab.machines.lose("cp2").await.unwrap();
    let (_, message) = objects.await_condition(Kind::RollcageMachine, "lost", "Ready", "False").await;
    assert_eq!(message, "cp2 no longer exists");

    objects.pause(true).await;
    let api = objects.0.api(Kind::RollcageMachine);
    api.delete("sound", &Default::default()).await.unwrap();
    objects.await_condition(Kind::RollcageMachine, "sound", "Paused", "True").await;
    assert!(lab.machines.get("cp1").is_ok(), "a paused machine outlasts its deletion");
    objects.pause(false).await;
    let is_gone = || async {
        ensure!(api.get_opt("sound").await?.is_none(), "the finalizer is still there");
        Ok(())
    };
    until(LIMIT, is_gone).await.unwrap();
    assert!(lab.machines.list().is_empty(), "the machine goes before its object");
}

#[tokio::test]
#[ignore = "needs an engine and Cluster API's managers: ./dev test --all"]
async fn the_provider_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    let lab = start_lab(folder.path()).await;
    let outcome = tokio::spawn(check_contract(lab.clone())).await;
    lab.machines.quiesce().await;
    lab.engine.remove_all_with(&lab.run.selector()).await.unwrap();
    outcome.unwrap();
}
