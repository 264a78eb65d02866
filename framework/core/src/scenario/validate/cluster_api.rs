//! Refuses what the `cluster-api` driver, or the chosen release of Cluster API, cannot do.

use super::Review;
use crate::cluster_api::{ApiVersion, OLDEST_RELEASE, items, oldest_host};
use crate::release::Version;
use crate::scenario::*;
use crate::time::Period;

/// Cluster API 1.8 manages Kubernetes up to 1.31, and each later minor one more.
const KUBERNETES_LEAD: u16 = 23;
/// From these patch releases on, a series manages one minor more.
const EXTENDED: [Version; 2] = [Version::new(1, 12, 8), Version::new(1, 13, 6)];
/// The first series that can update a machine in place.
const UPDATES_IN_PLACE: u16 = 12;
/// The least that a MachineHealthCheck accepts.
const SHORTEST_STARTUP: Period = Period::from_secs(30);

impl Review<'_> {
    pub(super) fn cluster_api(&mut self) {
        let rollout = &self.scenario.rollout;

        self.managers();
        self.upgrade_of_managers();
        self.management();
        self.update_in_place();
        self.via();
        let cluster = &self.scenario.cluster;
        let rule = "Cluster API makes the cluster; for its managers to run on kind, use `clusterApi.management: kind`";
        self.require(cluster.provider == Provider::Docker, "cluster.provider", rule);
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
        let block = &rollout.cluster_api;
        if let Some(own) = block.own.as_ref().filter(|own| own.class.is_some() || !own.deployments.is_empty()) {
            let rule =
                format!("the MachineDeployments have {:?} replicas, and only the first can change", own.workers());
            let rule = if own.workers().is_empty() { "the Cluster's topology has no MachineDeployment" } else { &rule };
            first("workers", rule, &|spec| own.share_out(spec.workers).is_none());
        }
        let too_few = |spec: &ClusterSpec| surge == Some(0) && spec.control_planes < 3;
        first("controlPlanes", "`maxSurge: 0` needs at least 3", &too_few);
        for (path, spec) in &specs {
            let is_upgraded = *path != "cluster" && block.upgrade_when.is_none();
            let release = block.upgrade_to.filter(|_| is_upgraded).unwrap_or(block.release());
            // A checkout does not say which patch it is.
            let is_late = |from: &Version| release >= *from || block.series == Some(release);
            let is_extended = EXTENDED.iter().any(|from| from.minor == release.minor && is_late(from));
            let newest = release.minor.saturating_add(KUBERNETES_LEAD + u16::from(is_extended));
            if spec.machine.release.kubernetes.minor > newest {
                first("version", &format!("Cluster API {release} manages Kubernetes up to 1.{newest}"), &|it| {
                    it == spec
                });
                break;
            }
        }
        let patches = block.class().map(|class| items(&class["spec"]["patches"])).unwrap_or_default();
        let patches = serde_json::json!(patches).to_string();
        let is_patched = |flag: &String| patches.split(['"', ' ', '\\', '/']).any(|word| word == flag);
        let rule = "cloud-init would take `{{` and `{%` for a template";
        let is_template = |text: &str| text.contains("{{") || text.contains("{%");
        first("preKubeadmCommands", rule, &|spec| {
            spec.machine.pre_kubeadm_commands.iter().any(|text| is_template(text))
        });
        for (index, (field, ..)) in specs[0].1.machine.args().into_iter().enumerate() {
            first(field, rule, &|spec| spec.machine.args()[index].2.values().any(|text| is_template(text)));
            let rule = "a patch of the ClusterClass sets one of these flags too; change it with `topologyVariables`";
            first(field, rule, &|spec| spec.machine.args()[index].2.keys().any(is_patched));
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
        self.require(is_served, block.field_of_files(), rule);
        let is_one = block.control_plane.is_none() || block.cluster.is_empty();
        self.require(is_one, format!("{path}.cluster"), "give `controlPlane` or `cluster`, and not both");
    }

    fn upgrade_of_managers(&mut self) {
        let block = &self.scenario.rollout.cluster_api;
        let Some(to) = block.upgrade_to else { return };
        let rule = format!("give a 1.x release after {}, which the managers start on", block.release());
        self.require(to > block.release() && to.major == 1, "rollout.clusterApi.upgradeTo", rule);
        if let Some(When { event, nth, .. }) = block.upgrade_when {
            let path = "rollout.clusterApi.upgradeWhen";
            let rule = "leave `upgradeWhen` out to upgrade the managers first";
            self.require(!matches!(event, Event::BeforeStart | Event::Start), format!("{path}.event"), rule);
            self.event(path, event, Some(nth));
        }
    }

    fn management(&mut self) {
        let Scenario { cluster, rollout, expect, .. } = self.scenario;
        let (block, is_hosted) = (&rollout.cluster_api, rollout.cluster_api.management == Management::SelfHosted);
        let release = block.upgrade_to.unwrap_or(block.release());
        let rule =
            format!("the managers of Cluster API {release} run on Kubernetes 1.{} or later", oldest_host(release));
        self.require(!is_hosted || cluster.version.minor >= oldest_host(release), "cluster.version", rule);
        let Some(RequestRates { management, workload }) = expect.max_manager_requests else { return };
        let (path, rates) = ("expect.maxManagerRequests", Vec::from_iter(management.into_iter().chain(workload)));
        let rule = "give requests per second, above 0, as in {management: 20, workload: 5}";
        self.require(!rates.is_empty() && rates.iter().all(|rate| *rate > 0.0), path, rule);
        let rule = "self-hosted managers have only the `workload` cluster's API";
        self.require(!is_hosted || management.is_none(), format!("{path}.management"), rule);
    }

    fn update_in_place(&mut self) {
        let (scenario, path) = (self.scenario, "rollout.clusterApi.inPlace");
        let block = &scenario.rollout.cluster_api;
        if !block.in_place {
            return;
        }
        self.require(block.release().minor >= UPDATES_IN_PLACE, path, "this needs Cluster API 1.12 or later");
        let (mut from, to) = (scenario.initial().machine, scenario.desired().machine);
        let is_upgrade =
            std::mem::replace(&mut from.release.kubernetes, to.release.kubernetes) != to.release.kubernetes;
        let rule = "only a change of `version` alone is made in place, and machines would be replaced";
        self.require(is_upgrade && from == to && !scenario.rollout.force, path, rule);
    }
}
