//! A bare etcd and API server in one container, and the managers as plain processes in another.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bollard::models::HostConfig;
use rollcage_engine::wait::{until_every, within};
use rollcage_engine::{Archive, Container, ContainerSpec};
use rollcage_images::Managers;
use serde_json::json;

use super::identity::Identity;
use super::{CLUSTER, MANAGER_PATTERN};
use crate::machines::MachineService;
use crate::objects;
use crate::subnet::API_PORT;

pub(super) const LIMIT: Duration = Duration::from_secs(180);
pub(super) const POLL: Duration = Duration::from_millis(500);
const STOP: &str = r#"
    touch /run/stopped/by-rollcage
    while pkill -KILL -f "$1"; do sleep 0.05; done"#;
const ARE_READY: &str = r#"
    for file in /etc/management/*.flags; do
      curl -fsS --noproxy '*' -o /dev/null "127.0.0.1$(sed -n 's/^--health-addr=//p' "$file")/readyz"
    done"#;

/// In a snapshot, and in the server's container.
const OBJECTS: &str = "management.tar.gz";
const PACK: &str = r#"
    trap 'pkill -CONT -x etcd' EXIT
    pkill -STOP -x etcd
    tar --create --gzip --file "/$1" --exclude '*.tmp' --directory /run etcd"#;

pub(super) struct Bare {
    pub server: Container,
    pub managers: Container,
    pub kubeconfig: String,
}

impl Bare {
    pub async fn start(service: &MachineService, identity: &Identity, snapshot: Option<&Path>) -> Result<Self> {
        let (network, image) =
            (&service.network, service.images.bare_management().context("the managers were not built")?);
        let container = |name: &str, address, command: Vec<String>, host| {
            let (name, image) = (name.into(), image.clone());
            network
                .engine
                .start(&network.run, ContainerSpec { name, image, address, command, volumes: Vec::new(), host })
        };
        let in_memory = HostConfig { tmpfs: Some([("/run".into(), String::new())].into()), ..Default::default() };
        let with_firewall = HostConfig { cap_add: Some(vec!["NET_ADMIN".into()]), ..Default::default() };
        let address = network.subnet.management();
        let (server, managers) = tokio::try_join!(
            container("management", address, vec!["serve-management".into(), address.to_string()], in_memory),
            container("managers", network.subnet.managers(), vec!["run-managers".into()], with_firewall),
        )?;

        if let Some(snapshot) = snapshot {
            let mut file = Archive::default();
            file.add_file(OBJECTS, 0o600, snapshot.join(OBJECTS));
            server.upload("/", file).await?;
            server.sh(r#"tar --extract --file "/$1" --directory /run"#, &[OBJECTS]).await?;
        }

        let token = hex::encode(rand::random::<[u8; 24]>());
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": CLUSTER, "cluster": {
                "server": format!("https://{address}:{API_PORT}"),
                "certificate-authority-data": identity.bundle(),
            }}],
            "users": [{"name": CLUSTER, "user": {"token": token}}],
            "contexts": [{"name": CLUSTER, "context": {"cluster": CLUSTER, "user": CLUSTER}}],
            "current-context": CLUSTER,
        });
        let tokens = ("tokens.csv".into(), format!("{token},rollcage,rollcage,system:masters\n"));
        identity.unlock(&server, vec![tokens]).await?;
        Ok(Self { server, managers, kubeconfig: kubeconfig.to_string() })
    }

    pub async fn await_server(&self, client: &kube::Client) -> Result<()> {
        let is_ready = || async {
            match within(LIMIT, objects::check_ready(client)).await {
                Err(_) if self.server.state().await? == "exited" => Ok(false),
                answer => answer.map(|_| true),
            }
        };
        let failure = "the management API server did not start; see logs/management";
        ensure!(until_every(POLL, LIMIT, is_ready).await.context(failure)?, failure);
        Ok(())
    }

    /// `flags` has each manager's name and its flags.
    pub async fn start_managers(&self, identity: &Identity, flags: Vec<(&str, Vec<String>)>) -> Result<()> {
        let files = flags.into_iter().map(|(name, flags)| (format!("{name}.flags"), flags.join("\n")));
        identity
            .unlock(&self.managers, files.chain([("kubeconfig".into(), self.kubeconfig.clone())]).collect())
            .await?;
        self.managers.sh("rm -f /run/stopped/by-rollcage", &[]).await?;
        until_every(POLL, LIMIT, || self.managers.sh(ARE_READY, &[])).await.map(drop)
    }

    /// Stops the managers, and puts the next in their place.
    pub async fn replace_managers(&self, next: &Managers) -> Result<()> {
        self.managers.sh(STOP, &[MANAGER_PATTERN]).await?;
        self.managers.upload("/", next.programs()?).await
    }

    pub async fn save(&self, snapshot: &Path) -> Result<()> {
        self.server.sh(PACK, &[OBJECTS]).await?;
        self.server.save(&format!("/{OBJECTS}"), snapshot.join(OBJECTS)).await
    }

    pub async fn remove(&self) -> Result<()> {
        tokio::try_join!(self.managers.remove(), self.server.remove()).map(drop)
    }
}
