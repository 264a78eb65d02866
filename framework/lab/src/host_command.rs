//! Runs a user's own program on this host, against a cluster.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::net::Ipv4Addr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_core::history::redact;
use rollcage_core::scenario::Text;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

use crate::Cluster;

const LONGEST_LINE: u64 = 64 << 10;
const LONGEST_LOG: usize = 8 << 20;
/// Past a log's worth, output is taken in at this much in 100 ms, so that a flood cannot starve the cluster.
const FLOOD_RATION: usize = 64 << 10;
/// What a line counts for in that, however short it is.
const LEAST_LINE_COST: usize = 1 << 10;

/// kubectl and a kubeconfig, for the owner alone. Dropping it kills whatever still runs with them.
pub struct Toolbox {
    folder: TempDir,
    unproxied: String,
}

pub(crate) fn private_folder(run: &str) -> std::io::Result<TempDir> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix(&format!("rollcage-{run}-")).permissions(private).tempdir()
}

/// Removes the private folders of a run that was killed, and the programs that it had started.
pub(crate) fn remove_leftovers(run: &str) {
    let prefix = format!("rollcage-{run}-");
    for folder in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        if folder.file_name().as_bytes().starts_with(prefix.as_bytes()) {
            kill_users_of(&folder.path());
            let _ = fs::remove_dir_all(folder.path());
        }
    }
}

/// Finds them by the toolbox's path in their environment. Linux alone tells.
fn kill_users_of(toolbox: &Path) {
    let mark = [b"KUBECACHEDIR=", toolbox.join("cache").as_os_str().as_bytes()].concat();
    for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = process.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
        let is_marked = |variables: Vec<u8>| variables.split(|byte| *byte == 0).any(|variable| variable == mark);
        if let Some(pid) = pid.filter(|_| fs::read(process.path().join("environ")).is_ok_and(is_marked)) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

impl Toolbox {
    pub async fn unpack(cluster: &Cluster) -> Result<Self> {
        let folder = private_folder(&cluster.lab.run.id)?;
        let machine = cluster.lab.machines.list().into_iter().next().context("the cluster has no machine")?;
        machine.container.save("/usr/local/bin/kubectl", folder.path().join("kubectl")).await?;
        let endpoint = cluster.lab.subnet.endpoint();
        fs::write(folder.path().join("kubeconfig"), cluster.access.kubeconfig_for_host(endpoint)?)?;
        Ok(Self { folder, unproxied: format!("{endpoint},{}", Ipv4Addr::LOCALHOST) })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Starts the program in a process group of its own, with both outputs on one pipe.
    pub fn spawn(
        &self,
        words: &[Text],
        folder: &Path,
        variables: &[(&str, OsString)],
    ) -> Result<(Child, pipe::Receiver)> {
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let (tools, path) = (self.path(), std::env::var_os("PATH").unwrap_or_default());
        let (writer, output) = pipe::pipe()?;
        let writer = writer.into_blocking_fd()?;
        let mut command = Command::new(&**program);
        command.args(arguments.iter().map(|argument| &**argument)).current_dir(folder).process_group(0);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).envs(variables.iter().cloned());
        command.env("PATH", std::env::join_paths([tools.into()].into_iter().chain(std::env::split_paths(&path)))?);
        command.env("KUBECONFIG", tools.join("kubeconfig")).env("KUBECACHEDIR", tools.join("cache"));
        for variable in ["NO_PROXY", "no_proxy"] {
            command.env(variable, format!("{},{}", self.unproxied, std::env::var(variable).unwrap_or_default()));
        }
        Ok((command.spawn().with_context(|| format!("cannot start `{program}`"))?, output))
    }

    /// Also reaches children that have left their process group.
    pub fn kill_strays(&self) {
        kill_users_of(self.path());
    }
}

impl Drop for Toolbox {
    fn drop(&mut self) {
        self.kill_strays();
    }
}

/// Saves output, redacted and up to a limit, and shows `look` each line that is no part of a private key.
pub async fn read_output(
    output: impl AsyncRead + Unpin,
    mut log: impl Write,
    mut look: impl FnMut(&str),
) -> Result<()> {
    let (mut output, mut line, mut read, mut in_key) = (BufReader::new(output), Vec::new(), 0, false);
    let mut cost = 0;
    while (&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line).await? > 0 {
        let text = String::from_utf8_lossy(&line);
        if !in_key {
            look(&text);
            if read < LONGEST_LOG {
                log.write_all(redact(&text).as_bytes())?;
            }
        }
        // A private key spans lines, and only its first tells what it is.
        if text.contains("PRIVATE KEY-----") {
            in_key = !text.contains("-----END");
        }
        let before = cost;
        (read, cost) = (read + line.len(), cost + line.len().max(LEAST_LINE_COST));
        if cost > LONGEST_LOG && cost / FLOOD_RATION > before / FLOOD_RATION {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        // Lines that are already in the buffer would never give way to the observer.
        tokio::task::yield_now().await;
        line.clear();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_child_that_has_left_the_group_dies_with_the_toolbox() {
        let tools = Toolbox { folder: private_folder("test").unwrap(), unproxied: String::new() };
        let words = ["setsid", "--fork", "sh", "-c", "echo hidden; exec sleep 600"].map(|word| Text(word.into()));
        let (mut child, output) = tools.spawn(&words, Path::new("."), &[]).unwrap();
        let mut lines = BufReader::new(output).lines();
        child.wait().await.unwrap();
        assert_eq!(lines.next_line().await.unwrap().unwrap(), "hidden");
        drop(tools);
        // The pipe ends only when its last writer is dead.
        assert_eq!(crate::wait::within(Duration::from_secs(60), lines.next_line()).await.unwrap(), None);
    }

    #[tokio::test]
    async fn the_tool_and_the_kubeconfig_of_a_killed_run_are_removed_and_no_others() {
        let ids = [(); 2].map(|()| hex::encode(rand::random::<[u8; 4]>()));
        let [dead, alive] =
            ids.each_ref().map(|id| Toolbox { folder: private_folder(id).unwrap(), unproxied: String::new() });
        let words = ["sh", "-c", "echo started; sleep 600"].map(|word| Text(word.into()));
        let (mut child, output) = dead.spawn(&words, Path::new("."), &[]).unwrap();
        BufReader::new(output).lines().next_line().await.unwrap();
        remove_leftovers(&ids[0]);
        assert_eq!(crate::wait::within(Duration::from_secs(60), child.wait()).await.unwrap().code(), None);
        assert_eq!([dead.path().exists(), alive.path().exists()], [false, true]);
    }

    #[tokio::test]
    async fn a_flood_with_no_line_ends_is_read_to_its_end_and_not_all_saved() {
        let (flood, mut log, mut seen) = (vec![b' '; LONGEST_LOG + 3 * FLOOD_RATION], Vec::new(), 0);
        read_output(&flood[..], &mut log, |line| seen += line.len()).await.unwrap();
        assert_eq!((log.len(), seen), (LONGEST_LOG, flood.len()));
    }
}
