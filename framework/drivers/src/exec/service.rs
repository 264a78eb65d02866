//! Answers `rollcage machine …` for a tool, on a private socket: one line of JSON each way.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use rollcage_cluster::machine::{Bootstrap, Machine};
use rollcage_cluster::{Cluster, Toolbox, explain};
use rollcage_core::history::Fact;
use rollcage_core::release::{Release, Version};
use rollcage_core::scenario::{ClusterSpec, Endpoint, MachineSpec, Pool, Scenario};
use rollcage_core::secrets::redact;
use rollcage_images::NODE_PROGRAMS;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;

/// The variable that holds the socket's path.
pub const SOCKET: &str = "ROLLCAGE_SOCKET";
const LONGEST_STEP: usize = 160;
const LONGEST_COMMAND: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Create {
        version: Option<Version>,
        pool: Pool,
    },
    /// The tool is about to reach a machine by its own means.
    Hold,
    Destroy(String),
    Install {
        machine: String,
        version: Option<Version>,
        programs: Vec<String>,
    },
    List {
        pool: Pool,
    },
    /// The tool is about to run a command, and gets the name of the machine's container.
    Exec {
        machine: String,
        command: Vec<String>,
    },
    Exited {
        machine: String,
        command: Vec<String>,
        status: i64,
    },
}

/// Lines to print, or why not.
pub type Answer = Result<Vec<String>, String>;

pub async fn ask(socket: &std::ffi::OsStr, request: &Request) -> Result<Answer> {
    let mut stream = UnixStream::connect(socket).await.context("the run that started this tool is over")?;
    stream.write_all((serde_json::to_string(request)? + "\n").as_bytes()).await?;
    Ok(serde_json::from_str(&BufReader::new(stream).lines().next_line().await?.context("the run did not answer")?)?)
}

pub(super) struct Service {
    pub cluster: Arc<Cluster>,
    pub scenario: Scenario,
    pub goal: ClusterSpec,
    pub tools: Arc<Toolbox>,
    /// The latest step and the latest result, since a tool that polls repeats both.
    pub said: Mutex<[Option<Fact>; 2]>,
}

impl Service {
    pub async fn serve(self, listener: UnixListener) {
        let (service, mut calls) = (Arc::new(self), JoinSet::new());
        while let Ok((stream, _)) = listener.accept().await {
            while calls.try_join_next().is_some() {}
            calls.spawn(service.clone().attend(stream));
        }
    }

    async fn attend(self: Arc<Self>, mut stream: UnixStream) -> Result<()> {
        let request = BufReader::new(&mut stream).lines().next_line().await?.unwrap_or_default();
        let request = serde_json::from_str(&request)?;
        if !matches!(request, Request::Exited { .. }) {
            self.cluster.holds.wait().await;
        }
        let answer: Answer = self.answer(request).await.map_err(|error| explain(&error));
        self.tools.list_machines(&self.cluster, &self.goal)?;
        Ok(stream.write_all((serde_json::to_string(&answer)? + "\n").as_bytes()).await?)
    }

    async fn answer(&self, request: Request) -> Result<Vec<String>> {
        let (machines, step) = (&self.cluster.machines, |text: String| self.record_news(0, Fact::Step { text }));
        match request {
            Request::Hold => Ok(Vec::new()),
            Request::Create { version, pool } => {
                self.cluster.recorder.record(Fact::Step { text: "machine create".into() });
                let spec = MachineSpec { release: self.release(version)?, ..self.goal.pool(pool).0 };
                Ok(vec![self.create(&spec).await?.name.to_string()])
            }
            Request::Destroy(name) => {
                let machine = machines.get(&name)?;
                step(format!("machine destroy {name}"));
                // A tool has no other way to the load balancer.
                if self.cluster.endpoint.kind() == Endpoint::Proxy
                    && !machine.withdrawn
                    && machines.network.existing.is_none()
                {
                    machines.withdraw(&machine).await?;
                }
                machines.destroy(&name).await.map(|()| Vec::new())
            }
            Request::Install { machine, version, programs } => {
                let programs: Vec<_> = programs.iter().map(String::as_str).collect();
                ensure!(
                    programs.iter().all(|name| NODE_PROGRAMS.contains(name)),
                    "only {NODE_PROGRAMS:?} can be installed"
                );
                step(format!("machine install {machine} {}", programs.join(" ")));
                machines
                    .install(&machines.get(&machine)?, &self.release(version)?, &programs)
                    .await
                    .map(|()| Vec::new())
            }
            Request::List { pool } => {
                let listed = machines.list().into_iter().filter(|machine| machine.pool() == pool);
                Ok(listed.map(|machine| machine.name.to_string()).collect())
            }
            Request::Exec { machine, command } => {
                let container = machines.get(&machine)?.container;
                let words = redact(&command.join(" ")).split_whitespace().collect::<Vec<_>>().join(" ");
                step(format!("machine exec {machine} {words:.LONGEST_STEP$}"));
                Ok(vec![container.name().into()])
            }
            Request::Exited { machine, command, status } => {
                let command = format!("{:.LONGEST_COMMAND$}", redact(&command.join(" ")));
                self.record_news(1, Fact::Exec { machine: machine.into(), command, status });
                Ok(Vec::new())
            }
        }
    }

    fn record_news(&self, slot: usize, fact: Fact) {
        if self.said.lock().expect("no holder panics")[slot].replace(fact.clone()).as_ref() != Some(&fact) {
            self.cluster.recorder.record(fact);
        }
    }

    /// Only the scenario's own releases have images.
    fn release(&self, version: Option<Version>) -> Result<Release> {
        let mut known = [self.goal.machine.release.clone()].into_iter().chain(self.scenario.releases());
        let found = known.find(|release| version.is_none_or(|version| release.kubernetes == version));
        found.context("the scenario names no such version")
    }

    /// As on a cloud, the machine has run its first commands by the time that it is handed over.
    async fn create(&self, spec: &MachineSpec) -> Result<Machine> {
        let machine = self.cluster.machines.create(spec).await?;
        let commands = spec.pre_kubeadm_commands.iter().map(ToString::to_string).collect();
        let bootstrap = Bootstrap { files: Vec::new(), commands, on_failure: self.scenario.rollout.cloud_init };
        let booted = self.cluster.machines.bootstrap(&machine, bootstrap).await?;
        booted.with_context(|| format!("{} did not come up", machine.name)).map(|()| machine)
    }
}
