//! Flattens manifests and configuration into named settings, so that neither order nor spelling makes a difference.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use anyhow::Result;
use rollcage_cluster::objects::{items, text};
use rollcage_core::history::Settings;
use rollcage_core::scenario::Program;
use rollcage_engine::Container;
use serde_json::Value;

use super::digest::Digests;
use super::objects::Listing;

const PRINT_FILES: &str = include_str!("../../scripts/settings.sh");
/// These are read only when a machine joins, and differ with the way in which it does. The Node shows what came of them.
const OF_JOINING: [&str; 8] = [
    "kubelet/hostname-override",
    "etcd/initial-cluster",
    "etcd/initial-cluster-state",
    "kubelet/provider-id",
    "kubelet/providerID",
    "kubelet/node-ip",
    "kubelet/node-labels",
    "kubelet/register-with-taints",
];
/// kubeadm stores its defaults, and Cluster API leaves them out when it writes the configuration again.
const AS_IF_UNSET: [(&str, &str); 8] = [
    ("kubeadm/caCertificateValidityPeriod", "87600h0m0s"),
    ("kubeadm/certificateValidityPeriod", "8760h0m0s"),
    ("kubeadm/certificatesDir", "/etc/kubernetes/pki"),
    ("kubeadm/encryptionAlgorithm", "RSA-2048"),
    ("kubeadm/etcd/local/dataDir", "/var/lib/etcd"),
    ("kubeadm/networking/dnsDomain", "cluster.local"),
    ("kubeadm/networking/serviceSubnet", "10.96.0.0/12"),
    ("kubeadm/apiServer/timeoutForControlPlane", "4m0s"),
];
/// These follow a Node's conditions and its cordon.
const PASSING_TAINTS: [&str; 3] =
    ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "node.kubernetes.io/unschedulable"];

/// Settings with their real values, which never leave this module.
#[derive(Default)]
struct Plain(BTreeMap<String, String>);

/// A field of a static pod that is no flag, mount or variable. It is compared only if a patch makes it.
pub fn is_detail(name: &str) -> bool {
    name.split('/').nth(1) == Some("pod")
}

/// Of the static pods and the kubelet. The machine's own name and address are blanked, so that machines compare.
pub async fn of_files(container: &Container, name: &str, address: Ipv4Addr, digests: &Digests) -> Result<Settings> {
    let (mut plain, mut pods) = (Plain::default(), BTreeMap::<String, usize>::new());
    let output = container.sh(PRINT_FILES, &[]).await?;
    let (parts, mut named_files, mut kubelet_flags) = (Vec::from_iter(output.split('\0')), Vec::new(), Vec::new());
    for &[path, content] in parts.as_chunks().0 {
        if path.starts_with("/etc/kubernetes/manifests/") {
            let pod: Value = serde_saphyr::from_str(content).unwrap_or_default();
            *pods.entry(pod["metadata"]["name"].as_str().unwrap_or("unreadable").into()).or_default() += 1;
            named_files.extend(plain.add_pod(&pod));
        } else if path.ends_with(".yaml") || path.ends_with(".conf") {
            plain.add_document("kubelet", &serde_saphyr::from_str(content).unwrap_or("unreadable".into()));
        } else {
            kubelet_flags.extend(content.trim_start_matches("KUBELET_KUBEADM_ARGS=").split([' ', '"', '\n']));
        }
    }
    plain.add_flags("kubelet", kubelet_flags.into_iter().filter(|word| word.starts_with("--")));
    if !named_files.is_empty() {
        let files = Vec::from_iter(named_files.iter().map(String::as_str));
        let sums = container.sh(r#"for file; do [ ! -f "$file" ] || sha256sum "$file"; done"#, &files).await?;
        plain.0.extend(
            sums.lines()
                .filter_map(|line| line.split_once("  "))
                .map(|(sum, path)| (format!("files/config{path}"), sum.into())),
        );
    }
    let mut settings = plain.digested(|value| digests.of(&blank(value, name, address)));
    settings.extend(
        pods.into_iter().map(|(pod, count)| (format!("static-pods/{pod}"), format!("in {count} of the manifests"))),
    );
    Ok(settings)
}

/// Of the configuration that the cluster keeps for kubeadm, kubelets and kube-proxy.
pub fn of_cluster(listing: &Listing, digests: &Digests) -> Settings {
    let is_own = |map: &&Value| {
        map["metadata"]["namespace"] == "kube-system"
            && ["kubeadm-config", "kubelet-config", "kube-proxy"].contains(&text(&map["metadata"]["name"]))
    };
    let texts = listing
        .all("configmaps")
        .iter()
        .filter(is_own)
        .filter_map(|map| map["data"].as_object())
        .flat_map(|data| data.values());
    of_documents(texts.filter_map(|document| serde_saphyr::from_str(text(document)).ok()), digests)
}

pub fn of_documents(documents: impl IntoIterator<Item = Value>, digests: &Digests) -> Settings {
    let mut plain = Plain::default();
    for document in documents {
        let prefix = match text(&document["kind"]) {
            "ClusterConfiguration" => "kubeadm",
            "KubeletConfiguration" => "kubeadm/kubelet-config",
            "KubeProxyConfiguration" => "kube-proxy",
            "Config" => "kube-proxy/kubeconfig",
            _ => continue,
        };
        plain.add_document(prefix, &document);
    }
    plain.digested(|value| digests.of(value))
}

pub fn of_node(listing: &Listing, name: &str, address: Ipv4Addr) -> Settings {
    let Some(node) = listing.all("nodes").iter().find(|node| node["metadata"]["name"] == name) else {
        return Settings::new();
    };
    let labels = node["metadata"]["labels"].as_object().into_iter().flatten().filter(|(_, value)| **value != name);
    let labels = labels.map(|(key, value)| (format!("node/labels/{key}"), format!("{:?}", text(value))));
    let taints = items(&node["spec"]["taints"]).iter().filter(|taint| !PASSING_TAINTS.contains(&text(&taint["key"])));
    let taints = taints.map(|taint| {
        (
            format!("node/taints/{}/{}", text(&taint["key"]), text(&taint["effect"])),
            format!("{:?}", text(&taint["value"])),
        )
    });
    let cordon = if node["spec"]["unschedulable"] == true { "cordoned" } else { "open" };
    let has_own = items(&node["status"]["addresses"]).iter().any(|listed| listed["address"] == address.to_string());
    let states = [("node/cordon", cordon), ("node/address", if has_own { "its machine's" } else { "another" })];
    labels.chain(taints).chain(states.map(|(name, state)| (name.into(), state.into()))).collect()
}

fn blank(value: &str, name: &str, address: Ipv4Addr) -> String {
    // The one is a link to the other.
    let (address, value) = (address.to_string(), value.replace("/var/run/", "/run/"));
    let is_edge = |c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-';
    let blank_word = |word: &str| {
        let bare = word.trim_end_matches(is_edge);
        if bare == name || bare == address { word.replacen(bare, "@", 1) } else { word.into() }
    };
    // A list's order means nothing, and would differ with the address.
    let items: BTreeSet<String> =
        value.split(',').map(|item| item.split_inclusive(is_edge).map(blank_word).collect()).collect();
    Vec::from_iter(items).join(",")
}

impl Plain {
    fn digested(self, digest: impl Fn(&str) -> String) -> Settings {
        let lasting = self.0.into_iter().filter(|(name, value)| {
            !OF_JOINING.contains(&name.as_str()) && !AS_IF_UNSET.contains(&(name.as_str(), value.as_str()))
        });
        lasting.map(|(name, value)| (name, digest(&value))).collect()
    }

    /// Returns the machine's paths of the configuration files that its flags name.
    fn add_pod(&mut self, pod: &Value) -> Vec<String> {
        let Some(program) = Program::from_name(text(&pod["metadata"]["name"])).map(Program::name) else {
            return Vec::new();
        };
        let container = &pod["spec"]["containers"][0];
        let words = items(&container["command"]).iter().skip(1).chain(items(&container["args"])).map(text);
        self.add_flags(program, words);
        let mut mounts = Vec::new();
        for mount in items(&container["volumeMounts"]) {
            let volume = items(&pod["spec"]["volumes"])
                .iter()
                .find(|volume| volume["name"] == mount["name"])
                .unwrap_or(&Value::Null);
            let (inside, outside) = (
                text(&mount["mountPath"]).trim_end_matches('/'),
                text(&volume["hostPath"]["path"]).trim_end_matches('/'),
            );
            self.0.insert(format!("{program}/mounts{inside}"), format!("{outside} {}", mount["readOnly"] == true));
            mounts.push((inside, outside));
        }
        self.add_value(&format!("{program}/env"), &container["env"]);
        let mut rest = pod.clone();
        for pointer in [
            "/spec/volumes",
            "/spec/containers/0/command",
            "/spec/containers/0/args",
            "/spec/containers/0/volumeMounts",
            "/spec/containers/0/env",
        ] {
            rest.pointer_mut(pointer).map(Value::take);
        }
        self.add_value(&format!("{program}/pod"), &rest);

        // Credentials are renewed and keys are rotated, so what those files do is tried instead.
        let is_configuration = |name: &str| {
            (name.contains("config") || name.contains("policy"))
                && !name.contains("kubeconfig")
                && !name.contains("encryption")
        };
        let flags = self.0.iter().filter(|(name, _)| {
            name.strip_prefix(program).is_some_and(|flag| flag.matches('/').count() == 1 && is_configuration(flag))
        });
        let on_machine = |path: &String| {
            mounts.iter().rev().find_map(|(inside, outside)| Some(format!("{outside}{}", path.strip_prefix(inside)?)))
        };
        flags.filter_map(|(_, path)| on_machine(path)).collect()
    }

    /// A flag that is given twice keeps both values, since some add up and of others the last counts.
    fn add_flags<'a>(&mut self, program: &str, words: impl Iterator<Item = &'a str>) {
        let (mut words, mut flags) = (words.peekable(), BTreeMap::<&str, Vec<&str>>::new());
        while let Some(word) = words.next() {
            let flag = word.trim_start_matches('-');
            let (name, value) = flag
                .split_once('=')
                .unwrap_or_else(|| (flag, words.next_if(|next| !next.starts_with('-')).unwrap_or("true")));
            flags.entry(name).or_default().push(value);
        }
        self.0.extend(flags.into_iter().map(|(name, values)| (format!("{program}/{name}"), values.join(","))));
    }

    fn add_document(&mut self, prefix: &str, document: &Value) {
        self.add_value(prefix, document);
        self.0.retain(|name, _| !matches!(name.strip_prefix(prefix), Some("/apiVersion" | "/kind")));
    }

    /// Go writes an empty value for a field that is not set, so the two are the same here.
    fn add_value(&mut self, name: &str, value: &Value) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(field, value)| self.add_value(&format!("{name}/{field}"), value))
            }
            Value::Array(list) => {
                for (index, item) in list.iter().enumerate() {
                    match (item["name"].as_str(), item.get("value"), item.as_str()) {
                        (Some(key), value, _) => self.add_value(&format!("{name}/{key}"), value.unwrap_or(item)),
                        (_, _, Some(word)) => self.0.entry(name.into()).or_default().extend([word, ","]),
                        _ => self.add_value(&format!("{name}/{index}"), item),
                    }
                }
            }
            Value::Null => {}
            scalar => match scalar.as_str().map_or(scalar.to_string(), String::from) {
                empty if ["", "0", "0s"].contains(&empty.as_str()) => drop(self.0.remove(name)),
                word => drop(self.0.insert(name.into(), word)),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn settings(name: &str, address: &str, flags: &[&str]) -> Settings {
        let (mut plain, command) = (Plain::default(), [&["kube-apiserver"], flags].concat());
        plain.add_pod(&json!({"metadata": {"name": "kube-apiserver"}, "spec": {"containers": [{"command": command}]}}));
        plain.digested(|value| blank(value, name, address.parse().unwrap()))
    }

    #[test]
    fn order_spelling_and_a_machines_own_address_make_no_difference() {
        let first = settings("cp1", "10.0.0.10", &["--a=x,y", "--b=true", "--url=https://10.0.0.10:1", "--name=cp1"]);
        assert_eq!(
            first,
            settings("cp2", "10.0.0.11", &["--name", "cp2", "--url=https://10.0.0.11:1", "--b", "--a=y,x"])
        );
        assert_ne!(
            first,
            settings("cp1", "10.0.0.10", &["--a=x,y", "--b=true", "--url=https://10.0.0.100:1", "--name=cp1"])
        );
        assert_ne!(settings("cp1", "10.0.0.10", &["--a=x"]), settings("cp1", "10.0.0.10", &["--a=x", "--a=y"]));
    }

    #[test]
    fn a_default_that_is_left_out_is_no_change_and_another_value_is() {
        let digests = Digests::new();
        let [unset, default, own] = [json!(null), json!("/var/lib/etcd"), json!("/mnt/etcd")].map(|folder| {
            of_documents([json!({"kind": "ClusterConfiguration", "etcd": {"local": {"dataDir": folder}}})], &digests)
        });
        assert!(unset == default && unset != own);
    }

    #[test]
    fn kubeadms_flags_are_the_same_as_a_map_and_as_a_list() {
        let (digests, flags) = (Digests::new(), [json!({"v": "2"}), json!([{"name": "v", "value": "2"}])]);
        let [map, list] = flags.map(|flags| {
            of_documents([json!({"kind": "ClusterConfiguration", "apiServer": {"extraArgs": flags}})], &digests)
        });
        assert_eq!(Vec::from_iter(map.keys()), ["kubeadm/apiServer/extraArgs/v"]);
        assert!(map == list && !map.values().any(|value| value == "2"));
    }
}
