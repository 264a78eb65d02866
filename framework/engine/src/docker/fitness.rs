//! Engines that cannot run machines, which are better refused than left to fail in their own ways.

use anyhow::{Result, ensure};
use bollard::models::SystemInfo;

use super::Engine;

impl Engine {
    /// The engine's description of itself, if it can run machines.
    pub async fn check_fitness(&self) -> Result<SystemInfo> {
        let (info, version) = tokio::try_join!(self.docker.info(), self.docker.version())?;
        let components = version.components.into_iter().flatten().map(|component| component.name);
        check(&info, &Vec::from_iter(components)).map(|()| info)
    }
}

pub fn has_cgroup_v2(info: &SystemInfo) -> bool {
    info.cgroup_version.is_some_and(|version| version.to_string() == "2")
}

fn check(info: &SystemInfo, components: &[String]) -> Result<()> {
    let fix = "point DOCKER_HOST at a rootful Docker Engine, or use ./dev";
    ensure!(
        !components.iter().any(|name| name.contains("Podman")),
        "the engine is Podman, which is not supported; {fix}"
    );
    ensure!(info.os_type.as_deref() == Some("linux"), "the engine does not run Linux containers; {fix}");
    let has = |name: &str| info.security_options.iter().flatten().any(|option| option.contains(name));
    ensure!(!has("rootless"), "the engine is rootless, and machines are privileged containers; {fix}");
    ensure!(!has("userns"), "the engine remaps users, which rules out privileged containers; {fix}");
    let (theirs, ours) = (info.architecture.as_deref().unwrap_or_default(), std::env::consts::ARCH);
    ensure!(
        theirs == ours,
        "the engine runs on {theirs}, and this Rollcage builds images for {ours}; use one built for {theirs}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_unfit_engine_is_refused_by_name() {
        let fit = SystemInfo {
            os_type: Some("linux".into()),
            architecture: Some(std::env::consts::ARCH.into()),
            operating_system: Some("Docker Desktop".into()),
            ..Default::default()
        };
        let secured = |option: &str| SystemInfo { security_options: Some(vec![option.into()]), ..fit.clone() };
        check(&secured("name=seccomp"), &["Engine".into()]).unwrap();
        for (info, component, cause) in [
            (fit.clone(), "Podman Engine", "Podman"),
            (secured("name=rootless"), "Engine", "rootless"),
            (secured("name=userns"), "Engine", "remaps users"),
            (SystemInfo { os_type: Some("windows".into()), ..fit.clone() }, "Engine", "Linux containers"),
            (SystemInfo { architecture: Some("s390x".into()), ..fit.clone() }, "Engine", "built for s390x"),
        ] {
            assert!(check(&info, &[component.into()]).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }
}
