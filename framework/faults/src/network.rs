//! `network`: a machine loses packets, in one direction or both.

use anyhow::{Result, ensure};
use async_trait::async_trait;
use futures::TryFutureExt;
use rollcage_core::scenario::{Direction, Network};
use rollcage_lab::machines::Machine;

use crate::injector::Injector;
use crate::{Fault, firewall};

pub struct NetworkFault(pub Network);

impl NetworkFault {
    /// `side` is the interface match and the peer's address field. `peers` is an nftables set.
    fn matches(&self, (interface, address): (&str, &str), peers: Option<&str>) -> Vec<String> {
        let peer = peers.map(|peers| format!("ip {address} {peers}")).unwrap_or_default();
        let chance = match self.0.loss.0 {
            100 => String::new(),
            percent => format!("numgen random mod 100 < {percent}"),
        };
        let ports = match self.0.port {
            Some(port) => ["sport", "dport"].map(|end| format!("meta l4proto {{ tcp, udp }} th {end} {port}")).into(),
            None => vec![String::new()],
        };
        ports.iter().map(|port| format!("{interface} eth0 {peer} {port} {chance}")).collect()
    }
}

#[async_trait]
impl Fault for NetworkFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let mut peers = None;
        if let Some(peer) = &self.0.peer {
            let others = injector.resolve(peer).await?.into_iter().filter(|other| other.name != machine.name);
            let subnet = injector.lab().subnet;
            let addresses: Vec<_> =
                others.map(|other| format!("{}, {}", other.address, subnet.pods_of(other.address))).collect();
            ensure!(!addresses.is_empty(), "the peer `{peer}` is {} itself", machine.name);
            peers = Some(format!("{{ {} }}", addresses.join(", ")));
        }
        let rules =
            |spared, side| if self.0.direction == spared { Vec::new() } else { self.matches(side, peers.as_deref()) };
        let (inbound, outbound) =
            (rules(Direction::Out, ("iifname", "saddr")), rules(Direction::In, ("oifname", "daddr")));
        let (act, undo) = firewall::drop_packets(injector, &machine.container, &inbound, &outbound);
        injector.strike(&machine.name, act, undo).await?;

        let name = machine.name.clone();
        let dropped = firewall::dropped(injector, &machine.container);
        injector.confirm_later(dropped.map_ok(move |count| format!("the rule's counter on {name} reached {count}")));
        Ok(())
    }
}
