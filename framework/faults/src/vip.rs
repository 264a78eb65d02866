//! `vip`: disrupts the endpoint.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use futures::TryFutureExt;
use rollcage_cluster::endpoint::{Endpoint, Lease, Vip};
use rollcage_cluster::machine::Machine;
use rollcage_cluster::subnet::API_PORT;
use rollcage_core::history::{Fact, MachineName, Route, Victim, World};
use rollcage_core::scenario::{self, VipMode};

use crate::fault::Fault;
use crate::firewall::{self, Packets};
use crate::injector::Injector;
use crate::undo::Undo;

/// The longest that a failover waits for another machine to take over. A lone one gets its address back then.
const FAILOVER_LIMIT: Duration = Duration::from_secs(4);
/// With a lease, another machine must first wait that out.
const LEASE_FAILOVER_LIMIT: Duration = Duration::from_secs(10);

pub struct VipFault(pub scenario::Vip);

#[async_trait]
impl Fault for VipFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let (cluster, container) = (&injector.cluster, &machine.container);
        let switch = async |act, undo| {
            let units = [Vip::AGENT, Vip::PIN];
            injector
                .strike(machine, injector.script(container, act, &units), vec![Undo::script(container, undo, &units)])
                .await
        };
        match (self.0.mode, &cluster.endpoint) {
            (VipMode::Failover | VipMode::Flap, Endpoint::Theirs) => anyhow::bail!("the endpoint is not the run's own"),
            (VipMode::Failover | VipMode::Flap, Endpoint::Vip(_)) => {
                // Killed, the agent says no goodbye, and the others must notice its silence.
                switch("systemctl kill --signal KILL $1", "systemctl start $1").await
            }
            (VipMode::Failover | VipMode::Flap | VipMode::Split, Endpoint::Lease(lease)) => {
                // A frozen agent renews nothing, and keeps the address unless it is taken from it.
                let take = if self.0.mode == VipMode::Split { "" } else { r#"ip address del "$2/32" dev eth0 || :"# };
                let script = format!("{}\n{take}", Lease::SIGNAL_AGENT);
                let act = injector.script(container, &script, &["STOP", &lease.address.to_string()]);
                injector.strike(machine, act, vec![Undo::script(container, Lease::SIGNAL_AGENT, &["CONT"])]).await
            }
            (VipMode::Failover | VipMode::Flap, Endpoint::Proxy(proxy)) => {
                injector
                    .strike(machine, proxy.suspend(machine.address), vec![Undo::RestoreBackend(machine.address)])
                    .await
            }
            (VipMode::Blackhole, endpoint) => {
                let (name, container) = match endpoint {
                    Endpoint::Vip(_) | Endpoint::Lease(_) => (machine.into(), container),
                    Endpoint::Proxy(proxy) => (Victim::Proxy, &proxy.container),
                    Endpoint::Theirs => anyhow::bail!("the endpoint is not the run's own"),
                };
                let requests = format!("ip daddr {} tcp dport {API_PORT}", cluster.subnet.endpoint());
                let (act, undo) = Packets { inbound: &[requests], outbound: &[] }.drop(injector, container);
                injector.strike(name.clone(), act, undo).await?;
                let dropped = firewall::dropped(injector, container);
                injector.confirm_later(
                    dropped.map_ok(move |count| format!("{name} dropped {count} packets for the endpoint")),
                );
                Ok(())
            }
            (VipMode::Split, _) => {
                let vrrp = ["ip protocol 112".into()];
                let (act, undo) = Packets { inbound: &vrrp, outbound: &vrrp }.drop(injector, container);
                injector.strike(machine, act, undo).await
            }
            (VipMode::Pin, _) => {
                switch("systemctl stop $1; systemctl start $2", "systemctl stop $2; systemctl start $1").await?;
                // Only the pin can have put the address back, since stopping the agent removed it.
                let holds = "until ip -o address show | grep -qF \" $1/\"; do sleep 0.1; done";
                injector.script(container, holds, &[&cluster.subnet.endpoint().to_string()]).await?;
                let alone = |world: &World| (world.holders == [machine.name.clone()]).then_some(());
                if cluster.recorder.wait_for(FAILOVER_LIMIT, alone).await.is_some() {
                    injector.confirm(format!("{} alone holds the VIP, with its own agent stopped", machine.name));
                }
                Ok(())
            }
        }
    }

    async fn sustain(&self, injector: &Injector) -> Result<()> {
        if !matches!(self.0.mode, VipMode::Failover | VipMode::Flap) {
            injector.ended().await;
            return Ok(());
        }
        let dwell = || async {
            let victim = injector.last_strike().map(|(machine, _)| machine).unwrap_or_default();
            let cluster = &injector.cluster;
            let lease = cluster.recorder.world(|world| world.lease_duration).map(|lease| 2 * lease.duration());
            let limit = if matches!(cluster.endpoint, Endpoint::Lease(_)) {
                LEASE_FAILOVER_LIMIT.max(lease.unwrap_or_default())
            } else {
                FAILOVER_LIMIT
            };
            cluster.recorder.wait_for(limit, |world| has_left(&world.holders, &victim).then_some(())).await
        };
        injector.pulse(self, self.0.count(), self.0.every(), dwell).await
    }

    fn proof(&self, injector: &Injector, fact: &Fact, world: &World) -> Option<String> {
        let (victim, struck_at) = injector.standing_strike()?;
        match (self.0.mode, fact) {
            (VipMode::Failover | VipMode::Flap, Fact::Holders(holders)) if has_left(holders, &victim) => {
                Some(format!("the endpoint moved from {victim} to {}", holders.join(", ")))
            }
            (VipMode::Split, Fact::Holders(holders))
                if holders.len() > 1 && holders.contains(&victim.as_str().into()) =>
            {
                Some(format!("{} hold the VIP at once", holders.join(" and ")))
            }
            // A lone machine has nobody to lose it to.
            (VipMode::Failover | VipMode::Flap, Fact::Probe(probe))
                if world.holders.is_empty()
                    && probe.route == Route::New
                    && probe.start >= struck_at
                    && probe.has_failed() =>
            {
                Some(format!("{victim} lost the endpoint, and a new connection to it failed"))
            }
            _ => None,
        }
    }
}

fn has_left(holders: &[MachineName], victim: &str) -> bool {
    !holders.is_empty() && holders.iter().all(|holder| holder != victim)
}
