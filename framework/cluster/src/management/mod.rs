//! Where Cluster API's objects are kept and its managers run.

mod bare;
mod definitions;
pub mod extension;
mod identity;
mod install;
pub mod metrics;
mod moving;
pub mod objects;
mod pods;

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use include_dir::Dir;
use kube::config::{KubeConfigOptions, Kubeconfig};
use rollcage_core::cluster_api::ApiVersion;
use rollcage_core::scenario::{self, Program, Rollout, Scenario};
use rollcage_engine::Container;
use rollcage_images::Managers;

use crate::access::Access;
use crate::kind::management_node;
use crate::logs::{save_container_logs, save_listing, save_pod_logs};
use crate::machines::MachineService;
use crate::subnet::API_PORT;
use bare::Bare;
use identity::Identity;

/// The name of a Cluster that the user has not named, and of its control plane.
pub const CLUSTER: &str = "rollcage";
pub const NAMESPACE: &str = "default";
/// As with `clusterctl init`, all that is installed has this label.
pub const PROVIDER_LABEL: &str = "cluster.x-k8s.io/provider";
/// A watch must end before this much silence is taken for a dead connection.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// Matches the command line of each manager.
pub const MANAGER_PATTERN: &str = "^[a-z]*-manager ";
const FIND_PANIC: &str = "grep -s -h -m 1 -o -E '((^| F )(panic|fatal error): |Observed a panic).*'";

enum Home {
    Bare(Bare),
    /// kind's one node.
    Kind(Container),
    /// The cluster under test.
    Workload,
}

pub struct Management {
    pub client: kube::Client,
    home: Home,
    service: Arc<MachineService>,
    rollout: Rollout,
    identity: Identity,
    /// Which of the run's managers are installed.
    installed: AtomicUsize,
    is_upgrading: AtomicBool,
}

impl Management {
    /// Starts an API server outside the cluster under test. The managers wait for [`Self::install`].
    ///
    /// A bare one starts with the objects of the `snapshot`.
    pub async fn start(
        service: Arc<MachineService>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        snapshot: Option<&Path>,
    ) -> Result<Self> {
        let (block, network) = (&scenario.rollout.cluster_api, &service.network);
        let identity = Identity::new(network.subnet)?;
        let (home, kubeconfig) = if block.management == scenario::Management::Kind {
            let node = management_node(&service, block.host_version(scenario.cluster.version), fixtures).await;
            let node = node.context("cannot make the management cluster")?;
            (Home::Kind(node.container.clone()), Access::read(&network.engine, &node).await?.kubeconfig)
        } else {
            let bare = Bare::start(&service, &identity, snapshot).await?;
            let kubeconfig = bare.kubeconfig.clone();
            (Home::Bare(bare), kubeconfig)
        };
        let client = client(&service, &kubeconfig, network.subnet.management()).await?;
        let (rollout, installed, is_upgrading) = (scenario.rollout.clone(), 0.into(), false.into());
        Ok(Self { client, home, service, rollout, identity, installed, is_upgrading })
    }

    /// The cluster under test, as a home for the same managers. They wait for [`Self::install`].
    pub async fn inside(&self, access: &Access) -> Result<Self> {
        Ok(Self {
            client: client(&self.service, &access.kubeconfig, self.service.network.subnet.endpoint()).await?,
            home: Home::Workload,
            service: self.service.clone(),
            rollout: self.rollout.clone(),
            identity: self.identity.clone(),
            installed: 0.into(),
            is_upgrading: false.into(),
        })
    }

    /// Adds its objects to a snapshot.
    pub async fn save(&self, snapshot: &Path) -> Result<()> {
        let Home::Bare(bare) = &self.home else { anyhow::bail!("only a bare management cluster can be saved") };
        bare.save(snapshot).await
    }

    pub fn managers(&self) -> &Managers {
        &self.service.images.managers[self.installed.load(Ordering::Relaxed)]
    }

    /// The version that the installed managers store.
    pub fn version(&self) -> ApiVersion {
        definitions::stored_version(self.managers())
    }

    /// The version of the first managers, to whose contract the provider keeps.
    pub fn contract(&self) -> ApiVersion {
        definitions::stored_version(&self.service.images.managers[0])
    }

    pub fn is_self_hosted(&self) -> bool {
        matches!(self.home, Home::Workload)
    }

    /// Whether it can be the rollout's doing, and not the host's, that its API does not answer.
    pub fn may_be_down(&self) -> bool {
        self.is_self_hosted() || self.is_upgrading.load(Ordering::Relaxed)
    }

    /// The containers in which a manager may run.
    fn containers(&self) -> Vec<Container> {
        match &self.home {
            Home::Bare(bare) => vec![bare.managers.clone()],
            Home::Kind(node) => vec![node.clone()],
            Home::Workload => self.service.with(Program::Kubelet).into_iter().map(|it| it.container).collect(),
        }
    }

    /// Those in which one runs now, or the only one.
    pub async fn hosts(&self) -> Vec<Container> {
        let is_host = async |container: Container| {
            let runs_one = || container.sh(r#"pgrep -f "$1""#, &[MANAGER_PATTERN]);
            (!self.is_self_hosted() || runs_one().await.is_ok()).then_some(container)
        };
        join_all(self.containers().into_iter().map(is_host)).await.into_iter().flatten().collect()
    }

    /// The first line of a panic in any manager's log.
    pub async fn find_panic(&self) -> Option<String> {
        let logs = if let Home::Bare(_) = self.home { "rollcage/*.log" } else { "pods/capi-system_*/*/*.log" };
        let search = async |container: Container| {
            let found = container.sh(&format!("{FIND_PANIC} /var/log/{logs} || :"), &[]).await.ok()?;
            Some(found.lines().next()?.trim_start_matches(" F ").chars().take(400).collect())
        };
        join_all(self.containers().into_iter().map(search)).await.into_iter().flatten().next()
    }

    /// Those of self-hosted managers are among their machines' logs.
    pub async fn save_logs(&self, logs: &Path) {
        if let Ok(listing) = self.list().await {
            save_listing(logs, "conditions", &listing.all_conditions());
        }
        match &self.home {
            Home::Bare(bare) => {
                save_container_logs(&bare.server, &logs.join("management")).await;
                save_container_logs(&bare.managers, &logs.join("managers")).await;
            }
            Home::Kind(node) => save_pod_logs(node, &logs.join("managers")).await,
            Home::Workload => {}
        }
    }
}

async fn client(service: &MachineService, kubeconfig: &str, address: Ipv4Addr) -> Result<kube::Client> {
    rollcage_engine::choose_cryptography();
    let mut config =
        kube::Config::from_custom_kubeconfig(Kubeconfig::from_yaml(kubeconfig)?, &KubeConfigOptions::default()).await?;
    config.cluster_url = format!("https://{}", service.network.engine.dial(address, API_PORT)?).parse()?;
    (config.tls_server_name, config.proxy_url) = (Some(address.to_string()), None);
    (config.connect_timeout, config.read_timeout) = (Some(Duration::from_secs(3)), Some(LONGEST_SILENCE));
    Ok(config.try_into()?)
}
