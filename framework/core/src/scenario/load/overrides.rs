//! `--set KEY=VALUE`.

use std::str::FromStr;

use serde_json::Value;

use super::document::{Document, Origin};

const DEEPEST: usize = 32;

/// A dotted path, with list positions counted from 0, and a YAML value to put there.
#[derive(Debug, Clone)]
pub struct Override {
    pub(super) origin: Origin,
    path: Vec<String>,
    value: Value,
    /// Whether it leaves alone a field that has a value.
    is_default: bool,
}

impl FromStr for Override {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (key, value) = written.split_once('=').ok_or("expected KEY=VALUE, as in rollout.to.version=1.34.3")?;
        if value.trim().is_empty() {
            return Err(format!(
                "`{key}` is given no value; is a variable not set? Write `null` to take a setting away"
            ));
        }
        let value = Document::parse(value).map_err(|(_, cause)| format!("the value is read as YAML: {cause}"))?.value;
        Self::new(key, value, Origin::Flag(written.into()))
    }
}

impl Override {
    pub(super) fn new(key: &str, value: Value, origin: Origin) -> Result<Self, String> {
        let path: Vec<_> = key.replace('[', ".").replace(']', "").split('.').map(str::to_owned).collect();
        if path.len() > DEEPEST || path.iter().any(String::is_empty) {
            return Err(format!("`{key:.200}` is not a field's path, such as faults.0.when.nth"));
        }
        Ok(Self { origin, path, value, is_default: false })
    }

    pub fn unless_given(self) -> Self {
        Self { is_default: true, ..self }
    }

    /// As it was written after `--set`.
    pub fn flag(&self) -> Option<&str> {
        if let Origin::Flag(written) = &self.origin { Some(written) } else { None }
    }

    pub(super) fn is_of_matrix(&self) -> bool {
        self.path[0] == "matrix"
    }

    /// Whether it replaces all that the other sets.
    pub(super) fn covers(&self, other: &Self) -> bool {
        !self.is_default && other.path.starts_with(&self.path)
    }

    pub(super) fn apply(&self, document: &mut Document) -> Result<(), String> {
        if self.is_default && !self.path.iter().fold(&document.value, |value, field| &value[field]).is_null() {
            return Ok(());
        }
        let mut place = &mut document.value;
        // The first field that this override adds or replaces answers for all that is inside it.
        let mut owned = self.path.len();
        for (depth, segment) in self.path.iter().enumerate() {
            let parent = self.path[..depth].join(".");
            if place.is_null() {
                *place = Value::Object(Default::default());
            }
            place = match place {
                Value::Object(fields) => {
                    if !fields.contains_key(segment) {
                        owned = owned.min(depth + 1);
                    }
                    fields.entry(segment).or_insert(Value::Null)
                }
                Value::Array(items) => {
                    let refusal = format!("`{parent}` has no item `{segment}`; it has {}, counted from 0", items.len());
                    segment.parse().ok().and_then(|index: usize| items.get_mut(index)).ok_or(refusal)?
                }
                _ => return Err(format!("`{parent}` is a single value and has no field `{segment}`")),
            };
        }
        // Further in, a name may be the user's own, such as a flag's, and only one that is there can be taken away.
        let takes_away = self.value.is_null() && (self.path.len() <= 2 || !place.is_null());
        *place = self.value.clone();
        document.set_origin(&self.path[..owned].join("."), self.origin.clone());
        document.taken_away.extend(takes_away.then(|| self.path.join(".")));
        Ok(())
    }
}
