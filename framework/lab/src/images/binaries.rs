//! Makes layers from a folder of Kubernetes programs, such as a release candidate's.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::cache::Entry;
use super::layer::Layer;
use super::packages::Builder;

pub const POD_PROGRAMS: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"];
pub const NODE_PROGRAMS: [&str; 3] = ["kubeadm", "kubelet", "kubectl"];

/// Layer `node`, and one named after each component.
pub fn make_layers(folder: &Path, programs: &Path) -> Result<()> {
    for component in POD_PROGRAMS {
        Layer::of_programs(folder, component, programs, &[component])?;
    }
    Layer::of_programs(folder, "node", programs, &NODE_PROGRAMS)
}

impl Builder<'_> {
    /// Keyed by the programs' content, so that a new build is never hidden.
    pub async fn binaries(&self, programs: &Path) -> Result<Entry> {
        let mut content = Sha256::new();
        for file in POD_PROGRAMS.iter().chain(&NODE_PROGRAMS).map(|name| programs.join(name)) {
            let copied = File::open(&file).and_then(|mut file| std::io::copy(&mut file, &mut content));
            copied.with_context(|| format!("cannot read {}", file.display()))?;
        }
        self.cache.entry("binaries", &content.finalize(), async |folder| make_layers(folder, programs)).await
    }
}
