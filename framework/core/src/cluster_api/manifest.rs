//! Finds the user's KubeadmControlPlane among the documents of a file.

use std::collections::BTreeSet;

use base64::Engine;
use serde_json::Value;

use super::variables::{Lookup, Unfilled};
use super::{ApiVersion, instance_data};

const KINDS: [&str; 2] = ["KubeadmControlPlane", "KubeadmControlPlaneTemplate"];

#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    pub api: ApiVersion,
    /// Whether it is a ClusterClass's template, whose patches are not applied.
    pub is_template: bool,
    pub has_annotations: bool,
    /// With its variables filled in, and the Secrets that its files name written out.
    pub spec: Value,
}

impl Manifest {
    pub fn read(text: &str, lookup: Lookup<'_>) -> Result<Self, String> {
        let mut unfilled = Unfilled::default();
        let documents = documents(&unfilled.substitute(text.trim_start_matches('\u{feff}'), lookup))?;
        let object = control_plane(&documents)?;
        let version = object["apiVersion"].as_str().unwrap_or_default();
        let api = version.strip_prefix("controlplane.cluster.x-k8s.io/").and_then(ApiVersion::from_name);
        let api =
            api.ok_or(format!("its apiVersion is `{version}`; use controlplane.cluster.x-k8s.io/v1beta2 or v1beta1"))?;
        let is_template = object["kind"] == KINDS[1];
        let mut spec = if is_template { &object["spec"]["template"]["spec"] } else { &object["spec"] }.clone();
        if !spec.is_object() {
            return Err("its control plane has no spec".into());
        }
        for file in spec.pointer_mut("/kubeadmConfigSpec/files").and_then(Value::as_array_mut).into_iter().flatten() {
            write_out_secret(file, &documents)?;
        }

        let mut kept = spec["kubeadmConfigSpec"].clone();
        refuse_what_machines_cannot_do(&kept)?;
        for unused in Self::UNUSED {
            kept.as_object_mut().and_then(|fields| fields.remove(unused));
        }
        let mut causes = BTreeSet::from_iter(unfilled.causes_in(&kept.to_string()));
        check_templates(&kept, &mut causes);
        if !causes.is_empty() {
            return Err(Vec::from_iter(causes).join("; "));
        }
        Ok(Self { api, is_template, has_annotations: object["metadata"]["annotations"].is_object(), spec })
    }

    /// Fields of `kubeadmConfigSpec` for things that a container lacks: logins, a clock and disks.
    pub const UNUSED: [&str; 4] = ["users", "ntp", "diskSetup", "mounts"];
}

/// Another document's mistakes do not matter, and its variables may be unfilled.
fn documents(text: &str) -> Result<Vec<Value>, String> {
    let mut sources = vec![(0, String::new())];
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if line.strip_prefix("---").is_some_and(|rest| rest.trim().is_empty() || rest.starts_with(' ')) {
            sources.push((index, String::new()));
        }
        sources.last_mut().into_iter().for_each(|(_, source)| source.push_str(line));
    }
    let mut documents = Vec::new();
    for (first_line, source) in sources {
        let is_wanted = |line: &str| line.starts_with("kind:") && line.contains(KINDS[0]);
        match crate::yaml::document::<Value>(&source) {
            Ok(list) if list["kind"] == "List" => {
                documents.extend(list["items"].as_array().cloned().unwrap_or_default())
            }
            Ok(document) => documents.push(document),
            // Parsed again below its blank lines, so that the error has the file's line number.
            Err(_) if source.lines().any(is_wanted) => {
                crate::yaml::document::<Value>(&("\n".repeat(first_line) + &source))?;
            }
            Err(_) => {}
        }
    }
    Ok(documents)
}

fn control_plane(documents: &[Value]) -> Result<&Value, String> {
    let of_kind = |kind: &str| documents.iter().filter(|document| document["kind"] == kind).collect::<Vec<_>>();
    match KINDS.map(of_kind).into_iter().find(|found| !found.is_empty()).as_deref() {
        Some(&[only]) => Ok(only),
        Some(several) => {
            let names: Vec<_> = several.iter().filter_map(|object| object["metadata"]["name"].as_str()).collect();
            Err(format!("it holds {} control planes ({}); keep one", several.len(), names.join(", ")))
        }
        None if of_kind("Cluster").iter().any(|cluster| cluster["spec"]["topology"].is_object()) => {
            Err("this Cluster takes its control plane from a ClusterClass; give the file of that class".into())
        }
        None => Err(format!("it holds no {}", KINDS.join(" or "))),
    }
}

fn write_out_secret(file: &mut Value, documents: &[Value]) -> Result<(), String> {
    let Some(source) = file.as_object_mut().and_then(|fields| fields.remove("contentFrom")) else { return Ok(()) };
    let [name, key] = ["name", "key"].map(|field| source["secret"][field].as_str().unwrap_or_default());
    let secret = documents.iter().find(|object| object["kind"] == "Secret" && object["metadata"]["name"] == name);
    let content = secret.and_then(|secret| {
        let decoded =
            || String::from_utf8(base64::prelude::BASE64_STANDARD.decode(secret["data"][key].as_str()?).ok()?).ok();
        secret["stringData"][key].as_str().map(String::from).or_else(decoded)
    });
    let missing = format!("{} takes its content from `{key}` in the Secret {name}; add that to the file", file["path"]);
    file["content"] = content.ok_or(missing)?.into();
    Ok(())
}

fn refuse_what_machines_cannot_do(config: &Value) -> Result<(), String> {
    let refusals = [
        (config["format"] == "ignition", "format: machines take cloud-config, and not Ignition"),
        (config["bootCommands"].get(0).is_some(), "bootCommands: machines run only pre- and postKubeadmCommands"),
        (config["clusterConfiguration"]["etcd"]["external"].is_object(), "clusterConfiguration.etcd: it must be local"),
    ];
    refusals.iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, cause)| Err(format!("kubeadmConfigSpec.{cause}")))
}

fn check_templates(value: &Value, causes: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => causes.extend(instance_data::check(text).err()),
        Value::Array(items) => items.iter().for_each(|item| check_templates(item, causes)),
        Value::Object(fields) => fields.values().for_each(|field| check_templates(field, causes)),
        _ => {}
    }
}
