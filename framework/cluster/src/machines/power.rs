//! Creates, restarts and destroys machines.

use std::sync::Arc;

use anyhow::{Context, Result};
use bollard::models::{HostConfig, HostConfigCgroupnsModeEnum, RestartPolicy, RestartPolicyNameEnum};
use rollcage_core::history::Fact;
use rollcage_core::release::{Image, ImageSource};
use rollcage_core::scenario::{ETCD_DATA, EtcdStorage, MachineSpec, Program};
use rollcage_engine::ContainerSpec;
use rollcage_images::REGISTRY_HOST;
use rollcage_images::registry::Registry;
use tokio::task::JoinHandle;

use super::MachineService;
use crate::logs;
use crate::machine::{BootstrapState, Machine};

pub(crate) const AWAIT_RUNTIME: &str = "until [ -S /run/containerd/containerd.sock ]; do sleep 0.05; done";

const SHARE_LAYERS: &str = include_str!("../../scripts/share-layers.sh");

/// A reboot ends a container's first process, and the engine then starts it again, up to this often.
pub(crate) const MOST_REBOOTS: i64 = 20;

impl MachineService {
    /// Boots a machine up to a working container runtime, then waits for the faults that are due.
    ///
    /// As on a cloud, one whose image is missing is created all the same, and has failed.
    pub async fn create(self: &Arc<Self>, spec: &MachineSpec) -> Result<Machine> {
        anyhow::ensure!(self.network.existing.is_none(), "no machine can be added to an attached cluster");
        let (service, spec, changing) = (self.clone(), spec.clone(), self.changing.clone().read_owned().await);
        let machine = tokio::spawn(async move { (service.provision(spec).await, changing).0 }).await?;
        // No fault has had a chance at it yet, so a machine that does not boot is a failure of the host.
        let machine = machine.inspect_err(|error| {
            if rollcage_engine::is_engine_failure(error) {
                self.recorder.fail(crate::explain::explain(error));
            }
        })?;
        self.holds.wait().await;
        Ok(machine)
    }

    /// A machine with a name and an address, and as yet no container.
    pub(crate) fn plan(&self, spec: MachineSpec) -> Result<Machine> {
        let (name, address) = self.inventory().allocate(spec.programs.pool())?;
        let template = self.inventory().next_template(spec.programs.pool());
        let container = self.network.engine.container(&self.network.run, &name);
        let is_new = self.recorder.world(|world| world.rollout_started);
        let pod_range = Some(self.network.subnet.pods_of(address));
        Ok(Machine { is_new, template, pod_range, ..Machine::new(name, address, container, spec) })
    }

    async fn provision(&self, spec: MachineSpec) -> Result<Machine> {
        let mut machine = self.plan(spec)?;
        match self.images.bootable(&self.network.engine, &self.network.run, &machine.spec.release).await? {
            Ok(image) => machine.has_booted = self.boot(&machine, image).await.map(|()| true)?,
            Err(cause) => {
                anyhow::ensure!(machine.is_new, cause);
                logs::note_failed_provision(&machine, &self.logs, &cause);
                (machine.bootstrap, machine.withdrawn) = (BootstrapState::Failed(cause), true);
            }
        }
        Ok(self.enlist(machine))
    }

    pub(crate) fn enlist(&self, machine: Machine) -> Machine {
        // Recorded first, so that the history never speaks of a machine before its creation.
        let (mut inventory, name, address) = (self.inventory(), machine.name.clone(), machine.address);
        self.recorder.record(Fact::MachineCreated { machine: name.clone(), address, programs: machine.spec.programs });
        if !machine.has_booted {
            self.recorder.record(Fact::Container { machine: name, running: false });
        }
        inventory.machines.push(machine.clone());
        machine
    }

    async fn boot(&self, machine: &Machine, image: String) -> Result<()> {
        let boot = async {
            self.network.engine.start(&self.network.run, self.container_spec(machine, image)).await?;
            self.prepare(machine).await
        };
        let outcome = boot.await;
        if outcome.is_err() {
            logs::save(machine, &self.logs).await;
            machine.container.remove().await?;
            self.inventory().give_up(machine.address);
        }
        outcome.with_context(|| format!("{} did not boot", machine.name))
    }

    /// Takes a machine from the start of its container to where kubeadm can run.
    pub(crate) async fn prepare(&self, machine: &Machine) -> Result<()> {
        machine.container.sh(AWAIT_RUNTIME, &[]).await?;
        if let Some(config) = &machine.template.containerd_config {
            machine
                .container
                .sh(r#"printf %s "$1" >/etc/containerd/config.toml; systemctl restart containerd"#, &[config])
                .await?;
        }
        if matches!(machine.spec.release.source, ImageSource::NodeImage(_)) {
            machine.container.sh("publish-images preloaded", &[]).await?;
        } else {
            let layers = self.images.shared_layers(&machine.spec.release);
            let words = Vec::from_iter(layers.iter().flat_map(|it| [it.chain.as_str(), &it.parent, &it.folder]));
            machine.container.sh(SHARE_LAYERS, &words).await.context("cannot share the images' layers")?;
        }
        self.place_files(machine, &machine.spec).await?;
        self.outfit.fit(machine).await?;
        if machine.has(Program::ApiServer) { self.endpoint.attach(machine).await } else { Ok(()) }
    }

    pub(crate) fn boot_command(&self, machine: &Machine) -> Vec<String> {
        vec!["boot-machine".into(), self.images.tag(Image::Pause, &machine.spec.release)]
    }

    fn container_spec(&self, machine: &Machine, image: String) -> ContainerSpec {
        let mut tmpfs = vec![("/run", "exec"), ("/tmp", "exec")];
        let mut volumes = vec!["/var/lib/containerd", "/var/lib/kubelet", "/var/log"];
        match self.outfit.etcd_storage {
            // On a disk that also unpacks images, its syncs may stall the cluster.
            EtcdStorage::Memory => tmpfs.push((ETCD_DATA, "mode=0700")),
            EtcdStorage::Disk => volumes.push(ETCD_DATA),
        }
        let on_reboot =
            RestartPolicy { name: Some(RestartPolicyNameEnum::ON_FAILURE), maximum_retry_count: Some(MOST_REBOOTS) };
        let host = HostConfig {
            binds: Some(machine.template.binds.clone()),
            volumes_from: Some(vec![Registry::volumes(&self.network.run)]),
            restart_policy: Some(on_reboot),
            privileged: Some(true),
            cgroupns_mode: Some(HostConfigCgroupnsModeEnum::PRIVATE),
            tmpfs: Some(tmpfs.into_iter().map(|(path, options)| (path.into(), options.into())).collect()),
            extra_hosts: Some(vec![format!("{REGISTRY_HOST}:{}", self.network.subnet.registry())]),
            ..Default::default()
        };
        let (name, volumes) = (machine.name.to_string(), volumes.into_iter().map(String::from).collect());
        ContainerSpec { name, image, address: machine.address, command: self.boot_command(machine), volumes, host }
    }

    /// Cuts the power. Returns the engine's state of the machine before it is switched on again.
    pub async fn restart(&self, machine: &Machine) -> Result<String> {
        let _changing = self.changing.read().await;
        self.update(&machine.name, |machine| machine.reboots += 1);
        machine.container.sh("pkill -STOP -x etcd || :; save-etcd", &[]).await?;
        machine.container.kill().await?;
        let state = machine.container.state().await?;
        machine.container.start().await?;
        machine.container.sh(AWAIT_RUNTIME, &[]).await.map(|_| state)
    }

    /// Saves the machine's logs and cuts its power for good, then waits for the faults that are due.
    pub async fn destroy(self: &Arc<Self>, name: &str) -> Result<()> {
        let removal = self.switch_off(name).await?;
        // The engine takes seconds to delete a disk, and only a machine that wants the address has to wait for that.
        if self.inventory().reuse_addresses {
            removal.await??;
        }
        self.holds.wait().await;
        Ok(())
    }

    /// As [`Self::destroy`], for a fault: it returns once the engine has no trace of the machine.
    pub async fn lose(self: &Arc<Self>, name: &str) -> Result<()> {
        self.switch_off(name).await?.await?
    }

    /// Returns whether it was still listed, since a fault and the driver may both be at it.
    pub(super) fn strike_off(&self, machine: &Machine) -> bool {
        let was_listed = self.inventory().machines.extract_if(.., |other| other.name == machine.name).count() > 0;
        if was_listed {
            self.recorder.record(Fact::MachineDestroyed { machine: machine.name.clone() });
        }
        was_listed
    }

    /// Returns the removal of the container, which is under way.
    async fn switch_off(self: &Arc<Self>, name: &str) -> Result<JoinHandle<Result<()>>> {
        anyhow::ensure!(self.network.existing.is_none(), "a node of an attached cluster is never destroyed");
        let (service, machine, changing) = (self.clone(), self.get(name)?, self.changing.clone().read_owned().await);
        let switch_off = async move {
            logs::save(&machine, &service.logs).await;
            machine.container.kill().await?;
            let is_first = service.strike_off(&machine);
            anyhow::Ok(tokio::spawn(async move {
                let _changing = changing;
                if is_first {
                    machine.container.remove().await?;
                    service.inventory().give_up(machine.address);
                }
                Ok(())
            }))
        };
        tokio::spawn(switch_off).await?
    }
}
