//! `rollcage doctor`.

use anyhow::{Context, Result, ensure};
use rollcage_lab::engine::Engine;
use rollcage_lab::images::Cache;

use crate::exit::{Exit, Outcome};
use crate::output::say;

const GIB: u64 = 1 << 30;
/// Four control planes and the registry, with room to spare.
const LEAST_MEMORY: u64 = 4 * GIB;
const LEAST_DISK: u64 = 5 * GIB;

#[derive(clap::Args)]
pub struct Arguments {
    /// Check only that the engine can run machines
    #[arg(long)]
    engine_only: bool,
}

pub async fn run(arguments: &Arguments) -> Outcome {
    let mut checks = vec![("engine", engine().await)];
    if !arguments.engine_only {
        checks.push(("cache", cache()));
        checks.push(("mmdebstrap", tool("mmdebstrap", "install the packages mmdebstrap and debian-archive-keyring")));
        checks.push(("micromamba", tool("micromamba", "install it from its makers' releases, or let ./dev do so")));
    }
    for (name, outcome) in &checks {
        match outcome {
            Ok(finding) => say(&format!("ok    {name:<10}  {finding}")),
            Err(error) => say(&format!("FAIL  {name:<10}  {error:#}")),
        }
    }
    Ok(if checks.iter().all(|(_, outcome)| outcome.is_ok()) { Exit::AsExpected } else { Exit::Environment })
}

async fn engine() -> Result<String> {
    let info = Engine::connect().await.context("start Docker, set DOCKER_HOST, or use ./dev")?.info().await?;
    ensure!(info.os_type.as_deref() == Some("linux"), "it does not run Linux containers");
    let is_rootless = info.security_options.unwrap_or_default().iter().any(|option| option.contains("rootless"));
    ensure!(!is_rootless, "it is rootless, and machines need privileged containers");
    let system = info.operating_system.unwrap_or_default();
    ensure!(!system.contains("Docker Desktop"), "Docker Desktop gives this host no route to containers");
    let (cores, memory) = (info.ncpu.unwrap_or_default(), info.mem_total.unwrap_or_default() as u64);
    ensure!(cores >= 2, "it has {cores} core, and a cluster needs 2");
    ensure!(
        memory >= LEAST_MEMORY,
        "it has {} MiB of memory, and a cluster needs {} GiB",
        memory >> 20,
        LEAST_MEMORY / GIB
    );
    let cgroups = info.cgroup_version.map(|version| version.to_string()).unwrap_or_default();
    Ok(format!(
        "Docker {}, {cores} cores, {} GiB, cgroup v{cgroups}",
        info.server_version.unwrap_or_default(),
        memory / GIB
    ))
}

fn cache() -> Result<String> {
    let cache = Cache::open()?;
    let space = rustix::fs::statvfs(cache.root())?;
    let (path, free) = (cache.root().display(), space.f_bavail * space.f_frsize);
    ensure!(
        free >= LEAST_DISK,
        "{path} has {} MiB free; free {} GiB, or set ROLLCAGE_CACHE",
        free >> 20,
        LEAST_DISK / GIB
    );
    Ok(format!("{path}, {} GiB free", free / GIB))
}

fn tool(name: &str, fix: &str) -> Result<String> {
    let output = std::process::Command::new(name).arg("--version").output();
    let output = output
        .ok()
        .filter(|output| output.status.success())
        .with_context(|| format!("it builds images, and is missing: {fix}"))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
