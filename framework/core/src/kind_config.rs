//! A kind cluster file. What Rollcage does not read in it goes to kind as it is.

use std::collections::BTreeSet;

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const API_VERSION: &str = "kind.x-k8s.io/v1alpha4";
/// A /26 for each of a run's 32 machines.
const LONGEST_POD_PREFIX: u8 = 21;
const LONGEST_SERVICE_PREFIX: u8 = 24;

/// Fields of kubeadm's files that a patch must leave alone, and why.
const FIXED_FIELDS: [(&str, &str, &str); 13] = [
    ("ClusterConfiguration", "/controlPlaneEndpoint", "use `cluster.endpoint`"),
    ("ClusterConfiguration", "/kubernetesVersion", "use `cluster.version`"),
    ("ClusterConfiguration", "/imageRepository", "every image comes from the run's registry"),
    ("ClusterConfiguration", "/etcd/external", "etcd runs on the control planes"),
    ("ClusterConfiguration", "/etcd/local/imageTag", "use `cluster.etcd`"),
    ("ClusterConfiguration", "/etcd/local/imageRepository", "every image comes from the run's registry"),
    ("ClusterConfiguration", "/networking/podSubnet", "set `networking.podSubnet` in the kind config"),
    ("ClusterConfiguration", "/networking/serviceSubnet", "set `networking.serviceSubnet` in the kind config"),
    ("InitConfiguration", "/nodeRegistration/name", "a Node has its machine's name"),
    ("JoinConfiguration", "/nodeRegistration/name", "a Node has its machine's name"),
    ("KubeletConfiguration", "/cgroupDriver", "the cgroup driver follows the host's cgroups"),
    ("KubeletConfiguration", "/cgroupRoot", "machines use the root of their own cgroup namespace"),
    ("KubeProxyConfiguration", "/mode", "set `networking.kubeProxyMode` in the kind config"),
];
const FIXED_CONTAINERD_KEYS: [(&str, &str); 3] = [
    ("mirrors", "every pull goes to the run's registry; use `cluster.images`"),
    ("sandbox_image", "every image comes from the run's registry"),
    ("SystemdCgroup", "the cgroup driver follows the host's cgroups"),
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct KindConfig {
    kind: String,
    api_version: String,
    #[serde(skip_serializing)]
    pub name: Option<String>,
    pub nodes: Vec<Node>,
    pub networking: Networking,
    feature_gates: Map<String, Value>,
    runtime_config: Map<String, Value>,
    pub kubeadm_config_patches: Vec<String>,
    #[serde(rename = "kubeadmConfigPatchesJSON6902")]
    pub json_patches: Vec<JsonPatch>,
    containerd_config_patches: Vec<String>,
    #[serde(rename = "containerdConfigPatchesJSON6902")]
    containerd_json_patches: Vec<String>,
}

named_enum! {
    #[derive(Default)]
    Role {
        #[default]
        ControlPlane = "control-plane",
        Worker = "worker",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Node {
    pub role: Role,
    #[serde(skip_serializing)]
    pub image: Option<String>,
    labels: Map<String, Value>,
    pub extra_mounts: Vec<Value>,
    pub extra_port_mappings: Vec<Value>,
    kubeadm_config_patches: Vec<String>,
    #[serde(rename = "kubeadmConfigPatchesJSON6902")]
    json_patches: Vec<JsonPatch>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Networking {
    ip_family: Option<String>,
    api_server_address: Option<String>,
    api_server_port: Option<i32>,
    pub pod_subnet: Option<String>,
    pub service_subnet: Option<String>,
    #[serde(rename = "disableDefaultCNI")]
    pub disable_default_cni: bool,
    pub kube_proxy_mode: Option<String>,
    dns_search: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JsonPatch {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub patch: String,
}

impl KindConfig {
    pub fn empty() -> Self {
        Self { kind: "Cluster".into(), api_version: API_VERSION.into(), ..Self::default() }
    }

    /// Returns every reason that the file cannot be used.
    pub fn read(text: &str) -> Result<Self, Vec<String>> {
        let documents = crate::yaml::documents(text).map_err(|cause| vec![cause])?;
        let mut clusters = documents.into_iter().filter(|document| document["apiVersion"] == API_VERSION);
        let (Some(mut document), None) = (clusters.next(), clusters.next()) else {
            return Err(vec![format!("expected one document with `apiVersion: {API_VERSION}`")]);
        };
        drop_nulls(&mut document);
        let config: Self = serde_path_to_error::deserialize(document).map_err(|error| vec![error.to_string()])?;
        let refusals: Vec<_> = config.refusals().into_iter().chain(config.networking.refusals()).collect();
        if refusals.is_empty() { Ok(config) } else { Err(refusals) }
    }

    pub fn count(&self, role: Role) -> usize {
        self.nodes.iter().filter(|node| node.role == role).count()
    }

    /// Whether it asks for particular ports of the host.
    pub fn publishes_ports(&self) -> bool {
        self.networking.api_server_port > Some(0) || self.nodes.iter().any(|node| !node.extra_port_mappings.is_empty())
    }

    pub fn image(&self) -> Option<&String> {
        self.nodes.iter().find_map(|node| node.image.as_ref())
    }

    /// Whether a patch names this version of kubeadm's API. kind skips it when it writes another.
    pub fn has_patch_for(&self, version: &str) -> bool {
        let of_nodes = self.nodes.iter().map(|node| (&node.kubeadm_config_patches, &node.json_patches));
        let named = format!("kubeadm.k8s.io/{version}");
        let names_it =
            |text: &String| crate::yaml::documents(text).iter().flatten().any(|patch| patch["apiVersion"] == named);
        of_nodes
            .chain([(&self.kubeadm_config_patches, &self.json_patches)])
            .any(|(merges, steps)| merges.iter().any(names_it) || steps.iter().any(|patch| patch.version == version))
    }

    fn refusals(&self) -> Vec<String> {
        let mut found = Vec::new();
        if self.kind != "Cluster" {
            found.push("kind: expected `Cluster`".into());
        }
        if BTreeSet::from_iter(self.nodes.iter().filter_map(|node| node.image.as_ref())).len() > 1 {
            found.push("nodes: the `image` differs between them, and a run starts from one release".into());
        }
        found.extend(patch_refusals("", &self.kubeadm_config_patches, &self.json_patches));
        for (index, node) in self.nodes.iter().enumerate() {
            found.extend(patch_refusals(&format!("nodes[{index}]."), &node.kubeadm_config_patches, &node.json_patches));
        }
        let patches = self.containerd_config_patches.iter().chain(&self.containerd_json_patches);
        let lines: Vec<_> =
            patches.flat_map(|patch| patch.lines()).filter(|line| !line.trim().starts_with('#')).collect();
        for (key, reason) in FIXED_CONTAINERD_KEYS {
            if lines.iter().any(|line| line.contains(key)) {
                found.push(format!("containerdConfigPatches: `{key}` cannot be kept: {reason}"));
            }
        }
        found
    }
}

impl Node {
    pub fn plain(role: Role) -> Self {
        Self { role, ..Self::default() }
    }
}

impl Networking {
    fn refusals(&self) -> Vec<String> {
        let is_one_of =
            |value: &Option<String>, kept: &[&str]| value.as_deref().is_none_or(|value| kept.contains(&value));
        let fits = |range: &Option<String>, longest| {
            range.as_ref().is_none_or(|range| range.parse::<Ipv4Net>().is_ok_and(|range| range.prefix_len() <= longest))
        };
        let rules = [
            ("ipFamily", is_one_of(&self.ip_family, &["ipv4"]), "a run's network has IPv4 alone".into()),
            (
                "kubeProxyMode",
                is_one_of(&self.kube_proxy_mode, &["iptables", "nftables", "none"]),
                "use `iptables`, `nftables` or `none`".into(),
            ),
            ("dnsSearch", self.dns_search.is_none(), "machines keep the engine's search list".into()),
            (
                "podSubnet",
                fits(&self.pod_subnet, LONGEST_POD_PREFIX),
                format!("give an IPv4 range, /{LONGEST_POD_PREFIX} or wider"),
            ),
            (
                "serviceSubnet",
                fits(&self.service_subnet, LONGEST_SERVICE_PREFIX),
                format!("give an IPv4 range, /{LONGEST_SERVICE_PREFIX} or wider"),
            ),
        ];
        let broken = rules.into_iter().filter(|(_, holds, _)| !holds);
        broken
            .map(|(field, _, reason): (_, _, String)| format!("networking.{field} cannot be kept: {reason}"))
            .collect()
    }
}

/// kind takes a key with no value for an absent one.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn patch_refusals(owner: &str, merges: &[String], json_patches: &[JsonPatch]) -> Vec<String> {
    let mut found = Vec::new();
    let mut review = |place: String, text: &str, sets: &dyn Fn(&Value, &str, &str) -> bool| {
        let documents = crate::yaml::documents(text).unwrap_or_else(|error| {
            found.push(format!("{place}: {error}"));
            Vec::new()
        });
        for (kind, field, reason) in FIXED_FIELDS {
            if documents.iter().any(|document| sets(document, kind, field)) {
                found.push(format!("{place}: {kind}'s `{}` cannot be kept: {reason}", field[1..].replace('/', ".")));
            }
        }
        if documents.iter().any(|document| document.to_string().contains("addon/kube-proxy")) {
            found.push(format!(
                "{place}: skipping `addon/kube-proxy` cannot be kept: set `networking.kubeProxyMode: none`"
            ));
        }
    };
    for (index, text) in merges.iter().enumerate() {
        let sets = |patch: &Value, kind: &str, field: &str| patch["kind"] == kind && patch.pointer(field).is_some();
        review(format!("{owner}kubeadmConfigPatches[{index}]"), text, &sets);
    }
    for (index, patch) in json_patches.iter().enumerate() {
        let sets = |steps: &Value, kind: &str, field: &str| {
            let reaches = |step: &Value| {
                let rest = step["path"].as_str().and_then(|path| field.strip_prefix(path));
                rest.is_some_and(|rest| rest.is_empty() || step["value"].pointer(rest).is_some())
            };
            patch.kind == kind && steps.as_array().is_some_and(|steps| steps.iter().any(reaches))
        };
        review(format!("{owner}kubeadmConfigPatchesJSON6902[{index}]"), &patch.patch, &sets);
    }
    found
}
