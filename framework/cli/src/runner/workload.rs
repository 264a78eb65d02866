//! Runs the user's own client beside the rollout, and counts its errors.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_core::history::{Fact, WorkloadResult, redact};
use rollcage_core::scenario::Workload;
use rollcage_faults::Trigger;
use rollcage_lab::Cluster;
use rollcage_lab::process_group::ProcessGroup;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

/// How long it may go on after the rollout.
const OVERTIME: Duration = Duration::from_secs(120);
const LONGEST_LINE: u64 = 64 << 10;
const LONGEST_LOG: usize = 8 << 20;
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
    /// Holds kubectl and the kubeconfig, for the owner alone.
    tools: TempDir,
}

impl RunningWorkload {
    /// Gets the workload ready to start at its event.
    pub async fn prepare(
        cluster: Arc<Cluster>,
        workload: Workload,
        working_folder: &Path,
        logs: &Path,
    ) -> Result<Self> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let tools = tempfile::Builder::new().prefix("rollcage-").permissions(private).tempdir()?;
        let machine = cluster.lab.machines.list().into_iter().next().context("the cluster has no machine")?;
        machine.container.save("/usr/local/bin/kubectl", tools.path().join("kubectl")).await?;
        fs::write(tools.path().join("kubeconfig"), &cluster.access.kubeconfig)?;
        fs::create_dir_all(logs.join("workload"))?;

        let (trigger, rollout_end) = (Trigger::new(&cluster.lab, workload.when), CancellationToken::new());
        let log = logs.join("workload/workload.log");
        let launch = Launch { cluster, workload, working_folder: working_folder.into(), log, tools };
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
        let (output, mut child) = self.spawn()?;
        let group = ProcessGroup::of(&child, Signal::KILL);
        let reading = tokio::spawn(read_output(output, File::create(&self.log)?));
        let recorder = &self.cluster.lab.recorder;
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
        drop(group);
        // A child that left the group could keep the pipe open for ever.
        let errors = tokio::time::timeout(Duration::from_secs(5), reading).await.ok().transpose()?.transpose()?;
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

    fn spawn(&self) -> Result<(pipe::Receiver, Child)> {
        let (program, arguments) = self.workload.command.split_first().context("the command is empty")?;
        let (tools, path) = (self.tools.path(), std::env::var_os("PATH").unwrap_or_default());
        let (writer, output) = pipe::pipe()?;
        let writer = writer.into_blocking_fd()?;
        let mut command = Command::new(&**program);
        command.args(arguments.iter().map(|argument| &**argument)).current_dir(&self.working_folder).process_group(0);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        command.env("PATH", std::env::join_paths([tools.into()].into_iter().chain(std::env::split_paths(&path)))?);
        command.env("KUBECONFIG", tools.join("kubeconfig")).env("KUBECACHEDIR", tools.join("cache"));
        command.env("ROLLCAGE_DONE", tools.join("done"));
        for variable in ["NO_PROXY", "no_proxy"] {
            let others = std::env::var(variable).unwrap_or_default();
            command.env(variable, format!("{},{others}", self.cluster.lab.subnet.endpoint()));
        }
        Ok((output, command.spawn().with_context(|| format!("cannot start `{program}`"))?))
    }
}

/// Saves the output, redacted, and counts its errors by kind.
async fn read_output(
    output: impl tokio::io::AsyncRead + Unpin,
    mut log: impl Write,
) -> Result<BTreeMap<String, usize>> {
    let (mut output, mut line, mut written, mut errors) = (BufReader::new(output), Vec::new(), 0, BTreeMap::new());
    let mut in_key = false;
    while (&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line).await? > 0 {
        let text = String::from_utf8_lossy(&line);
        let lower = text.to_lowercase();
        if let Some((_, kind)) = ERROR_KINDS.iter().find(|(sign, _)| lower.contains(sign)) {
            *errors.entry(kind.to_string()).or_default() += 1;
        }
        // A private key spans lines, and only its first tells what it is.
        if written < LONGEST_LOG && !in_key {
            written += line.len();
            log.write_all(redact(&text).as_bytes())?;
        }
        if text.contains("PRIVATE KEY-----") {
            in_key = !text.contains("-----END");
        }
        line.clear();
    }
    Ok(errors)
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
        let errors = read_output(output.as_bytes(), &mut log).await.unwrap();
        assert_eq!(rollcage_judge::tally(&errors), "1 dropped, 2 etcd-timeout, 1 leader-changed, 1 other");
        let log = String::from_utf8(log).unwrap();
        assert!(log.contains("unexpected EOF") && !log.contains("MHcC"), "{log}");
    }
}
