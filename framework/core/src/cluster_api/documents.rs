//! The objects in a user's files for Cluster API, with their variables filled in.

use std::collections::BTreeSet;

use base64::Engine;
use serde_json::Value;

use super::variables::{Lookup, Unfilled};
use super::{ApiVersion, Manifest, instance_data};

pub struct Documents {
    pub all: Vec<Value>,
    unfilled: Unfilled,
}

pub(super) fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

impl Documents {
    /// Each file has the name by which errors call it, which is empty for a lone one.
    pub fn read<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>, lookup: Lookup<'_>) -> Result<Self, String> {
        let (mut all, mut unfilled) = (Vec::new(), Unfilled::default());
        let unlisted = |document: Value| match document["items"].as_array().filter(|_| document["kind"] == "List") {
            Some(items) => items.clone(),
            None => vec![document],
        };
        for (name, text) in files {
            let file = if name.is_empty() { String::new() } else { format!("{name}: ") };
            let documents = crate::yaml::documents(&unfilled.substitute(&file, text, lookup));
            let documents = documents.map_err(|cause| format!("{file}{cause}"))?;
            all.extend(documents.into_iter().flat_map(unlisted).filter(|document| !document.is_null()));
        }
        all.iter().for_each(crate::secrets::learn_from_fields);
        Ok(Self { all, unfilled })
    }

    pub(super) fn of_kind(&self, kind: &str) -> Vec<&Value> {
        self.all.iter().filter(|document| document["kind"] == kind).collect()
    }

    /// `user` says what refers to it.
    pub(super) fn named(&self, kind: &str, name: &Value, user: &str) -> Result<&Value, String> {
        let found = self.of_kind(kind).into_iter().find(|object| object["metadata"]["name"] == *name);
        found.ok_or(format!("{user} needs the {kind} {name}; add the file that has it"))
    }

    /// Why each variable that is left in the value could not be filled in.
    pub(super) fn unfilled_in(&self, value: &Value) -> Vec<String> {
        self.unfilled.causes_in(&value.to_string())
    }

    /// Writes out the Secrets that a KubeadmConfigSpec's files name, and refuses what a machine could not do of it.
    pub(super) fn complete(&self, config: &mut Value, path: &str, api: ApiVersion) -> Result<(), String> {
        for file in config.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten() {
            self.write_out_secret(file)?;
        }
        let mut kept = config.clone();
        for unused in Manifest::UNUSED {
            kept.as_object_mut().and_then(|fields| fields.remove(unused));
        }
        let mut causes = BTreeSet::from_iter(self.unfilled_in(&kept));
        check_templates(&kept, &mut causes);
        causes.extend(impossible(&kept).chain(misshapen_flags(&kept, api)).map(|cause| format!("{path}.{cause}")));
        if causes.is_empty() { Ok(()) } else { Err(Vec::from_iter(causes).join("; ")) }
    }

    fn write_out_secret(&self, file: &mut Value) -> Result<(), String> {
        let Some(source) = file.as_object_mut().and_then(|fields| fields.remove("contentFrom")) else { return Ok(()) };
        let [name, key] = ["name", "key"].map(|field| source["secret"][field].as_str().unwrap_or_default());
        let content = self.of_kind("Secret").into_iter().find(|secret| name_of(secret) == name).and_then(|secret| {
            let decoded =
                || String::from_utf8(base64::prelude::BASE64_STANDARD.decode(secret["data"][key].as_str()?).ok()?).ok();
            secret["stringData"][key].as_str().map(String::from).or_else(decoded)
        });
        let missing =
            format!("{} takes its content from `{key}` in the Secret {name}; add that to the file", file["path"]);
        file["content"] = content.ok_or(missing)?.into();
        Ok(())
    }
}

fn impossible(config: &Value) -> impl Iterator<Item = String> {
    let refusals = [
        (config["format"] == "ignition", "format: machines take cloud-config, and not Ignition"),
        (config["bootCommands"].get(0).is_some(), "bootCommands: machines run only pre- and postKubeadmCommands"),
        (config["clusterConfiguration"]["etcd"]["external"].is_object(), "clusterConfiguration.etcd: it must be local"),
    ];
    refusals.into_iter().filter(|(applies, _)| *applies).map(|(_, cause)| cause.into())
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
        let flags = super::at(config, path);
        let (fits, shape) = match api {
            ApiVersion::V1beta1 => (flags.is_object(), "a map"),
            ApiVersion::V1beta2 => (flags.is_array(), "a list of names and values"),
        };
        (!fits && !flags.is_null()).then(|| format!("{path}: in {api} this is {shape}"))
    })
}

fn check_templates(value: &Value, causes: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => causes.extend(instance_data::check(text).err()),
        Value::Array(items) => items.iter().for_each(|item| check_templates(item, causes)),
        Value::Object(fields) => {
            fields.values().for_each(|field| check_templates(field, causes));
            let lists = ["preKubeadmCommands", "postKubeadmCommands"].map(|name| value[name].as_array());
            let commands = lists.into_iter().flatten().flatten().filter_map(Value::as_str);
            causes.extend(commands.filter_map(|command| instance_data::check_quoted(command).err()));
        }
        _ => {}
    }
}
