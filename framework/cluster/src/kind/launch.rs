//! Runs `kind create cluster`, with a stand-in for `docker` on its path that adds to each `docker run`.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use include_dir::Dir;
use rollcage_core::kind_config::KindConfig;
use rollcage_core::scenario::{ETCD_DATA, EtcdStorage};
use rollcage_engine::Archive;
use rollcage_engine::environment::folder;
use rollcage_engine::host::private_folder;
use rollcage_engine::output_log::read_output;
use rollcage_engine::process_group::ProcessGroup;
use rollcage_engine::wait::until;
use rollcage_images::REGISTRY_HOST;
use rollcage_images::registry::Registry;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::Command;

use crate::endpoint::Proxy;
use crate::kind_names::BALANCER;
use crate::machine::Machine;
use crate::machines::{MOST_REBOOTS, MachineService};

const QUOTED_LINES: usize = 12;
pub(crate) const START_LIMIT: Duration = Duration::from_secs(120);
pub(crate) const NODE_LIMIT: Duration = Duration::from_secs(330);

pub(crate) async fn await_start(machine: &Machine) -> Result<()> {
    let runs =
        || async { (machine.container.state().await? == "running").then_some(()).context("kind did not start it") };
    until(START_LIMIT, runs).await.with_context(|| format!("{} did not boot", machine.name))
}

/// kind reads it from a file, which only its own images have.
pub(crate) async fn tell_version(machine: &Machine) -> Result<()> {
    let mut version = Archive::default();
    version.add("kind/version", 0o644, format!("v{}", machine.spec.release.kubernetes));
    machine.container.upload("/", version).await
}

/// Where Docker looks for a remote engine's certificates.
fn certificates() -> PathBuf {
    let default = || folder("HOME").unwrap_or_default().join(".docker");
    folder("DOCKER_CERT_PATH").or_else(|| folder("DOCKER_CONFIG")).unwrap_or_else(default)
}

pub(crate) struct Launch<'a> {
    service: &'a MachineService,
    /// Of the cluster. The names of its containers begin with it.
    name: String,
    /// Holds the stand-in, the config and kind's kubeconfig, for the owner alone.
    folder: TempDir,
}

impl<'a> Launch<'a> {
    pub fn new(service: &'a MachineService, name: String, config: &KindConfig, fixtures: &Dir<'_>) -> Result<Self> {
        let folder = private_folder(&service.network.run.id)?;
        let stand_in = folder.path().join("docker");
        fs::write(&stand_in, fixtures.get_file("kind/docker").context("kind's fixtures are missing")?.contents())?;
        fs::set_permissions(stand_in, fs::Permissions::from_mode(0o700))?;
        fs::write(folder.path().join("config.json"), serde_json::to_string_pretty(config)?)?;
        Ok(Self { service, name, folder })
    }

    pub fn place_node(&self, machine: &Machine, image: &str) -> Result<()> {
        let registry = format!("--add-host={REGISTRY_HOST}:{}", self.service.network.subnet.registry());
        let mut words =
            vec![format!("--hostname={}", machine.name), registry, format!("--restart=on-failure:{MOST_REBOOTS}")];
        words.push(format!("--volumes-from={}", Registry::volumes(&self.service.network.run)));
        // kind keeps all of /var on a disk.
        words.extend(
            (self.service.outfit.etcd_storage == EtcdStorage::Memory).then(|| format!("--tmpfs={ETCD_DATA}:mode=0700")),
        );
        self.place(
            machine.container.name(),
            machine.address,
            [words, vec![image.into()], self.service.boot_command(machine)].concat(),
        )
    }

    /// kind's own has no tools for faults, so Rollcage's proxy runs in its place, and kind's settings go unread.
    pub fn place_balancer(&self, address: Ipv4Addr) -> Result<()> {
        let words = [
            vec!["--cap-add=NET_ADMIN".into(), self.service.images.tools()],
            Proxy::command(self.service.network.subnet),
        ];
        self.place(&self.service.network.run.container(BALANCER), address, words.concat())
    }

    fn place(&self, container: &str, address: Ipv4Addr, last_words: Vec<String>) -> Result<()> {
        let labels =
            self.service.network.run.labels().into_iter().map(|(label, value)| format!("--label={label}={value}"));
        let words = labels.chain([format!("--ip={address}")]).chain(last_words);
        Ok(fs::write(
            self.folder.path().join(format!("{container}.args")),
            words.map(|word| word + "\0").collect::<String>(),
        )?)
    }

    /// Lets kind go on from starting the containers to running kubeadm in them.
    pub fn proceed(&self) -> Result<()> {
        Ok(fs::write(self.folder.path().join("prepared"), "")?)
    }

    /// The config's relative paths start at `folder`.
    pub async fn run(&self, image: &str, folder: &Path) -> Result<()> {
        let (own, path) = (self.folder.path(), &self.service.images.path_with_kind);
        let mut kind = Command::new("kind");
        kind.args(["create", "cluster", "--retain", "--name", &self.name, "--image", image]);
        kind.arg("--config").arg(own.join("config.json")).arg("--kubeconfig").arg(own.join("kubeconfig"));
        kind.env("PATH", std::env::join_paths([own.into()].into_iter().chain(std::env::split_paths(path)))?);
        kind.env("KIND_EXPERIMENTAL_PROVIDER", "docker")
            .env("KIND_EXPERIMENTAL_DOCKER_NETWORK", self.service.network.run.network());
        // The same engine as Rollcage's, whatever Docker's context says.
        kind.env("DOCKER_HOST", self.service.network.engine.host()).env_remove("DOCKER_CONTEXT");
        kind.env("ROLLCAGE_PID", std::process::id().to_string());
        // kind would hand these to the nodes, and so would Docker the `proxies` of its settings.
        kind.env("DOCKER_CONFIG", own.join("no-settings")).env("DOCKER_CERT_PATH", certificates());
        for variable in ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
            kind.env_remove(variable).env_remove(variable.to_lowercase());
        }
        kind.current_dir(folder).process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());

        fs::create_dir_all(self.service.logs.join("kind"))?;
        let (log, mut last) = (File::create(self.service.logs.join("kind/kind.log"))?, VecDeque::new());
        let mut child = kind.spawn().context("cannot start kind")?;
        let _group = ProcessGroup::of(&child, Signal::KILL);
        let keep = |line: &str| {
            keep_last(&mut last, line);
        };
        read_output(child.stderr.take().context("kind has no output")?, log, Default::default(), keep).await?;
        let status = child.wait().await?;
        ensure!(status.success(), "kind failed; logs/kind/kind.log ends:\n{}", String::from_iter(last).trim_end());
        Ok(())
    }
}

/// kubeadm ends an error with a stack trace, in which each function is followed by its indented place.
fn keep_last(last: &mut VecDeque<String>, line: &str) {
    if line.starts_with('\t') && [".go:", ".s:"].iter().any(|ending| line.contains(ending)) {
        last.pop_back();
    } else {
        last.push_back(line.to_owned());
        last.drain(..last.len().saturating_sub(QUOTED_LINES));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_trace_does_not_push_the_error_out() {
        let trace = "main.main\n\tkubeadm/kubeadm.go:25\nruntime.goexit\n\truntime/asm_amd64.s:1693\n".repeat(20);
        let mut last = VecDeque::new();
        format!("error: no etcd\n{trace}").split_inclusive('\n').for_each(|line| keep_last(&mut last, line));
        assert_eq!(last, ["error: no etcd\n"]);
    }
}
