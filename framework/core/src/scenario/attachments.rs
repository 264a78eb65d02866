//! The files and folders that a scenario names. They are read while it loads, so that nothing is missed later.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Scenario, Text};

/// For each path as it is written, its files by name. A lone file has the empty name.
pub type Attachments = BTreeMap<Text, BTreeMap<String, String>>;

/// Reads a path that is relative to the scenario, or says why it cannot.
pub type ReadPath<'a> = &'a dyn Fn(&str) -> Result<BTreeMap<String, String>, String>;

const PATCH_TARGETS: [&str; 5] =
    ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd", "kubeletconfiguration"];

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
    let manifests = cluster.manifests.iter().enumerate();
    let manifests: Vec<_> = manifests
        .map(|(index, path)| (format!("cluster.manifests.{index}"), Some(path.clone()), check_manifests as Check))
        .collect();
    let mut mistakes = Vec::new();
    for (field, path, check) in
        named.map(|(field, path, check)| (field.into(), path, check)).into_iter().chain(manifests)
    {
        let Some(path) = path else { continue };
        match read(&path).and_then(|files| check(&files).map(|()| files)) {
            Ok(files) => drop(scenario.attachments.insert(path, files)),
            Err(cause) => mistakes.push((field, format!("{path}: {cause}"))),
        }
    }
    mistakes
}

pub(super) fn one_file(files: &BTreeMap<String, String>) -> Result<&String, String> {
    files.get("").ok_or("this is a folder; give one file".into())
}

pub(super) fn static_pod(files: &BTreeMap<String, String>) -> Result<Value, String> {
    let pod: Value = crate::yaml::document(one_file(files)?)?;
    let is_pod = pod["kind"] == "Pod" && pod["spec"].is_object();
    is_pod.then_some(pod).ok_or("this is not the manifest of a Pod".into())
}

/// As for kubectl, only some of a folder's files count.
pub(super) fn manifests(files: &BTreeMap<String, String>) -> impl Iterator<Item = (&String, &String)> {
    files.iter().filter(|(name, _)| name.is_empty() || [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end)))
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
            objects += 1;
        }
    }
    (objects > 0).then_some(()).ok_or("there is no Kubernetes object here".into())
}

/// kubeadm passes over files with other names in silence, and the scenario would test nothing.
fn check_patches(files: &BTreeMap<String, String>) -> Result<(), String> {
    if files.contains_key("") {
        return Err("this is a file; give the folder that holds it".into());
    }
    let is_patch = |name: &String| {
        (name.ends_with(".yaml") || name.ends_with(".json"))
            && PATCH_TARGETS.iter().any(|target| name.starts_with(target))
    };
    let rule =
        format!("no file here is a patch: a name starts with {}, and ends in .yaml or .json", PATCH_TARGETS.join(", "));
    files.keys().any(is_patch).then_some(()).ok_or(rule)
}
