//! Engines that cannot run machines, which are better refused than left to fail in their own ways.

use anyhow::{Result, ensure};
use bollard::models::SystemInfo;

pub fn check_fitness(info: &SystemInfo) -> Result<()> {
    let fix = "point DOCKER_HOST at a rootful Docker Engine on this host, or use ./dev";
    ensure!(info.os_type.as_deref() == Some("linux"), "the engine does not run Linux containers; {fix}");
    let is_rootless = info.security_options.iter().flatten().any(|option| option.contains("rootless"));
    ensure!(!is_rootless, "the engine is rootless, and machines are privileged containers; {fix}");
    let is_desktop = info.operating_system.as_ref().is_some_and(|system| system.contains("Docker Desktop"));
    ensure!(!is_desktop, "Docker Desktop gives this host no route to containers; {fix}");
    Ok(())
}
