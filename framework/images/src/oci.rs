//! Puts layers together as images, for the engine and for the registry.

use std::collections::BTreeSet;

use anyhow::Result;
use oci_spec::image::{
    ConfigBuilder, Descriptor, ImageConfigurationBuilder, ImageManifestBuilder, MediaType, RootFsBuilder, Sha256Digest,
};
use rollcage_engine::Archive;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::layer::Layer;

/// As images and Kubernetes' downloads name it.
pub const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };

/// Where the registry keeps its files. Every machine mounts it there too.
pub const STORE: &str = "/var/lib/rollcage-registry";

/// A layer on top of those before it, as containerd keeps it once it is unpacked.
#[derive(PartialEq)]
pub struct SharedLayer {
    pub chain: String,
    /// Empty for the first.
    pub parent: String,
    pub folder: String,
}

pub struct ImageSpec {
    layers: Vec<Layer>,
    config: String,
    manifest: String,
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

impl ImageSpec {
    pub fn new(layers: Vec<Layer>, entrypoint: &[&str]) -> Result<Self> {
        let words = |words: &[&str]| Vec::from_iter(words.iter().map(ToString::to_string));
        // systemd reads `container` to know that it must leave the host's hardware alone.
        let variables = words(&["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "container=docker"]);
        let diff_ids = Vec::from_iter(layers.iter().map(|layer| format!("sha256:{}", layer.digest)));
        let config = ImageConfigurationBuilder::default()
            .architecture(ARCHITECTURE)
            .os("linux")
            .config(ConfigBuilder::default().env(variables).entrypoint(words(entrypoint)).build()?)
            .rootfs(RootFsBuilder::default().typ("layers").diff_ids(diff_ids).build()?)
            .build()?
            .to_string()?;

        let describe =
            |kind, digest: &str, size| anyhow::Ok(Descriptor::new(kind, size, digest.parse::<Sha256Digest>()?));
        let blobs = layers.iter().map(|layer| describe(MediaType::ImageLayer, &layer.digest, layer.size));
        let manifest = ImageManifestBuilder::default()
            .schema_version(oci_spec::image::SCHEMA_VERSION)
            .media_type(MediaType::ImageManifest)
            .config(describe(MediaType::ImageConfig, &digest(&config), config.len() as u64)?)
            .layers(blobs.collect::<Result<Vec<_>>>()?)
            .build()?
            .to_string()?;
        Ok(Self { layers, config, manifest })
    }

    pub fn short_id(&self) -> String {
        digest(&self.config)[..12].to_owned()
    }

    pub fn shared_layers(&self) -> Vec<SharedLayer> {
        let stack = |chain: &mut String, layer: &Layer| {
            let own = format!("sha256:{}", layer.digest);
            let next = if chain.is_empty() { own } else { format!("sha256:{}", digest(&format!("{chain} {own}"))) };
            let folder = format!("{STORE}/unpacked/{}", layer.digest);
            Some(SharedLayer { parent: std::mem::replace(chain, next.clone()), chain: next, folder })
        };
        self.layers.iter().scan(String::new(), stack).collect()
    }

    /// The image as `docker save` would write it.
    pub fn engine_archive(&self, name: &str) -> Archive {
        let mut archive = Archive::default();
        let files: Vec<_> = self.layers.iter().map(|layer| format!("{}.tar", layer.digest)).collect();
        for (file, layer) in files.iter().zip(&self.layers) {
            archive.add_file(file, 0o644, layer.path.clone());
        }
        archive.add("config.json", 0o644, self.config.clone());
        archive.add(
            "manifest.json",
            0o644,
            json!([{"Config": "config.json", "RepoTags": [name], "Layers": files}]).to_string(),
        );
        archive
    }
}

/// The files that the registry would hold had the images been pushed to it.
pub fn registry_storage<'a>(images: impl Iterator<Item = (&'a str, &'a str, &'a ImageSpec)>) -> Archive {
    let blob = |digest: &str| format!("docker/registry/v2/blobs/sha256/{}/{digest}/data", &digest[..2]);
    let (mut archive, mut stored) = (Archive::default(), BTreeSet::new());
    for (name, tag, image) in images {
        let manifest = image.manifest.clone();
        let (manifest_digest, config_digest) = (digest(&manifest), digest(&image.config));
        archive.add(blob(&manifest_digest), 0o644, manifest);
        archive.add(blob(&config_digest), 0o644, image.config.clone());
        for layer in image.layers.iter().filter(|layer| stored.insert(&layer.digest)) {
            archive.add_file(blob(&layer.digest), 0o644, layer.path.clone());
        }

        let mut link = |place: String, digest: &str| {
            archive.add(
                format!("docker/registry/v2/repositories/{name}/{place}/link"),
                0o644,
                format!("sha256:{digest}"),
            );
        };
        link(format!("_manifests/tags/{tag}/current"), &manifest_digest);
        link(format!("_manifests/revisions/sha256/{manifest_digest}"), &manifest_digest);
        for digest in image.layers.iter().map(|layer| &layer.digest).chain([&config_digest]) {
            link(format!("_layers/sha256/{digest}"), digest);
        }
    }
    archive
}
