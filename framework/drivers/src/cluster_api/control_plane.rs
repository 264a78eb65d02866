//! Writes the KubeadmControlPlane: the user's own, or an empty one, with what the scenario and the machines need.

use rollcage_cluster::kubeadm::{self, PATCHES};
use rollcage_cluster::management::CLUSTER;
use rollcage_cluster::management::objects::{Kind, PROVIDER_PREFIX};
use rollcage_cluster::plants::PLANTED_NAME;
use rollcage_core::cluster_api::{ApiVersion, Manifest};
use rollcage_core::scenario::{ClusterSpec, MachineSpec, Program, Scenario};
use rollcage_images::REGISTRY_HOST;
use serde_json::{Value, json};

use super::editor::SpecEditor;
use super::surroundings;

const CONFIGURATION: &str = "kubeadmConfigSpec.clusterConfiguration";
const STAGES: [&str; 2] = ["kubeadmConfigSpec.initConfiguration", "kubeadmConfigSpec.joinConfiguration"];
const SCENARIO: &str = "the scenario sets it";
/// The first minor whose types can ask for keys that are quicker to make than RSA's.
const HAS_KEY_TYPE: u16 = 12;

pub struct ControlPlane {
    pub api: ApiVersion,
    /// What was changed in the user's manifest.
    pub overrides: Vec<String>,
    base: Value,
    max_surge: Option<u8>,
}

impl ControlPlane {
    pub fn new(scenario: &Scenario) -> Self {
        let block = &scenario.rollout.cluster_api;
        let (api, base) = match &block.manifest {
            Some(manifest) => (manifest.api, manifest.spec.clone()),
            None if block.release().minor >= HAS_KEY_TYPE => (
                ApiVersion::V1beta2,
                json!({"kubeadmConfigSpec": {"clusterConfiguration": {"encryptionAlgorithm": "ECDSA-P256"}}}),
            ),
            None => (ApiVersion::of(block.release()), json!({})),
        };
        let mut control_plane = Self { api, overrides: Vec::new(), base, max_surge: block.max_surge };
        if let Some(manifest) = &block.manifest {
            let mut overrides = control_plane.editor(&scenario.initial(), None).overrides;
            overrides.extend(manifest.has_annotations.then(|| "its annotations are left out".into()));

            for spec in [scenario.desired(), scenario.corrected()] {
                let later = control_plane.editor(&spec, None).overrides.into_iter();
                // The scenario's own version and size are overridden once, and not again by each change.
                let field = |change: &str| change.split(' ').next().map(String::from);
                let news: Vec<_> =
                    later.filter(|change| overrides.iter().all(|known| field(known) != field(change))).collect();
                overrides.extend(news);
            }
            control_plane.overrides = overrides;
        }
        control_plane
    }

    /// `forced_after` outdates the machines that were made before it.
    pub fn object(&self, spec: &ClusterSpec, forced_after: Option<jiff::Timestamp>) -> Value {
        let mut object =
            surroundings::object(self.api, Kind::KubeadmControlPlane, CLUSTER, self.editor(spec, forced_after).spec);
        if !spec.machine.programs.has(Program::KubeProxy) {
            object["metadata"]["annotations"] = json!({"controlplane.cluster.x-k8s.io/skip-kube-proxy": ""});
        }
        object
    }

    fn editor(&self, spec: &ClusterSpec, forced_after: Option<jiff::Timestamp>) -> SpecEditor {
        let mut editor = SpecEditor { api: self.api, spec: self.base.clone(), overrides: Vec::new() };
        let (template, strategy, after) = match self.api {
            ApiVersion::V1beta1 => ("machineTemplate", "rolloutStrategy", "rolloutAfter"),
            ApiVersion::V1beta2 => ("machineTemplate.spec", "rollout.strategy", "rollout.after"),
        };
        let name = surroundings::template_name(&spec.machine.release);
        let infrastructure = surroundings::reference(self.api, Kind::RollcageMachineTemplate, &name);
        editor.set(&format!("{template}.infrastructureRef"), infrastructure, "Rollcage makes the machines");
        editor.remove(&format!("{template}.readinessGates"), "no controller here would set them");
        editor.remove(after, "`force` decides");
        if let Some(moment) = forced_after {
            editor.set(after, json!(moment.to_string()), "");
        }
        if let Some(surge) = self.max_surge {
            editor.set(&format!("{strategy}.type"), json!("RollingUpdate"), "`maxSurge` needs it");
            editor.set(&format!("{strategy}.rollingUpdate.maxSurge"), json!(surge), SCENARIO);
        }
        fit_to_machines(&mut editor);
        follow_scenario(&mut editor, spec);
        editor
    }
}

fn fit_to_machines(editor: &mut SpecEditor) {
    for field in Manifest::UNUSED {
        editor.remove(&format!("kubeadmConfigSpec.{field}"), "machines are containers");
    }
    for field in
        ["networking", "controlPlaneEndpoint", "kubernetesVersion", "clusterName", "etcd.local.imageRepository"]
    {
        editor.remove(&format!("{CONFIGURATION}.{field}"), "the run has its own");
    }
    let is_vip_agent = |path: &str| path.starts_with("/etc/kubernetes/manifests/") && path.contains("kube-vip");
    editor.remove_files(is_vip_agent, "the VIP is the run's; `cluster.endpointManifest` takes an agent of your own");
    editor.remove(&format!("{CONFIGURATION}.dns"), "CoreDNS is the one that the first kubeadm picks");
    editor.remove(&format!("{CONFIGURATION}.etcd.local.dataDir"), "`cluster.etcdStorage` decides");
    editor.remove(&format!("{}.discovery", STAGES[1]), "the run has its own");
    editor.set(
        &format!("{CONFIGURATION}.imageRepository"),
        json!(REGISTRY_HOST),
        "images come from the run's registry",
    );
    editor.extend(&format!("{CONFIGURATION}.apiServer.certSANs"), [json!(PLANTED_NAME)]);
    editor.remove(&format!("{}.skipPhases", STAGES[0]), "a run needs every phase");

    let external = "no cloud provider runs here";
    for component in ["apiServer", "controllerManager"] {
        editor.set_flag(&format!("{CONFIGURATION}.{component}.extraArgs"), "cloud-provider", None, external);
    }
    for stage in STAGES {
        let (node, named) = (format!("{stage}.nodeRegistration"), "Rollcage knows a Node by its machine's name");
        let flags = format!("{node}.kubeletExtraArgs");
        editor.remove(&format!("{node}.name"), named);
        editor.remove(&format!("{node}.criSocket"), "machines run containerd");

        editor.set_flag(&flags, "provider-id", Some(&format!("{PROVIDER_PREFIX}{{{{ local_hostname }}}}")), named);
        editor.set_flag(&flags, "node-ip", Some("{{ ds.meta_data.local_ipv4 }}"), "a machine may also hold the VIP");
        editor.set_flag(&flags, "cloud-provider", None, external);
        editor.set_flag(&flags, "cgroup-driver", None, "it follows the host's cgroups");
    }
}

fn follow_scenario(editor: &mut SpecEditor, spec: &ClusterSpec) {
    let machine = &spec.machine;
    editor.set("replicas", json!(spec.control_planes), SCENARIO);
    editor.set("version", json!(format!("v{}", machine.release.kubernetes)), SCENARIO);
    let tag = format!("{CONFIGURATION}.etcd.local.imageTag");
    match machine.release.etcd {
        Some(etcd) => editor.set(&tag, json!(rollcage_images::etcd_tag(etcd)), SCENARIO),
        None => editor.remove(&tag, "`cluster.etcd` decides"),
    }
    if !machine.programs.has(Program::KubeProxy) {
        editor.set(&format!("{}.skipPhases", STAGES[0]), json!(["addon/kube-proxy"]), SCENARIO);
    }
    for (_, program, flags) in machine.args() {
        let section = format!("{CONFIGURATION}.{}", kubeadm::section(program));
        flags
            .iter()
            .for_each(|(flag, value)| editor.set_flag(&format!("{section}.extraArgs"), flag, Some(value), SCENARIO));
        editor.extend(&format!("{section}.extraVolumes"), machine.mounts(program).map(|path| kubeadm::volume(path)));
    }
    for (gate, enabled) in &machine.kubeadm_feature_gates {
        editor.set(&format!("{CONFIGURATION}.featureGates.{gate}"), json!(enabled), SCENARIO);
    }
    editor.extend(
        "kubeadmConfigSpec.preKubeadmCommands",
        machine.pre_kubeadm_commands.iter().map(|command| json!(command)),
    );
    add_files(editor, machine);
}

fn add_files(editor: &mut SpecEditor, machine: &MachineSpec) {
    let mut patches = machine.patches.clone().map(|patches| patches.files).unwrap_or_default();
    // Cluster API's types have no other place for the kubelet's configuration.
    if !machine.kubelet_config.is_empty() {
        patches.insert("kubeletconfiguration9rollcage+merge.json".into(), json!(machine.kubelet_config).to_string());
    }
    for stage in STAGES.into_iter().filter(|_| !patches.is_empty()) {
        editor.set(&format!("{stage}.patches.directory"), json!(PATCHES), SCENARIO);
    }
    let files = machine.files.iter().map(|(path, file)| (path.clone(), &file.content));
    let files = files.chain(patches.iter().map(|(name, text)| (format!("{PATCHES}/{name}"), text)));
    // In base64, so that cloud-init takes nothing in them for a template.
    let file = |(path, text): (String, &String)| {
        let content = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, text);
        json!({"path": path, "encoding": "base64", "content": content, "permissions": if text.starts_with("#!") { "0755" } else { "0644" }})
    };
    editor.extend("kubeadmConfigSpec.files", files.map(file));
}
