//! The images in which Cluster API's managers run.

use anyhow::Result;
use rollcage_core::release::Version;
use rollcage_engine::Archive;

use super::{ImageSet, REGISTRY_HOST};
use crate::builder::Builder;
use crate::layer::Layer;
use crate::managers::{ManagerObjects, ManagerSource};
use crate::oci::ImageSpec;

pub(super) const REPOSITORY: &str = "cluster-api";

pub struct ManagerNeeds {
    /// The first, and any that it is upgraded to.
    pub sources: Vec<ManagerSource>,
    /// The Kubernetes of a bare API server that holds their objects, if there is one.
    pub bare_server: Option<Version>,
    pub run_as_pods: bool,
}

/// The three managers of one release or checkout.
pub struct Managers {
    layer: Layer,
    pub(super) pod: Option<ImageSpec>,
    pub objects: Vec<ManagerObjects>,
}

impl Managers {
    /// Identifies the programs.
    pub fn tag(&self) -> &str {
        &self.layer.digest[..12]
    }

    /// In the run's registry.
    pub fn pod_image(&self) -> String {
        format!("{REGISTRY_HOST}/{REPOSITORY}:{}", self.tag())
    }

    pub fn programs(&self) -> Result<Archive> {
        Archive::excerpt(&self.layer.path, |_| true)
    }
}

impl ImageSet {
    /// `machine` has the layers of one, and `etcd` that program.
    pub(super) async fn add_managers(
        &mut self,
        builder: &Builder<'_>,
        needs: &ManagerNeeds,
        machine: Vec<Layer>,
        etcd: Layer,
    ) -> Result<()> {
        for source in &needs.sources {
            let (objects, layer) =
                (source.objects(builder.cache, builder.announce).await?, builder.managers(source).await?);
            let pod = ImageSpec::new(vec![builder.pod_root().await?, layer.clone()], &[])?;
            self.managers.push(Managers { layer, pod: needs.run_as_pods.then_some(pod), objects });
        }
        if let Some((version, first)) = needs.bare_server.zip(self.managers.first()) {
            let server = builder.kubernetes(version).await?.layer("kube-apiserver")?;
            self.bare = Some(ImageSpec::new([machine, vec![etcd, server, first.layer.clone()]].concat(), &[])?);
        }
        Ok(())
    }

    /// The image with an etcd, an API server and the first managers.
    pub fn bare_management(&self) -> Option<String> {
        self.bare.as_ref().map(|image| format!("rollcage/{REPOSITORY}:{}", image.short_id()))
    }
}
