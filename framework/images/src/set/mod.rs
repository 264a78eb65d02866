//! All the images that a run needs.

mod build;
mod kind_node;
mod managers;

pub use build::Needs;
pub use managers::{ManagerNeeds, Managers};

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use rollcage_core::release::{Image, ImageSource, Release, Version};
use rollcage_engine::{Archive, Engine};

use crate::kubernetes::Defaults;
use crate::layer::{Layer, NODE_PROGRAMS};
use crate::oci::{self, ImageSpec, SharedLayer};

/// The name under which machines know the run's registry. `fixtures` spells it out too.
pub const REGISTRY_HOST: &str = "registry.rollcage.test";
/// kubeadm picks etcd's flags by the tag, so it must tell the truth.
pub fn etcd_tag(version: Version) -> String {
    format!("{version}-0")
}

/// As Kubernetes numbers its Debian packages.
pub fn package_version(version: Version) -> String {
    format!("{}-1.1", version.to_string().replace('-', "~"))
}

/// What decides a machine's own programs.
type Build = (Version, ImageSource);

fn build_of(release: &Release) -> Build {
    (release.kubernetes, release.source.clone())
}

/// All the images that a set of releases needs, whole and in the cache.
pub struct ImageSet {
    tools: ImageSpec,
    /// Rollcage's own scripts, settings and programs, which go on top of one of kind's images.
    fittings: Vec<Layer>,
    defaults: BTreeMap<Version, Defaults>,
    nodes: BTreeMap<Build, ImageSpec>,
    /// What an upgrade in place installs.
    programs: BTreeMap<Build, Layer>,
    etcds: BTreeMap<Version, Layer>,
    pods: BTreeMap<(Image, String), ImageSpec>,
    /// The first, and any that they are upgraded to.
    pub managers: Vec<Managers>,
    bare: Option<ImageSpec>,
    /// A `PATH` on which there are kind and Docker's client, if the set is for kind.
    pub path_with_kind: std::ffi::OsString,
}

fn node_name(version: Version, image: &ImageSpec) -> String {
    format!("rollcage/node:{version}-{}", image.short_id())
}

impl ImageSet {
    /// What the release's kubeadm picks. One that does not exist goes by the newest that does.
    pub fn defaults(&self, release: &Release) -> &Defaults {
        self.defaults
            .get(&release.kubernetes)
            .or(self.defaults.values().next_back())
            .expect("a set with a release has some")
    }

    pub fn etcd_of(&self, release: &Release) -> Version {
        release.etcd.unwrap_or_else(|| self.defaults(release).etcd)
    }

    pub fn tag(&self, image: Image, release: &Release) -> String {
        match image {
            Image::Etcd => release.etcd.map_or_else(|| self.defaults(release).etcd_tag.clone(), etcd_tag),
            Image::Pause => self.defaults(release).pause_tag.clone(),
            Image::CoreDns => format!("v{}", self.defaults(release).coredns),
            Image::Cni | Image::Canary | Image::Helper => "1".into(),
            _ => format!("v{}", release.kubernetes),
        }
    }

    pub fn reference(&self, image: Image, release: &Release) -> String {
        format!("{REGISTRY_HOST}/{image}:{}", self.tag(image, release))
    }

    /// The image of the registry and the proxy.
    pub fn tools(&self) -> String {
        format!("rollcage/tools:{}", self.tools.short_id())
    }

    /// The name of a release's node image, if it has one.
    pub fn node(&self, release: &Release) -> Option<String> {
        match &release.source {
            ImageSource::NodeImage(name) => Some(name.clone()),
            ImageSource::Packages | ImageSource::Binaries(_) => {
                self.nodes.get(&build_of(release)).map(|image| node_name(release.kubernetes, image))
            }
        }
    }

    /// Differs whenever any of its images does.
    pub fn identify_all(&self) -> Vec<String> {
        let managers = self.bare.iter().chain(self.managers.iter().flat_map(|managers| &managers.pod));
        self.nodes.values().chain(self.pods.values()).chain(managers).map(ImageSpec::short_id).collect()
    }

    /// Differs whenever any image of the release does.
    pub fn identify(&self, release: &Release) -> Vec<String> {
        self.nodes.get(&build_of(release)).into_iter().chain(self.pods_of(release)).map(ImageSpec::short_id).collect()
    }

    fn pods_of(&self, release: &Release) -> impl Iterator<Item = &ImageSpec> {
        Image::ALL.iter().filter_map(|image| self.pods.get(&(*image, self.tag(*image, release))))
    }

    /// Those of the release's pod images, each once and after its parent.
    pub fn shared_layers(&self, release: &Release) -> Vec<SharedLayer> {
        let mut all = Vec::new();
        for layer in self.pods_of(release).flat_map(ImageSpec::shared_layers) {
            if !all.contains(&layer) {
                all.push(layer);
            }
        }
        all
    }

    pub(crate) fn shared_folders(&self) -> BTreeSet<String> {
        self.pods.values().flat_map(ImageSpec::shared_layers).map(|layer| layer.folder).collect()
    }

    /// The named ones of kubeadm, the kubelet and kubectl, at their places in a machine.
    pub fn programs(&self, release: &Release, names: &[&str]) -> Result<Archive> {
        let layer = self
            .programs
            .get(&build_of(release))
            .with_context(|| format!("there is no Kubernetes {}", release.kubernetes))?;
        Archive::excerpt(&layer.path, |path| names.iter().any(|name| path.ends_with(name)))
    }

    /// The release's etcd, at its place in a machine.
    pub fn etcd(&self, release: &Release) -> Result<Archive> {
        Archive::excerpt(&self.etcds.get(&self.etcd_of(release)).context("that etcd was not built")?.path, |_| true)
    }

    /// For each version, its kubeadm, kubelet and kubectl.
    pub fn packages(&self) -> impl Iterator<Item = Result<(Version, Archive)>> {
        let is_packaged = |path: &std::path::Path| NODE_PROGRAMS.iter().any(|name| path.ends_with(name));
        self.programs
            .iter()
            .map(move |((version, _), layer)| Ok((*version, Archive::excerpt(&layer.path, is_packaged)?)))
    }

    /// Gives the engine the images that it lacks. A name appears there only once its image is whole.
    pub async fn load(&self, engine: &Engine) -> Result<()> {
        let nodes = self.nodes.iter().map(|((version, _), image)| (node_name(*version, image), image));
        let managers = self.bare_management().zip(self.bare.as_ref());
        for (name, image) in nodes.chain([(self.tools(), &self.tools)]).chain(managers).collect::<Vec<_>>() {
            if !engine.has_image(&name).await? {
                engine.load_image(image.engine_archive(&name)).await.with_context(|| format!("cannot load {name}"))?;
            }
        }
        Ok(())
    }

    /// The pod images, laid out as the registry stores them.
    pub fn registry_storage(&self) -> Archive {
        let managers = self.managers.iter().filter_map(|it| Some((managers::REPOSITORY, it.tag(), it.pod.as_ref()?)));
        let pods = self.pods.iter().map(|((image, tag), spec)| (image.name(), tag.as_str(), spec));
        oci::registry_storage(pods.chain(managers))
    }
}
