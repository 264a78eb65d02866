//! Which engine to use: the one that `DOCKER_HOST` names, or that of Docker's current context.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use sha2::{Digest, Sha256};

const DEFAULT: &str = "unix:///var/run/docker.sock";

pub(super) fn host(variable: impl Fn(&str) -> Option<String>) -> Result<String> {
    let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
    if let Some(host) = variable("DOCKER_HOST") {
        return Ok(host);
    }
    let in_home = || Path::new(&variable("HOME").unwrap_or_default()).join(".docker");
    let folder = variable("DOCKER_CONFIG").map_or_else(in_home, PathBuf::from);
    let config = folder.join("config.json");
    let name = match variable("DOCKER_CONTEXT") {
        None if config.is_file() => read(&config)?["currentContext"].as_str().map(String::from),
        named => named,
    };
    let Some(name) = name.filter(|name| !["", "default"].contains(&name.as_str())) else { return Ok(DEFAULT.into()) };
    let context = read(&folder.join(format!("contexts/meta/{:x}/meta.json", Sha256::digest(&name))))
        .with_context(|| format!("Docker has no context `{name}`; choose another, or set DOCKER_HOST"))?;
    let host = context["Endpoints"]["docker"]["Host"].as_str().unwrap_or_default();
    // The current context may be left over from work on a host that matters.
    ensure!(
        host.starts_with("unix://"),
        "Docker's context `{name}` leads to `{host}`, which is no local socket; set DOCKER_HOST if you mean that engine"
    );
    Ok(host.into())
}

fn read(path: &Path) -> Result<Value> {
    let parse = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_context_is_followed_only_to_a_local_socket() {
        let folder = tempfile::tempdir().unwrap();
        let with = |variables: &[(&str, &str)]| {
            let all = [variables, &[("DOCKER_CONFIG", folder.path().to_str().unwrap())]].concat();
            let found = host(|name| all.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string()));
            found.unwrap_or_else(|error| error.to_string())
        };
        assert_eq!(with(&[]), DEFAULT);

        for (name, host) in [("colima", "unix:///colima/docker.sock"), ("far", "tcp://far.example.test:2376")] {
            let place = folder.path().join(format!("contexts/meta/{:x}", Sha256::digest(name)));
            let context = serde_json::json!({"Name": name, "Endpoints": {"docker": {"Host": host}}});
            std::fs::create_dir_all(&place).unwrap();
            std::fs::write(place.join("meta.json"), context.to_string()).unwrap();
        }
        std::fs::write(folder.path().join("config.json"), r#"{"currentContext": "colima"}"#).unwrap();
        assert_eq!(with(&[]), "unix:///colima/docker.sock");
        assert_eq!(with(&[("DOCKER_CONTEXT", "default")]), DEFAULT);
        assert!(with(&[("DOCKER_CONTEXT", "far")]).contains("no local socket"));
        assert!(with(&[("DOCKER_CONTEXT", "typo")]).contains("no context `typo`"));
        assert_eq!(with(&[("DOCKER_CONTEXT", "far"), ("DOCKER_HOST", "tcp://named:1")]), "tcp://named:1");
    }
}
