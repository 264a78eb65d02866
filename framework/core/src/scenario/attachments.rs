//! The files and folders that a scenario names. They are read while it loads, so that nothing is missed later.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fault::{Injection, ObjectFault};
use super::{Scenario, Text};
use crate::kubeadm_config::KubeadmConfig;

/// For each path as it is written, its files by their paths in it. A lone file has the empty name.
pub type Attachments = BTreeMap<Text, BTreeMap<String, String>>;

/// Reads a path that is relative to the scenario, or says why it cannot.
pub type ReadPath<'a> = &'a dyn Fn(&str) -> Result<BTreeMap<String, String>, String>;

const PATCH_TARGETS: [&str; 5] =
    ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd", "kubeletconfiguration"];
/// Each with the first minor whose kubeadm knows it. Only `init` and `upgrade` apply these.
pub(super) const ADD_ON_TARGETS: [(&str, u16); 2] = [("corednsdeployment", 31), ("kubeproxydaemonset", 37)];

/// Returns each mistake with the dotted path of its field.
pub(super) fn attach(scenario: &mut Scenario, read: ReadPath<'_>) -> Vec<(String, String)> {
    type Check = fn(&BTreeMap<String, String>) -> Result<(), String>;
    let (cluster, rollout) = (&scenario.cluster, &scenario.rollout);
    let corrected = rollout.correction.as_ref().and_then(|change| change.kubeadm_patches.clone());
    let named: [(&str, Option<Text>, Check); 5] = [
        ("rollout.kubeadmUpgrade.config", rollout.kubeadm_upgrade.config.clone(), |files| one_file(files).map(drop)),
        ("cluster.endpointManifest", cluster.endpoint_manifest.clone(), |files| static_pod(files).map(drop)),
        ("cluster.kubeadmPatches", cluster.kubeadm_patches.clone(), check_patches),
        ("rollout.to.kubeadmPatches", rollout.to.kubeadm_patches.clone().flatten(), check_patches),
        ("rollout.correction.kubeadmPatches", corrected.flatten(), check_patches),
    ];
    let mut all = Vec::from(named.map(|(field, path, check)| (field.to_owned(), path, check)));
    all.push(("cluster.kubeadmConfig".into(), cluster.kubeadm_config.clone(), |files| kubeadm_config(files).map(drop)));
    for (index, path) in cluster.manifests.iter().enumerate() {
        all.push((format!("cluster.manifests.{index}"), Some(path.clone()), check_manifests));
    }
    let changes = scenario.rollout.changes().map(|(block, change)| (block, &change.files));
    for (block, files) in changes.chain([("cluster", &cluster.files)]) {
        for (index, file) in files.iter().enumerate() {
            all.push((format!("{block}.files.{index}.from"), file.from.clone(), |files| one_file(files).map(drop)));
        }
    }
    for (index, fault) in scenario.faults.iter().enumerate() {
        if let Injection::Object(ObjectFault::Apply(path)) = &fault.inject {
            all.push((format!("faults.{index}.inject.object.apply"), Some(path.clone()), check_manifests));
        }
    }
    let mut mistakes = Vec::new();
    for (field, path, check) in all {
        let Some(path) = path else { continue };
        match read(&path).and_then(|files| check(&files).map(|()| files)) {
            Ok(files) => drop(scenario.attachments.insert(path, files)),
            Err(cause) => mistakes.push((field, format!("{path}: {cause}"))),
        }
    }
    let base =
        scenario.cluster.kubeadm_config.as_ref().and_then(|path| kubeadm_config(scenario.attachments.get(path)?).ok());
    scenario.cluster.kubeadm = base.unwrap_or_default();
    mistakes
}

fn kubeadm_config(files: &BTreeMap<String, String>) -> Result<KubeadmConfig, String> {
    KubeadmConfig::read(one_file(files)?)
}

pub(super) fn one_file(files: &BTreeMap<String, String>) -> Result<&String, String> {
    files.get("").ok_or("this is a folder; give one file".into())
}

pub(super) fn static_pod(files: &BTreeMap<String, String>) -> Result<Value, String> {
    let pod: Value = crate::yaml::document(one_file(files)?)?;
    let is_pod = pod["kind"] == "Pod" && pod["spec"].is_object();
    is_pod.then_some(pod).ok_or("this is not the manifest of a Pod".into())
}

/// Whether a file's name says that it is YAML or JSON.
pub fn is_document(name: &str) -> bool {
    [".yaml", ".yml", ".json"].iter().any(|end| name.to_ascii_lowercase().ends_with(end))
}

/// As for kubectl, only some of a folder's files count.
pub(super) fn manifests(files: &BTreeMap<String, String>) -> impl Iterator<Item = (&String, &String)> {
    files.iter().filter(|(name, _)| name.is_empty() || is_document(name))
}

fn check_manifests(files: &BTreeMap<String, String>) -> Result<(), String> {
    let mut objects = 0;
    for (name, text) in manifests(files) {
        let place = if name.is_empty() { String::new() } else { format!("{name}: ") };
        let documents = crate::yaml::documents(text).map_err(|error| format!("{place}{error}"))?;
        for (index, document) in documents.iter().enumerate().filter(|(_, document)| !document.is_null()) {
            if !document["apiVersion"].is_string() || !document["kind"].is_string() {
                return Err(format!("{place}document {} has no `apiVersion` and `kind`", index + 1));
            }
            crate::secrets::learn_from_fields(document);
            objects += 1;
        }
    }
    (objects > 0).then_some(()).ok_or("there is no Kubernetes object here".into())
}

/// kubeadm passes over a file that it does not take for a patch, and the scenario would not test it.
fn check_patches(files: &BTreeMap<String, String>) -> Result<(), String> {
    if files.contains_key("") {
        return Err("this is a file; give the folder that holds it".into());
    }
    let targets = [&PATCH_TARGETS[..], &ADD_ON_TARGETS.map(|(target, _)| target)].concat();
    let rule = format!("a name starts with {}, and ends in .yaml or .json", targets.join(", "));
    let mut patches = 0;
    for (path, text) in files {
        let name = path.rsplit('/').next().unwrap_or(path);
        let has_target = targets.iter().any(|target| name.starts_with(target));
        let kind = name.split('.').next().and_then(|stem| stem.split_once('+')).map_or("strategic", |(_, kind)| kind);
        if !has_target && !is_document(name) {
            continue;
        } else if !has_target || !(name.ends_with(".yaml") || name.ends_with(".json")) {
            return Err(format!("kubeadm would skip {path}: {rule}"));
        } else if !["strategic", "merge", "json"].contains(&kind) {
            return Err(format!("{path}: after the `+` comes strategic, merge or json"));
        }
        let documents = crate::yaml::documents(text).map_err(|error| format!("{path}: {error}"))?;
        if documents.iter().all(Value::is_null) {
            return Err(format!("kubeadm would skip {path}, which is empty"));
        }
        documents.iter().for_each(crate::secrets::learn_from_fields);
        patches += 1;
    }
    (patches > 0).then_some(()).ok_or(format!("no file here is a patch: {rule}"))
}
