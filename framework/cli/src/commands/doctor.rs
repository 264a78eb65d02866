//! `rollcage doctor`.

use anyhow::{Context, Result, ensure};
use rollcage_engine::{Engine, Inotify, SystemInfo};
use rollcage_images::Cache;
use serde_json::json;

use crate::exit::{Exit, Outcome};
use crate::terminal::{say, say_json};

const GIB: u64 = 1 << 30;
/// Four control planes and the registry, with room to spare.
const LEAST_MEMORY: u64 = 4 * GIB;
/// Three control planes and a joiner. `run` checks for a scenario that has more.
const LEAST_MACHINES: usize = 4;
const LEAST_DISK: u64 = 5 * GIB;

#[derive(clap::Args)]
pub struct Arguments {
    /// Check only that the engine can run machines
    #[arg(long)]
    engine_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(arguments: &Arguments) -> Outcome {
    let mut checks = Vec::new();
    match describe_engine().await {
        Ok(info) => {
            checks.extend([
                ("engine", Ok(format!("Docker {}", info.server_version.as_deref().unwrap_or_default()))),
                ("cgroups", cgroups(&info)),
                ("cores", cores(&info)),
                ("memory", memory(&info)),
            ]);
            let limits = Inotify::of(&info).transpose().filter(|_| !arguments.engine_only);
            checks.extend(limits.map(|limits| ("inotify", limits.and_then(inotify))));
        }
        Err(error) => checks.push(("engine", Err(error))),
    }
    if !arguments.engine_only {
        checks.push(("cache", cache()));
        checks.extend(rollcage_images::check_tools().map(|(tool, source)| (tool, Ok(source))));
    }
    let is_fit = checks.iter().all(|(_, outcome)| outcome.is_ok());
    let rows = checks
        .into_iter()
        .map(|(name, outcome)| (name, outcome.is_ok(), outcome.unwrap_or_else(|error| format!("{error:#}"))));
    if arguments.json {
        let checks = rows.map(|(name, ok, finding)| json!({"name": name, "ok": ok, "finding": finding}));
        say_json(json!({"ok": is_fit, "checks": Vec::from_iter(checks)}));
    } else {
        rows.for_each(|(name, ok, finding)| {
            say(&format!("{:<4}  {name:<10}  {finding}", if ok { "ok" } else { "FAIL" }))
        });
    }
    Ok(if is_fit { Exit::AsExpected } else { Exit::Environment })
}

async fn describe_engine() -> Result<SystemInfo> {
    Engine::connect().await.context("start Docker, set DOCKER_HOST, or use ./dev")?.check_fitness().await
}

fn cgroups(info: &SystemInfo) -> Result<String> {
    let controls =
        [("memory", info.memory_limit), ("cpu", info.cpu_shares), ("cpuset", info.cpu_set), ("pids", info.pids_limit)];
    let missing: Vec<_> = controls.iter().filter(|(_, has)| *has == Some(false)).map(|(name, _)| *name).collect();
    ensure!(
        missing.is_empty(),
        "a kubelet needs the controllers {}; enable them on the kernel's command line",
        missing.join(", ")
    );
    Ok(format!("v{}", info.cgroup_version.map(|version| version.to_string()).unwrap_or_default()))
}

fn cores(info: &SystemInfo) -> Result<String> {
    let cores = info.ncpu.unwrap_or_default();
    ensure!(cores >= 2, "the engine has {cores}; give it 2");
    Ok(cores.to_string())
}

fn memory(info: &SystemInfo) -> Result<String> {
    let memory = info.mem_total.unwrap_or_default() as u64;
    ensure!(memory >= LEAST_MEMORY, "the engine has {} MiB; give it {} GiB", memory >> 20, LEAST_MEMORY / GIB);
    Ok(format!("{} GiB", memory / GIB))
}

fn inotify(limits: Inotify) -> Result<String> {
    limits.check(LEAST_MACHINES)?;
    Ok(format!("enough for {} machines at a time", limits.most_machines()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lack_is_named_with_its_fix() {
        let info = |fields| serde_json::from_value::<SystemInfo>(fields).unwrap();
        let small = info(serde_json::json!({"NCPU": 1, "MemTotal": GIB, "MemoryLimit": false, "CPUSet": true}));
        for (outcome, fix) in
            [(cores(&small), "give it 2"), (memory(&small), "give it 4 GiB"), (cgroups(&small), "controllers memory;")]
        {
            assert!(outcome.unwrap_err().to_string().contains(fix), "{fix}");
        }
    }
}
