//! The fields that name a file, an image or a version, and so decide what is tested.

use serde_json::Value;

use crate::cluster_api::Lookup;

/// As JSON pointers, with no positions in lists. Those that are read while a scenario loads, and those that are too
/// large for that.
pub const FILE_FIELDS: [&str; 14] = [
    "/cluster/kubeadmConfig",
    "/cluster/files/from",
    "/rollout/to/files/from",
    "/rollout/correction/files/from",
    "/faults/inject/object/apply",
    "/cluster/kindConfig",
    "/cluster/endpointManifest",
    "/cluster/manifests",
    "/cluster/kubeadmPatches",
    "/rollout/to/kubeadmPatches",
    "/rollout/correction/kubeadmPatches",
    "/rollout/kubeadmUpgrade/config",
    "/rollout/clusterApi/controlPlane",
    "/rollout/clusterApi/cluster",
];
pub const FOLDER_FIELDS: [&str; 4] =
    ["/cluster/binaries", "/rollout/to/binaries", "/rollout/correction/binaries", "/rollout/clusterApi/source"];
pub const COMMAND_FIELDS: [&str; 4] = ["/cluster/setup", "/rollout/command", "/workload/command", "/checks/command"];

const BLOCKS: [&str; 5] =
    ["cluster", "rollout.to", "rollout.correction", "rollout.clusterApi", "rollout.kubeadmUpgrade"];
const DECIDING: [&str; 18] = [
    "attach",
    "cluster",
    "management",
    "upgradeTo",
    "kubeadmConfig",
    "externalEtcd",
    "binaries",
    "nodeImage",
    "source",
    "version",
    "etcd",
    "kubeadmPatches",
    "kindConfig",
    "controlPlane",
    "endpointManifest",
    "config",
    "controlPlanes",
    "workers",
];

/// Whether leaving the field blank, as a variable that is not set does, would quietly test something else.
/// In a `--set` or a matrix only the end of its dotted path is known.
pub fn must_be_filled(path: &str) -> bool {
    let (parent, field) = path.rsplit_once('.').unwrap_or(("", path));
    DECIDING.contains(&field)
        && path != "cluster"
        && !["Args", "variables", "Variables", "kubeletConfig"].iter().any(|map| parent.ends_with(map))
}

/// The dotted paths of such fields that are blank.
pub fn blank(scenario: &Value) -> Vec<String> {
    let manifests = (0..scenario["cluster"]["manifests"].as_array().map_or(0, Vec::len))
        .map(|index| format!("cluster.manifests.{index}"));
    let paths = BLOCKS.iter().flat_map(|block| DECIDING.map(|field| format!("{block}.{field}"))).chain(manifests);
    let text = |path: &String| scenario.pointer(&format!("/{}", path.replace('.', "/")))?.as_str();
    paths.filter(|path| text(path).is_some_and(|text| text.trim().is_empty())).collect()
}

/// No shell has seen a path in a file, nor one after the `=` of a `--set`.
pub fn expand_home(scenario: &mut Value, environment: Lookup<'_>) {
    let Some(home) = environment("HOME") else { return };
    for path in texts_at(scenario, &[&FILE_FIELDS[..], &FOLDER_FIELDS, &COMMAND_FIELDS].concat()) {
        if let Some(rest) = path.strip_prefix("~/") {
            *path = format!("{home}/{rest}");
        }
    }
}

/// Each text at one of the pointers.
pub fn texts_at<'a>(scenario: &'a mut Value, pointers: &[&str]) -> Vec<&'a mut String> {
    fn collect<'a>(value: &'a mut Value, pointer: String, wanted: &[&str], found: &mut Vec<&'a mut String>) {
        match value {
            _ if !wanted.iter().any(|wanted| wanted.starts_with(&pointer)) => {}
            Value::String(path) if wanted.contains(&pointer.as_str()) => found.push(path),
            Value::Array(items) => items.iter_mut().for_each(|item| collect(item, pointer.clone(), wanted, found)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(name, field)| collect(field, format!("{pointer}/{name}"), wanted, found))
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(scenario, String::new(), pointers, &mut found);
    found
}
