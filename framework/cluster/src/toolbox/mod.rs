//! Runs a user's own program on this host, against a cluster.

use std::ffi::OsString;
use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use rollcage_core::scenario::{ClusterSpec, Scenario, Text};
use rollcage_engine::host::{kill_users_of, private_folder};
use tempfile::TempDir;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

use crate::cluster::Cluster;

mod inventory;
mod ssh;

pub use inventory::{INVENTORY, Inventory};

/// kubectl, a kubeconfig and the ways to the machines, for the owner alone. Dropping it kills whatever still runs with them.
pub struct Toolbox {
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
    unproxied: String,
}

impl Toolbox {
    /// `goal` is what the inventory says that the rollout is for.
    pub async fn unpack(cluster: &Cluster, goal: &ClusterSpec) -> Result<Self> {
        let folder = private_folder(&cluster.machines.network.run.id)?;
        let machine = cluster.machines.list().into_iter().next().context("the cluster has no machine")?;
        // Any other system cannot run it, and finds its own further along the path.
        if cfg!(target_os = "linux") {
            machine.container.save("/usr/bin/kubectl", folder.path().join("kubectl")).await?;
        }
        let endpoint = cluster.subnet.endpoint();
        fs::write(folder.path().join("kubeconfig"), cluster.access.kubeconfig_for_host(endpoint)?)?;
        let mut variables = vec![
            ("ROLLCAGE", std::env::current_exe()?.into()),
            ("ROLLCAGE_TO_VERSION", goal.machine.release.kubernetes.to_string().into()),
            (INVENTORY, folder.path().join(inventory::FILE).into()),
        ];
        if let Some(login) = &cluster.machines.outfit.login {
            variables.extend(ssh::unpack(folder.path(), login)?);
        }
        let tools = Self { folder, variables, unproxied: format!("{endpoint},{}", Ipv4Addr::LOCALHOST) };
        tools.list_machines(cluster, goal).map(|()| tools)
    }

    /// Brings the files that list the machines up to date.
    pub fn list_machines(&self, cluster: &Cluster, goal: &ClusterSpec) -> Result<()> {
        let mut files = vec![(inventory::FILE, format!("{:#}\n", serde_json::json!(Inventory::of(cluster, goal))))];
        if cluster.machines.outfit.login.is_some() {
            files.extend(ssh::listings(self.path(), cluster)?);
        }
        for (name, text) in files {
            // Whole or not at all, since a program may be reading it.
            let draft = tempfile::NamedTempFile::new_in(self.path())?;
            fs::write(&draft, text)?;
            draft.persist(self.path().join(name))?;
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Where the scenario's commands run. A built-in one has no folder, so its files are laid out as in a checkout.
    pub fn working_folder(&self, scenario: &Scenario) -> Result<PathBuf> {
        if scenario.command_files.is_empty() {
            return Ok(scenario.folder.clone());
        }
        let folder = self.path().join("suites/suite");
        fs::create_dir_all(&folder)?;
        for (path, text) in &scenario.command_files {
            let file = folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&folder))?;
            fs::write(&file, text)?;
            fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        Ok(folder)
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
        command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .envs(self.variables.iter().chain(variables).cloned());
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::{AsyncBufReadExt, BufReader};

    use super::*;

    #[tokio::test]
    async fn a_child_that_has_left_the_group_dies_with_the_toolbox() {
        let tools =
            Toolbox { variables: Vec::new(), folder: private_folder("test").unwrap(), unproxied: String::new() };
        let words = ["setsid", "--fork", "sh", "-c", "echo hidden; exec sleep 600"].map(|word| Text(word.into()));
        let (mut child, output) = tools.spawn(&words, Path::new("."), &[]).unwrap();
        let mut lines = BufReader::new(output).lines();
        child.wait().await.unwrap();
        assert_eq!(lines.next_line().await.unwrap().unwrap(), "hidden");
        drop(tools);
        // The pipe ends only when its last writer is dead.
        assert_eq!(rollcage_engine::wait::within(Duration::from_secs(60), lines.next_line()).await.unwrap(), None);
    }

    #[tokio::test]
    async fn the_tool_and_the_kubeconfig_of_a_killed_run_are_removed_and_no_others() {
        let ids = [(); 2].map(|()| hex::encode(rand::random::<[u8; 4]>()));
        let [dead, alive] = ids.each_ref().map(|id| Toolbox {
            variables: Vec::new(),
            folder: private_folder(id).unwrap(),
            unproxied: String::new(),
        });
        let words = ["sh", "-c", "echo started; sleep 600"].map(|word| Text(word.into()));
        let (mut child, output) = dead.spawn(&words, Path::new("."), &[]).unwrap();
        BufReader::new(output).lines().next_line().await.unwrap();
        rollcage_engine::host::remove_leftovers(&ids[0]);
        assert_eq!(rollcage_engine::wait::within(Duration::from_secs(60), child.wait()).await.unwrap().code(), None);
        assert_eq!([dead.path().exists(), alive.path().exists()], [false, true]);
    }
}
