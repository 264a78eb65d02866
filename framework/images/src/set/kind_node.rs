//! Makes one of kind's node images, such as `kindest/node`, fit to be a machine.

use anyhow::{Context, Result, ensure};
use rollcage_core::release::{ImageSource, Release, Version};
use rollcage_engine::{Archive, Engine, Run};
use sha2::{Digest, Sha256};

use super::ImageSet;

const KINDS_ENTRYPOINT: &str = "/usr/local/bin/entrypoint";

impl ImageSet {
    /// The image that a machine of this release boots, or why there is none.
    ///
    /// One of kind's keeps its system, containerd, Kubernetes and preloaded images. Rollcage's scripts and settings
    /// go on top, and take the place of its entrypoint.
    pub async fn bootable(&self, engine: &Engine, run: &Run, release: &Release) -> Result<Result<String, String>> {
        let Some(name) = self.node(release) else {
            return Ok(Err(format!("there is no node image for {}", release.kubernetes)));
        };
        let Some(image) = engine.image(&name).await? else { return Ok(Err(format!("there is no node image {name}"))) };
        let entrypoint = image.config.and_then(|config| config.entrypoint).unwrap_or_default();
        if !matches!(release.source, ImageSource::NodeImage(_)) || !entrypoint.contains(&KINDS_ENTRYPOINT.into()) {
            return Ok(Ok(name));
        }
        let digests = self.fittings.iter().map(|layer| layer.digest.clone());
        let key = Sha256::digest(String::from_iter(digests.chain(image.id)));
        let fitted = format!("rollcage/node:{}-kind-{}", release.kubernetes, hex::encode(&key[..6]));
        if !engine.has_image(&fitted).await? {
            let container = engine.create_stopped(run, &name).await?;
            let version =
                container.read("/kind/version").await.with_context(|| format!("{name} is not a node image"))?;
            let (held, wanted) = (version.trim(), release.kubernetes);
            ensure!(
                Version::find_in(held).is_some_and(|held| release.includes(held)),
                "{name} holds Kubernetes {held}, and the scenario says {wanted}"
            );
            for layer in &self.fittings {
                container.upload("/", Archive::excerpt(&layer.path, |_| true)?).await?;
            }
            engine.commit(container, &fitted).await?;
        }
        Ok(Ok(fitted))
    }
}
