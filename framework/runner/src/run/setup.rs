//! `cluster.setup`: the user's own commands, and the wait for what they have installed.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use rollcage_cluster::Cluster;
use rollcage_cluster::access::Connections;
use rollcage_core::history::Fact;
use rollcage_core::scenario::Scenario;
use rollcage_core::time::Period;

use super::program::Programs;

const COMMAND_LIMIT: Period = Period::from_secs(15 * 60);
const READY_LIMIT: Duration = Duration::from_secs(5 * 60);

pub async fn run(cluster: &Cluster, scenario: &Scenario) -> Result<()> {
    if scenario.cluster.setup.is_empty() {
        return Ok(());
    }
    let (programs, log) = (Programs::new(cluster, scenario).await?, cluster.machines.logs.join("setup/setup.log"));
    let say = |reason| cluster.recorder.record(Fact::Waiting { reason });
    for (index, words) in scenario.cluster.setup.iter().enumerate() {
        say(format!("setting up with `{}`", words[0]));
        if let Some(failure) = programs.run(cluster, words, COMMAND_LIMIT, &log).await? {
            cluster.learn_secrets().await;
            bail!("cluster.setup.{index}: `{}` failed; {failure}", words[0]);
        }
    }
    say("waiting for what the set-up has installed".into());
    let api = cluster.access.api(cluster.subnet.endpoint(), Connections::Reused)?;
    rollcage_observer::await_workloads(&api, READY_LIMIT).await.context("cluster.setup")
}
