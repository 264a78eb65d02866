//! Has the controllers build a cluster from nothing.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_trait::async_trait;
use include_dir::Dir;
use rollcage_cluster::access::Access;
use rollcage_cluster::machine::{BootstrapState, Machine};
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::management::{Management, NAMESPACE};
use rollcage_cluster::origins::{ExternalEtcd, Origin, Restorable};
use rollcage_cluster::{Cluster, add_ons, objects};
use rollcage_core::history::Fact;
use rollcage_core::scenario::{self, ClusterSpec, MachineSpec, Pool, Program, Scenario};
use rollcage_engine::wait::until_every;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::blueprint::{Blueprint, Subject};
use super::{apply_all, in_place, is_refusal, provider, site, status};

const MACHINE_LIMIT: Duration = Duration::from_secs(330);
const POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Managed(Mutex<Running>);

#[derive(Default)]
struct Running {
    management: Option<Arc<Management>>,
    /// The provider and the extension.
    tasks: Vec<AbortOnDropHandle<()>>,
}

#[async_trait]
impl Origin for Managed {
    async fn finish(&self, logs: &Path) {
        let management = std::mem::take(&mut *self.running()).management;
        if let Some(management) = management {
            management.save_logs(logs).await;
        }
    }

    async fn create(&self, service: &Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Access> {
        let (blueprint, spec) = (Blueprint::new(scenario), scenario.initial());
        let management = self.start(service, scenario, fixtures, None).await?;
        let (_, _pulls) = tokio::try_join!(install(service, &management), boot_spares(service, &spec))?;
        add_ons::publish_images(service, &service.list()[0], scenario).await?;
        start_external_etcd(service, &management, blueprint.name(), &spec).await?;
        self.provide(service, &management, scenario);
        apply_patiently(&management, &blueprint.creation(&site(service, None))).await?;

        let total = spec.control_planes + spec.workers;
        for count in 1..=total {
            say(service, format!("Cluster API sets up machine {count} of {total}"));
            let are_booted = || async {
                let booted =
                    service.with(Program::Kubelet).into_iter().filter(|it| it.bootstrap == BootstrapState::Done);
                booted.count() >= count
            };
            await_controllers(service, &management, are_booted).await?;
            if count == 1 {
                add_ons::install(service, &service.list()[0], scenario, fixtures).await?;
            }
        }
        let first = service.list().into_iter().next().context("a cluster needs a control plane")?;
        Access::read(&service.network.engine, &first).await
    }

    async fn complete(&self, cluster: Cluster, scenario: &Scenario) -> Result<Cluster> {
        let (service, spec, block) = (&cluster.machines, scenario.initial(), &scenario.rollout.cluster_api);
        let mut management = self.management()?;
        if block.management == scenario::Management::SelfHosted {
            await_rest(service, &management, &spec).await?;
            say(service, "moving the managers and their objects into the cluster".into());
            let inside = Arc::new(management.inside(&cluster.access).await?);
            let definitions = provider::definitions(management.contract());
            inside.install(&definitions).await?;
            self.running().tasks.clear();
            management.move_to(&inside, &definitions).await?;
            management = inside;
            self.provide(service, &management, scenario);
        }
        if block.in_place {
            let cluster =
                Cluster::new(service.clone(), Access::read(&service.network.engine, &service.list()[0]).await?);
            self.spawn(in_place::serve(management.start_extension().await?, cluster.into(), scenario.clone()));
            management.register_extension().await?;
        }
        // A class's webhook refuses an edit until the last is carried out, and a move loses every status.
        if block.class().is_some() || management.is_self_hosted() {
            await_rest(service, &management, &spec).await?;
        }
        apply_patiently(&management, &Blueprint::new(scenario).policies()).await?;
        Ok(Cluster { management: Some(management), ..cluster })
    }
}

#[async_trait]
impl Restorable for Managed {
    fn recipe(&self, service: &MachineService, scenario: &Scenario) -> Option<String> {
        let objects = json!(Blueprint::new(scenario).creation(&site(service, None))).to_string();
        // Run again, these would find their own work in the cluster. A class's patch names the field only in its text.
        let has_own_parts = objects.contains("postKubeadmCommands");
        let is_bare = scenario.rollout.cluster_api.management != scenario::Management::Kind;
        let (server, managers) = (service.images.bare_management()?, service.images.managers.first()?.tag());
        (is_bare && !has_own_parts).then(|| format!("Cluster API {managers} {server} {objects}"))
    }

    async fn save(&self, service: &MachineService, scenario: &Scenario, snapshot: &Path) -> Result<()> {
        let management = self.management()?;
        await_rest(service, &management, &scenario.initial()).await?;
        management.save(snapshot).await
    }

    async fn boot(
        &self,
        service: &Arc<MachineService>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        snapshot: &Path,
    ) -> Result<()> {
        self.start(service, scenario, fixtures, Some(snapshot)).await?;
        boot_spares(service, &scenario.initial()).await?.await.map_err(Into::into)
    }

    async fn prepare(&self, service: &Arc<MachineService>, scenario: &Scenario, machine: &Machine) -> Result<()> {
        provider::prepare(service, &*self.management()?, machine, scenario.rollout.cloud_init).await
    }

    /// Managers that found the cluster down would look again only after 30 s.
    async fn resume(&self, service: &Arc<MachineService>, scenario: &Scenario) -> Result<()> {
        let management = self.management()?;
        install(service, &management).await?;
        provider::adopt(service, &management).await?;
        self.provide(service, &management, scenario);
        Ok(())
    }
}

impl Managed {
    fn running(&self) -> MutexGuard<'_, Running> {
        self.0.lock().expect("no holder panics")
    }

    fn management(&self) -> Result<Arc<Management>> {
        self.running().management.clone().context("the management cluster has not been started")
    }

    async fn start(
        &self,
        service: &Arc<MachineService>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        snapshot: Option<&Path>,
    ) -> Result<Arc<Management>> {
        let home = if scenario.rollout.cluster_api.management == scenario::Management::Kind { "kind" } else { "bare" };
        say(service, format!("starting the management cluster, which is {home}"));
        let management = Management::start(service.clone(), scenario, fixtures, snapshot).await?;
        Ok(self.running().management.insert(management.into()).clone())
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.running().tasks.push(AbortOnDropHandle::new(tokio::spawn(task)));
    }

    fn provide(&self, service: &Arc<MachineService>, management: &Arc<Management>, scenario: &Scenario) {
        self.running().management = Some(management.clone());
        let (on_failure, programs) = (scenario.rollout.cloud_init, scenario.initial().machine.programs);
        self.spawn(provider::run(service.clone(), management.clone(), on_failure, programs));
    }
}

fn say(service: &MachineService, reason: String) {
    service.recorder.record(Fact::Waiting { reason });
}

async fn install(service: &MachineService, management: &Management) -> Result<()> {
    say(service, format!("starting the managers, whose layer is {}", management.managers().tag()));
    management.install(&provider::definitions(management.contract())).await
}

/// The Service of a webhook leads to its pod only a moment after that is ready.
async fn apply_patiently(management: &Management, objects: &[Value]) -> Result<()> {
    let attempt = || async {
        match apply_all(management, objects).await {
            Err(error) if !is_refusal(&error) => Err(error),
            outcome => Ok(outcome),
        }
    };
    until_every(POLL, MACHINE_LIMIT / 4, attempt).await?
}

async fn await_rest(service: &MachineService, management: &Management, spec: &ClusterSpec) -> Result<()> {
    let rests =
        || async { management.list().await.is_ok_and(|all| status::is_finished(&all, Subject::Topology, spec)) };
    await_controllers(service, management, rests).await
}

/// Boots the first machines ahead of the controllers' request, and returns the pulls that are still under way.
///
/// The controllers try to reach a new cluster only every 30 s, so a slow first machine costs a whole round.
async fn boot_spares(service: &Arc<MachineService>, spec: &ClusterSpec) -> Result<AbortOnDropHandle<()>> {
    let bare = MachineSpec::bare(spec.machine.programs, spec.machine.release.clone());
    service.pull_images(&service.create(&bare).await?).await?;
    let mut others = Vec::new();
    for _ in 1..spec.control_planes {
        others.push(service.create(&bare).await?);
    }
    let worker = MachineSpec::bare(bare.programs.of_worker(), spec.pool(Pool::Worker).0.release);
    for _ in 0..spec.workers {
        service.create(&worker).await?;
    }
    let machines = service.clone();
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        for machine in others {
            // The provider pulls again whatever this does not get.
            let _ = machines.pull_images(&machine).await;
        }
    })))
}

/// The controllers take its certificates from Secrets with these names, and hand them to each machine.
async fn start_external_etcd(
    service: &Arc<MachineService>,
    management: &Management,
    cluster: &str,
    spec: &ClusterSpec,
) -> Result<()> {
    let (member, count) = spec.pool(Pool::Etcd);
    for _ in 0..count {
        service.create(&member).await?;
    }
    let [(_, authority), (_, certificate), (_, key)] = &ExternalEtcd::start(service).await?.client_files[..] else {
        return Ok(());
    };
    for (name, data) in [
        ("etcd", json!({"tls.crt": authority})),
        ("apiserver-etcd-client", json!({"tls.crt": certificate, "tls.key": key})),
    ] {
        let metadata =
            json!({"name": format!("{cluster}-{name}"), "labels": {"cluster.x-k8s.io/cluster-name": cluster}});
        let secret = json!({"metadata": metadata, "type": "cluster.x-k8s.io/secret", "stringData": data});
        objects::create(&management.client, &format!("/api/v1/namespaces/{NAMESPACE}/secrets"), &secret).await?;
    }
    Ok(())
}

/// A machine that fails ends the wait at once.
async fn await_controllers<F: Future<Output = bool>>(
    service: &MachineService,
    management: &Management,
    is_reached: impl Fn() -> F,
) -> Result<()> {
    let look = || async {
        let failure = service.list().into_iter().find_map(|machine| match machine.bootstrap {
            BootstrapState::Failed(cause) => Some(anyhow!("cannot set up {}: {cause}", machine.name)),
            _ => None,
        });
        if let Some(failure) = failure.or(service.recorder.check().err()) {
            return Ok(Err(failure));
        }
        ensure!(is_reached().await);
        Ok(Ok(()))
    };
    if let Ok(outcome) = management.changes().until(MACHINE_LIMIT, look).await {
        return outcome;
    }
    bail!("Cluster API did not build the cluster: {}", status::obstacles(&management.list().await?))
}
