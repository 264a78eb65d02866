//! kubeadm's v1beta4 configuration. It is built as data, so users' text stays text.

use std::net::Ipv4Addr;

use rollcage_core::history::ShortenedTimeout;
use rollcage_core::kubeadm_config::KubeadmConfig;
use rollcage_core::scenario::{CloudInit, ClusterConfig, Program, ProxyMode};
use rollcage_core::time::Period;
use rollcage_images::REGISTRY_HOST;
use serde_json::{Value, json};

use super::settings::{apply_kubelet_config, apply_spec};
use super::v1beta3;
use crate::access::Access;
use crate::machine::{Bootstrap, Machine};
use crate::network::Network;
use crate::objects::items;
use crate::plants::PLANTED_NAME;
use crate::subnet::{API_PORT, Subnet};

pub const API_VERSION: &str = "kubeadm.k8s.io/v1beta4";
const FILE: &str = "/etc/rollcage/kubeadm.yaml";
pub const PATCHES: &str = "/etc/rollcage/patches";

/// kubeadm's own defaults, in seconds.
const JOIN_TIMEOUTS: [(&str, u64); 6] = [
    ("discovery", 300),
    ("tlsBootstrap", 300),
    ("controlPlaneComponentHealthCheck", 240),
    ("kubeletHealthCheck", 240),
    ("etcdAPICall", 120),
    ("kubernetesAPICall", 60),
];

/// The timeouts of `kubeadm join` that are longer than `limit`, and so are cut to it.
pub fn shortened_timeouts(limit: Period) -> Vec<ShortenedTimeout> {
    let timeouts = JOIN_TIMEOUTS.iter().map(|(name, seconds)| (name, Period::from_secs(*seconds)));
    let longer = timeouts.filter(|(_, default)| *default > limit);
    longer.map(|(name, default)| ShortenedTimeout { name: name.to_string(), default, used: limit }).collect()
}

/// What goes into kubeadm's files beside a machine's spec, and is the same for a whole run.
#[derive(Debug)]
pub struct Site {
    pub subnet: Subnet,
    pub(crate) has_cgroup_v2: bool,
    pub(crate) proxy_mode: ProxyMode,
    pub(crate) base: KubeadmConfig,
}

impl Site {
    pub fn new(network: &Network, cluster: &ClusterConfig) -> Self {
        let proxy_mode = cluster.kube_proxy.unwrap_or(ProxyMode::Nftables);
        Self { subnet: network.subnet, has_cgroup_v2: network.has_cgroup_v2, proxy_mode, base: cluster.kubeadm.clone() }
    }

    /// The user's own document of a kind lies between the defaults and what the run decides.
    fn layered(&self, kind: &str, mut defaults: Value, own: Value) -> Value {
        for layer in
            [self.base.document(kind), &own, &json!({"kind": kind})].into_iter().filter(|layer| !layer.is_null())
        {
            json_patch::merge(&mut defaults, layer);
        }
        defaults
    }

    /// The KubeletConfiguration and KubeProxyConfiguration that a cluster in containers needs.
    pub fn component_configurations(&self) -> [Value; 2] {
        // The host's disk and swap are not the cluster's business.
        let lenient = json!({
            "serializeImagePulls": false,
            "imageGCHighThresholdPercent": 100,
            "evictionHard": {"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"},
        });
        let kubelet = json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "cgroupDriver": if self.has_cgroup_v2 { "systemd" } else { "cgroupfs" },
            "failCgroupV1": false,
            "failSwapOn": false,
            "resolvConf": "/etc/rollcage/resolv.conf",
        });
        // Zeros keep kube-proxy from writing the host's conntrack settings.
        let proxy = json!({
            "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
            "mode": (self.proxy_mode != ProxyMode::None).then_some(self.proxy_mode),
            "clusterCIDR": self.subnet.pods(),
            "conntrack": {"maxPerCore": 0, "tcpEstablishedTimeout": "0s", "tcpCloseWaitTimeout": "0s"},
        });
        [
            self.layered("KubeletConfiguration", lenient, kubelet),
            self.layered("KubeProxyConfiguration", json!({}), proxy),
        ]
    }

    /// An Init or JoinConfiguration.
    fn registration(&self, kind: &str, machine: &Machine, mut own: Value) -> Value {
        let users = items(&self.base.document(kind)["nodeRegistration"]["kubeletExtraArgs"]).iter();
        let mut ours = machine.template.kubelet_args.clone();
        ours.insert("node-ip".into(), machine.address.to_string());
        let args = users.filter(|flag| flag["name"] != "node-ip").cloned();
        own["nodeRegistration"]["kubeletExtraArgs"] = args.chain(v1beta3::flag_list(&json!(ours))).collect();
        if let Some(taints) = &machine.template.taints {
            own["nodeRegistration"]["taints"] = taints.clone();
        }
        self.layered(kind, json!({"apiVersion": API_VERSION}), own)
    }

    /// `etcd` has the addresses of an external one.
    pub(crate) fn init(&self, machine: &Machine, etcd: &[Ipv4Addr], token: &str, on_failure: CloudInit) -> Bootstrap {
        let own = json!({"localAPIEndpoint": {"advertiseAddress": machine.address}, "bootstrapTokens": [{"token": token, "ttl": "15m"}]});
        let init = self.registration("InitConfiguration", machine, own);

        let names = items(&self.base.document("ClusterConfiguration")["apiServer"]["certSANs"]).iter().cloned();
        let mut own = json!({
            "controlPlaneEndpoint": format!("{}:{API_PORT}", self.subnet.endpoint()),
            "imageRepository": REGISTRY_HOST,
            "apiServer": {"certSANs": Value::from_iter(names.chain([PLANTED_NAME.into()]))},
        });
        if !self.subnet.is_internal() {
            own["networking"] = json!({"podSubnet": self.subnet.pods()});
        }
        if !etcd.is_empty() {
            own["etcd"] = json!({"local": null, "external": external_etcd(etcd)});
        }
        if !machine.has(Program::KubeProxy) {
            own["proxy"] = json!({"disabled": true});
        }
        let defaults = json!({"apiVersion": API_VERSION, "encryptionAlgorithm": "ECDSA-P256"});
        let mut cluster = self.layered("ClusterConfiguration", defaults, own);
        apply_spec(&mut cluster, &machine.spec, &[]);
        let [mut kubelet, proxy] = self.component_configurations();
        apply_kubelet_config(&mut kubelet, &machine.spec, &[]);
        bootstrap(machine, "init --skip-token-print", &mut [init, cluster, kubelet, proxy], on_failure)
    }
}

/// The `etcd.external` of a ClusterConfiguration.
pub fn external_etcd(members: &[Ipv4Addr]) -> Value {
    json!({
        "endpoints": Value::from_iter(members.iter().map(|address| format!("https://{address}:2379"))),
        "caFile": "/etc/kubernetes/pki/etcd/ca.crt",
        "certFile": "/etc/kubernetes/pki/apiserver-etcd-client.crt",
        "keyFile": "/etc/kubernetes/pki/apiserver-etcd-client.key",
    })
}

/// The first document is the Init or JoinConfiguration.
fn bootstrap(machine: &Machine, verb: &str, documents: &mut [Value], on_failure: CloudInit) -> Bootstrap {
    let mut files = Vec::new();
    if let Some(patches) = &machine.spec.patches {
        documents[0]["patches"] = json!({"directory": PATCHES});
        files.extend(patches.files.iter().map(|(name, content)| (format!("{PATCHES}/{name}"), content.clone())));
    }
    if machine.spec.release.kubernetes.minor <= v1beta3::LAST_MINOR {
        documents.iter_mut().for_each(v1beta3::rewrite);
    }
    let documents: Vec<_> = documents.iter().map(|document| format!("---\n{document:#}\n")).collect();
    let before = machine.spec.pre_kubeadm_commands.iter().map(|command| command.to_string());
    let commands = before.chain([format!("kubeadm {verb} --config {FILE}")]).collect();
    files.push((FILE.into(), documents.concat()));
    Bootstrap { files, commands, on_failure }
}

/// What a machine needs to join.
pub struct Join<'a> {
    pub access: &'a Access,
    pub site: &'a Site,
    pub token: &'a str,
    pub timeouts: &'a [ShortenedTimeout],
    pub on_failure: CloudInit,
}

impl Join<'_> {
    pub fn bootstrap(&self, machine: &Machine) -> Bootstrap {
        let timeouts: Value = self.timeouts.iter().map(|timeout| (&timeout.name, timeout.used.to_string())).collect();
        let mut own = json!({
            "discovery": {"bootstrapToken": {
                "apiServerEndpoint": format!("{}:{API_PORT}", self.site.subnet.endpoint()),
                "token": self.token,
                "caCertHashes": [self.access.ca_hash],
            }},
            "timeouts": timeouts,
        });
        let controls = machine.has(Program::ApiServer);
        if controls {
            own["controlPlane"] = json!({"localAPIEndpoint": {"advertiseAddress": machine.address}});
        }
        let mut bootstrap = bootstrap(
            machine,
            "join",
            &mut [self.site.registration("JoinConfiguration", machine, own)],
            self.on_failure,
        );
        bootstrap.files.extend(self.access.shared_files.iter().filter(|_| controls).cloned());
        bootstrap
    }
}
