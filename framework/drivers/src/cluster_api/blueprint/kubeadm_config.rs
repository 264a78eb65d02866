//! Writes into a `kubeadmConfigSpec` what the scenario asks for, and what Rollcage's machines need.

use std::net::Ipv4Addr;

use rollcage_cluster::kubeadm::{self, PATCHES};
use rollcage_cluster::management::objects::PROVIDER_PREFIX;
use rollcage_cluster::plants::PLANTED_NAME;
use rollcage_core::cluster_api::{Manifest, is_vip_agent};
use rollcage_core::scenario::{MachineSpec, Program};
use rollcage_images::REGISTRY_HOST;
use serde_json::json;

use super::SCENARIO;
use super::editor::SpecEditor;

const CONFIGURATION: &str = "kubeadmConfigSpec.clusterConfiguration";
const STAGES: [&str; 2] = ["kubeadmConfigSpec.initConfiguration", "kubeadmConfigSpec.joinConfiguration"];

/// `etcd` has the addresses of an external one.
pub fn write(editor: &mut SpecEditor<'_>, machine: &MachineSpec, etcd: &[Ipv4Addr]) {
    let controls = machine.programs.has(Program::ApiServer);
    let stages = if controls { &STAGES } else { &STAGES[1..] };
    fit_node(editor, stages);
    if controls {
        fit_control_plane(editor);
        follow_scenario(editor, machine);
    }
    if controls && !etcd.is_empty() {
        editor.set(&format!("{CONFIGURATION}.etcd"), json!({"external": kubeadm::external_etcd(etcd)}), SCENARIO);
    }
    let commands = machine.pre_kubeadm_commands.iter().map(|command| json!(command));
    editor.extend("kubeadmConfigSpec.preKubeadmCommands", commands);
    add_files(editor, machine, stages);
}

fn fit_node(editor: &mut SpecEditor<'_>, stages: &[&str]) {
    for field in Manifest::UNUSED {
        editor.remove(&format!("kubeadmConfigSpec.{field}"), "machines are containers");
    }
    editor.remove(&format!("{}.discovery", STAGES[1]), "the run has its own");
    for stage in stages {
        let (node, named) = (format!("{stage}.nodeRegistration"), "Rollcage knows a Node by its machine's name");
        let flags = format!("{node}.kubeletExtraArgs");
        editor.remove(&format!("{node}.name"), named);
        editor.remove(&format!("{node}.criSocket"), "machines run containerd");
        editor.set_flag(&flags, "provider-id", Some(&format!("{PROVIDER_PREFIX}{{{{ local_hostname }}}}")), named);
        editor.set_flag(&flags, "node-ip", Some("{{ ds.meta_data.local_ipv4 }}"), "a machine may also hold the VIP");
        editor.set_flag(&flags, "cgroup-driver", None, "it follows the host's cgroups");
    }
}

fn fit_control_plane(editor: &mut SpecEditor<'_>) {
    for field in
        ["networking", "controlPlaneEndpoint", "kubernetesVersion", "clusterName", "etcd.local.imageRepository"]
    {
        editor.remove(&format!("{CONFIGURATION}.{field}"), "the run has its own");
    }
    editor.remove_files(is_vip_agent, "the VIP is the run's; `cluster.endpointManifest` takes an agent of your own");
    editor.remove(&format!("{CONFIGURATION}.dns"), "kubeadm picks CoreDNS, and `upgradeDns` upgrades it");
    editor.remove(&format!("{CONFIGURATION}.etcd.local.dataDir"), "`cluster.etcdStorage` decides");
    editor.set(
        &format!("{CONFIGURATION}.imageRepository"),
        json!(REGISTRY_HOST),
        "images come from the run's registry",
    );
    editor.extend(&format!("{CONFIGURATION}.apiServer.certSANs"), [json!(PLANTED_NAME)]);
    editor.remove(&format!("{}.skipPhases", STAGES[0]), "a run needs every phase");
}

fn follow_scenario(editor: &mut SpecEditor<'_>, machine: &MachineSpec) {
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
}

fn add_files(editor: &mut SpecEditor<'_>, machine: &MachineSpec, stages: &[&str]) {
    let mut patches = machine.patches.clone().map(|patches| patches.files).unwrap_or_default();
    // Cluster API's types have no other place for the kubelet's configuration.
    if !machine.kubelet_config.is_empty() {
        patches.insert("kubeletconfiguration9rollcage+merge.json".into(), json!(machine.kubelet_config).to_string());
    }
    for stage in stages.iter().filter(|_| !patches.is_empty()) {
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
