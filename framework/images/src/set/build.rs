//! Works out which images a set needs, and has the cache's missing parts built.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use include_dir::Dir;
use rollcage_core::release::{Image, ImageSource, Release, Version};

use super::{ImageSet, ManagerNeeds};
use crate::builder::Builder;
use crate::cache::{Cache, Entry};
use crate::kubernetes::Unobtainable;
use crate::layer::{Layer, POD_PROGRAMS};
use crate::oci::ImageSpec;

/// Users' manifests name these, whichever kubeadm asks for.
const COMMON_PAUSE_TAGS: [&str; 3] = ["3.9", "3.10", "3.10.1"];
/// kubeadm checks a cluster before an upgrade with a Job that runs `pause -v`, which must exit.
const PAUSE: [&str; 5] = ["/bin/busybox", "sh", "-c", "[ $# != 0 ] || exec catatonit -P", "pause"];

/// What a set is built for.
#[derive(Default)]
pub struct Needs {
    /// In the order in which a run comes to them.
    pub releases: Vec<Release>,
    /// Where the paths of folders of binaries start.
    pub folder: std::path::PathBuf,
    /// If there is no such version, the set has no images for it.
    pub mistaken: Option<Version>,
    pub managers: Option<ManagerNeeds>,
    pub kind: bool,
    pub ssh: bool,
    /// Whether a fault slows a disk or delays packets.
    pub hinders: bool,
}

impl ImageSet {
    /// Builds whatever the cache lacks, and tells `announce` before each build.
    pub async fn build(
        cache: &Cache,
        fixtures: &Dir<'_>,
        needs: &Needs,
        announce: &(dyn Fn(&str) + Sync),
    ) -> Result<Self> {
        let builder = Builder::new(cache, fixtures, announce);
        // These come first, so that nobody waits for the rest to learn of a version that does not exist.
        let (mut found, mut defaults) = (Vec::new(), BTreeMap::new());
        for release in &needs.releases {
            let kubernetes = kubernetes(&builder, release, needs).await?;
            if let Some(entry) = &kubernetes {
                defaults.insert(release.kubernetes, builder.defaults(&entry.layer("node")?, release.kubernetes).await?);
            }
            found.push((release, kubernetes));
        }

        let (programs, overlay) = (builder.programs().await?, builder.overlay().await?);
        let mut fittings = vec![programs.layer("machine")?, overlay];
        if needs.hinders {
            fittings.push(builder.hinder().await?);
        }
        let system = vec![builder.machine_root(needs.ssh).await?, builder.containerd().await?, builder.crictl().await?];
        let machine = [system, fittings.clone()].concat();
        let (tools, (nodes, node_programs, etcds, pods)) = (ImageSpec::new(machine.clone(), &[])?, Default::default());
        let path_with_kind = if needs.kind { builder.path_with_kind().await? } else { Default::default() };
        let (managers, bare) = Default::default();
        let mut set = Self {
            tools,
            fittings,
            defaults,
            nodes,
            programs: node_programs,
            etcds,
            pods,
            managers,
            bare,
            path_with_kind,
        };
        set.check_etcd(&needs.releases)?;

        for (release, kubernetes) in found {
            set.add_companions(&builder, release, programs.layer("pause")?).await?;
            if let Some(kubernetes) = kubernetes {
                set.add_kubernetes(&builder, release, &kubernetes, &machine).await?;
            }
        }
        if let Some(managers) = &needs.managers {
            set.add_managers(&builder, managers, machine, programs.layer("etcd")?).await?;
        }
        Ok(set)
    }

    /// A scenario that names only a later etcd cannot be checked until the first is known.
    fn check_etcd(&self, releases: &[Release]) -> Result<()> {
        let Some(first) = releases.first() else { return Ok(()) };
        self.defaults
            .values()
            .next()
            .with_context(|| format!("there is no kubeadm {} to ask for its defaults", first.kubernetes))?;
        let refusal = releases.iter().find_map(|later| Release::etcd_step_refusal(self.etcd_of(first), later.etcd?));
        refusal.map_or(Ok(()), |refusal| Err(Unobtainable::Etcd(refusal).into()))
    }

    async fn add_pod(
        &mut self,
        builder: &Builder<'_>,
        image: Image,
        tag: String,
        layers: Vec<Layer>,
        entrypoint: &[&str],
    ) -> Result<()> {
        self.pods.insert((image, tag), ImageSpec::new([vec![builder.pod_root().await?], layers].concat(), entrypoint)?);
        Ok(())
    }

    async fn add_companions(&mut self, builder: &Builder<'_>, release: &Release, pause: Layer) -> Result<()> {
        for tag in COMMON_PAUSE_TAGS.map(String::from).into_iter().chain([self.tag(Image::Pause, release)]) {
            self.add_pod(builder, Image::Pause, tag, vec![pause.clone()], &PAUSE).await?;
        }
        let etcd = builder.etcd(self.etcd_of(release)).await?;
        self.etcds.insert(self.etcd_of(release), etcd.clone());
        for (image, layers, entrypoint) in [
            (Image::Cni, vec![], &[][..]),
            (Image::Canary, vec![], &[]),
            (Image::Helper, vec![builder.helper().await?], &[]),
            (Image::Etcd, vec![etcd], &[]),
            (Image::CoreDns, vec![builder.coredns(self.defaults(release).coredns).await?], &["coredns"]),
        ] {
            self.add_pod(builder, image, self.tag(image, release), layers, entrypoint).await?;
        }
        Ok(())
    }

    async fn add_kubernetes(
        &mut self,
        builder: &Builder<'_>,
        release: &Release,
        kubernetes: &Entry,
        machine: &[Layer],
    ) -> Result<()> {
        let key = (release.kubernetes, release.source.clone());
        self.programs.insert(key.clone(), kubernetes.layer("node")?);
        if !matches!(release.source, ImageSource::NodeImage(_)) {
            self.nodes.insert(key, ImageSpec::new([machine, &[kubernetes.layer("node")?]].concat(), &[])?);
        }
        for &image in Image::ALL.iter().filter(|image| POD_PROGRAMS.contains(&image.name())) {
            let mut layers = vec![kubernetes.layer(image.name())?];
            if image == Image::KubeProxy {
                layers.push(builder.iptables_links().await?);
            }
            self.add_pod(builder, image, self.tag(image, release), layers, &[]).await?;
        }
        Ok(())
    }
}

async fn kubernetes(builder: &Builder<'_>, release: &Release, needs: &Needs) -> Result<Option<Entry>> {
    match &release.source {
        ImageSource::Binaries(path) => builder.binaries(&needs.folder.join(path)).await.map(Some),
        ImageSource::Packages if needs.mistaken != Some(release.kubernetes) => {
            builder.kubernetes(release.kubernetes).await.map(Some)
        }
        // One of kind's images brings its own control plane, which may never have been released.
        _ => builder.kubernetes_if_any(release.kubernetes).await,
    }
}
