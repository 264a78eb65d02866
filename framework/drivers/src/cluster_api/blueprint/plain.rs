//! A cluster with no ClusterClass: a KubeadmControlPlane, and MachineDeployments.

use rollcage_cluster::management::CLUSTER;
use rollcage_cluster::management::objects::Kind;
use rollcage_cluster::objects::text;
use rollcage_core::scenario::{ClusterSpec, Pool};
use serde_json::{Value, json};

use super::editor::SpecEditor;
use super::{Blueprint, OWN_MACHINES, SCENARIO, Site, control_plane_annotations, kubeadm_config, version_of};
use crate::cluster_api::surroundings::{self, machine_template, object, template};

impl Blueprint {
    fn control_plane_name(&self) -> &str {
        self.own().and_then(|own| own.control_plane_name.as_deref()).unwrap_or(CLUSTER)
    }

    pub(super) fn plain_cluster(&self, site: &Site, notes: &mut Vec<String>) -> [Value; 2] {
        let infrastructure = object(self.contract, Kind::RollcageCluster, self.name(), self.failure_domains());
        let mut editor = self.edit_cluster(site, notes);
        editor.set("infrastructureRef", self.refer_to(Kind::RollcageCluster, &infrastructure), OWN_MACHINES);
        editor.spec["controlPlaneRef"] =
            surroundings::reference(self.api, Kind::KubeadmControlPlane, self.control_plane_name());
        [infrastructure, object(self.api, Kind::Cluster, self.name(), editor.spec)]
    }

    pub(super) fn control_plane(&self, spec: &ClusterSpec, site: &Site, notes: &mut Vec<String>) -> Vec<Value> {
        let machines = machine_template(self.contract, &spec.machine.release, false);
        let mut editor = self.edit_control_plane(self.users_control_plane(), spec, site, notes);
        let path = self.api.pick("machineTemplate.infrastructureRef", "machineTemplate.spec.infrastructureRef");
        editor.set(path, self.refer_to(Kind::RollcageMachineTemplate, &machines), OWN_MACHINES);
        editor.set("replicas", json!(spec.control_planes), SCENARIO);
        editor.set("version", version_of(spec), SCENARIO);
        if let Some(moment) = site.forced_after {
            editor.set(self.api.pick("rolloutAfter", "rollout.after"), json!(moment.to_string()), "");
        }
        let mut control_plane = object(self.api, Kind::KubeadmControlPlane, self.control_plane_name(), editor.spec);
        if let Some((name, value)) = control_plane_annotations(spec) {
            control_plane["metadata"]["annotations"][name] = value;
        }
        vec![machines, control_plane]
    }

    pub(super) fn workers(&self, spec: &ClusterSpec, site: &Site, notes: &mut Vec<String>) -> Vec<Value> {
        let (deployments, replicas) = match self.own().filter(|own| !own.deployments.is_empty()) {
            Some(own) => (own.deployments.clone(), own.share_out(spec.workers).unwrap_or_default()),
            None => (Vec::from_iter(self.default_deployment()), vec![spec.workers]),
        };
        let (machine, mut objects) = (spec.pool(Pool::Worker).0, Vec::new());
        for (deployment, replicas) in deployments.iter().zip(replicas) {
            let name = text(&deployment["spec"]["template"]["spec"]["bootstrap"]["configRef"]["name"]);
            let base = self.own().and_then(|own| own.configs.get(name)).cloned().unwrap_or(json!({}));
            let mut config = SpecEditor::new(self.api, json!({"kubeadmConfigSpec": base}), name, notes);
            kubeadm_config::write(&mut config, &machine, &[]);
            let config = template(self.api, Kind::KubeadmConfigTemplate, config.spec["kubeadmConfigSpec"].take());
            let machines = machine_template(self.contract, &machine.release, site.forced_after.is_some());

            let mut deployment = surroundings::rehomed(deployment);
            let mut editor =
                SpecEditor::new(self.api, deployment["spec"].take(), text(&deployment["metadata"]["name"]), notes);
            editor.set("replicas", json!(replicas), SCENARIO);
            editor.set("template.spec.version", version_of(spec), SCENARIO);
            editor.set(
                "template.spec.infrastructureRef",
                self.refer_to(Kind::RollcageMachineTemplate, &machines),
                OWN_MACHINES,
            );
            editor.remove("template.spec.readinessGates", "no controller here would set them");
            editor.spec["template"]["spec"]["bootstrap"] =
                json!({"configRef": self.refer_to(Kind::KubeadmConfigTemplate, &config)});
            deployment["spec"] = editor.spec;
            objects.extend([machines, config, deployment]);
        }
        objects
    }

    /// Absent if the cluster never has a worker.
    fn default_deployment(&self) -> Option<Value> {
        let (scenario, name) = (&self.scenario, self.name());
        let mut spec = json!({
            "clusterName": name,
            "selector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": name}},
            "template": {"spec": {"clusterName": name}},
        });
        // A machine is updated in place only where one may be unavailable.
        if self.block().in_place {
            spec["rollout"]["strategy"] =
                json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}});
        }
        let has_any =
            [scenario.initial(), scenario.desired(), scenario.corrected()].iter().any(|spec| spec.workers > 0);
        has_any.then(|| object(self.api, Kind::MachineDeployment, "workers", spec))
    }
}
