//! Writes a spec's settings into kubeadm's documents, and leaves alone whatever else those say.
//!
//! `all` has the scenario's every spec. A setting that one of them has, and this one lacks, is taken out.

use rollcage_core::scenario::{Flags, MachineSpec, Program};
use serde_json::{Value, json};

use super::v1beta3;
use crate::objects::items;

/// Where a ClusterConfiguration has a program's settings.
pub fn section(program: Program) -> &'static str {
    match program {
        Program::ApiServer => "apiServer",
        Program::ControllerManager => "controllerManager",
        Program::Scheduler => "scheduler",
        _ => "etcd.local",
    }
}

/// The entry of `extraVolumes` that mounts one of the scenario's files.
pub fn volume(path: &str) -> Value {
    let digest = <sha2::Sha256 as sha2::Digest>::digest(path);
    json!({"name": format!("file-{digest:.8x}"), "hostPath": path, "mountPath": path, "readOnly": true, "pathType": "File"})
}

/// Creates nothing that would stay empty, since kubeadm would not have stored that.
fn edit(document: &mut Value, path: &str, change: impl FnOnce(&Value) -> Value) {
    let before = path.split('.').fold(&*document, |value, field| &value[field]);
    let after = change(before);
    if !before.is_null() || (after != json!([]) && after != json!({})) {
        *path.split('.').fold(document, |value, field| &mut value[field]) = after;
    }
}

/// Keeps the order of what stays, so that a list that is right already comes out the same.
fn with_entries(list: &[Value], wanted: Vec<Value>, is_ours: impl Fn(&Value) -> bool) -> Value {
    let kept = Vec::from_iter(list.iter().filter(|entry| wanted.contains(entry) || !is_ours(entry)).cloned());
    let missing = Vec::from_iter(wanted.into_iter().filter(|entry| !kept.contains(entry)));
    [kept, missing].concat().into()
}

pub fn apply_spec(cluster: &mut Value, spec: &MachineSpec, all: &[MachineSpec]) {
    let (is_old, all) = (cluster["apiVersion"] == v1beta3::API_VERSION, Vec::from_iter(all.iter().chain([spec])));
    cluster["kubernetesVersion"] = format!("v{}", spec.release.kubernetes).into();
    if let Some(etcd) = spec.release.etcd.filter(|_| spec.programs.has(Program::Etcd)) {
        cluster["etcd"]["local"]["imageTag"] = rollcage_images::etcd_tag(etcd).into();
    }
    for (index, (_, program, flags)) in
        spec.args().into_iter().enumerate().filter(|(_, (_, program, _))| spec.programs.has(*program))
    {
        let is_named =
            |flag: &Value| all.iter().any(|spec| spec.args()[index].2.keys().any(|name| flag["name"] == *name));
        edit(cluster, &format!("{}.extraArgs", section(program)), |before| {
            let after = with_entries(&v1beta3::flag_list(before), flag_list(flags), is_named);
            if is_old { v1beta3::flags(&after) } else { after }
        });
        let is_mounted =
            |entry: &Value| all.iter().flat_map(|spec| spec.mounts(program)).any(|path| entry["mountPath"] == *path);
        edit(cluster, &format!("{}.extraVolumes", section(program)), |before| {
            with_entries(items(before), spec.mounts(program).map(|path| volume(path)).collect(), is_mounted)
        });
    }
    edit(cluster, "featureGates", |before| {
        let mut gates = before.as_object().cloned().unwrap_or_default();
        gates.retain(|gate, _| all.iter().all(|spec| !spec.kubeadm_feature_gates.contains_key(gate)));
        gates.extend(spec.kubeadm_feature_gates.iter().map(|(gate, enabled)| (gate.clone(), json!(enabled))));
        gates.into()
    });
}

fn flag_list(flags: &Flags) -> Vec<Value> {
    flags.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

pub fn apply_kubelet_config(kubelet: &mut Value, spec: &MachineSpec, all: &[MachineSpec]) {
    let named = all.iter().flat_map(|spec| spec.kubelet_config.keys());
    let mut patch = Value::from_iter(named.map(|field| (field, Value::Null)));
    spec.kubelet_config.iter().for_each(|(field, value)| patch[field] = value.clone());
    json_patch::merge(kubelet, &patch);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn specs() -> Vec<MachineSpec> {
        let text = "{apiVersion: rollcage/v1, kind: Scenario, name: s, \
            cluster: {version: 1.33.4, apiServerArgs: {old: 1, kept: 1}, kubeletConfig: {maxPods: 9}}, \
            rollout: {to: {apiServerArgs: {old: null}, schedulerArgs: {v: 2}, kubeletConfig: {maxPods: null}, \
              files: [{path: /a, content: b, mountIn: [kube-scheduler]}]}}}";
        rollcage_core::scenario::load("s", text, &[]).unwrap().machine_specs()
    }

    #[test]
    fn a_change_drops_what_the_scenario_took_away_and_keeps_what_others_have_set() {
        let (all, flag) = (specs(), |name, value| json!({"name": name, "value": value}));
        let mut cluster = json!({"apiServer": {"extraArgs": [flag("kept", "1"), flag("theirs", "x")]}});
        let mut kubelet = json!({"theirs": true});
        for spec in &all {
            apply_spec(&mut cluster, spec, &all);
            apply_kubelet_config(&mut kubelet, spec, &all);
        }
        let expected = json!({
            "kubernetesVersion": "v1.33.4",
            "apiServer": {"extraArgs": [flag("kept", "1"), flag("theirs", "x")]},
            "scheduler": {"extraArgs": [flag("v", "2")], "extraVolumes": [volume("/a")]},
        });
        assert_eq!((cluster, kubelet), (expected, json!({"theirs": true})));
    }

    #[test]
    fn the_older_api_gets_its_flags_as_a_map() {
        let mut cluster =
            json!({"apiVersion": v1beta3::API_VERSION, "apiServer": {"extraArgs": {"old": "1", "theirs": "x"}}});
        apply_spec(&mut cluster, &specs()[1], &specs());
        assert_eq!(cluster["apiServer"]["extraArgs"], json!({"theirs": "x", "kept": "1"}));
    }
}
