//! Runs the user's own client beside the rollout, and counts its errors.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_cluster::{Cluster, Toolbox};
use rollcage_core::history::{Fact, WorkloadResult};
use rollcage_core::scenario::{Scenario, Workload};
use rollcage_engine::output_log;
use rollcage_engine::process_group::ProcessGroup;
use rollcage_faults::Trigger;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

/// How long it may go on after the rollout.
const OVERTIME: Duration = Duration::from_secs(120);
const OUTPUT_LAG: Duration = Duration::from_secs(5);

/// The first that a line holds, in lower case, gives its kind.
const ERROR_KINDS: [(&str, &str); 11] = [
    ("leader changed", "leader-changed"),
    ("request timed out", "etcd-timeout"),
    (" eof", "dropped"),
    ("connection reset", "dropped"),
    ("connection lost", "dropped"),
    (" refused", "unreachable"),
    ("no route to host", "unreachable"),
    ("deadline exceeded", "timeout"),
    ("timeout", "timeout"),
    ("error", "other"),
    ("unable to", "other"),
];

/// Dropping it kills the client, and all that the client started.
pub struct RunningWorkload {
    task: AbortOnDropHandle<Result<()>>,
    rollout_end: CancellationToken,
}

struct Launch {
    cluster: Arc<Cluster>,
    workload: Workload,
    working_folder: PathBuf,
    log: PathBuf,
    tools: Toolbox,
    goal: rollcage_core::scenario::ClusterSpec,
}

impl RunningWorkload {
    /// Gets the workload ready to start at its event.
    pub async fn prepare(cluster: Arc<Cluster>, workload: Workload, scenario: &Scenario, logs: &Path) -> Result<Self> {
        let tools = Toolbox::unpack(&cluster, &scenario.desired()).await?;
        fs::create_dir_all(logs.join("workload"))?;

        let (trigger, rollout_end) = (Trigger::new(&cluster, workload.when), CancellationToken::new());
        let log = logs.join("workload/workload.log");
        let launch = Launch {
            cluster,
            workload,
            working_folder: tools.working_folder(scenario)?,
            log,
            tools,
            goal: scenario.desired(),
        };
        Ok(Self { task: AbortOnDropHandle::new(tokio::spawn(launch.run(trigger, rollout_end.clone()))), rollout_end })
    }

    /// Tells the workload that the rollout is over, and waits for it.
    pub async fn finish(self) -> Result<()> {
        self.rollout_end.cancel();
        self.task.await?.context("cannot run the workload")
    }
}

impl Launch {
    async fn run(self, mut trigger: Trigger, rollout_end: CancellationToken) -> Result<()> {
        if rollout_end.run_until_cancelled(trigger.fired()).await.flatten().is_none() {
            return Ok(());
        }
        self.tools.list_machines(&self.cluster, &self.goal)?;
        let done = [("ROLLCAGE_DONE", self.tools.path().join("done").into())];
        let (mut child, output) = self.tools.spawn(&self.workload.command, &self.working_folder, &done)?;
        let group = ProcessGroup::of_users_program(&child);
        let ended = CancellationToken::new();
        let reading = tokio::spawn(read_output(output, File::create(&self.log)?, ended.clone()));
        let recorder = &self.cluster.recorder;
        recorder.record(Fact::WorkloadStarted);
        drop(trigger);

        let overtime = async {
            rollout_end.cancelled().await;
            File::create(self.tools.path().join("done"))?;
            tokio::time::sleep(OVERTIME).await;
            std::io::Result::Ok(())
        };
        let status = tokio::select! {
            status = child.wait() => Some(status?),
            ran_out = overtime => ran_out.map(|()| None)?,
        };
        // Its children may have traps too.
        let _ = tokio::join!(group.terminate(), tokio::time::timeout(OUTPUT_LAG, child.wait()));
        drop(group);
        self.tools.kill_strays();
        ended.cancel();
        // A child that has hidden could keep the pipe open for ever.
        let errors = tokio::time::timeout(OUTPUT_LAG, reading).await.ok().transpose()?.transpose()?;
        if rollcage_engine::process_group::is_terminating() {
            return Ok(());
        }
        let failure = status.filter(|status| !status.success()).map(|status| match status.code() {
            Some(code) => format!("exited {code}"),
            None => format!("died of {status}"),
        });
        recorder.record(Fact::WorkloadEnded(WorkloadResult {
            failure,
            overran: status.is_none(),
            errors: errors.unwrap_or_default(),
        }));
        Ok(())
    }
}

/// Saves the output, and counts its errors by kind.
async fn read_output(
    output: impl tokio::io::AsyncRead + Unpin,
    log: impl Write,
    ended: CancellationToken,
) -> Result<BTreeMap<String, usize>> {
    let mut errors = BTreeMap::new();
    let count = |line: &str| {
        let lower = line.to_lowercase();
        if let Some((_, kind)) = ERROR_KINDS.iter().find(|(sign, _)| lower.contains(sign)) {
            *errors.entry(kind.to_string()).or_default() += 1;
        }
    };
    output_log::read_output(output, log, ended, count).await.map(|()| errors)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn errors_are_counted_by_kind_and_keys_are_not_saved() {
        let output = "configmap/a created
error: failed to create configmap: etcdserver: leader changed
Error from server: etcdserver: request timed out
-----BEGIN EC PRIVATE KEY-----
MHcCAQEEIAbc
-----END EC PRIVATE KEY-----
Unable to connect to the server: unexpected EOF
Error from server: etcdserver: request timed out
error: something new";
        let mut log = Vec::new();
        let errors = read_output(output.as_bytes(), &mut log, CancellationToken::new()).await.unwrap();
        assert_eq!(rollcage_judge::tally(&errors), "1 dropped, 2 etcd-timeout, 1 leader-changed, 1 other");
        let log = String::from_utf8(log).unwrap();
        assert!(log.contains("unexpected EOF") && !log.contains("MHcC"), "{log}");
    }
}
