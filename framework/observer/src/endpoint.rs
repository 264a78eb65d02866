//! Watches which machines the endpoint leads to.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use rollcage_cluster::Cluster;
use rollcage_cluster::endpoint::Endpoint;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{AddressList, Fact, ListEntry, MachineName, Source};
use rollcage_core::scenario::Program;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::api::record_list;
use crate::poller::Poller;

#[derive(Default)]
pub struct EndpointPoller {
    /// For each machine, whether it has the VIP.
    watchers: BTreeMap<MachineName, (watch::Receiver<bool>, AbortOnDropHandle<()>)>,
}

impl Poller for EndpointPoller {
    const SOURCE: Source = Source::Endpoint;
    const PERIOD: Duration = Duration::from_millis(100);

    async fn look(&mut self, cluster: &Arc<Cluster>) -> bool {
        let mut machines = cluster.machines.with(Program::ApiServer);
        self.watchers.retain(|name, _| machines.iter().any(|machine| machine.name == *name));
        match &cluster.endpoint {
            Endpoint::Vip(_) | Endpoint::Lease(_) => {
                machines.retain(|machine| self.holds(machine, cluster.subnet.endpoint()))
            }
            // Its health checks cannot be read, and are taken to agree with the probes.
            Endpoint::Theirs => cluster.recorder.world(|world| {
                machines.retain(|machine| world.machine(&machine.name).is_some_and(|view| view.serving))
            }),
            Endpoint::Proxy(proxy) => {
                let Ok(backends) = proxy.backends().await else { return false };
                machines.retain(|machine| backends.contains(&(machine.address, true)));
                let entries = backends.into_iter().map(|(address, _)| ListEntry { address, node: None });
                record_list(&cluster.recorder, AddressList::LoadBalancer, entries.collect());
            }
        }
        let holders: Vec<_> = machines.into_iter().map(|machine| machine.name).collect();
        if cluster.recorder.world(|world| world.holders != holders) {
            cluster.recorder.record(Fact::Holders(holders));
        }
        true
    }
}

impl EndpointPoller {
    fn holds(&mut self, machine: &Machine, vip: Ipv4Addr) -> bool {
        let (holds, _) = self.watchers.entry(machine.name.clone()).or_insert_with(|| {
            let (sender, receiver) = watch::channel(false);
            (receiver, AbortOnDropHandle::new(tokio::spawn(watch_address(machine.clone(), vip, sender))))
        });
        *holds.borrow()
    }
}

/// One long-lived command follows the kernel's notices, because running one for each look would load the host.
async fn watch_address(machine: Machine, vip: Ipv4Addr, holds: watch::Sender<bool>) {
    // The listing waits until the monitor has its socket, so that no change falls between the two.
    let script =
        "ip -o -4 monitor address & until ls -l /proc/$!/fd | grep -q socket; do :; done; ip -o -4 address show; wait";
    let mention = format!(" inet {vip}/");
    loop {
        if let Ok(mut lines) = machine.container.follow(script).await {
            while let Ok(Some(line)) = lines.next_line().await {
                if line.contains(&mention) {
                    holds.send_replace(!line.starts_with("Deleted"));
                }
            }
        }
        holds.send_replace(false);
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
