//! Refuses images, programs and add-ons that cannot go together.

use super::Review;
use crate::release::{ImageSource, Release};
use crate::scenario::Scenario;

impl Review<'_> {
    pub(super) fn sources(&mut self) {
        let Scenario { cluster, rollout, .. } = self.scenario;
        let both = "give `nodeImage` or `binaries`, and not both";
        self.require(cluster.node_image.is_none() || cluster.binaries.is_none(), "cluster.binaries", both);
        if let Some(refusal) = cluster.etcd.and_then(Release::etcd_refusal) {
            self.require(false, "cluster.etcd", refusal);
        }
        for (path, change) in rollout.changes() {
            let is_one = !matches!((&change.node_image, &change.binaries), (Some(Some(_)), Some(Some(_))));
            self.require(is_one, format!("{path}.binaries"), both);
            let Some(etcd) = change.etcd else { continue };
            let step = cluster.etcd.and_then(|first| Release::etcd_step_refusal(first, etcd));
            if let Some(refusal) = Release::etcd_refusal(etcd).or(step) {
                self.require(false, format!("{path}.etcd"), refusal);
            }
        }
        let (from, to) = (self.scenario.initial().machine.release, self.scenario.desired().machine.release);
        let keeps_folder = from.source == to.source && matches!(to.source, ImageSource::Binaries(_));
        let rule = "`cluster.binaries` holds the old version; give `binaries` here too, or null for packages";
        self.require(!keeps_folder || from.kubernetes == to.kubernetes, "rollout.to.version", rule);
    }

    pub(super) fn add_ons(&mut self) {
        let cluster = &self.scenario.cluster;
        let rule = "`disableDefaultCNI` leaves no pod network; bring yours here, and its images in `cluster.images`";
        self.require(!cluster.disable_default_cni || !cluster.manifests.is_empty(), "cluster.manifests", rule);
        for (index, name) in cluster.images.iter().enumerate() {
            let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:".contains(c));
            let rule = "give a name and a tag, as in example.com/agent:1.2; the engine does not keep an image's digest";
            self.require(is_name, format!("cluster.images.{index}"), rule);
        }
    }
}
