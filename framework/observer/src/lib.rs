//! Watches a cluster from outside, and writes what it sees to the history.
//!
//! It needs nothing from the driver, and keeps working when the API is down.
//! This crate is internal to Rollcage and has no stable API.

mod api;
mod budgets;
mod components;
mod dns;
mod endpoint;
mod engine;
mod etcd;
mod inspect;
mod management;
mod poller;
mod probes;
mod register;
mod service;
mod stock;
mod upgrades;
mod watch;
mod webhook;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use rollcage_cluster::Cluster;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Fact, MachineName};
use rollcage_core::scenario::{DriverKind, Program};
use rollcage_images::registry::{Registry, parse_pull};
use rollcage_recorder::Barrier;
use tokio::task::{AbortHandle, JoinSet};

pub use inspect::{inspect_lease, inspect_pod_network, inspect_software};
pub use probes::read_registers;
pub use stock::{Stocktaker, await_workloads};
pub use work::FreshWork;

/// Observes until it is dropped.
pub struct Observer {
    _tasks: JoinSet<()>,
    pollers: Barrier,
    webhook: Barrier,
    /// The tasks that have no heartbeat, so that the judge could not tell their end from a quiet cluster.
    silent: Vec<(&'static str, AbortHandle)>,
}

impl Observer {
    pub async fn start(cluster: Arc<Cluster>, registry: Arc<Registry>, driver: DriverKind) -> Result<Self> {
        let mut tasks = JoinSet::new();
        cluster.learn_secrets().await;
        probes::start(&mut tasks, &cluster).await?;
        tasks.spawn(poller::run(cluster.clone(), engine::EnginePoller::default()));
        tasks.spawn(poller::run(cluster.clone(), etcd::EtcdPoller::default()));
        tasks.spawn(poller::run(cluster.clone(), api::ApiPoller::default()));
        tasks.spawn(poller::run(cluster.clone(), endpoint::EndpointPoller::default()));
        tasks.spawn(poller::run(cluster.clone(), components::ComponentsPoller::default()));
        if cluster.management.is_some() {
            tasks.spawn(poller::run(cluster.clone(), management::ManagementPoller::default()));
        }
        let (pollers, webhook) = (cluster.holds.fresh_look.clone(), Barrier::default());
        let mut silent = vec![
            ("the webhook", tasks.spawn(webhook::watch(cluster.clone(), webhook.listen()))),
            ("the Service", tasks.spawn(on_each_machine(cluster.clone(), service::ask_from))),
            ("the cluster's DNS", tasks.spawn(on_each_machine(cluster.clone(), service::look_up_from))),
            ("the register", tasks.spawn(watch::follow(cluster.clone()))),
            ("Secrets", tasks.spawn(follow_secrets(cluster.clone()))),
            ("the registry", tasks.spawn(follow_registry(cluster.recorder.clone(), registry))),
        ];
        if let Some(management) = cluster.management.clone() {
            silent.push((
                "the managers' requests",
                tasks.spawn(management::count_requests(cluster.recorder.clone(), management)),
            ));
        }
        if driver.profile().is_users_tool {
            silent.push(("upgrades", tasks.spawn(on_each_machine(cluster, upgrades::watch))));
        }
        Ok(Self { _tasks: tasks, pollers, webhook, silent })
    }

    /// Returns once all that a checkpoint is judged on has been looked at again.
    pub async fn refresh(&self) -> Result<()> {
        self.webhook.wait().await;
        self.pollers.wait().await;
        match self.silent.iter().find(|(_, task)| task.is_finished()) {
            Some((subject, _)) => bail!("the observer has stopped watching {subject}"),
            None => Ok(()),
        }
    }
}

/// Keeps `watch` going on every node's machine for as long as that exists. It ends whenever its machine is restarted.
async fn on_each_machine<F>(cluster: Arc<Cluster>, watch: fn(Arc<Cluster>, Machine) -> F)
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (mut watchers, mut running) = (JoinSet::new(), BTreeMap::<MachineName, AbortHandle>::new());
    loop {
        while watchers.try_join_next().is_some() {}
        running.retain(|_, watcher| !watcher.is_finished());
        for machine in cluster.machines.with(Program::Kubelet) {
            running.entry(machine.name.clone()).or_insert_with(|| watchers.spawn(watch(cluster.clone(), machine)));
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

async fn follow_secrets(cluster: Arc<Cluster>) {
    loop {
        let _ = cluster.watch_secrets().await;
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

async fn follow_registry(recorder: rollcage_recorder::Recorder, registry: Arc<Registry>) {
    let mut log = registry.log();
    let machine_at = |address| {
        recorder.world(|world| {
            world.machines.iter().rev().find(|view| view.address == address).map(|view| view.name.clone())
        })
    };
    while let Ok(Some(line)) = log.next_line().await {
        if let Some(pull) = parse_pull(&line, machine_at) {
            recorder.record(Fact::Pull(pull));
        } else if let Some(pod) = line.strip_prefix("goodbye /") {
            recorder.record(Fact::Goodbye { pod: pod.trim().into() });
        }
    }
}
