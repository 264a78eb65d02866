//! Edits an object's spec by dotted path, and notes each value of the user's that is lost.

use rollcage_cluster::objects::{items, text};
use rollcage_core::cluster_api::{ApiVersion, at};
use serde_json::{Value, json};

pub struct SpecEditor<'a> {
    pub api: ApiVersion,
    pub spec: Value,
    /// What the notes call the object.
    label: String,
    notes: &'a mut Vec<String>,
}

impl<'a> SpecEditor<'a> {
    pub fn new(api: ApiVersion, spec: Value, label: impl Into<String>, notes: &'a mut Vec<String>) -> Self {
        Self { api, spec, label: label.into(), notes }
    }

    pub fn get(&self, path: &str) -> &Value {
        at(&self.spec, path)
    }

    /// A field of the wrong type on the way is replaced.
    fn slot(&mut self, path: &str) -> &mut Value {
        path.split('.').fold(&mut self.spec, |value, field| {
            if !value.is_object() {
                *value = json!({});
            }
            &mut value[field]
        })
    }

    fn note(&mut self, path: &str, before: &Value, after: &Value, reason: &str) {
        if !before.is_null() && before != after {
            let change = match after {
                Value::Null => "left out".into(),
                Value::Object(_) => "replaced".into(),
                _ => format!("set to {after}"),
            };
            // The first cluster overrides a field, and no later change does so again.
            let subject = format!("{}: {path} is ", self.label);
            if self.notes.iter().all(|known| !known.starts_with(&subject)) {
                self.notes.push(format!("{subject}{change}, as {reason}"));
            }
        }
    }

    pub fn set(&mut self, path: &str, value: Value, reason: &str) {
        let before = std::mem::replace(self.slot(path), value.clone());
        self.note(path, &before, &value, reason);
    }

    /// Takes the objects that this empties with it, since v1beta2 refuses empty ones.
    pub fn remove(&mut self, path: &str, reason: &str) {
        let before = self.get(path).clone();
        self.note(path, &before, &Value::Null, reason);
        prune(&mut self.spec, path);
    }

    pub fn remove_files(&mut self, is_unwanted: impl Fn(&str) -> bool, reason: &str) {
        const FILES: &str = "kubeadmConfigSpec.files";
        let files = items(self.get(FILES)).iter().cloned();
        let (unwanted, kept): (Vec<_>, Vec<_>) = files.partition(|file| is_unwanted(text(&file["path"])));
        for file in unwanted {
            self.note(&format!("{FILES}[{}]", text(&file["path"])), &file, &Value::Null, reason);
        }
        prune(&mut self.spec, FILES);
        self.extend(FILES, kept);
    }

    pub fn extend(&mut self, path: &str, more: impl IntoIterator<Item = Value>) {
        let list: Vec<_> = items(self.get(path)).iter().cloned().chain(more).collect();
        if !list.is_empty() {
            *self.slot(path) = list.into();
        }
    }

    /// Flags are a map in v1beta1, and a list of names and values in v1beta2. `None` removes one.
    pub fn set_flag(&mut self, path: &str, name: &str, value: Option<&str>, reason: &str) {
        let (flags, after) = (self.get(path).clone(), json!(value));
        let (before, changed) = match self.api {
            ApiVersion::V1beta1 => {
                let mut map = flags.as_object().cloned().unwrap_or_default();
                let before = if value.is_some() { map.insert(name.into(), after.clone()) } else { map.remove(name) };
                (before, (!map.is_empty()).then(|| map.into()))
            }
            ApiVersion::V1beta2 => {
                let (old, mut list): (Vec<_>, Vec<_>) =
                    items(&flags).iter().cloned().partition(|flag| flag["name"] == name);
                list.extend(value.map(|value| json!({"name": name, "value": value})));
                (old.last().map(|flag| flag["value"].clone()), (!list.is_empty()).then(|| list.into()))
            }
        };
        self.note(&format!("{path}.{name}"), &before.unwrap_or_default(), &after, reason);
        match changed {
            Some(flags) => *self.slot(path) = flags,
            None => prune(&mut self.spec, path),
        }
    }
}

fn prune(value: &mut Value, path: &str) {
    let Some(fields) = value.as_object_mut() else { return };
    let (field, rest) = path.split_once('.').map_or((path, None), |(field, rest)| (field, Some(rest)));
    if let (Some(inner), Some(rest)) = (fields.get_mut(field), rest) {
        prune(inner, rest);
        if inner.as_object().is_none_or(|left| !left.is_empty()) {
            return;
        }
    }
    fields.shift_remove(field);
}
