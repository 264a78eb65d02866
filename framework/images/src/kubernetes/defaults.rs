//! Asks a release's own kubeadm which etcd, CoreDNS and pause go with it.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use rollcage_core::release::Version;
use rollcage_engine::Archive;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::builder::Builder;
use crate::layer::Layer;
use crate::tool::output;

const FILE: &str = "defaults.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Defaults {
    pub etcd: Version,
    /// It ends in the number of the image's build.
    pub etcd_tag: String,
    pub coredns: Version,
    pub pause_tag: String,
}

impl Builder<'_> {
    /// `node` is the layer that holds kubeadm.
    pub async fn defaults(&self, node: &Layer, version: Version) -> Result<Defaults> {
        let ask = async |folder: &Path| {
            let arguments = ["config", "images", "list", &format!("--kubernetes-version=v{version}")];
            let listing = self.kubeadm(node, &arguments, folder).await?;
            let defaults = Defaults::read(&listing)
                .with_context(|| format!("kubeadm lists no etcd, CoreDNS and pause in: {listing}"))?;
            Ok(fs::write(folder.join(FILE), serde_json::to_vec(&defaults)?)?)
        };
        let entry = self.cache.entry(&format!("defaults-{version}"), node.digest.as_bytes(), ask).await?;
        Ok(serde_json::from_slice(&fs::read(entry.file(FILE))?)?)
    }

    async fn kubeadm(&self, node: &Layer, arguments: &[&str], folder: &Path) -> Result<String> {
        if cfg!(target_os = "linux") {
            let scratch = tempfile::tempdir_in(folder)?;
            tar::Archive::new(File::open(&node.path)?).unpack(scratch.path())?;
            return output(Command::new(scratch.path().join("usr/bin/kubeadm")).args(arguments)).await;
        }
        let container = self.container().await?;
        container.upload("/", Archive::excerpt(&node.path, |path| path.ends_with("kubeadm"))?).await?;
        container.sh(r#"kubeadm "$@""#, arguments).await
    }
}

impl Defaults {
    fn read(listing: &str) -> Option<Self> {
        let tag =
            |name: &str| listing.lines().find_map(|line| Some(line.split_once(&format!("/{name}:"))?.1.to_owned()));
        let (etcd_tag, coredns) = (tag("etcd")?, Version::find_in(&tag("coredns")?)?);
        Some(Self { etcd: Version::find_in(&etcd_tag)?, etcd_tag, coredns, pause_tag: tag("pause")? })
    }
}
