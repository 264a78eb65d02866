//! A cluster with a ClusterClass, whose rollout is an edit of `spec.topology`.
//!
//! The user's patches may replace whole lists, so what the run adds to a template comes in a patch after theirs.
//! Other settings make a class of another name, to which the edit moves the Cluster.

use std::collections::BTreeSet;

use rollcage_cluster::management::objects::Kind;
use rollcage_cluster::objects::{items, text};
use rollcage_core::cluster_api::{OwnCluster, at};
use rollcage_core::release::ImageSource;
use rollcage_core::scenario::{ClusterSpec, Pool};
use serde_json::{Value, json};

use super::editor::SpecEditor;
use super::{Blueprint, OWN_MACHINES, SCENARIO, Site, control_plane_annotations, kubeadm_config, version_of};
use crate::cluster_api::surroundings::{digest, machine_template, object, template};

/// An annotation that the controller hands down with each edit, and so shows that the edit has arrived.
pub const REQUEST: &str = "rollcage.io/request";
/// The first minor that works out the steps of an upgrade through several versions.
const CHAINS_UPGRADES: u16 = 12;

/// A template with only what the user's own keeps, and the patches that add the rest.
struct Split {
    template: Value,
    /// Makes the maps and lists that the template lacks.
    before: Vec<Value>,
    after: Vec<Value>,
}

impl Split {
    /// `whole` is the user's spec as the run would have it, and `added` the same for an empty one.
    fn new(mut whole: Value, added: &Value) -> Self {
        subtract(&mut whole, added);
        // v1beta2 refuses an empty template, and this is the default.
        let config =
            if added.get("kubeadmConfigSpec").is_some() { &mut whole["kubeadmConfigSpec"] } else { &mut whole };
        config["format"] = "cloud-config".into();
        let mut split = Self { template: whole.clone(), before: Vec::new(), after: Vec::new() };
        split.add("/spec/template/spec", &whole, added);
        split
    }

    fn add(&mut self, path: &str, present: &Value, added: &Value) {
        let operation = |path: &str, value: &Value| json!({"op": "add", "path": path, "value": value});
        match added {
            Value::Object(fields) => {
                self.before.extend(present.is_null().then(|| operation(path, &json!({}))));
                fields.iter().for_each(|(name, field)| self.add(&format!("{path}/{name}"), &present[name], field));
            }
            Value::Array(list) => {
                self.before.extend(present.is_null().then(|| operation(path, &json!([]))));
                self.after.extend(list.iter().map(|item| operation(&format!("{path}/-"), item)));
            }
            _ => self.after.push(operation(path, added)),
        }
    }
}

/// Returns whether anything is left.
fn subtract(whole: &mut Value, added: &Value) -> bool {
    match whole {
        _ if added.is_null() => true,
        Value::Object(fields) => {
            fields.retain(|name, field| subtract(field, &added[name]));
            !fields.is_empty()
        }
        Value::Array(list) => {
            list.retain(|item| !items(added).contains(item));
            !list.is_empty()
        }
        _ => false,
    }
}

/// The objects of a class so far.
#[derive(Default)]
struct Parts {
    templates: Vec<Value>,
    /// The definitions of the patch that comes before the user's, and of the one that comes after.
    definitions: [Vec<Value>; 2],
}

impl Parts {
    /// Returns the reference to it.
    fn keep(&mut self, template: Value) -> Value {
        let reference = json!({"apiVersion": template["apiVersion"], "kind": template["kind"], "name": template["metadata"]["name"]});
        self.templates.push(template);
        reference
    }

    fn keep_patched(&mut self, template: Value, split: Split, matched: Value) -> Value {
        let selector =
            json!({"apiVersion": template["apiVersion"], "kind": template["kind"], "matchResources": matched});
        for (definitions, operations) in self.definitions.iter_mut().zip([split.before, split.after]) {
            definitions
                .extend((!operations.is_empty()).then(|| json!({"selector": selector, "jsonPatches": operations})));
        }
        self.keep(template)
    }
}

impl Blueprint {
    /// Whether the controllers themselves take the cluster through `via`. An image of the user's has only one version.
    pub fn chains_upgrades(&self) -> bool {
        let is_packaged = self.scenario.releases().iter().all(|release| release.source == ImageSource::Packages);
        self.block().class().is_some() && self.block().release().minor >= CHAINS_UPGRADES && is_packaged
    }

    pub(super) fn topology(
        &self,
        own: &OwnCluster,
        class: &Value,
        spec: &ClusterSpec,
        site: &Site,
        notes: &mut Vec<String>,
    ) -> Vec<Value> {
        let mut objects = self.class(own, class, spec, site, notes);
        let class = objects.last().map(|class| class["metadata"]["name"].clone()).unwrap_or_default();
        let request = json!(digest(&json!([class, spec])));
        let mut editor = self.edit_cluster(site, notes);
        editor.remove(
            self.api.pick("topology.classNamespace", "topology.classRef.namespace"),
            "the run has one namespace",
        );
        editor.set("topology.version", version_of(spec), SCENARIO);
        editor.set("topology.controlPlane.replicas", json!(spec.control_planes), SCENARIO);
        let topology = &mut editor.spec["topology"];
        *self.api.class_name().split('.').fold(&mut *topology, |value, field| &mut value[field]) = class;
        for (name, value) in control_plane_annotations(spec).into_iter().chain([(REQUEST, request.clone())]) {
            topology["controlPlane"]["metadata"]["annotations"][name] = value;
        }
        let deployments = topology.pointer_mut("/workers/machineDeployments").and_then(Value::as_array_mut);
        for (deployment, replicas) in
            deployments.into_iter().flatten().zip(own.share_out(spec.workers).unwrap_or_default())
        {
            deployment["replicas"] = replicas.into();
            deployment["metadata"]["annotations"][REQUEST] = request.clone();
        }
        let mut variables = items(&topology["variables"]).to_vec();
        variables.retain(|variable| !spec.topology_variables.contains_key(text(&variable["name"])));
        let changed = spec.topology_variables.iter().filter(|(_, value)| !value.is_null());
        variables.extend(changed.map(|(name, value)| json!({"name": name, "value": value})));
        topology.as_object_mut().map(|fields| fields.remove("variables"));
        editor.extend("topology.variables", variables);
        objects.push(object(self.api, Kind::Cluster, &own.name, editor.spec));
        objects
    }

    /// The templates, and last the class.
    fn class(
        &self,
        own: &OwnCluster,
        class: &Value,
        spec: &ClusterSpec,
        site: &Site,
        notes: &mut Vec<String>,
    ) -> Vec<Value> {
        let (mut parts, refer, is_forced) =
            (Parts::default(), self.api.template_reference(), site.forced_after.is_some());
        let mut class_spec = class["spec"].clone();
        let whole = self.edit_control_plane(self.users_control_plane(), spec, site, notes).spec;
        let split = Split::new(whole, &self.edit_control_plane(json!({}), spec, site, &mut Vec::new()).spec);
        let control_plane = template(self.api, Kind::KubeadmControlPlaneTemplate, split.template.clone());
        class_spec["controlPlane"][refer] = parts.keep_patched(control_plane, split, json!({"controlPlane": true}));
        class_spec["controlPlane"]["machineInfrastructure"][refer] =
            parts.keep(machine_template(self.contract, &spec.machine.release, is_forced));
        class_spec["infrastructure"][refer] =
            parts.keep(template(self.contract, Kind::RollcageClusterTemplate, self.failure_domains()));

        let (machine, [bootstrap, infrastructure]) = (spec.pool(Pool::Worker).0, self.api.worker_templates());
        for worker in
            class_spec.pointer_mut("/workers/machineDeployments").and_then(Value::as_array_mut).into_iter().flatten()
        {
            let name = text(&at(worker, bootstrap)["name"]).to_owned();
            let written = |base: Value, notes: &mut Vec<String>| {
                let mut editor = SpecEditor::new(self.api, json!({"kubeadmConfigSpec": base}), &name, notes);
                kubeadm_config::write(&mut editor, &machine, &[]);
                editor.spec["kubeadmConfigSpec"].take()
            };
            let split = Split::new(written(own.configs[&name].clone(), notes), &written(json!({}), &mut Vec::new()));
            let config = template(self.api, Kind::KubeadmConfigTemplate, split.template.clone());
            let matched = json!({"machineDeploymentClass": {"names": [worker["class"]]}});
            let mut unnoted = Vec::new();
            let mut editor = SpecEditor::new(self.api, worker.take(), "", &mut unnoted);
            editor.set(bootstrap, parts.keep_patched(config, split, matched), OWN_MACHINES);
            editor.set(
                infrastructure,
                parts.keep(machine_template(self.contract, &machine.release, is_forced)),
                OWN_MACHINES,
            );
            *worker = editor.spec;
        }

        let own_patch = |name: &str, definitions: &[Value]| {
            (!definitions.is_empty()).then(|| json!({"name": format!("rollcage-{name}"), "definitions": definitions}))
        };
        let (first, last) = (own_patch("first", &parts.definitions[0]), own_patch("last", &parts.definitions[1]));
        class_spec["patches"] =
            first.into_iter().chain(items(&class["spec"]["patches"]).to_vec()).chain(last).collect();
        let mut editor = SpecEditor::new(self.api, class_spec, "ClusterClass", notes);
        editor.remove("kubernetesVersions", "the scenario's versions are the ones that the run has");
        editor.remove("controlPlane.readinessGates", "no controller here would set them");
        if self.chains_upgrades() && !self.scenario.rollout.via.is_empty() {
            let versions = BTreeSet::from_iter(self.scenario.releases().iter().map(|release| release.kubernetes));
            editor.extend("kubernetesVersions", versions.iter().map(|version| json!(format!("v{version}"))));
        }
        let name = format!("{:.50}-{}", text(&class["metadata"]["name"]), digest(&editor.spec));
        parts.templates.push(object(self.api, Kind::ClusterClass, &name, editor.spec));
        parts.templates
    }
}
