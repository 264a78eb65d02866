//! `--pause-on`: has a run wait with its faults in place, so that someone can look at the cluster.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::Result;
use rollcage_cluster::{Cluster, Toolbox};
use rollcage_core::history::Fact;
use rollcage_core::scenario::{ClusterSpec, Event, Program, When};

use rollcage_faults::Trigger;
use rollcage_recorder::DriverSwitch;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::console::Console;
use crate::shell::shell_line;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PauseOn {
    /// Its first occurrence.
    Event(Event),
    Failure,
}

impl FromStr for PauseOn {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let events = || Vec::from_iter(Event::ALL.iter().map(|event| event.name())).join(", ");
        let found = Event::from_name(word).map(Self::Event).or((word == "failure").then_some(Self::Failure));
        found.ok_or_else(|| format!("give `failure`, or one of the events {}", events()))
    }
}

#[derive(Clone)]
pub struct Pause {
    pub cluster: Arc<Cluster>,
    pub goal: ClusterSpec,
    pub console: &'static dyn Console,
}

impl Pause {
    /// Listens at once, so that the event cannot pass before the returned work begins.
    pub fn at(self, event: Event, switch: DriverSwitch) -> impl Future<Output = ()> + Send {
        let mut trigger = Trigger::new(&self.cluster, When { event, ..When::default() });
        async move {
            if trigger.fired().await.is_some() {
                // A driver is held only between its steps.
                switch.order(|orders| orders.pauses += 1);
                self.wait(&format!("at {event}"))
                    .await
                    .unwrap_or_else(|error| self.cluster.recorder.fail(format!("{error:#}")));
                switch.order(|orders| orders.pauses -= 1);
            }
        }
    }

    /// Returns at Enter. With no input, only an interruption ends it.
    pub async fn wait(&self, reason: &str) -> Result<()> {
        let (cluster, note) = (&self.cluster, |text: String| self.console.note(&text));
        let _clock = cluster.holds.stop_clock();
        cluster.recorder.record(Fact::Paused);
        let tools = Toolbox::unpack(cluster, &self.goal).await?;
        note(format!("Paused {reason}. Enter goes on, and Ctrl-C ends the run and removes the cluster."));
        note(format!(
            "  a kubeconfig: export {}",
            shell_line([&*format!("KUBECONFIG={}", tools.path().join("kubeconfig").display())])
        ));
        let host = cluster.machines.network.engine.host();
        for machine in &cluster.machines.list() {
            let admin = ["--env", "KUBECONFIG=/etc/kubernetes/admin.conf"]
                .into_iter()
                .filter(|_| machine.has(Program::ApiServer));

            let words = ["docker", "--host", host, "exec", "-it"]
                .into_iter()
                .chain(admin)
                .chain([machine.container.name(), "bash"]);
            note(format!("  a shell on {}: {}", machine.name, shell_line(words)));
        }
        if BufReader::new(tokio::io::stdin()).lines().next_line().await.ok().flatten().is_none() {
            std::future::pending::<()>().await;
        }
        Ok(())
    }
}
