//! `cluster.ssh`: a key made for the run, and an apt repository, so that machines are managed as real ones are.

use anyhow::{Context, Result};
use rollcage_images::registry::Registry;
use rollcage_images::{ImageSet, package_version};

use crate::machine::Machine;

/// `open-machine` spells it out too.
pub(crate) const USER: &str = "rollcage";

pub struct Login {
    pub(crate) private_key: String,
    public_key: String,
}

impl Login {
    /// The registry's container makes the key, and serves the packages.
    pub async fn create(registry: &Registry, images: &ImageSet) -> Result<Self> {
        registry.serve_packages(images).await.context("cannot serve Kubernetes' packages")?;
        let make = "ssh-keygen -q -t ed25519 -N '' -C rollcage -f /run/key; cat /run/key.pub /run/key; rm /run/key";
        let keys = registry.container.sh(make, &[]).await?;
        let (public_key, private_key) = keys.split_once('\n').context("ssh-keygen made no key")?;
        rollcage_core::secrets::learn(private_key);
        Ok(Self { private_key: private_key.into(), public_key: public_key.into() })
    }

    pub(crate) async fn admit(&self, machine: &Machine) -> Result<()> {
        let version = package_version(machine.spec.release.kubernetes);
        machine.container.sh(r#"open-machine "$@""#, &[&self.public_key, &version]).await.map(drop)
    }
}
