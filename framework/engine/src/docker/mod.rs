//! The Docker engine, used through its API alone: no bind mounts, and no command-line client.

mod container;
mod context;
mod fitness;
mod images;
mod inotify;
mod network;
mod relay;
mod routes;
mod tar_stream;
mod tethered;

use std::collections::{BTreeMap, HashMap};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bollard::Docker;
use bollard::errors::Error;
use bollard::models::*;
use bollard::query_parameters::*;
use futures::future::try_join_all;
use tokio_util::task::TaskTracker;

use crate::run::Run;
use crate::wait::within;

pub use bollard::models::SystemInfo;
pub use container::{Container, FOLLOWER, Lines};
pub use fitness::has_cgroup_v2;
pub use inotify::Inotify;
pub use tar_stream::Archive;
pub use tethered::Tethered;

#[derive(Clone)]
pub struct Engine {
    docker: Docker,
    host: String,
    /// Requests that create things. They finish even if their caller is cancelled, so that clean-up sees all.
    creations: TaskTracker,
    relay: Option<Arc<relay::Relay>>,
}

pub struct ContainerSpec {
    pub name: String,
    pub image: String,
    pub address: Ipv4Addr,
    pub command: Vec<String>,
    pub volumes: Vec<String>,
    pub host: HostConfig,
}

/// A container as the engine lists it.
pub struct Found {
    pub name: String,
    pub id: String,
    pub labels: HashMap<String, String>,
    pub is_running: bool,
    /// By network.
    pub addresses: BTreeMap<String, Ipv4Addr>,
}

impl Engine {
    /// As `DOCKER_HOST` would name it.
    pub fn host(&self) -> &str {
        &self.host
    }

    pub async fn connect() -> Result<Self> {
        let host = context::host(|name| std::env::var(name).ok())?;
        ensure!(
            !host.starts_with("ssh://"),
            "DOCKER_HOST is {host}, and Rollcage has no SSH; forward the socket with \
             `ssh -NL /tmp/engine.sock:/var/run/docker.sock HOST`, and set DOCKER_HOST=unix:///tmp/engine.sock"
        );
        crate::tls::choose_cryptography();
        let connect = async { Docker::connect_with_host(&host)?.negotiate_version().await };
        let docker = within(Duration::from_secs(10), connect)
            .await
            .with_context(|| format!("no Docker engine answers at {host}"))?;
        Ok(Self {
            host,
            docker: docker.with_timeout(Duration::from_secs(600)),
            creations: TaskTracker::new(),
            relay: None,
        })
    }

    pub async fn ping(&self) -> Result<()> {
        within(Duration::from_secs(10), self.docker.ping()).await.map(drop).context("the engine has stopped answering")
    }

    pub async fn start(&self, run: &Run, spec: ContainerSpec) -> Result<Container> {
        let name = run.container(&spec.name);
        tracing::debug!(container = name, image = spec.image, address = %spec.address, "starting");
        let address = EndpointIpamConfig { ipv4_address: Some(spec.address.to_string()), ..Default::default() };
        let endpoint = EndpointSettings { ipam_config: Some(address), ..Default::default() };
        let body = ContainerCreateBody {
            // A privileged container sees the host's devices. With a terminal, its /dev/console is its own.
            tty: spec.host.privileged,
            hostname: Some(spec.name),
            image: Some(spec.image),
            cmd: Some(spec.command),
            volumes: Some(spec.volumes),
            labels: Some(run.labels()),
            host_config: Some(HostConfig { network_mode: Some(run.network()), ..spec.host }),
            networking_config: Some(NetworkingConfig { endpoints_config: Some([(run.network(), endpoint)].into()) }),
            ..Default::default()
        };
        let (docker, container) = (self.docker.clone(), Container::new(self.docker.clone(), name.clone()));
        let create = async move {
            let options = CreateContainerOptions { name: Some(name.clone()), ..Default::default() };
            docker.create_container(Some(options), body).await?;
            docker.start_container(&name, None).await
        };
        self.creations.spawn(create).await?.with_context(|| format!("cannot start {}", container.name()))?;
        Ok(container)
    }

    /// A handle on a container of the run, which need not exist.
    pub fn container(&self, run: &Run, name: &str) -> Container {
        Container::new(self.docker.clone(), run.container(name))
    }

    /// A handle on a container by its whole name.
    pub fn named(&self, name: &str) -> Container {
        Container::new(self.docker.clone(), name.into())
    }

    /// Whether each container with the label is running, by name.
    pub async fn running(&self, label: &str) -> Result<BTreeMap<String, bool>> {
        Ok(self.find(label).await?.into_iter().map(|found| (found.name, found.is_running)).collect())
    }

    pub async fn find(&self, label: &str) -> Result<Vec<Found>> {
        let describe = |container: ContainerSummary| {
            let networks = container.network_settings.and_then(|settings| settings.networks).unwrap_or_default();
            let address = |(name, on): (String, EndpointSettings)| Some((name, on.ip_address?.parse().ok()?));
            Some(Found {
                name: container.names?.first()?.trim_start_matches('/').to_owned(),
                id: container.id?,
                labels: container.labels.unwrap_or_default(),
                is_running: container.state == Some(ContainerSummaryStateEnum::RUNNING),
                addresses: networks.into_iter().filter_map(address).collect(),
            })
        };
        Ok(self.containers(label).await?.into_iter().filter_map(describe).collect())
    }

    pub async fn labels_of_all_with(&self, label: &str) -> Result<Vec<HashMap<String, String>>> {
        let containers = self.containers(label).await?.into_iter().filter_map(|container| container.labels);
        let networks = self.networks(label).await?.into_iter().filter_map(|network| network.labels);
        Ok(containers.chain(networks).collect())
    }

    pub async fn remove_all_with(&self, label: &str) -> Result<()> {
        self.creations.close();
        self.creations.wait().await;
        let ids = self.containers(label).await?.into_iter().filter_map(|container| container.id);
        try_join_all(ids.map(|id| async { Container::new(self.docker.clone(), id).remove().await })).await?;
        for id in self.networks(label).await?.into_iter().filter_map(|network| network.id) {
            self.docker.remove_network(&id).await.context("cannot remove the run's network")?;
        }
        Ok(())
    }

    async fn containers(&self, label: &str) -> Result<Vec<ContainerSummary>> {
        let options = ListContainersOptions { all: true, filters: label_filter(label), ..Default::default() };
        self.docker.list_containers(Some(options)).await.context("cannot list containers")
    }

    async fn networks(&self, label: &str) -> Result<Vec<Network>> {
        let options = ListNetworksOptions { filters: label_filter(label) };
        self.docker.list_networks(Some(options)).await.context("cannot list networks")
    }
}

fn label_filter(label: &str) -> Option<HashMap<String, Vec<String>>> {
    Some([("label".to_owned(), vec![label.to_owned()])].into())
}

/// Whether the engine has failed a request for any reason but that its container is gone, stopped or paused.
pub fn is_engine_failure(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<Error>());
    causes.any(|cause| !has_status(cause, 404) && !has_status(cause, 409))
}

fn has_status(error: &Error, status: u16) -> bool {
    matches!(error, Error::DockerResponseServerError { status_code, .. } if *status_code == status)
}
