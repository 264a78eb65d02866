//! Sends requests on a fixed schedule. A slow one never delays the next.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_cluster::Cluster;
use rollcage_cluster::access::Connections;
use rollcage_core::history::{Fact, Probe, Route};
use rollcage_core::scenario::Program;
use rollcage_core::time::Millis;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval};

use crate::register::{self, Act, Writer};

const ENDPOINT_PERIOD: Duration = Duration::from_millis(200);
const SERVER_PERIOD: Duration = Duration::from_millis(500);

type Request = (Route, kube::Client, Act);

pub async fn start(tasks: &mut JoinSet<()>, cluster: &Arc<Cluster>) -> Result<()> {
    let first = cluster.machines.list().first().context("the cluster has no machine")?.address;
    register::create(&cluster.access.api(first, Connections::New)?)
        .await
        .context("cannot create the probes' register")?;

    let endpoint = cluster.subnet.endpoint();
    let (new, reused) =
        (cluster.access.api(endpoint, Connections::New)?, cluster.access.api(endpoint, Connections::Reused)?);
    let mut writer = Writer::default();
    tasks.spawn(repeat(cluster.clone(), ENDPOINT_PERIOD, move |_| {
        vec![(Route::New, new.clone(), writer.next_write()), (Route::Reused, reused.clone(), Act::Read)]
    }));

    let held = cluster.access.api(endpoint, Connections::Held)?;
    tasks.spawn(repeat(cluster.clone(), SERVER_PERIOD, move |_| vec![(Route::Held, held.clone(), Act::Read)]));

    let mut clients = BTreeMap::new();
    tasks.spawn(repeat(cluster.clone(), SERVER_PERIOD, move |cluster| {
        let machines = cluster.machines.with(Program::ApiServer).into_iter();
        clients = machines
            .filter_map(|machine| {
                let known = clients.remove(&machine.name);
                Some((machine.name, known.or_else(|| cluster.access.api(machine.address, Connections::Reused).ok())?))
            })
            .collect();
        clients.iter().map(|(name, client)| (Route::Server(name.clone()), client.clone(), Act::Read)).collect()
    }));
    Ok(())
}

async fn repeat(cluster: Arc<Cluster>, period: Duration, mut requests: impl FnMut(&Cluster) -> Vec<Request>) {
    let (mut schedule, mut in_flight) = (interval(period), JoinSet::new());
    schedule.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        let late = schedule.tick().await.elapsed().as_millis() as Millis;
        while in_flight.try_join_next().is_some() {}
        for (route, client, act) in requests(&cluster) {
            let recorder = cluster.recorder.clone();
            in_flight.spawn(async move {
                let start = recorder.now();
                let result = register::probe(&client, &act).await;
                let write = if let Act::Swap { value, .. } = act { Some(value) } else { None };
                recorder.record(Fact::Probe(Probe { route, start, late, write, result }));
            });
        }
    }
}
