//! Runs the programs that build images.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use rollcage_engine::process_group::ProcessGroup;
use rustix::process::Signal;
use tokio::process::Command;

use crate::cache::{self, Cache};

pub fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// Installs a package for this host in a folder of the cache, once. Returns where its programs are.
pub async fn from_conda(
    cache: &Cache,
    folder: &str,
    package: &str,
    announce: &(dyn Fn(&str) + Sync),
) -> Result<PathBuf> {
    let home = cache.root().join(folder);
    let install = async {
        announce(&format!("fetching {package} from conda-forge"));
        run(micromamba(&home).arg(package)).await
    };
    cache::install_once(&home, install).await?;
    Ok(home.join("env/bin"))
}

/// Makes an environment in `scratch/env` from the packages that are added, and leaves nothing elsewhere.
pub fn micromamba(scratch: &Path) -> Command {
    let mut command = Command::new("micromamba");
    command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
    command.arg("--root-prefix").arg(scratch).arg("--prefix").arg(scratch.join("env"));
    command.env("MAMBA_REGISTER_ENVS", "false").stdout(Stdio::null());
    command
}

pub async fn run(command: &mut Command) -> Result<()> {
    finish(command).await.map(drop)
}

pub async fn output(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&finish(command.stdout(Stdio::piped())).await?).into_owned())
}

async fn finish(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.as_std().get_program().to_string_lossy().into_owned();
    tracing::debug!(program, arguments = ?Vec::from_iter(command.as_std().get_args()), "building");
    // A failing mmdebstrap hangs up on its whole process group, which must not be the user's.
    let child = command.process_group(0).stdin(Stdio::null()).stderr(Stdio::piped()).spawn();
    let child = child.with_context(|| format!("cannot run {program}, which builds images; is it installed?"))?;
    // An abandoned tool is only asked to stop, which lets it remove its temporary files.
    let group = ProcessGroup::of(&child, Signal::TERM);
    let output = child.wait_with_output().await?;
    group.detach();
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = errors.lines().collect();
        bail!("{program} failed ({}):\n{}", output.status, lines[lines.len().saturating_sub(12)..].join("\n"));
    }
    Ok(output.stdout)
}
