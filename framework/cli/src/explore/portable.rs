//! Writes a scenario into another folder, with the files that it names.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use rollcage_core::history::{redact, redacted_json};
use rollcage_core::scenario::Scenario;
use serde_json::Value;

use crate::selection::Selected;

const FILES: [&str; 9] = [
    "/cluster/kindConfig",
    "/cluster/endpointManifest",
    "/cluster/kubeadmPatches",
    "/rollout/to/kubeadmPatches",
    "/rollout/correction/kubeadmPatches",
    "/rollout/kubeadmUpgrade/config",
    "/rollout/clusterApi/controlPlane",
    "/rollout/command/0",
    "/workload/command/0",
];
/// Too large to be copied.
const FOLDERS: [&str; 4] =
    ["/cluster/binaries", "/rollout/to/binaries", "/rollout/correction/binaries", "/rollout/clusterApi/source"];

/// The scenario's text, with paths that start at `out`. What can be read as text is copied to `out/files`.
pub fn rehome(selected: &Selected, out: &Path) -> Result<String> {
    let mut scenario: Value = serde_json::from_str(&redacted_json(&selected.scenario)?)?;
    let manifests = (0..selected.scenario.cluster.manifests.len()).map(|index| format!("/cluster/manifests/{index}"));
    for (number, field) in FILES.iter().chain(&FOLDERS).map(|field| field.to_string()).chain(manifests).enumerate() {
        let is_command = field.ends_with("command/0");
        let Some(Value::String(path)) = scenario.pointer_mut(&field) else { continue };
        if is_command && !path.contains('/') {
            continue;
        }
        let Some(files) = selected.home.read(path).ok().filter(|_| !FOLDERS.contains(&field.as_str())) else {
            *path = std::path::absolute(selected.scenario.folder.join(&*path))?.to_string_lossy().into();
            continue;
        };
        *path =
            format!("files/{number}/{}", Path::new(path).file_name().unwrap_or("folder".as_ref()).to_string_lossy());
        for (name, text) in files {
            let copy = if name.is_empty() { out.join(&*path) } else { out.join(&*path).join(name) };
            let mode = fs::Permissions::from_mode(if is_command { 0o755 } else { 0o644 });
            let written = fs::create_dir_all(copy.parent().unwrap_or(out))
                .and_then(|()| fs::write(&copy, &*redact(&text)))
                .and_then(|()| fs::set_permissions(&copy, mode));
            written.with_context(|| format!("cannot write {}", copy.display()))?;
        }
    }
    Ok(serde_json::from_value::<Scenario>(scenario)?.to_yaml())
}
