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

    pub has_annotations: bool,
    /// With its variables filled in, and the Secrets that its files name written out.
    pub spec: Value,
}

impl Manifest {
    pub fn read(text: &str, lookup: Lookup<'_>) -> Result<Self, String> {
        let mut unfilled = Unfilled::default();
        let documents = documents(&unfilled.substitute(text, lookup))?;
        documents.iter().for_each(crate::secrets::learn_from_fields);
        let object = control_plane(&documents)?;
        let version = object["apiVersion"].as_str().unwrap_or_default();
        let api = version.strip_prefix("controlplane.cluster.x-k8s.io/").and_then(ApiVersion::from_name);
        let api =
            api.ok_or(format!("its apiVersion is `{version}`; use controlplane.cluster.x-k8s.io/v1beta2 or v1beta1"))?;
        let is_template = object["kind"] == KINDS[1];
        let has_patches = |class: &&Value| class["kind"] == "ClusterClass" && class["spec"]["patches"].get(0).is_some();
        if let Some(class) = documents.iter().find(has_patches).filter(|_| is_template) {
            let advice =
                "give the KubeadmControlPlane that they make, as `kubectl get kubeadmcontrolplane -o yaml` prints it";
            return Err(format!(
                "the ClusterClass {} has patches, which Rollcage cannot apply; {advice}",
                class["metadata"]["name"]
            ));
        }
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
        causes.extend(misshapen_flags(&kept, api));
        if !causes.is_empty() {
            return Err(Vec::from_iter(causes).join("; "));
        }
        Ok(Self { api, has_annotations: object["metadata"]["annotations"].is_object(), spec })
    }

    /// Fields of `kubeadmConfigSpec` for things that a container lacks: logins, a clock and disks.
    pub const UNUSED: [&str; 4] = ["users", "ntp", "diskSetup", "mounts"];
}

fn documents(text: &str) -> Result<Vec<Value>, String> {
    let unlisted = |document: Value| match document["items"].as_array().filter(|_| document["kind"] == "List") {
        Some(items) => items.clone(),
        None => vec![document],
    };
    Ok(crate::yaml::documents(text)?.into_iter().flat_map(unlisted).collect())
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

fn misshapen_flags(config: &Value, api: ApiVersion) -> impl Iterator<Item = String> {
    const PATHS: [&str; 6] = [
        "clusterConfiguration.apiServer.extraArgs",
        "clusterConfiguration.controllerManager.extraArgs",
        "clusterConfiguration.scheduler.extraArgs",
        "clusterConfiguration.etcd.local.extraArgs",
        "initConfiguration.nodeRegistration.kubeletExtraArgs",
        "joinConfiguration.nodeRegistration.kubeletExtraArgs",
    ];
    PATHS.into_iter().filter_map(move |path| {
        let flags = path.split('.').fold(config, |value, field| &value[field]);
        let (fits, shape) = match api {
            ApiVersion::V1beta1 => (flags.is_object(), "a map"),
            ApiVersion::V1beta2 => (flags.is_array(), "a list of names and values"),
        };
        (!fits && !flags.is_null()).then(|| format!("kubeadmConfigSpec.{path}: in {api} this is {shape}"))
    })
}

fn check_templates(value: &Value, causes: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => causes.extend(instance_data::check(text).err()),
        Value::Array(items) => items.iter().for_each(|item| check_templates(item, causes)),
        Value::Object(fields) => fields.values().for_each(|field| check_templates(field, causes)),
        _ => {}
    }
}
