//! kind, and the Docker client that it calls, for a host that has neither.

use anyhow::Result;
use std::ffi::OsString;

use crate::builder::Builder;
use crate::tool::{from_conda, is_installed, run};

const KIND: &str = "0.33.0";

impl Builder<'_> {
    /// This process's `PATH`, and after it the folders of those two that it lacks.
    pub async fn path_with_kind(&self) -> Result<OsString> {
        let mut folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        if !is_installed("kind") {
            let home = self.cache.root().join(format!("kind-{KIND}"));
            if !home.join("kind").exists() {
                (self.announce)(&format!("building kind {KIND} with Go"));
                let mut install = self.go().await?.command(self.cache.root());
                install.env_remove("GOOS").env("GOBIN", &home);
                run(install.args(["install", &format!("sigs.k8s.io/kind@v{KIND}")])).await?;
            }
            folders.push(home);
        }
        if !is_installed("docker") {
            folders.push(from_conda(self.cache, "docker-client", "docker-cli", self.announce).await?);
        }
        Ok(std::env::join_paths(folders)?)
    }
}
