//! Cuts the user's ClusterClass down to what can apply to Rollcage's machines.

use serde_json::Value;

use super::documents::{Documents, name_of};
use super::{ApiVersion, Manifest, at, is_vip_agent, items};

/// Returns the class of a topology as it is written, and as it is used.
pub(super) fn fit<'a>(
    documents: &'a Documents,
    topology: &Value,
    api: ApiVersion,
    left_out: &mut Vec<String>,
) -> Result<(&'a Value, Value), String> {
    let written = documents.named("ClusterClass", at(topology, api.class_name()), "the Cluster")?;
    if let Some(pool) = items(&topology["workers"]["machinePools"]).first() {
        let advice = "Rollcage makes only Machines, so move it to `machineDeployments`";
        return Err(format!("topology.workers.machinePools has {}; {advice}", pool["name"]));
    }
    let external = items(&written["spec"]["patches"]).iter().find(|patch| patch["external"].is_object());
    if external.is_some() || written["spec"]["upgrade"]["external"].is_object() {
        return Err(format!("the ClusterClass {} calls an extension, which does not run here", name_of(written)));
    }
    let wanted = Vec::from_iter(items(&topology["workers"]["machineDeployments"]).iter().map(|it| &it["class"]));
    let offered = items(&written["spec"]["workers"]["machineDeployments"]);
    if let Some(lacking) = wanted.iter().find(|name| offered.iter().all(|worker| worker["class"] != ***name)) {
        return Err(format!("the ClusterClass {} has no worker class {lacking}", name_of(written)));
    }

    let mut class = written.clone();
    let spec = class["spec"].as_object_mut().ok_or("the ClusterClass has no spec")?;
    spec.remove("workers");
    if written["spec"]["workers"]["machinePools"].is_array() {
        left_out.push("the class's `machinePools` are left out, as the Cluster has none".into());
    }
    let workers = Vec::from_iter(offered.iter().filter(|worker| wanted.contains(&&worker["class"])));
    spec.extend((!workers.is_empty()).then(|| ("workers".into(), serde_json::json!({"machineDeployments": workers}))));

    let mut patches = spec.remove("patches").as_ref().map(items).unwrap_or_default().to_vec();
    patches.retain_mut(|patch| {
        let (name, mut reasons) = (patch["name"].as_str().unwrap_or_default().to_owned(), Vec::new());
        let Some(definitions) = patch.get_mut("definitions").and_then(Value::as_array_mut) else { return true };
        definitions.retain_mut(|definition| fit_definition(definition, &wanted, &mut reasons));
        reasons.sort();
        reasons.dedup();
        left_out.extend(reasons.iter().map(|reason| format!("the patch {name} is left out where it {reason}")));
        !definitions.is_empty()
    });
    spec.extend((!patches.is_empty()).then(|| ("patches".into(), patches.into())));
    Ok((written, class))
}

/// Returns whether anything is left of it.
fn fit_definition(definition: &mut Value, workers: &[&Value], reasons: &mut Vec<&'static str>) -> bool {
    if !["KubeadmControlPlaneTemplate", "KubeadmConfigTemplate"].iter().any(|it| definition["selector"]["kind"] == *it)
    {
        reasons.push("sets a machine's image or other infrastructure, which the scenario decides");
        return false;
    }
    if let Some(matched) = definition.pointer_mut("/selector/matchResources").and_then(Value::as_object_mut) {
        matched.remove("machinePoolClass");
        let mut names =
            matched.remove("machineDeploymentClass").map(|it| items(&it["names"]).to_vec()).unwrap_or_default();
        names.retain(|name| {
            let pattern = wildmatch::WildMatch::new(name.as_str().unwrap_or_default());
            workers.iter().any(|worker| pattern.matches(worker.as_str().unwrap_or_default()))
        });
        if !names.is_empty() {
            matched.insert("machineDeploymentClass".into(), serde_json::json!({"names": names}));
        } else if !matched.values().any(|is_matched| *is_matched == true) {
            reasons.push("is for a kind of worker that the Cluster does not have");
            return false;
        }
    }
    let Some(operations) = definition.get_mut("jsonPatches").and_then(Value::as_array_mut) else { return true };
    operations.retain(|operation| {
        let path = operation["path"].as_str().unwrap_or_default();
        let field = path.trim_start_matches("/spec/template/spec/").trim_start_matches("kubeadmConfigSpec/");
        let reason = match field.split('/').next().unwrap_or_default() {
            field if Manifest::UNUSED.contains(&field) => {
                Some("sets logins, a clock or disks, which a container lacks")
            }
            "files" if path.ends_with("/-") && operation.to_string().split(['"', ' ', '\\']).any(is_vip_agent) => {
                Some("adds kube-vip, as the VIP is the run's")
            }
            _ => None,
        };
        reasons.extend(reason);
        reason.is_none()
    });
    !operations.is_empty()
}
