//! A run's network, and this host's way into it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use bollard::models::{Ipam, IpamConfig, NetworkConnectRequest, NetworkCreateRequest};
use ipnet::Ipv4Net;
use rollcage_recorder::Recorder;

use super::Engine;
use super::relay::Relay;
use super::routes::Routes;
use crate::run::Run;

impl Engine {
    /// Creates the run's network on the first of the ranges that neither the engine nor this host has a use for.
    pub async fn create_network(&self, run: &Run, ranges: &[Ipv4Net], is_internal: bool) -> Result<Option<Ipv4Net>> {
        let routes = Routes::read();
        for &range in ranges.iter().filter(|range| !routes.claim_part_of(**range)) {
            let config = IpamConfig { subnet: Some(range.to_string()), ..Default::default() };
            let request = NetworkCreateRequest {
                name: run.network(),
                internal: Some(is_internal),
                ipam: Some(Ipam { config: Some(vec![config]), ..Default::default() }),
                labels: Some(run.labels()),
                ..Default::default()
            };
            let docker = self.docker.clone();
            match self.creations.spawn(async move { docker.create_network(request).await }).await? {
                Ok(_) => return Ok(Some(range)),
                Err(error) if error.to_string().contains("overlap") => {}
                Err(error) => return Err(error).context("cannot create the run's network"),
            }
        }
        Ok(None)
    }

    /// Makes [`Self::dial`] work for the run's network, with a relay from the tools `image` if there is no route to it.
    pub async fn reaching(self, run: &Run, relay: Ipv4Addr, image: String, recorder: &Recorder) -> Result<Self> {
        let network = self.docker.inspect_network(&run.network(), None).await?;
        let has_route = Routes::read().lead_to(&network.id.unwrap_or_default());
        if has_route { Ok(self) } else { self.relayed(run, relay, image, recorder).await }
    }

    pub async fn relayed(self, run: &Run, relay: Ipv4Addr, image: String, recorder: &Recorder) -> Result<Self> {
        let relay = Relay::start(&self, run, relay, image, recorder.clone()).await;
        Ok(Self { relay: Some(Arc::new(relay.context("cannot start the relay to the containers")?)), ..self })
    }

    /// Puts a container of the run on a further network, and returns its address there.
    pub async fn connect_to(&self, run: &Run, container: &str, network: &str) -> Result<Ipv4Addr> {
        let request = NetworkConnectRequest { container: container.into(), ..Default::default() };
        let connected = self.docker.connect_network(network, request).await;
        connected.with_context(|| format!("cannot connect {container} to the network {network}"))?;
        let found = self.find(&run.selector()).await?.into_iter().find(|found| found.name == container);
        found.and_then(|found| found.addresses.get(network).copied()).context("it has no address there")
    }

    pub fn is_relayed(&self) -> bool {
        self.relay.is_some()
    }

    /// Where this host connects to reach a port in a container. Every such connection asks here.
    pub fn dial(&self, address: Ipv4Addr, port: u16) -> Result<SocketAddr> {
        let target = SocketAddr::from((address, port));
        self.relay.as_ref().map_or(Ok(target), |relay| relay.door_to(target))
    }
}
