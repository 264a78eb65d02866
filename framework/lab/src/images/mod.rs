//! Images, built from Debian and conda-forge packages without any image registry.
//!
//! Building needs the network and no engine. Loading needs the engine and no network.

mod cache;
mod layer;
mod managers;
mod oci;
mod packages;
mod tool;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use include_dir::Dir;
use rollcage_core::release::{Image, ImageSource, Release, Version};

pub use cache::Cache;
use layer::Layer;
pub use managers::{ManagerObjects, ManagerSource};
use oci::ImageSpec;

use crate::engine::{Archive, Engine};

/// The name under which machines know the run's registry. `fixtures` spells it out too.
pub const REGISTRY_HOST: &str = "registry.rollcage.test";
/// containerd's own sandbox image, and those that the supported kubeadm releases ask for.
const PAUSE_TAGS: [&str; 2] = ["3.10", "3.10.1"];

pub fn tag(image: Image, release: &Release) -> String {
    match image {
        // kubeadm picks etcd's flags by the tag, so it must tell the truth.
        Image::Etcd => format!("{}-0", release.etcd),
        Image::Pause => PAUSE_TAGS[0].into(),
        Image::Cni | Image::Canary | Image::Helper => "1".into(),
        _ => format!("v{}", release.kubernetes),
    }
}

pub fn reference(image: Image, release: &Release) -> String {
    format!("{REGISTRY_HOST}/{image}:{}", tag(image, release))
}

/// All the images that a set of releases needs, whole and in the cache.
pub struct ImageSet {
    tools: ImageSpec,
    nodes: BTreeMap<Release, ImageSpec>,
    pods: BTreeMap<(Image, String), ImageSpec>,
    managers: Option<ManagersImage>,
}

/// What a set is built for.
pub struct Needs {
    pub releases: Vec<Release>,
    /// If conda-forge lacks this version, the set has no images for it.
    pub mistaken: Option<Version>,
    /// Cluster API's managers, and the Kubernetes whose API server holds their objects.
    pub managers: Option<(ManagerSource, Version)>,
}

/// Cluster API's managers, with an etcd and an API server.
pub struct ManagersImage {
    spec: ImageSpec,
    /// Identifies the three programs.
    pub digest: String,
    pub objects: Vec<ManagerObjects>,
}

impl ManagersImage {
    pub fn name(&self) -> String {
        format!("rollcage/cluster-api:{}", self.spec.short_id())
    }
}

impl ImageSet {
    /// Builds whatever the cache lacks, and tells `announce` before each build.
    pub async fn build(
        cache: &Cache,
        fixtures: &Dir<'_>,
        Needs { releases, mistaken, managers }: &Needs,
        announce: &(dyn Fn(&str) + Sync),
    ) -> Result<Self> {
        let builder = packages::Builder { cache, fixtures, announce };
        let (programs, pod_root) = (builder.programs().await?, builder.pod_root().await?);
        let helper = builder.helper().await?;
        let machine = vec![builder.machine_root().await?, programs.layer("machine")?, builder.overlay().await?];
        let pod = |program: Option<Layer>, entrypoint: &[&str]| {
            ImageSpec::new(std::iter::once(pod_root.clone()).chain(program).collect(), entrypoint)
        };

        let mut set = Self {
            tools: ImageSpec::new(machine.clone(), &[]),
            nodes: BTreeMap::new(),
            pods: BTreeMap::new(),
            managers: None,
        };
        for tag in PAUSE_TAGS {
            set.pods.insert((Image::Pause, tag.into()), pod(Some(programs.layer("pause")?), &["catatonit", "-P"]));
        }
        for release in releases {
            if *mistaken == Some(release.kubernetes) && !builder.is_packaged(release.kubernetes).await? {
                continue;
            }
            let kubernetes = builder.kubernetes(release.kubernetes).await?;
            if release.source == ImageSource::Packages {
                let layers = [machine.clone(), vec![kubernetes.layer("node")?]].concat();
                set.nodes.insert(release.clone(), ImageSpec::new(layers, &[]));
            }
            for &image in Image::ALL {
                let program = match image {
                    Image::Pause => continue,
                    Image::Cni | Image::Canary => None,
                    Image::Helper => Some(helper.clone()),
                    Image::Etcd => Some(programs.layer("etcd")?),
                    _ => Some(kubernetes.layer(image.name())?),
                };
                set.pods.insert((image, tag(image, release)), pod(program, &[]));
            }
        }
        if let Some((source, kubernetes)) = managers {
            let (layer, objects) = builder.managers(source).await?;
            let (digest, server) =
                (layer.digest.clone(), builder.kubernetes(*kubernetes).await?.layer("kube-apiserver")?);
            let spec = ImageSpec::new([machine, vec![programs.layer("etcd")?, server, layer]].concat(), &[]);
            set.managers = Some(ManagersImage { spec, digest, objects });
        }
        Ok(set)
    }

    pub fn managers(&self) -> Option<&ManagersImage> {
        self.managers.as_ref()
    }

    /// The image of the registry and the proxy.
    pub fn tools(&self) -> String {
        format!("rollcage/tools:{}", self.tools.short_id())
    }

    /// The name of a release's node image, if it has one.
    pub fn node(&self, release: &Release) -> Option<String> {
        match &release.source {
            ImageSource::NodeImage(name) => Some(name.clone()),
            ImageSource::Packages => {
                Some(format!("rollcage/node:{}-{}", release.kubernetes, self.nodes.get(release)?.short_id()))
            }
        }
    }

    /// Gives the engine the images that it lacks. A name appears there only once its image is whole.
    pub async fn load(&self, engine: &Engine) -> Result<()> {
        let nodes = self.nodes.iter().filter_map(|(release, image)| Some((self.node(release)?, image)));
        let managers = self.managers.as_ref().map(|image| (image.name(), &image.spec));
        for (name, image) in nodes.chain([(self.tools(), &self.tools)]).chain(managers).collect::<Vec<_>>() {
            if !engine.has_image(&name).await? {
                engine.load_image(image.engine_archive(&name)).await.with_context(|| format!("cannot load {name}"))?;
            }
        }
        Ok(())
    }

    /// The pod images, laid out as the registry stores them.
    pub fn registry_storage(&self) -> Archive {
        oci::registry_storage(self.pods.iter().map(|((image, tag), spec)| (image.name(), tag.as_str(), spec)))
    }
}
