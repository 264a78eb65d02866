//! Decodes plain values as a scenario, and words the errors for people.

use std::collections::BTreeSet;

use serde_json::Value;
use serde_path_to_error::Segment;

use crate::scenario::Scenario;

const MOST_MISTAKES: usize = 50;

/// Returns the scenario, or each mistake with the dotted path of its field.
///
/// serde stops at its first error, so each bad field is set aside and decoding starts again.
pub fn scenario(mut value: Value, taken_away: &BTreeSet<String>) -> (Option<Scenario>, Vec<(String, String)>) {
    if !value.is_object() {
        return (
            None,
            vec![(String::new(), "expected a scenario, which starts with `apiVersion: rollcage/v1`".into())],
        );
    }
    let mut mistakes: Vec<(String, String)> = Vec::new();
    while mistakes.len() < MOST_MISTAKES {
        let error = match serde_path_to_error::deserialize::<_, Scenario>(&value) {
            Ok(scenario) => return (mistakes.is_empty().then_some(scenario), mistakes),
            Err(error) => error,
        };
        let path: Vec<String> = error.path().iter().filter_map(segment_name).collect();
        let (field, message) = (path.join("."), error.inner().to_string());
        let inside = if field.is_empty() { String::new() } else { format!("{field}.") };
        let echoes_earlier = mistakes.iter().any(|(earlier, _)| earlier.starts_with(&inside) || *earlier == field);
        // Where `null` has no meaning of its own, it asks for the default.
        let wants_default = taken_away.contains(&field) && !message.starts_with("unknown field");
        if !echoes_earlier && !wants_default {
            mistakes.push((field, explain(&path, &message)));
        }
        if !set_aside(&mut value, &path) {
            break;
        }
    }
    (None, mistakes)
}

fn segment_name(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(index.to_string()),
        Segment::Map { key } => Some(key.clone()),
        Segment::Enum { variant } => Some(variant.clone()),
        Segment::Unknown => None,
    }
}

/// Removes a field. A fault is swapped for a sound one instead, so that later ones keep their positions.
fn set_aside(value: &mut Value, path: &[String]) -> bool {
    match (value, path) {
        (Value::Object(fields), [list, index]) if list == "faults" => {
            let fault = index.parse().ok().and_then(|index: usize| fields.get_mut(list)?.get_mut(index));
            fault.map(|fault| *fault = serde_json::json!({"inject": {"vip": {}}})).is_some()
        }
        (Value::Object(fields), [list, index, rest @ ..]) if list == "faults" => {
            let fault = index.parse().ok().and_then(|index: usize| fields.get_mut(list)?.get_mut(index));
            fault.is_some_and(|fault| set_aside(fault, rest))
        }
        (Value::Object(fields), [name, rest @ ..]) => {
            let removed_inside = fields.get_mut(name).is_some_and(|inner| set_aside(inner, rest));
            removed_inside || fields.shift_remove(name).is_some()
        }
        _ => false,
    }
}

fn explain(path: &[String], message: &str) -> String {
    let mut named = path.iter().rev().map(String::as_str).filter(|segment| segment.parse::<usize>().is_err());
    let last = named.next().unwrap_or_default();
    if message.starts_with("unknown ") {
        let mut quoted = message.split('`').skip(1).step_by(2);
        let unknown = quoted.next().unwrap_or_default();
        let message = message.replacen("unknown variant", "unknown value", 1);
        return match crate::text::closest(unknown, quoted) {
            Some(known) => {
                format!("{}; did you mean `{known}`?", message.split(", expected").next().unwrap_or_default())
            }
            None => message,
        };
    }
    let wants_one_key = message.contains("a single key") || message.contains("expected string or map");
    match last {
        "inject" if wants_one_key || message.contains("unit variant") => {
            "give exactly one fault with its fields, as in `vip: {mode: failover}`".into()
        }
        _ if message.contains("null") && named.next().is_some_and(|field| field.ends_with("Args")) => {
            "this flag has no value; if it is the rest of one with a comma, quote that whole value".into()
        }
        "object" if wants_one_key => "give exactly one of `apply` and `delete`".into(),
        "badConfig" if wants_one_key => {
            "give exactly one of `preKubeadmCommand`, `apiServerArgs`, `kubeletConfig` and `file`".into()
        }
        _ => in_plain_words(message),
    }
}

fn in_plain_words(message: &str) -> String {
    let Some((found, expected)) = message.split_once(", expected ") else { return message.to_owned() };
    let found = found.trim_start_matches("invalid type: ").trim_start_matches("invalid value: ");
    let expected = match expected {
        "u32" | "usize" => "a whole number",
        "a sequence" => "a list",
        "a boolean" => "true or false",
        "string or map" | "map with a single key" => "one word",
        structure if structure.starts_with("struct ") => "a map of fields",
        other => other,
    };
    format!("expected {expected}, found {}", if found == "sequence" { "a list" } else { found })
}
