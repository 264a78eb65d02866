//! kind, and the Docker client that it calls, for a host that has neither.

use std::ffi::OsString;
use std::fs;

use anyhow::Result;
use rollcage_core::release::Version;

use crate::builder::Builder;
use crate::cache::install_once;
use crate::tool::{from_conda, is_installed};

const KIND: Version = Version::new(0, 33, 0);
const MODULE: &str = "sigs.k8s.io/kind";
const SYSTEM: &str = if cfg!(target_os = "macos") { "darwin" } else { "linux" };

impl Builder<'_> {
    /// This process's `PATH`, and after it the folders of those two that it lacks.
    pub async fn path_with_kind(&self) -> Result<OsString> {
        let mut folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        if !is_installed("kind") {
            let home = self.cache.root().join(format!("kind-{KIND}"));
            let build = async {
                let module = self.module_with(&home, "kind", MODULE, KIND).await?;
                module.go_for(SYSTEM, ["build", "-o", "kind", MODULE]).await?;
                Ok(fs::rename(module.path().join("kind"), home.join("kind"))?)
            };
            install_once(&home, build).await?;
            folders.push(home);
        }
        if !is_installed("docker") {
            folders.push(from_conda(self.cache, "docker-client", "docker-cli", self.announce).await?);
        }
        Ok(std::env::join_paths(folders)?)
    }
}
