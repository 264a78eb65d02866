//! Refuses fields that would be accepted and then have no effect.

use std::collections::BTreeMap;

use super::Review;
use crate::scenario::attachments::ADD_ON_TARGETS;
use crate::scenario::{Change, ClusterSpec, DriverKind, Rollout};

/// Where machines get the scenario's patches.
const PATCHES: &str = "/etc/rollcage/patches";

impl Review<'_> {
    /// A field that has its default asks for nothing, and a saved scenario has those written out.
    pub(super) fn fields_of_other_drivers(&mut self) {
        let (cluster, rollout, default) = (&self.scenario.cluster, &self.scenario.rollout, Rollout::default());
        for (block, field, is_set) in [
            ("rollout", "command", !rollout.command.is_empty()),
            ("rollout", "clusterApi", !rollout.cluster_api.is_empty()),
            ("rollout", "kubeadmUpgrade", !rollout.kubeadm_upgrade.is_empty()),
            ("rollout", "via", !rollout.via.is_empty()),
            ("rollout", "disable", !rollout.disable.is_empty()),
            ("rollout", "force", rollout.force),
            ("rollout", "bootstrapTokenTtl", rollout.bootstrap_token_ttl != default.bootstrap_token_ttl),
            ("rollout", "nodeStartupTimeout", rollout.node_startup_timeout.is_some()),
            ("cluster", "reuseAddresses", cluster.reuse_addresses),
        ] {
            let uses = |driver: &&DriverKind| driver.profile().fields.contains(&field);
            let users = DriverKind::ALL.iter().filter(uses).map(|driver| format!("`driver: {driver}`"));
            let rule = format!(
                "this goes with {}, and `{}` would not use it",
                Vec::from_iter(users).join(" or "),
                rollout.driver
            );
            self.require(!is_set || uses(&&rollout.driver), format!("{block}.{field}"), rule);
        }
    }

    pub(super) fn fields_that_need_another(&mut self) {
        let (scenario, rollout) = (self.scenario, &self.scenario.rollout);
        let block = &rollout.cluster_api;
        let has_file = block.variables.is_empty() || block.control_plane.is_some() || !block.cluster.is_empty();
        self.require(has_file, "rollout.clusterApi.variables", "these are for the file in `controlPlane` or `cluster`");
        let has_release = block.upgrade_when.is_none() || block.upgrade_to.is_some();
        self.require(has_release, "rollout.clusterApi.upgradeWhen", "this goes with `upgradeTo`");
        let is_upgrade = scenario.desired().machine.release.kubernetes > scenario.cluster.version;
        self.require(
            !block.upgrade_dns || is_upgrade,
            "rollout.clusterApi.upgradeDns",
            "this goes with a later `to.version`",
        );
        let has_managers = scenario.expect.max_manager_requests.is_none() || rollout.driver.profile().has_managers;
        self.require(has_managers, "expect.maxManagerRequests", "this goes with `driver: cluster-api`");
        let declared = block.class().map(|class| crate::cluster_api::items(&class["spec"]["variables"]));
        for (path, change) in rollout.changes() {
            for name in change.topology_variables.keys() {
                let is_declared = declared.unwrap_or_default().iter().any(|variable| variable["name"] == **name);
                let rule = "no ClusterClass in `clusterApi.cluster` has this variable";
                self.require(is_declared, format!("{path}.topologyVariables.{name}"), rule);
            }
        }
        let has_others = rollout.kubeadm_upgrade.node_args.is_empty()
            || scenario.cluster.control_planes + scenario.cluster.workers > 1;
        self.require(
            has_others,
            "rollout.kubeadmUpgrade.nodeArgs",
            "a lone machine runs only `upgrade apply`; use `applyArgs`",
        );
        let has_patches = [scenario.desired(), scenario.corrected()].iter().any(|spec| spec.machine.patches.is_some());
        let finds_them = !has_patches || scenario.upgrade_configuration().is_none_or(|text| text.contains(PATCHES));
        let rule = format!("kubeadm takes patches only from this file; name the folder {PATCHES} in it");
        self.require(finds_them, "rollout.kubeadmUpgrade.config", rule);
    }

    pub(super) fn patches_of_add_ons(&mut self) {
        let (scenario, mut earlier) = (self.scenario, None);
        let blocks = [
            ("cluster", scenario.initial()),
            ("rollout.to", scenario.desired()),
            ("rollout.correction", scenario.corrected()),
        ];
        for (block, spec) in blocks {
            let files = spec.machine.patches.map(|patches| patches.files).unwrap_or_default();
            let is_new =
                |name: &str| earlier.as_ref().is_none_or(|old: &BTreeMap<_, _>| old.get(name) != files.get(name));
            for (target, since) in ADD_ON_TARGETS {
                for name in files.keys().filter(|name| is_new(name) && name.split('/').any(|it| it.starts_with(target)))
                {
                    let (path, minor) = (format!("{block}.kubeadmPatches"), spec.machine.release.kubernetes.minor);
                    self.require(
                        minor >= since,
                        &path,
                        format!("kubeadm would skip {name}, which needs 1.{since} or later"),
                    );
                    let is_applied = block == "cluster" || scenario.rollout.upgrades_in_place();
                    self.require(is_applied, &path, format!("only `kubeadm init` and `kubeadm upgrade` apply {name}"));
                }
            }
            earlier = Some(files);
        }
    }

    pub(super) fn removals(&mut self) {
        let scenario = self.scenario;
        self.removals_from("rollout.to", &scenario.rollout.to, &scenario.initial());
        if let Some(correction) = &scenario.rollout.correction {
            self.removals_from("rollout.correction", correction, &scenario.desired());
        }
    }

    fn removals_from(&mut self, path: &str, change: &Change, before: &ClusterSpec) {
        for ((field, _, flags), (.., earlier)) in change.args().into_iter().zip(before.machine.args()) {
            for (flag, _) in flags.iter().filter(|(_, value)| value.is_none()) {
                let rule = "this removes a flag that the scenario never set; if it is the rest of a value with a comma, quote that value";
                self.require(earlier.contains_key(flag), format!("{path}.{field}.{flag}"), rule);
            }
        }
        for (field, _) in change.kubelet_config.iter().filter(|(_, value)| value.is_null()) {
            let is_set = before.machine.kubelet_config.contains_key(field);
            self.require(
                is_set,
                format!("{path}.kubeletConfig.{field}"),
                "this removes a field that the scenario never set",
            );
        }
        for (gate, _) in change.kubeadm_feature_gates.iter().filter(|(_, value)| value.is_none()) {
            let is_set = before.machine.kubeadm_feature_gates.contains_key(gate);
            self.require(
                is_set,
                format!("{path}.kubeadmFeatureGates.{gate}"),
                "this removes a gate that the scenario never set",
            );
        }
    }
}
