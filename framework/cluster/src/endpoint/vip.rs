//! A floating address, held by keepalived on the machines.

use std::net::Ipv4Addr;

use anyhow::Result;
use rollcage_engine::Archive;

use crate::machine::Machine;
use crate::subnet::{API_PORT, Subnet};

#[derive(Clone)]
pub struct Vip {
    pub(super) subnet: Subnet,
}

impl Vip {
    /// The systemd unit that every machine runs.
    pub const AGENT: &str = "vip@agent";
    /// A unit that outbids every agent, whatever the machine's health.
    pub const PIN: &str = "vip@pin";

    pub fn address(&self) -> Ipv4Addr {
        self.subnet.endpoint()
    }

    pub(super) async fn attach(&self, machine: &Machine) -> Result<()> {
        // Health adds to the priority and does not gate it, so the address stays put when every server is unready.
        let check = format!(
            "vrrp_script ready {{
  script \"/usr/bin/curl --fail --silent --insecure --max-time 1 --output /dev/null https://127.0.0.1:{API_PORT}/readyz\"
  interval 1
  timeout 2
  fall 2
  init_fail
  weight 50
}}"
        );
        let mut files = Archive::default();
        files.add("vip.env", 0o644, format!("VIP={}\n", self.address()));
        files.add(
            "vip-agent.conf",
            0o644,
            self.config(machine, &check, "priority 100\n  track_script {\n    ready\n  }"),
        );
        files.add("vip-pin.conf", 0o644, self.config(machine, "", "priority 254"));
        machine.container.upload("/etc/rollcage", files).await?;
        let start = r#"
            [ -x /usr/sbin/keepalived ] || { echo 'its image has no keepalived; use `endpoint: proxy` or `lease`' >&2; exit 1; }
            systemctl start "$1""#;
        machine.container.sh(start, &[Self::AGENT]).await.map(drop)
    }

    pub(super) async fn withdraw(&self, machine: &Machine) -> Result<()> {
        let script = r#"
            touch /etc/rollcage/vip-agent.withdrawn
            systemctl stop "$1"
            if ip -o address show dev eth0 | grep -qF " $2/"; then
              echo "the VIP does not leave $(hostname)" >&2
              exit 1
            fi"#;
        machine.container.sh(script, &[Self::AGENT, &self.address().to_string()]).await.map(drop)
    }

    fn config(&self, machine: &Machine, check: &str, election: &str) -> String {
        // An internal network drops multicast, and a machine that is on nobody's list takes the address for itself.
        let others = self.subnet.machines().filter(|address| *address != machine.address);
        let peers = others.map(|address| address.to_string()).collect::<Vec<_>>().join("\n    ");
        format!(
            "global_defs {{
  vrrp_version 3
  vrrp_priority -20
  script_user root
  enable_script_security
}}
{check}
vrrp_instance api {{
  interface eth0
  virtual_router_id 1
  advert_int 0.3
  garp_master_refresh 1
  {election}
  unicast_src_ip {}
  unicast_peer {{
    {peers}
  }}
  virtual_ipaddress {{
    {}/32
  }}
}}
",
            machine.address,
            self.address()
        )
    }
}
