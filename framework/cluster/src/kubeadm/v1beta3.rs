//! Rewrites kubeadm's configuration for releases before 1.31, which know only v1beta3.

use serde_json::{Value, json};

pub const API_VERSION: &str = "kubeadm.k8s.io/v1beta3";
pub const LAST_MINOR: u16 = 30;

/// Flags are a map here, and not a list of names and values.
pub fn flags(list: &Value) -> Value {
    let flags = list.as_array().into_iter().flatten();
    flags.map(|flag| (flag["name"].as_str().unwrap_or_default(), flag["value"].clone())).collect()
}

/// Flags of either form as a list.
pub fn flag_list(flags: &Value) -> Vec<Value> {
    match flags.as_object() {
        Some(map) => map.iter().map(|(name, value)| json!({"name": name, "value": value})).collect(),
        None => crate::objects::items(flags).to_vec(),
    }
}

pub fn rewrite(document: &mut Value) {
    match document["kind"].as_str().unwrap_or_default() {
        "KubeProxyConfiguration" => document["featureGates"] = json!({"NFTablesProxyMode": true}),
        "KubeletConfiguration" => remove(document, &["failCgroupV1"]),
        "ClusterConfiguration" => {
            document["apiVersion"] = API_VERSION.into();
            for section in ["apiServer", "controllerManager", "scheduler", "etcd/local"] {
                document.pointer_mut(&format!("/{section}/extraArgs")).into_iter().for_each(|list| *list = flags(list));
            }
            remove(document, &["encryptionAlgorithm"]);
        }
        _ => {
            document["apiVersion"] = API_VERSION.into();
            let registration = &mut document["nodeRegistration"];
            registration["kubeletExtraArgs"] = flags(&registration["kubeletExtraArgs"]);
            remove(document, &["timeouts"]);
        }
    }
}

fn remove(document: &mut Value, fields: &[&str]) {
    document.as_object_mut().into_iter().for_each(|all| all.retain(|field, _| !fields.contains(&field.as_str())));
}
