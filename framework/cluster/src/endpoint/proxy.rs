//! HAProxy in front of the API servers.

use std::net::Ipv4Addr;

use anyhow::Result;
use bollard::models::HostConfig;
use rollcage_engine::haproxy::{ADMIN_PORT, Admin};
use rollcage_engine::{Container, ContainerSpec};
use rollcage_images::ImageSet;

use crate::kind_names::BALANCER;
use crate::network::Network;
use crate::subnet::{API_PORT, Subnet};

#[derive(Clone)]
pub struct Proxy {
    pub container: Container,
    admin: Admin,
}

struct Server {
    address: Ipv4Addr,
    is_enabled: bool,
    takes_traffic: bool,
}

impl Proxy {
    /// What its container runs.
    pub(crate) fn command(subnet: Subnet) -> Vec<String> {
        let script = r#"printf %s "$0" >/run/proxy.cfg && exec haproxy -db -f /run/proxy.cfg"#;
        ["sh", "-c", script, &config(subnet)].map(String::from).into()
    }

    pub(super) async fn start(network: &Network, images: &ImageSet) -> Result<Self> {
        let (engine, run, subnet) = (&network.engine, &network.run, network.subnet);
        let spec = ContainerSpec {
            name: "proxy".into(),
            image: images.tools(),
            address: subnet.endpoint(),
            command: Self::command(subnet),
            volumes: Vec::new(),
            host: HostConfig { cap_add: Some(vec!["NET_ADMIN".into()]), ..Default::default() },
        };
        let container = engine.start(run, spec).await?;
        Ok(Self { container, admin: Admin::connect(engine, subnet.endpoint()).await? })
    }

    /// The load balancer that kind is about to start.
    pub(super) fn kinds(network: &Network) -> Result<Self> {
        let (engine, run, subnet) = (&network.engine, &network.run, network.subnet);
        let container = engine.container(run, BALANCER);
        Ok(Self { container, admin: Admin::at(engine, subnet.endpoint())? })
    }

    /// HAProxy takes a server that leaves maintenance for healthy, so it is marked down until a check passes.
    pub(super) async fn attach(&self, backend: Ipv4Addr) -> Result<()> {
        let name = format!("api/{backend}");
        self.admin.tell(&format!("set weight {name} 0; enable server {name}; set server {name} health down")).await?;
        self.restore(backend).await
    }

    pub(super) async fn withdraw(&self, backend: Ipv4Addr) -> Result<()> {
        self.admin.tell(&format!("disable server api/{backend}; shutdown sessions server api/{backend}")).await
    }

    /// Cuts a backend's connections and sends it no more, until [`Self::restore`]. Withdrawal is separate.
    pub async fn suspend(&self, backend: Ipv4Addr) -> Result<()> {
        self.admin.tell(&format!("set weight api/{backend} 0; shutdown sessions server api/{backend}")).await
    }

    pub async fn restore(&self, backend: Ipv4Addr) -> Result<()> {
        self.admin.tell(&format!("set weight api/{backend} 1")).await
    }

    /// The backends that have been attached and not withdrawn, each with whether it gets new connections.
    pub async fn backends(&self) -> Result<Vec<(Ipv4Addr, bool)>> {
        let enabled = self.servers().await?.into_iter().filter(|server| server.is_enabled);
        Ok(enabled.map(|server| (server.address, server.takes_traffic)).collect())
    }

    async fn servers(&self) -> Result<Vec<Server>> {
        let server = |line: &str| {
            // An operational state of 2 is up, and an administrative state of 1 is disabled.
            let words: Vec<_> = line.split_whitespace().collect();
            let &[address, state, flags, weight] = words.get(4..8)? else { return None };
            let (is_enabled, takes_traffic) = (flags.parse::<u8>().ok()? & 1 == 0, state == "2" && weight != "0");
            Some(Server { address: address.parse().ok()?, is_enabled, takes_traffic })
        };
        Ok(self.admin.ask("show servers state api").await?.lines().filter_map(server).collect())
    }
}

fn config(subnet: Subnet) -> String {
    let servers: String =
        subnet.machines().map(|address| format!("  server {address} {address}:{API_PORT} disabled\n")).collect();
    format!(
        "global
  maxconn 2000
  stats socket :{ADMIN_PORT} level admin
listen api
  bind :{API_PORT}
  mode tcp
  balance roundrobin
  timeout connect 1s
  timeout client 1h
  timeout server 1h
  option httpchk GET /readyz
  default-server check check-ssl verify none inter 1s fall 2 rise 1 on-marked-down shutdown-sessions
{servers}"
    )
}
