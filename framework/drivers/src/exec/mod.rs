//! Runs the user's own rollout tool on this host. Exit 0 claims success, and anything else a halt.

mod ending;
pub mod service;

use std::fs::{self, File};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use rollcage_cluster::{Cluster, Toolbox};
use rollcage_core::history::{Claim, Fact};
use rollcage_core::scenario::{ClusterSpec, Program, Scenario};
use rollcage_engine::output_log::read_output;
use rollcage_engine::process_group::ProcessGroup;
use rollcage_recorder::DriverSwitch;
use rustix::process::Signal;
use tokio::net::UnixListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::driver::Driver;
use ending::LastWords;
use service::Service;

/// A child that has hidden could keep the pipe open for ever.
const OUTPUT_LAG: Duration = Duration::from_secs(5);

pub struct Exec(pub Scenario);

#[async_trait]
impl Driver for Exec {
    async fn roll(&self, cluster: Arc<Cluster>, goal: ClusterSpec, switch: &DriverSwitch) -> Claim {
        // A task of its own, since it must go on to pause the tool while this future is left unpolled.
        let running = AbortOnDropHandle::new(tokio::spawn(run(self.0.clone(), cluster.clone(), goal, switch.clone())));
        running.await.map_err(Into::into).flatten().unwrap_or_else(|error| crate::driver::own_failure(&cluster, &error))
    }
}

async fn run(scenario: Scenario, cluster: Arc<Cluster>, goal: ClusterSpec, switch: DriverSwitch) -> Result<Claim> {
    cluster.machines.quiesce().await;
    let tools = Arc::new(Toolbox::unpack(&cluster, &goal).await?);
    // The tool has no other way to them. Mounting them is its own job.
    for machine in cluster.machines.with(Program::Kubelet).iter().filter(|machine| machine.has_booted) {
        let mut spec = goal.pool(machine.pool()).0;
        spec.files.retain(|path, file| machine.spec.files.get(path) != Some(file) || goal != scenario.desired());
        cluster.machines.place_files(machine, &spec).await?;
    }
    let socket = tools.path().join("socket");
    let mut variables = vec![(service::SOCKET, socket.clone().into())];
    let made = scenario.cluster.kind.as_ref().map(|_| cluster.machines.network.run.network());
    let kind_name = made.or(scenario.cluster.attach.as_ref().map(ToString::to_string));
    variables.extend(kind_name.map(|name| ("KIND_CLUSTER_NAME", name.into())));
    let service = Service {
        cluster: cluster.clone(),
        scenario: scenario.clone(),
        goal,
        tools: tools.clone(),
        said: Default::default(),
    };
    let _serving = AbortOnDropHandle::new(tokio::spawn(service.serve(UnixListener::bind(socket)?)));

    fs::create_dir_all(cluster.machines.logs.join("tool"))?;
    let log = File::options().create(true).append(true).open(cluster.machines.logs.join("tool/tool.log"))?;
    cluster.recorder.record(Fact::Step { text: format!("run `{}`", scenario.rollout.command[0]) });
    let (mut child, output) = tools.spawn(&scenario.rollout.command, &tools.working_folder(&scenario)?, &variables)?;
    let group = ProcessGroup::of_users_program(&child);
    let words = LastWords::default();
    let _quoting = AbortOnDropHandle::new(tokio::spawn(words.clone().quote(cluster.clone())));
    let (listener, ended) = (words.clone(), CancellationToken::new());
    let reading =
        AbortOnDropHandle::new(tokio::spawn(read_output(output, log, ended.clone(), move |line| listener.hear(line))));

    let mut orders = switch.orders();
    let status = loop {
        tokio::select! {
            status = child.wait() => break status?,
            _ = orders.changed() => group.signal(if orders.borrow().pauses > 0 { Signal::STOP } else { Signal::CONT }),
        }
    };
    if rollcage_engine::process_group::is_terminating() {
        group.terminate().await;
    }
    drop(group);
    tools.kill_strays();
    ended.cancel();
    if let Ok(read) = tokio::time::timeout(OUTPUT_LAG, reading).await {
        read?.context("cannot save the tool's output")?;
    }
    if let Some(code) = status.code().filter(|code| *code != 0) {
        cluster.recorder.record(Fact::ToolExited(code));
    }
    cluster.learn_secrets().await;
    Ok(words.claim(status))
}
