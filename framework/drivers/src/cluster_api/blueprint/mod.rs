//! The objects that ask Cluster API for a cluster: the user's own or plain ones, with what the run needs in them.

mod class;
mod editor;
mod kubeadm_config;
mod plain;

use std::net::Ipv4Addr;

use rollcage_cluster::management::CLUSTER;
use rollcage_cluster::management::objects::Kind;
use rollcage_cluster::objects::text;
use rollcage_cluster::subnet::Subnet;
use rollcage_core::cluster_api::{ApiVersion, OwnCluster};
use rollcage_core::scenario::{ClusterApi, ClusterSpec, Program, Scenario};
use serde_json::{Value, json};

use super::surroundings;
use editor::SpecEditor;

pub use class::REQUEST;

const SCENARIO: &str = "the scenario sets it";
const OWN_MACHINES: &str = "Rollcage makes the machines";
/// The first minor whose types can ask for keys that are quicker to make than RSA's.
const HAS_KEY_TYPE: u16 = 12;

/// What is known only once a run is under way.
#[derive(Default)]
pub struct Site {
    pub subnet: Option<Subnet>,
    /// The addresses of an external etcd.
    pub etcd: Vec<Ipv4Addr>,
    /// With `force`, the moment that outdates every machine of the first cluster.
    pub forced_after: Option<jiff::Timestamp>,
    /// With `upgradeDns`, the tag that each edit asks for. Cluster API refuses one that goes back.
    pub dns_tag: Option<String>,
}

/// What one edit changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    ControlPlane,
    Workers,
    /// Both, in the order that the controllers choose.
    Topology,
}

/// One edit that a user would make, and then wait for.
pub struct Request {
    pub subject: Subject,
    /// Each comes after those that it names.
    pub objects: Vec<Value>,
}

pub struct Blueprint {
    scenario: Scenario,
    /// The version that the objects are written in.
    api: ApiVersion,
    /// That of the provider's own kinds.
    contract: ApiVersion,
}

impl Blueprint {
    pub fn new(scenario: &Scenario) -> Self {
        let block = &scenario.rollout.cluster_api;
        let contract = ApiVersion::of(block.release());
        Self { scenario: scenario.clone(), api: block.manifest.as_ref().map_or(contract, |it| it.api), contract }
    }

    fn block(&self) -> &ClusterApi {
        &self.scenario.rollout.cluster_api
    }

    fn own(&self) -> Option<&OwnCluster> {
        self.block().own.as_ref()
    }

    /// Of the Cluster.
    pub fn name(&self) -> &str {
        self.own().map_or(CLUSTER, |own| &own.name)
    }

    /// The edits that bring the cluster to a spec, in order.
    pub fn requests(&self, spec: &ClusterSpec, site: &Site) -> Vec<Request> {
        self.noted_requests(spec, site, &mut Vec::new())
    }

    fn noted_requests(&self, spec: &ClusterSpec, site: &Site, notes: &mut Vec<String>) -> Vec<Request> {
        if let Some((own, class)) = self.own().zip(self.block().class()) {
            return vec![Request { subject: Subject::Topology, objects: self.topology(own, class, spec, site, notes) }];
        }
        let control_plane = Request { subject: Subject::ControlPlane, objects: self.control_plane(spec, site, notes) };
        let workers = Request { subject: Subject::Workers, objects: self.workers(spec, site, notes) };
        [control_plane, workers].into_iter().filter(|request| !request.objects.is_empty()).collect()
    }

    /// All that makes the first cluster.
    pub fn creation(&self, site: &Site) -> Vec<Value> {
        self.noted_creation(site, &mut Vec::new())
    }

    fn noted_creation(&self, site: &Site, notes: &mut Vec<String>) -> Vec<Value> {
        let requests = self.noted_requests(&self.scenario.initial(), site, notes);
        let mut objects = Vec::from_iter(self.own().iter().flat_map(|own| &own.secrets).map(surroundings::rehomed));
        objects.extend(self.block().class().is_none().then(|| self.plain_cluster(site, notes)).into_iter().flatten());
        objects.extend(requests.into_iter().flat_map(|request| request.objects));
        objects
    }

    /// These come once the first cluster stands, so that a slow start is not taken for a broken machine.
    pub fn policies(&self) -> Vec<Value> {
        let check = self.scenario.rollout.node_startup_timeout;
        let check = check.map(|timeout| surroundings::health_check(self.contract, self.name(), timeout));
        self.own().iter().flat_map(|own| &own.policies).map(surroundings::rehomed).chain(check).collect()
    }

    /// What is changed in the user's objects, or left out of them.
    pub fn overrides(&self) -> Vec<String> {
        let (Some(manifest), site, mut notes) = (&self.block().manifest, Site::default(), Vec::new()) else {
            return Vec::new();
        };
        self.noted_creation(&site, &mut notes);
        for spec in [self.scenario.desired(), self.scenario.corrected()] {
            let mut later = notes.clone();
            self.noted_requests(&spec, &site, &mut later);
            // That a rollout changes these is no override.
            let is_its_goal = |note: &String| ["version is ", "replicas is "].iter().any(|field| note.contains(field));
            notes.extend(later.split_off(notes.len()).into_iter().filter(|note| !is_its_goal(note)));
        }
        notes.extend(manifest.has_annotations.then(|| "controlPlane: its annotations are left out".into()));
        notes.extend(self.own().iter().flat_map(|own| &own.left_out).map(|note| format!("cluster: {note}")));
        notes
    }

    /// The spec of the control plane or its template, without the fields that only a control plane itself has.
    fn edit_control_plane<'a>(
        &self,
        base: Value,
        spec: &ClusterSpec,
        site: &Site,
        notes: &'a mut Vec<String>,
    ) -> SpecEditor<'a> {
        let mut editor = SpecEditor::new(self.api, base, "controlPlane", notes);
        let (template, strategy) =
            self.api.pick(("machineTemplate", "rolloutStrategy"), ("machineTemplate.spec", "rollout.strategy"));
        editor.remove(&format!("{template}.readinessGates"), "no controller here would set them");
        editor.remove(self.api.pick("rolloutAfter", "rollout.after"), "`force` decides");
        if let Some(surge) = self.block().max_surge {
            editor.set(&format!("{strategy}.type"), json!("RollingUpdate"), "`maxSurge` needs it");
            editor.set(&format!("{strategy}.rollingUpdate.maxSurge"), json!(surge), SCENARIO);
        }
        kubeadm_config::write(&mut editor, &spec.machine, &site.etcd);
        if let Some(tag) = &site.dns_tag {
            editor.set("kubeadmConfigSpec.clusterConfiguration.dns.imageTag", json!(tag), SCENARIO);
        }
        editor
    }

    fn users_control_plane(&self) -> Value {
        match &self.block().manifest {
            Some(manifest) => manifest.spec.clone(),
            None if self.block().release().minor < HAS_KEY_TYPE => json!({}),
            None => json!({"kubeadmConfigSpec": {"clusterConfiguration": {"encryptionAlgorithm": "ECDSA-P256"}}}),
        }
    }

    fn edit_cluster<'a>(&self, site: &Site, notes: &'a mut Vec<String>) -> SpecEditor<'a> {
        let mut editor =
            SpecEditor::new(self.api, self.own().map_or(json!({}), |own| own.spec.clone()), "Cluster", notes);
        editor.remove("controlPlaneEndpoint", "the run has its own");
        editor.remove("clusterNetwork.apiServerPort", "the run has its own");
        editor.remove("paused", "a `pause` fault decides");
        match site.subnet {
            _ if !self.scenario.cluster.disable_default_cni => {
                editor.remove("clusterNetwork.pods", "Rollcage's pod network has its own addresses")
            }
            Some(subnet) => editor.set("clusterNetwork.pods.cidrBlocks", json!([subnet.pods()]), ""),
            None => {}
        }
        editor
    }

    fn failure_domains(&self) -> Value {
        let domains = self.own().iter().flat_map(|own| &own.failure_domains).collect::<Vec<_>>();
        let listed = domains.iter().map(|(name, controls)| json!({"name": name, "controlPlane": controls}));
        if domains.is_empty() { json!({}) } else { json!({"failureDomains": Value::from_iter(listed)}) }
    }

    fn refer_to(&self, kind: Kind, object: &Value) -> Value {
        surroundings::reference(self.api, kind, text(&object["metadata"]["name"]))
    }
}

fn control_plane_annotations(spec: &ClusterSpec) -> Option<(&'static str, Value)> {
    let lacks_proxy = !spec.machine.programs.has(Program::KubeProxy);
    lacks_proxy.then(|| ("controlplane.cluster.x-k8s.io/skip-kube-proxy", json!("")))
}

fn version_of(spec: &ClusterSpec) -> Value {
    json!(format!("v{}", spec.machine.release.kubernetes))
}
