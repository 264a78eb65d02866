//! What every machine of a run is fitted with, whatever its spec.

use anyhow::{Context, Result};
use rollcage_core::scenario::{ETCD_DATA, EtcdStorage, Program, Scenario};

use crate::machine::Machine;
use crate::ssh::Login;

/// Puts `hinder` in front of the folder `$2`, from now on and after every boot. `$1` numbers it.
const MOUNT: &str = r#"
    mkdir -p -- "$2"
    printf %s "$2" >"/etc/rollcage/disk-$1"
    cat >"/etc/systemd/system/disk-$1.service" <<END
[Unit]
Before=keep-etcd.service containerd.service kubelet.service etcd.service
[Service]
Type=notify
RuntimeDirectory=disk-$1
ExecStart=/bin/sh -c 'exec hinder disk "\$\$(cat /etc/rollcage/disk-$1)" /run/disk-$1'
[Install]
WantedBy=multi-user.target
END
    systemctl enable --now --quiet "disk-$1""#;

pub struct Outfit {
    pub etcd_storage: EtcdStorage,
    pub login: Option<Login>,
    /// The folders that faults will act on. A program that has files open there would not notice a later mount.
    disks: Vec<String>,
}

impl Outfit {
    pub fn new(scenario: &Scenario, login: Option<Login>) -> Self {
        let disks = scenario.disk_paths().into_iter().map(String::from).collect();
        Self { etcd_storage: scenario.cluster.etcd_storage, login, disks }
    }

    /// The folder of a machine through which faults on this path are switched on and off.
    pub fn disk_control(&self, path: &str) -> Result<String> {
        let index = self.disks.iter().position(|disk| disk == path).context("no machine was prepared for this path")?;
        Ok(format!("/run/disk-{index}"))
    }

    pub(super) async fn fit(&self, machine: &Machine) -> Result<()> {
        let is_used = |path: &String| machine.has(Program::Etcd) || !path.starts_with(ETCD_DATA);
        for (index, path) in self.disks.iter().enumerate().filter(|(_, path)| is_used(path)) {
            let mounted = machine.container.sh(MOUNT, &[&index.to_string(), path]).await;
            mounted.with_context(|| format!("cannot prepare {path} for a disk fault, which needs FUSE"))?;
        }
        if let Some(login) = &self.login {
            login.admit(machine).await.context("cannot set up ssh")?;
            crate::logs::keep_those_of_replaced_pods(machine).await?;
        }
        Ok(())
    }
}
