//! Sends requests on a fixed schedule. A slow one never delays the next.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use rollcage_cluster::Cluster;
use rollcage_cluster::access::Connections;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Fact, Probe, RegisterId, Route};
use rollcage_core::scenario::Program;
use rollcage_core::time::Millis;
use rollcage_recorder::Recorder;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval};

use crate::register::{self, Request, Writer};

const ENDPOINT_PERIOD: Duration = Duration::from_millis(200);
const SERVER_PERIOD: Duration = Duration::from_millis(500);

type Due = (Route, kube::Client, Request);

pub async fn start(tasks: &mut JoinSet<()>, cluster: &Arc<Cluster>) -> Result<()> {
    let first = cluster.machines.list().first().context("the cluster has no machine")?.address;
    register::create_all(&cluster.access.api(first, Connections::Reused)?)
        .await
        .context("cannot create the probes' registers")?;

    let endpoint = cluster.subnet.endpoint();
    let (new, reused) =
        (cluster.access.api(endpoint, Connections::New)?, cluster.access.api(endpoint, Connections::Reused)?);
    let mut writer = Writer::default();
    tasks.spawn(repeat(cluster.clone(), ENDPOINT_PERIOD, move |_| {
        let write = writer.next_write().map(|write| (Route::New, new.clone(), write));
        write.into_iter().chain([(Route::Reused, reused.clone(), Request::read(RegisterId::FIRST))]).collect()
    }));

    let held = cluster.access.api(endpoint, Connections::Held)?;
    // A register may never be written again, so only a read would show that it has lost a write.
    let mut reads = register::all().cycle().map(move |id| (Route::Held, held.clone(), Request::read(id)));
    tasks.spawn(repeat(cluster.clone(), SERVER_PERIOD, move |_| Vec::from_iter(reads.next())));

    let mut clients = BTreeMap::new();
    tasks.spawn(repeat(cluster.clone(), SERVER_PERIOD, move |cluster| {
        let machines = cluster.machines.with(Program::ApiServer).into_iter();
        clients = machines
            .filter_map(|machine| {
                let known = clients.remove(&machine.name);
                Some((machine.name, known.or_else(|| cluster.access.api(machine.address, Connections::Reused).ok())?))
            })
            .collect();
        let read = || Request::read(RegisterId::FIRST);
        clients.iter().map(|(name, client)| (Route::Server(name.clone()), client.clone(), read())).collect()
    }));
    Ok(())
}

/// Has every API server show every register, so that a run cannot end before a lost write is read.
pub async fn read_registers(cluster: &Cluster) -> Result<()> {
    let read_at = async |machine: Machine| {
        let client = cluster.access.api(machine.address, Connections::Reused)?;
        for id in register::all() {
            let read = (Route::Server(machine.name.clone()), client.clone(), Request::read(id));
            if !send(cluster.recorder.clone(), read, 0).await {
                break;
            }
        }
        Ok(())
    };
    try_join_all(cluster.machines.with(Program::ApiServer).into_iter().map(read_at)).await.map(drop)
}

async fn repeat(cluster: Arc<Cluster>, period: Duration, mut requests: impl FnMut(&Cluster) -> Vec<Due>) {
    let (mut schedule, mut in_flight) = (interval(period), JoinSet::new());
    schedule.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        let late = schedule.tick().await.elapsed().as_millis() as Millis;
        while in_flight.try_join_next().is_some() {}
        for due in requests(&cluster) {
            in_flight.spawn(send(cluster.recorder.clone(), due, late));
        }
    }
}

/// Returns whether it was answered.
async fn send(recorder: Recorder, (route, client, request): Due, late: Millis) -> bool {
    let start = recorder.now();
    let result = register::probe(&client, &request).await;
    let Request { register, write, .. } = request;
    let probe = Probe { route, start, late, register, write, result };
    let was_answered = !probe.has_failed();
    recorder.record(Fact::Probe(probe));
    was_answered
}
