//! The user's own kubeadm file, which is the base of the one that machines get.

use std::collections::BTreeMap;

use ipnet::Ipv4Net;
use serde_json::Value;

const KINDS: [(&str, &str); 5] = [
    ("InitConfiguration", "kubeadm.k8s.io/v1beta4"),
    ("JoinConfiguration", "kubeadm.k8s.io/v1beta4"),
    ("ClusterConfiguration", "kubeadm.k8s.io/v1beta4"),
    ("KubeletConfiguration", "kubelet.config.k8s.io/v1beta1"),
    ("KubeProxyConfiguration", "kubeproxy.config.k8s.io/v1alpha1"),
];

const OWN: &str = "the run has its own";
const REGISTRY: &str = "every image comes from the run's registry";
const CONTAINER: &str = "machines are containers";

/// The fields that a run decides: how their document's kind starts, their path, and why.
const OVERRIDDEN: [(&[&str], &str, &str); 27] = [
    (&["Init"], "bootstrapTokens", OWN),
    (&["Init"], "localAPIEndpoint", OWN),
    (&["Init"], "certificateKey", OWN),
    (&["Join"], "discovery", OWN),
    (&["Join"], "controlPlane", OWN),
    (&["Init", "Join"], "nodeRegistration.name", "each Node has its machine's name"),
    (&["Init", "Join"], "nodeRegistration.criSocket", "machines run containerd"),
    (&["Init", "Join"], "patches", "`cluster.kubeadmPatches` gives them"),
    (&["Init", "Join"], "skipPhases", "a run needs every phase; `cluster.kubeProxy: none` leaves kube-proxy out"),
    (&["Cluster"], "controlPlaneEndpoint", "`cluster.endpoint` decides"),
    (&["Cluster"], "kubernetesVersion", "`cluster.version` decides"),
    (&["Cluster"], "certificatesDir", OWN),
    (&["Cluster"], "imageRepository", REGISTRY),
    (&["Cluster"], "dns", "CoreDNS is the one that kubeadm picks"),
    (&["Cluster"], "proxy", "`cluster.kubeProxy` decides"),
    (&["Cluster"], "etcd.external", "`cluster.externalEtcd` decides"),
    (&["Cluster"], "etcd.local.imageTag", "`cluster.etcd` decides"),
    (&["Cluster"], "etcd.local.imageRepository", REGISTRY),
    (&["Cluster"], "etcd.local.dataDir", "`cluster.etcdStorage` decides"),
    (&["Cluster"], "networking.podSubnet", OWN),
    (&["Kubelet"], "cgroupDriver", "it follows the host's cgroups"),
    (&["Kubelet"], "resolvConf", CONTAINER),
    (&["Kubelet"], "failSwapOn", CONTAINER),
    (&["Kubelet"], "failCgroupV1", CONTAINER),
    (&["KubeProxy"], "mode", "`cluster.kubeProxy` decides"),
    (&["KubeProxy"], "clusterCIDR", OWN),
    (&["KubeProxy"], "conntrack", "those settings are the host's"),
];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct KubeadmConfig {
    /// By kind, without the fields that a run decides.
    documents: BTreeMap<String, Value>,
    /// What was left out, and why.
    pub overrides: Vec<String>,
    pub services: Option<Ipv4Net>,
}

impl KubeadmConfig {
    pub fn read(text: &str) -> Result<Self, String> {
        let mut config = Self::default();
        for mut document in crate::yaml::documents(text)?.into_iter().filter(|document| !document.is_null()) {
            let Some((kind, version)) = KINDS.into_iter().find(|(kind, _)| document["kind"] == *kind) else {
                let kinds = KINDS.map(|(kind, _)| kind).join(", ");
                return Err(format!("a document's kind is {}, and not one of {kinds}", document["kind"]));
            };
            if document["apiVersion"] != version {
                return Err(format!("its {kind} is not of {version}; `kubeadm config migrate` converts it"));
            }
            crate::secrets::learn_from_fields(&document);
            let is_own = |starts: &[&str]| starts.contains(&kind.trim_end_matches("Configuration"));
            for (_, path, reason) in OVERRIDDEN.iter().filter(|(starts, ..)| is_own(starts)) {
                config
                    .overrides
                    .extend(remove(&mut document, path).map(|_| format!("{kind}'s {path} is left out, as {reason}")));
            }
            if config.documents.insert(kind.into(), document).is_some() {
                return Err(format!("it holds more than one {kind}"));
            }
        }
        if let Some(range) = config.document("ClusterConfiguration")["networking"]["serviceSubnet"].as_str() {
            let parsed = range.parse::<Ipv4Net>().ok().filter(|range| range.prefix_len() <= 24);
            config.services = Some(parsed.ok_or("networking.serviceSubnet: give an IPv4 range, /24 or wider")?.trunc());
        }
        if config.documents.is_empty() { Err("it holds no document".into()) } else { Ok(config) }
    }

    /// Null if there is none of this kind.
    pub fn document(&self, kind: &str) -> &Value {
        self.documents.get(kind).unwrap_or(&Value::Null)
    }
}

fn remove(value: &mut Value, path: &str) -> Option<Value> {
    match path.split_once('.') {
        Some((field, rest)) => remove(value.get_mut(field)?, rest),
        None => value.as_object_mut()?.shift_remove(path).filter(|old| *old != serde_json::json!({}) && !old.is_null()),
    }
}
