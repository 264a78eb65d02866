//! Makes one of kind's node images, such as `kindest/node`, fit to be a machine.

use anyhow::{Context, Result, ensure};
use rollcage_core::release::{ImageSource, Release, Version};
use rollcage_engine::{Archive, Container, Engine, Run};
use sha2::{Digest, Sha256};

use super::ImageSet;

const KINDS_ENTRYPOINT: &str = "/usr/local/bin/entrypoint";
/// Its libraries go where the loader looks last, so that the image's own come first.
const PACK_KEEPALIVED: &str = r#"
    mkdir -p /packed/usr/sbin /packed/usr/lib
    cd /packed
    cp /usr/sbin/keepalived usr/sbin
    cp $(ldd /usr/sbin/keepalived | awk '$2 == "=>" { print $3 }') usr/lib
    tar --create --file /packed.tar usr/*/*"#;

impl ImageSet {
    /// The image that a machine of this release boots, or why there is none.
    ///
    /// One of kind's keeps its system, containerd, Kubernetes and preloaded images. Rollcage's scripts and settings
    /// go on top with keepalived, and take the place of its entrypoint.
    pub async fn bootable(&self, engine: &Engine, run: &Run, release: &Release) -> Result<Result<String, String>> {
        let Some(name) = self.node(release) else {
            return Ok(Err(format!("there is no node image for {}", release.kubernetes)));
        };
        let Some(image) = engine.image(&name).await? else { return Ok(Err(format!("there is no node image {name}"))) };
        let entrypoint = image.config.and_then(|config| config.entrypoint).unwrap_or_default();
        if !matches!(release.source, ImageSource::NodeImage(_)) || !entrypoint.contains(&KINDS_ENTRYPOINT.into()) {
            return Ok(Ok(name));
        }
        // The tools' image holds the fittings and keepalived.
        let key = Sha256::digest(self.tools() + &image.id.unwrap_or_default());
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
            self.add_keepalived(engine, run, &container).await.context("cannot add keepalived")?;
            engine.commit(container, &fitted).await?;
        }
        Ok(Ok(fitted))
    }

    async fn add_keepalived(&self, engine: &Engine, run: &Run, to: &Container) -> Result<()> {
        let (source, scratch) =
            (engine.start_tethered(run, &self.tools(), Vec::new(), &[]).await?, tempfile::tempdir()?);
        let file = scratch.path().join("packed.tar");
        source.container.sh(PACK_KEEPALIVED, &[]).await?;
        source.container.save("/packed.tar", file.clone()).await?;
        to.upload("/", Archive::excerpt(&file, |_| true)?).await
    }
}
