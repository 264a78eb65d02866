//! `matrix`: crosses values of any fields into cells, each a scenario of its own.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Override;
use super::document::{Document, join};

const MOST_CELLS: usize = 256;

/// A scenario's place in a matrix.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    /// The name in the file.
    pub of: String,
    /// Each axis, and the name of the cell's value on it.
    pub values: Vec<(String, String)>,
}

impl Cell {
    pub fn name(&self) -> String {
        let plain = |label: &str| label.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "_");
        self.values.iter().fold(self.of.clone(), |name, (_, label)| format!("{name}-{}", plain(label)))
    }

    /// Fields of `entry` that are no axis are not conditions.
    fn matches(&self, entry: &Map<String, Value>) -> bool {
        let allows = |wanted: &Value, label: &String| match wanted {
            Value::Array(any) => any.iter().any(|one| scalar(one).as_ref() == Some(label)),
            one => scalar(one).as_ref() == Some(label),
        };
        self.values.iter().all(|(axis, label)| entry.get(axis).is_none_or(|wanted| allows(wanted, label)))
    }
}

pub(super) struct Variant {
    pub cell: Cell,
    pub changes: Vec<Override>,
}

/// The dotted path of a field, and what is wrong with it.
type Mistake = (String, String);

/// `flags` are the `--set`s, which must leave the axes alone.
pub(super) fn expand(document: &Document, flags: &[&Override]) -> Result<Vec<Variant>, Mistake> {
    let refuse = |cause: &str| ("matrix".to_owned(), cause.to_owned());
    let fields = document.value["matrix"].as_object().ok_or(refuse("expected lists of values, by field path"))?;
    let axes: Vec<_> = fields.iter().filter(|(key, _)| !["exclude", "include"].contains(&key.as_str())).collect();
    if axes.is_empty() {
        return Err(refuse("there is no axis; give one, as in `cluster.endpoint: [vip, proxy]`"));
    }
    let of = scalar(&document.value["name"]).unwrap_or_default();
    let mut variants = vec![Variant { cell: Cell { of, values: Vec::new() }, changes: Vec::new() }];
    for (axis, values) in axes {
        let (path, choices) = (join("matrix", axis), choices(document, axis, values)?);
        if choices.iter().flat_map(|(_, changes)| changes).any(|change| flags.iter().any(|flag| flag.covers(change))) {
            return Err((path, "a --set would overwrite this axis; pick cells with --only".into()));
        }
        if variants.len().saturating_mul(choices.len()) > MOST_CELLS {
            return Err((path, format!("this makes more than {MOST_CELLS} cells, before any exclusion")));
        }
        let extend = |Variant { cell, changes }: &Variant, (label, more): &(String, Vec<Override>)| Variant {
            cell: Cell { of: cell.of.clone(), values: [&cell.values[..], &[(axis.clone(), label.clone())]].concat() },
            changes: [&changes[..], more].concat(),
        };
        variants = variants.iter().flat_map(|variant| choices.iter().map(|choice| extend(variant, choice))).collect();
    }

    let is_axis = |key: &String| fields.contains_key(key);
    let exclusions = entries(fields, "exclude", &variants)?;
    for (path, entry) in &exclusions {
        if let Some(key) = entry.keys().find(|key| !is_axis(key)) {
            return Err((join(path, key), "this is not an axis".into()));
        }
    }
    variants.retain(|variant| !exclusions.iter().any(|(_, entry)| variant.cell.matches(entry)));
    for (path, entry) in entries(fields, "include", &variants)? {
        let changes = changes(document, &path, entry.iter().filter(|(key, _)| !is_axis(key)))?;
        if changes.is_empty() {
            return Err((
                path,
                "this sets nothing; `include` gives cells fields of their own, such as `expect`".into(),
            ));
        }
        let matching = variants.iter_mut().filter(|variant| variant.cell.matches(entry));
        matching.for_each(|variant| variant.changes.extend(changes.clone()));
    }
    if variants.is_empty() { Err(refuse("every cell is excluded")) } else { Ok(variants) }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Object(_) => None,
        other => Some(other.to_string()),
    }
}

/// A list holds values of one field. A map holds named sets of fields.
fn choices(document: &Document, axis: &str, values: &Value) -> Result<Vec<(String, Vec<Override>)>, Mistake> {
    let path = join("matrix", axis);
    let of_field = |(index, value): (usize, &Value)| {
        let place = join(&path, index);
        let change = Override::new(axis, value.clone(), document.origin_of(&place).clone());
        Ok((scalar(value).unwrap_or((index + 1).to_string()), vec![change.map_err(|cause| (place, cause))?]))
    };
    let named = |(label, fields): (&String, &Value)| {
        let place = join(&path, label);
        let fields = fields.as_object().ok_or((place.clone(), "expected values by field path, or {}".into()))?;
        Ok((label.clone(), changes(document, &place, fields.iter())?))
    };
    match values {
        Value::Array(values) if !values.is_empty() => values.iter().enumerate().map(of_field).collect(),
        Value::Object(sets) if !sets.is_empty() => sets.iter().map(named).collect(),
        _ => Err((path, "expected a list of values, or named sets of fields".into())),
    }
}

fn changes<'a>(
    document: &Document,
    path: &str,
    fields: impl Iterator<Item = (&'a String, &'a Value)>,
) -> Result<Vec<Override>, Mistake> {
    let change = |(key, value): (&String, &Value)| {
        let place = join(path, key);
        Override::new(key, value.clone(), document.origin_of(&place).clone()).map_err(|cause| (place, cause))
    };
    fields.map(change).collect()
}

type Entry<'a> = (String, &'a Map<String, Value>);

/// An entry that matches no cell holds a typo, and would leave a cell with the wrong expectation.
fn entries<'a>(fields: &'a Map<String, Value>, list: &str, variants: &[Variant]) -> Result<Vec<Entry<'a>>, Mistake> {
    let (path, Some(entries)) = (join("matrix", list), fields.get(list)) else { return Ok(Vec::new()) };
    let entry = |(index, entry): (usize, &'a Value)| match entry.as_object() {
        Some(entry) if variants.iter().any(|variant| variant.cell.matches(entry)) => Ok((join(&path, index), entry)),
        Some(_) => Err((join(&path, index), "this matches no cell".into())),
        None => Err((join(&path, index), "expected values by axis".into())),
    };
    entries.as_array().ok_or((path.clone(), "expected a list".into()))?.iter().enumerate().map(entry).collect()
}
