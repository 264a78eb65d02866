//! Refuses what the `cluster-api` driver, or the chosen release of Cluster API, cannot do.

use super::Review;
use crate::cluster_api::{ApiVersion, OLDEST_RELEASE};
use crate::release::Version;
use crate::scenario::*;
use crate::time::Period;

/// Cluster API 1.8 manages Kubernetes up to 1.31, and each later minor one more.
const KUBERNETES_LEAD: u16 = 23;
/// From these patch releases on, a series manages one minor more.
const EXTENDED: [Version; 2] = [Version::new(1, 12, 8), Version::new(1, 13, 6)];
/// The least that a MachineHealthCheck accepts.
const SHORTEST_STARTUP: Period = Period::from_secs(30);

impl Review<'_> {
    pub(super) fn cluster_api(&mut self) {
        let rollout = &self.scenario.rollout;

        self.managers();
        let cluster = &self.scenario.cluster;
        let rule = "Cluster API makes its own cluster; use `provider: docker`";
        self.require(cluster.provider == Provider::Docker, "cluster.provider", rule);
        let rule = "the `cluster-api` driver has only Rollcage's pod network";
        self.require(!cluster.disable_default_cni, "cluster.disableDefaultCNI", rule);
        self.require(cluster.version.minor >= 31, "cluster.version", "the `cluster-api` driver needs 1.31 or later");

        let accepted = rollout.node_startup_timeout.is_none_or(|timeout| timeout >= SHORTEST_STARTUP);
        self.require(accepted, "rollout.nodeStartupTimeout", "a MachineHealthCheck takes 30s or more");
        let has_its_turn = rollout.node_startup_timeout.is_none_or(|timeout| timeout < rollout.stall_after());
        let rule = "must be longer than `nodeStartupTimeout`, or waiting for the health check would count as a stall";
        self.require(has_its_turn, "rollout.stallAfter", rule);
        let surge = rollout.cluster_api.max_surge;
        self.require(surge <= Some(1), "rollout.clusterApi.maxSurge", "Cluster API takes 0 or 1");

        let scenario = self.scenario;
        let specs = [
            ("cluster", scenario.initial()),
            ("rollout.to", scenario.desired()),
            ("rollout.correction", scenario.corrected()),
        ];
        // A later spec inherits an earlier one's mistake, which is reported once.
        let mut first = |field: &str, cause: &str, is_wrong: &dyn Fn(&ClusterSpec) -> bool| {
            if let Some((path, _)) = specs.iter().find(|(_, spec)| is_wrong(spec)) {
                self.require(false, format!("{path}.{field}"), cause);
            }
        };
        first("workers", "the `cluster-api` driver rolls only a control plane", &|spec| spec.workers > 0);
        let too_few = |spec: &ClusterSpec| surge == Some(0) && spec.control_planes < 3;
        first("controlPlanes", "`maxSurge: 0` needs at least 3", &too_few);
        let release = rollout.cluster_api.release();
        // A checkout does not say which patch it is.
        let is_late = |from: &Version| release >= *from || rollout.cluster_api.series.is_some();
        let is_extended = EXTENDED.iter().any(|from| from.minor == release.minor && is_late(from));
        let newest = release.minor.saturating_add(KUBERNETES_LEAD + u16::from(is_extended));
        let rule = format!("Cluster API {release} manages Kubernetes up to 1.{newest}");
        first("version", &rule, &|spec| spec.machine.release.kubernetes.minor > newest);
        let rule = "cloud-init would take `{{` and `{%` for a template";
        let is_template = |text: &str| text.contains("{{") || text.contains("{%");
        first("preKubeadmCommands", rule, &|spec| {
            spec.machine.pre_kubeadm_commands.iter().any(|text| is_template(text))
        });
        for (index, (field, ..)) in specs[0].1.machine.args().into_iter().enumerate() {
            first(field, rule, &|spec| spec.machine.args()[index].2.values().any(|text| is_template(text)));
        }
    }

    fn managers(&mut self) {
        let block = &self.scenario.rollout.cluster_api;
        let (release, path) = (block.release(), "rollout.clusterApi");
        let is_one = block.version.is_none() || block.source.is_none();
        self.require(is_one, format!("{path}.source"), "give `version` or `source`, and not both");
        let is_supported = match block.series {
            Some(series) => series.minor >= OLDEST_RELEASE.minor,
            None => release >= OLDEST_RELEASE,
        };
        let field = if block.series.is_some() { "source" } else { "version" };
        let rule = format!("Cluster API {release} is not supported; use {OLDEST_RELEASE} or a later 1.x release");
        self.require(is_supported && release.major == 1, format!("{path}.{field}"), rule);
        let is_served = block.manifest.as_ref().is_none_or(|manifest| manifest.api <= ApiVersion::of(release));
        let rule = format!("this is a v1beta2 manifest, and Cluster API 1.{} has only v1beta1", release.minor);
        self.require(is_served, format!("{path}.controlPlane"), rule);
    }
}
