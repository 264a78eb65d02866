//! The machine service, which every origin and driver uses.
//!
//! Creating a machine never joins it, and destroying one never tidies etcd or Nodes: that is the rollout's job.

mod bootstrap;
mod inventory;
mod outfit;
mod power;
mod survey;

pub use outfit::Outfit;
pub(crate) use power::{AWAIT_RUNTIME, MOST_REBOOTS};

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::release::{Image, Release};
use rollcage_core::scenario::{MachineSpec, Program, Scenario};
use rollcage_images::ImageSet;
use rollcage_recorder::{Holds, Recorder};
use tokio::sync::{Notify, RwLock};

use crate::endpoint::Endpoint;
use crate::kubeadm::Site;
use crate::logs;
use crate::machine::Machine;
use crate::network::Network;
use crate::objects::Object;
use crate::ssh::Login;
use inventory::Inventory;

pub struct MachineService {
    pub network: Network,
    pub images: Arc<ImageSet>,
    pub endpoint: Endpoint,
    pub site: Site,
    pub outfit: Outfit,
    pub recorder: Recorder,
    pub holds: Holds,
    /// The folder that machines' logs go to.
    pub logs: PathBuf,
    inventory: Mutex<Inventory>,
    /// Read-locked by each creation and destruction, which go on when a stopped driver no longer waits for them.
    changing: Arc<RwLock<()>>,
    bootstrap_ended: Notify,
}

impl MachineService {
    /// Starts the endpoint that its control planes will be put behind.
    pub async fn start(
        network: Network,
        images: Arc<ImageSet>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        login: Option<Login>,
        recorder: Recorder,
        logs: PathBuf,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            endpoint: Endpoint::start(scenario, fixtures, &network, &images).await?,
            inventory: Mutex::new(Inventory::new(network.subnet, scenario.cluster.reuse_addresses)),
            site: Site::new(&network, &scenario.cluster),
            outfit: Outfit::new(scenario, login),
            holds: Holds::new(recorder.clone()),
            changing: Arc::default(),
            bootstrap_ended: Notify::new(),
            network,
            images,
            recorder,
            logs,
        }))
    }

    pub(crate) fn inventory(&self) -> MutexGuard<'_, Inventory> {
        self.inventory.lock().expect("no holder panics")
    }

    /// Oldest first.
    pub fn list(&self) -> Vec<Machine> {
        self.inventory().machines.clone()
    }

    /// Those that should run the program.
    pub fn with(&self, program: Program) -> Vec<Machine> {
        self.list().into_iter().filter(|machine| machine.has(program)).collect()
    }

    /// Gives each Node its machine's name, in its own object and in its pods', as the history knows only those.
    pub fn rename_nodes(&self, nodes: &mut [Object], pods: &mut [Object]) {
        let mut inventory = self.inventory();
        inventory.match_nodes(nodes);
        for name in nodes
            .iter_mut()
            .map(|node| &mut node.metadata.name)
            .chain(pods.iter_mut().map(|pod| &mut pod.spec.node_name))
        {
            *name = inventory.machine_of(name).into();
        }
    }

    pub fn get(&self, name: &str) -> Result<Machine> {
        let found = self.inventory().machines.iter().find(|machine| machine.name == name).cloned();
        found.with_context(|| format!("there is no machine {name}"))
    }

    fn update(&self, name: &str, change: impl FnOnce(&mut Machine)) {
        if let Some(machine) = self.inventory().machines.iter_mut().find(|machine| machine.name == name) {
            change(machine);
        }
    }

    pub fn tag(&self, name: &str, key: &str, value: &str) {
        self.update(name, |machine| drop(machine.tags.insert(key.into(), value.into())));
    }

    /// The images of the static pods that the machine has yet to pull.
    pub async fn missing_images(&self, machine: &Machine) -> Result<Vec<Image>> {
        let listing = machine.container.sh("ctr --namespace k8s.io images list --quiet", &[]).await?;
        let is_missing = |image: &Image| {
            let reference = self.images.reference(*image, &machine.spec.release);
            Program::from_name(image.name()).is_some_and(|program| machine.has(program))
                && listing.lines().all(|line| line != reference)
        };
        Ok(Image::STATIC_PODS.into_iter().filter(is_missing).collect())
    }

    /// Puts a spec's files on a machine, in place of any that are there.
    pub async fn place_files(&self, machine: &Machine, spec: &MachineSpec) -> Result<()> {
        if spec.files.is_empty() {
            return Ok(());
        }
        self.check_engine(machine, machine.container.upload("/", crate::machine::files_of(spec)).await).await
    }

    /// Pulls those images of the static pods that the machine lacks, from the run's registry.
    pub async fn pull_images(&self, machine: &Machine) -> Result<()> {
        let pull = async |image| {
            let reference = self.images.reference(image, &machine.spec.release);
            let script = "ctr --namespace k8s.io images pull --hosts-dir /etc/containerd/certs.d \"$1\" >/dev/null 2>\"/tmp/pull-$2\" \
                || { tail -n 1 \"/tmp/pull-$2\" | tee -a /var/log/rollcage/bootstrap.log >&2; exit 1; }";
            machine
                .container
                .sh(script, &[&reference, image.name()])
                .await
                .with_context(|| format!("cannot pull {image}"))
        };
        join_all(self.missing_images(machine).await?.into_iter().map(pull))
            .await
            .into_iter()
            .try_for_each(|pulled| pulled.map(drop))
    }

    /// Puts some of a release's programs on a machine, as a package manager would. Nothing is restarted.
    pub async fn install(&self, machine: &Machine, release: &Release, programs: &[&str]) -> Result<()> {
        self.check_engine(machine, machine.container.upload("/", self.images.programs(release, programs)?).await)
            .await?;
        if programs.contains(&"kubeadm") {
            self.check_engine(machine, logs::keep_those_of_replaced_pods(machine).await).await?;
            self.update(&machine.name, |machine| machine.spec.release = release.clone());
            self.recorder.record(Fact::UpgradeSeen { machine: machine.name.clone(), version: release.kubernetes });
        }
        self.holds.wait().await;
        Ok(())
    }

    pub async fn withdraw(&self, machine: &Machine) -> Result<()> {
        self.endpoint.withdraw(machine).await?;
        self.update(&machine.name, |machine| machine.withdrawn = true);
        Ok(())
    }

    /// Ends the run if work on a machine has failed through the engine, which is never the rollout's doing.
    pub async fn check_engine<T>(&self, machine: &Machine, outcome: Result<T>) -> Result<T> {
        if let Some(error) = outcome.as_ref().err().filter(|error| rollcage_engine::is_engine_failure(error)) {
            // The engine has other words for a request that a machine's death cuts short.
            self.quiesce().await;
            let is_undisturbed = self.get(&machine.name).is_ok_and(|now| now.reboots == machine.reboots);
            if is_undisturbed && machine.container.state().await.ok().is_none_or(|state| state == "running") {
                self.recorder.fail(format!(
                    "the engine failed on {}: {}",
                    machine.name,
                    crate::explain::explain(error)
                ));
            }
        }
        outcome
    }

    /// Waits for creations and destructions that are under way.
    pub async fn quiesce(&self) {
        let _ = tokio::time::timeout(Duration::from_secs(120), self.changing.write()).await;
    }

    pub async fn save_state(&self) {
        logs::save_state(&Vec::from_iter(self.with(Program::ApiServer).into_iter().rev()), &self.logs).await;
    }

    pub async fn save_logs(&self) {
        self.quiesce().await;
        join_all(self.list().iter().map(|machine| logs::save(machine, &self.logs))).await;
    }
}
