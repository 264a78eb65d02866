//! The machine service, which every origin and driver uses.
//!
//! Creating a machine never joins it, and destroying one never tidies etcd or Nodes: that is the rollout's job.

mod bootstrap;
mod logs;

use std::collections::{BTreeMap, VecDeque};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bollard::models::{HostConfig, HostConfigCgroupnsModeEnum};
use futures::future::join_all;
use rollcage_core::history::Fact;
use rollcage_core::release::Image;
use rollcage_core::scenario::MachineSpec;
use tokio::sync::RwLock;

pub use bootstrap::{Bootstrap, BootstrapState, PRE_KUBEADM_HOOKS};
pub use logs::search_logs;

use crate::endpoint::Endpoint;
use crate::engine::{Container, ContainerSpec, Engine};
use crate::holds::Holds;
use crate::images::{self, ImageSet, REGISTRY_HOST};
use crate::recorder::Recorder;
use crate::runs::Run;
use crate::subnet::Subnet;

#[derive(Clone)]
pub struct Machine {
    /// Also the name of its Node and etcd member. Never reused.
    pub name: String,
    pub address: Ipv4Addr,
    pub container: Container,
    pub spec: MachineSpec,
    /// Whether a rollout made it.
    pub is_new: bool,
    pub created: Instant,
    pub bootstrap: BootstrapState,
    /// Whether it has been taken out of the endpoint.
    pub withdrawn: bool,
    /// Notes that a driver keeps on the machine, as it would on a cloud instance.
    pub tags: BTreeMap<String, String>,
}

pub struct Machines {
    pub(crate) engine: Engine,
    pub(crate) run: Arc<Run>,
    pub(crate) subnet: Subnet,
    pub(crate) images: Arc<ImageSet>,
    pub(crate) endpoint: Endpoint,
    pub(crate) recorder: Recorder,
    pub(crate) holds: Holds,
    pub(crate) logs: PathBuf,
    pub(crate) inventory: Mutex<Inventory>,
    /// Read-locked by each creation and destruction, which go on when a stopped driver no longer waits for them.
    pub(crate) changing: RwLock<()>,
}

pub(crate) struct Inventory {
    /// Oldest first.
    machines: Vec<Machine>,
    made: usize,
    /// An address that is given up goes to the back.
    free: VecDeque<Ipv4Addr>,
}

impl Inventory {
    pub(crate) fn new(subnet: Subnet) -> Self {
        Self { machines: Vec::new(), made: 0, free: subnet.machines().collect() }
    }
}

impl Machines {
    fn inventory(&self) -> MutexGuard<'_, Inventory> {
        self.inventory.lock().expect("no holder panics")
    }

    /// Oldest first.
    pub fn list(&self) -> Vec<Machine> {
        self.inventory().machines.clone()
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

    /// Boots a machine up to a working container runtime, then waits for the faults that are due.
    pub async fn create(self: &Arc<Self>, spec: &MachineSpec) -> Result<Machine> {
        let (service, spec) = (self.clone(), spec.clone());
        let machine = tokio::spawn(async move { service.boot(spec).await }).await??;
        self.holds.wait().await;
        Ok(machine)
    }

    async fn boot(&self, spec: MachineSpec) -> Result<Machine> {
        let _changing = self.changing.read().await;
        let image = self.images.node(&spec.release)?;
        let (name, address) = {
            let mut inventory = self.inventory();
            let address = inventory.free.pop_front().context("no machine address is free")?;
            inventory.made += 1;
            (format!("cp{}", inventory.made), address)
        };
        let container = self.engine.start(&self.run, self.container_spec(&name, image, address)).await?;
        let machine = Machine {
            name: name.clone(),
            address,
            container,
            spec,
            is_new: self.recorder.world(|world| world.rollout_started),
            created: Instant::now(),
            bootstrap: BootstrapState::NotStarted,
            withdrawn: false,
            tags: BTreeMap::new(),
        };
        let ready = async {
            machine.container.sh("until [ -S /run/containerd/containerd.sock ]; do sleep 0.05; done", &[]).await?;
            self.endpoint.attach(&machine).await
        };
        if let Err(error) = ready.await {
            logs::save(&machine, &self.logs).await;
            machine.container.remove().await?;
            return Err(error.context(format!("{name} did not boot")));
        }
        // Recorded first, so that the history never speaks of a machine before its creation.
        let mut inventory = self.inventory();
        self.recorder.record(Fact::MachineCreated { machine: name, address });
        inventory.machines.push(machine.clone());
        Ok(machine)
    }

    fn container_spec(&self, name: &str, image: String, address: Ipv4Addr) -> ContainerSpec {
        // etcd's data is in memory: on a disk that also unpacks images, its syncs would stall the cluster.
        let tmpfs = [("/run", "exec"), ("/tmp", "exec"), ("/var/lib/etcd", "mode=0700")];
        let host = HostConfig {
            privileged: Some(true),
            cgroupns_mode: Some(HostConfigCgroupnsModeEnum::PRIVATE),
            tmpfs: Some(tmpfs.map(|(path, options)| (path.into(), options.into())).into()),
            extra_hosts: Some(vec![format!("{REGISTRY_HOST}:{}", self.subnet.registry())]),
            ..Default::default()
        };
        let volumes = ["/var/lib/containerd", "/var/lib/kubelet", "/var/log"].map(String::from).into();
        ContainerSpec { name: name.into(), image, address, command: vec!["boot-machine".into()], volumes, host }
    }

    /// Pulls the images of the static pods from the run's registry.
    pub async fn pull_images(&self, machine: &Machine) -> Result<()> {
        let pull = async |image| {
            let reference = images::reference(image, &machine.spec.release);
            let script = "ctr --namespace k8s.io images pull --hosts-dir /etc/containerd/certs.d \"$1\" >/dev/null 2>\"/tmp/pull-$2\" \
                || { tail -n 1 \"/tmp/pull-$2\" | tee -a /var/log/rollcage/bootstrap.log >&2; exit 1; }";
            machine
                .container
                .sh(script, &[&reference, image.name()])
                .await
                .with_context(|| format!("cannot pull {image}"))
        };
        join_all(Image::STATIC_PODS.map(pull)).await.into_iter().try_for_each(|pulled| pulled.map(drop))
    }

    pub async fn withdraw(&self, machine: &Machine) -> Result<()> {
        self.endpoint.withdraw(machine).await?;
        self.update(&machine.name, |machine| machine.withdrawn = true);
        Ok(())
    }

    /// Saves the machine's logs and removes it at once, then waits for the faults that are due.
    pub async fn destroy(self: &Arc<Self>, name: &str) -> Result<()> {
        let (service, machine) = (self.clone(), self.get(name)?);
        let destroy = async move {
            let _changing = service.changing.read().await;
            logs::save(&machine, &service.logs).await;
            machine.container.kill().await?;
            service.inventory().machines.retain(|other| other.name != machine.name);
            service.recorder.record(Fact::MachineDestroyed { machine: machine.name });
            machine.container.remove().await?;
            service.inventory().free.push_back(machine.address);
            anyhow::Ok(())
        };
        tokio::spawn(destroy).await??;
        self.holds.wait().await;
        Ok(())
    }

    /// Waits for creations and destructions that are under way.
    pub async fn quiesce(&self) {
        let _ = tokio::time::timeout(Duration::from_secs(120), self.changing.write()).await;
    }

    pub async fn save_logs(&self) {
        self.quiesce().await;
        join_all(self.list().iter().map(|machine| logs::save(machine, &self.logs))).await;
    }
}
