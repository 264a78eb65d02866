//! How an act is undone. It is written down before the act, as plain steps.

use std::net::Ipv4Addr;

use anyhow::Result;
use rollcage_cluster::Cluster;
use rollcage_core::history::MachineName;
use rollcage_core::scenario::{ProcessAction, Program};
use rollcage_engine::Container;
use rollcage_engine::journal::{Entry, Phase, Step};
use rollcage_images::registry::PullRule;
use serde_json::Value;

use crate::kubectl;

#[derive(Debug, Clone)]
pub enum Undo {
    Run(Script),
    /// The same, but only where the fault has lasted to the rollout's end.
    RunAfterRollout(Script),
    /// The same, in a container that the rollout may have destroyed since.
    UnlessGone(Script),
    Unpause {
        container: String,
    },
    AllowPulls(PullRule),
    RestoreBackend(Ipv4Addr),
    ReleaseDriver(ProcessAction),
    NoteDriverRunning,
    ResumeCluster,
    DeleteObject(Value),
    RestoreObject(Value),
    /// So that the fault is not over while its victim is still down.
    AwaitEtcd {
        machine: MachineName,
    },
}

/// Users' text goes in `args`, as `$1` onward.
#[derive(Debug, Clone)]
pub struct Script {
    pub container: String,
    text: String,
    args: Vec<String>,
}

impl Script {
    pub fn new(container: &Container, text: &str, args: &[&str]) -> Self {
        Self {
            container: container.name().into(),
            text: text.into(),
            args: args.iter().map(ToString::to_string).collect(),
        }
    }

    pub async fn run(&self, engine: &rollcage_engine::Engine) -> Result<()> {
        engine
            .named(&self.container)
            .sh(&self.text, &Vec::from_iter(self.args.iter().map(String::as_str)))
            .await
            .map(drop)
    }
}

impl Undo {
    pub fn script(container: &Container, text: &str, args: &[&str]) -> Self {
        Self::Run(Script::new(container, text, args))
    }

    /// Writes it in the run's journal, if it is something that would outlast a run that is killed.
    pub fn write_down(&self, cluster: &Cluster) -> Result<Option<Entry>> {
        let journal = &cluster.machines.network.run.journal;
        let on_objects = |script, object| match cluster.machines.with(Program::ApiServer).first() {
            Some(server) => journal.note(Phase::Objects, server.container.name(), kubectl::step(script, object)),
            None => Ok(None),
        };
        match self {
            Self::Run(script) | Self::RunAfterRollout(script) => {
                let step = Step::Script { text: script.text.clone(), args: script.args.clone(), input: None };
                journal.note(Phase::Faults, &script.container, step)
            }
            Self::Unpause { container } => journal.note(Phase::Faults, container, Step::Unpause),
            Self::DeleteObject(object) => on_objects(kubectl::DELETE, object),
            Self::RestoreObject(object) => on_objects(kubectl::RESTORE, object),
            _ => Ok(None),
        }
    }

    pub fn await_etcd(machine: &str) -> Self {
        Self::AwaitEtcd { machine: machine.into() }
    }
}
