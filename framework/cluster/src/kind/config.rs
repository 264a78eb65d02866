//! The user's kind config, with the patches that a run needs.

use rollcage_core::kind_config::{JsonPatch, KindConfig, Node, Role};
use rollcage_core::scenario::{MachineSpec, Program, ProxyMode};
use rollcage_images::REGISTRY_HOST;
use serde_json::{Value, json};

use crate::kubeadm::{self, Site};
use crate::plants::PLANTED_NAME;
use crate::subnet::API_PORT;

/// `api` is the version of kubeadm's API in which kind writes, as in `v1beta4`.
pub(crate) fn for_run(
    users: &KindConfig,
    spec: &MachineSpec,
    site: &Site,
    mode: Option<ProxyMode>,
    api: &str,
) -> KindConfig {
    let mut config = users.clone();
    config.networking.disable_default_cni = true;
    config.networking.kube_proxy_mode = mode.map(|mode| mode.to_string());
    // kind would publish them on every address of the host.
    for mapping in config.nodes.iter_mut().flat_map(|node| &mut node.extra_port_mappings) {
        mapping.as_object_mut().map(|fields| fields.entry("listenAddress").or_insert("127.0.0.1".into()));
    }
    // The user's patches may change the defaults, and the scenario's own fields have the last word.
    let text = |patches: Vec<Value>| patches.iter().map(|patch| format!("{patch:#}")).collect::<Vec<_>>();
    let patches =
        [text(defaults(spec, site)), users.kubeadm_config_patches.clone(), text(scenarios(users, spec, site, api))];
    config.kubeadm_config_patches = patches.concat();
    // A merge patch would replace the user's list.
    let patch = json!([{"op": "add", "path": "/apiServer/certSANs/-", "value": PLANTED_NAME}]).to_string();
    let (group, kind) = ("kubeadm.k8s.io".into(), "ClusterConfiguration".into());
    config.json_patches.push(JsonPatch { group, version: api.into(), kind, patch });
    config
}

/// One node, which is reached at its own address.
pub(crate) fn for_management(spec: &MachineSpec, site: &Site) -> KindConfig {
    let mut config = KindConfig::empty();
    config.nodes.push(Node::plain(Role::ControlPlane));
    config.networking.disable_default_cni = true;
    config.networking.kube_proxy_mode = Some(ProxyMode::Nftables.to_string());
    let endpoint = format!("{}:{API_PORT}", site.subnet.management());
    let cluster =
        json!({"kind": "ClusterConfiguration", "controlPlaneEndpoint": endpoint, "imageRepository": REGISTRY_HOST});
    config.kubeadm_config_patches = defaults(spec, site).iter().chain([&cluster]).map(|it| format!("{it:#}")).collect();
    config
}

fn defaults(spec: &MachineSpec, site: &Site) -> Vec<Value> {
    let [mut kubelet, proxy] = site.component_configurations();
    kubelet["cgroupRoot"] = "/".into();
    if spec.release.kubernetes.minor < 31 {
        kubelet["failCgroupV1"] = Value::Null;
    }
    vec![kubelet, json!({"kind": "KubeProxyConfiguration", "conntrack": proxy["conntrack"]})]
}

fn scenarios(users: &KindConfig, spec: &MachineSpec, site: &Site, api: &str) -> Vec<Value> {
    let endpoint = format!("{}:{API_PORT}", site.subnet.endpoint());
    let mut cluster = json!({
        "apiVersion": format!("kubeadm.k8s.io/{api}"),
        "kind": "ClusterConfiguration",
        "controlPlaneEndpoint": endpoint,
        "imageRepository": REGISTRY_HOST,
    });
    // A list in a later patch replaces that of an earlier one.
    let earlier =
        users.kubeadm_config_patches.iter().flat_map(|text| serde_saphyr::from_multiple::<Value>(text)).flatten();
    for patch in earlier {
        for section in
            Program::STATIC_PODS.into_iter().filter(|program| spec.mounts(*program).count() > 0).map(kubeadm::section)
        {
            patch[section]
                .get("extraVolumes")
                .into_iter()
                .for_each(|list| cluster[section]["extraVolumes"] = list.clone());
        }
    }
    kubeadm::apply_spec(&mut cluster, spec, &[]);
    let mut kubelet = json!({"kind": "KubeletConfiguration"});
    kubeadm::apply_kubelet_config(&mut kubelet, spec, &[]);
    let join = json!({"kind": "JoinConfiguration", "discovery": {"bootstrapToken": {"apiServerEndpoint": endpoint}}});
    let mut patches = vec![cluster, kubelet, join];
    if spec.patches.is_some() {
        let folder = json!({"directory": kubeadm::PATCHES});
        patches.extend(["InitConfiguration", "JoinConfiguration"].map(|kind| json!({"kind": kind, "patches": folder})));
    }
    patches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subnet::Subnet;

    #[test]
    fn a_port_is_published_on_loopback_unless_the_user_names_an_address() {
        let users = "{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [{role: control-plane, \
            extraPortMappings: [{containerPort: 80}, {containerPort: 81, listenAddress: 192.0.2.1}]}]}";
        let scenario =
            "{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {version: 1.33.4}, rollout: {force: true}}";
        let spec = rollcage_core::scenario::load("s", scenario, &[]).unwrap().initial().machine;
        let subnet = Subnet::pool().next().unwrap();
        let site = Site { subnet, has_cgroup_v2: true, proxy_mode: ProxyMode::Nftables, base: Default::default() };
        let config = for_run(&KindConfig::read(users).unwrap(), &spec, &site, None, "v1beta3");
        let addresses = config.nodes[0].extra_port_mappings.iter().map(|mapping| &mapping["listenAddress"]);
        assert_eq!(Vec::from_iter(addresses), ["127.0.0.1", "192.0.2.1"]);
    }
}
