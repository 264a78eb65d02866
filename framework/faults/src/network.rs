//! `network`: a machine, or Cluster API's managers, lose packets or get them late, in one direction or both.

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures::{FutureExt, TryFutureExt};
use rollcage_cluster::machine::Machine;
use rollcage_core::history::Victim;
use rollcage_core::scenario::{Direction, Network};
use rollcage_core::time::Period;
use rollcage_engine::Container;

use crate::fault::Fault;
use crate::firewall::{self, Packets};
use crate::injector::Injector;
use crate::undo::Undo;

pub struct NetworkFault(pub Network);

impl NetworkFault {
    /// `side` is the interface match and the peer's address field. `peers` is an nftables set.
    fn matches(&self, (interface, address): (&str, &str), peers: Option<&str>, percent: u8) -> Vec<String> {
        let peer = peers.map(|peers| format!("ip {address} {peers}")).unwrap_or_default();
        let chance = match percent {
            100 => String::new(),
            percent => format!("numgen random mod 100 < {percent}"),
        };
        let ports = match self.0.port {
            Some(port) => ["sport", "dport"].map(|end| format!("meta l4proto {{ tcp, udp }} th {end} {port}")).into(),
            None => vec![String::new()],
        };
        ports.iter().map(|port| format!("{interface} eth0 {peer} {port} {chance}")).collect()
    }

    /// The nftables set of the peers' addresses, if the fault names any.
    async fn peers(&self, injector: &Injector, victim: &str) -> Result<Option<String>> {
        let Some(peer) = &self.0.peer else { return Ok(None) };
        let others = injector.resolve(peer).await?.into_iter().filter(|other| other.name != victim);
        let addresses =
            Vec::from_iter(others.flat_map(|other| [Some(other.address.to_string()), other.pod_range]).flatten());
        ensure!(!addresses.is_empty(), "the peer `{peer}` is {victim} itself");
        Ok(Some(format!("{{ {} }}", addresses.join(", "))))
    }

    async fn cut(&self, injector: &Injector, victim: Victim, container: &Container, peers: Option<&str>) -> Result<()> {
        let rules = |percent| {
            let sides = [(Direction::Out, ("iifname", "saddr")), (Direction::In, ("oifname", "daddr"))];
            sides.map(
                |(spared, side)| {
                    if self.0.direction == spared { Vec::new() } else { self.matches(side, peers, percent) }
                },
            )
        };
        let (mut acts, mut undo, mut table) = (Vec::new(), Vec::new(), firewall::table(injector));
        if self.0.loss() > 0 {
            let [inbound, outbound] = &rules(self.0.loss());
            let (act, steps) = Packets { inbound, outbound }.drop(injector, container);
            acts.push(act.boxed());
            undo.extend(steps);
        }
        if let Some(delay) = self.0.delay {
            table += "-delay";
            let ([inbound, outbound], jitter) = (&rules(100), self.0.jitter.unwrap_or(Period::from_millis(0)));
            let (act, steps) = Packets { inbound, outbound }.delay(injector, container, &table, [delay, jitter]);
            acts.push(act.boxed());
            undo.extend(steps);
        }
        if self.0.is_total() {
            // Hearing nobody, keepalived would claim the VIP, and its ARP announcements pass any IP firewall.
            let signal_agent = r#"pkill "$1" -x keepalived || [ $? = 1 ]"#;
            acts.push(injector.script(container, signal_agent, &["-STOP"]).boxed());
            undo.push(Undo::script(container, signal_agent, &["-CONT"]));
        }
        let act = async {
            for act in acts {
                act.await?;
            }
            Ok(())
        };
        injector.strike(victim.clone(), act, undo).await?;
        let matched = firewall::matched(container, table);
        injector.confirm_later(matched.map_ok(move |count| format!("the rule's counter on {victim} reached {count}")));
        Ok(())
    }
}

#[async_trait]
impl Fault for NetworkFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let peers = self.peers(injector, &machine.name).await?;
        self.cut(injector, machine.into(), &machine.container, peers.as_deref()).await
    }

    /// The managers lose the cluster, and keep their own API server.
    async fn arm_on_driver(&self, injector: &Injector) -> Result<()> {
        let cluster = &injector.cluster;
        let management = cluster.management.as_ref().context("this driver has no network of its own")?;
        let host = management.hosts().await.pop().context("no manager runs")?;
        self.cut(injector, Victim::Driver, &host, Some(&cluster.subnet.endpoint().to_string())).await
    }
}
