//! HAProxy in front of the API servers.

use std::net::Ipv4Addr;

use anyhow::Result;
use bollard::models::HostConfig;

use super::API_PORT;
use crate::engine::{Container, ContainerSpec, Engine};
use crate::haproxy::{ADMIN_PORT, Admin};
use crate::images::ImageSet;
use crate::runs::Run;
use crate::subnet::Subnet;

#[derive(Clone)]
pub struct Proxy {
    pub container: Container,
    admin: Admin,
}

impl Proxy {
    pub(super) async fn start(engine: &Engine, run: &Run, subnet: Subnet, images: &ImageSet) -> Result<Self> {
        let script = r#"printf %s "$0" >/run/proxy.cfg && exec haproxy -db -f /run/proxy.cfg"#;
        let spec = ContainerSpec {
            name: "proxy".into(),
            image: images.tools(),
            address: subnet.endpoint(),
            command: ["sh", "-c", script, &config(subnet)].map(String::from).into(),
            volumes: Vec::new(),
            host: HostConfig { cap_add: Some(vec!["NET_ADMIN".into()]), ..Default::default() },
        };
        let container = engine.start(run, spec).await?;
        Ok(Self { container, admin: Admin::connect(engine, subnet.endpoint()).await? })
    }

    /// HAProxy takes a server that leaves maintenance for healthy, so it is marked down until a check passes.
    pub(super) async fn attach(&self, backend: Ipv4Addr) -> Result<()> {
        let server = format!("server api/{backend}");
        self.admin.tell(&format!("set weight api/{backend} 0; enable {server}; set {server} health down")).await?;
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
        let backend = |line: &str| {
            // Columns: address, operational state (2 is up), administrative state (1 is disabled), weight.
            let words: Vec<_> = line.split_whitespace().collect();
            let &[address, state, flags, weight] = words.get(4..8)? else { return None };
            let is_enabled = flags.parse::<u8>().ok()? & 1 == 0;
            is_enabled.then_some((address.parse().ok()?, state == "2" && weight != "0"))
        };
        Ok(self.admin.ask("show servers state api").await?.lines().filter_map(backend).collect())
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
