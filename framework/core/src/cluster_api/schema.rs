//! Holds a user's object against its CustomResourceDefinition, as the API server would when it is applied.

use serde_json::Value;

use super::items;
use super::own_cluster::title;
use super::variables::is_unfilled;

/// Each field that the definitions do not know, or that has the wrong type. A run fills in those that are missing.
pub fn mistakes(object: &Value, definitions: &[Value]) -> Vec<String> {
    let version = object["apiVersion"].as_str().and_then(|written| written.rsplit('/').next());
    let definition = definitions.iter().find(|definition| definition["spec"]["names"]["kind"] == object["kind"]);
    let versions = definition.map(|definition| items(&definition["spec"]["versions"])).unwrap_or_default();
    let Some(served) = versions.iter().find(|served| served["name"].as_str() == version && served["served"] == true)
    else {
        return vec![format!(
            "{}: this Cluster API has no such kind in {}",
            title(object),
            version.unwrap_or_default()
        )];
    };
    let mut found = Vec::new();
    check(object, &served["schema"]["openAPIV3Schema"], "", &mut found);
    found.into_iter().map(|mistake| format!("{}: {mistake}", title(object))).collect()
}

fn check(value: &Value, schema: &Value, path: &str, found: &mut Vec<String>) {
    let (fits, wanted) = match schema["type"].as_str().unwrap_or_default() {
        "object" => (value.is_object(), "a map"),
        "array" => (value.is_array(), "a list"),
        "string" => (value.is_string(), "text; quote it"),
        "integer" => (value.is_i64(), "a whole number"),
        "boolean" => (value.is_boolean(), "true or false"),
        _ => return,
    };
    let choices = items(&schema["enum"]);
    match value {
        Value::Null => {}
        Value::String(text) if is_unfilled(text) => {}
        _ if !fits => found.push(format!("{path} must be {wanted}")),
        _ if !choices.is_empty() && !choices.contains(value) => {
            found.push(format!("{path} must be one of {}", schema["enum"]))
        }
        Value::Array(list) => {
            list.iter().zip(0..).for_each(|(item, at)| check(item, &schema["items"], &format!("{path}[{at}]"), found))
        }
        Value::Object(fields) => {
            let known = schema["properties"].as_object();
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                let path = path.trim_start_matches('.');
                match known {
                    None => check(field, &schema["additionalProperties"], path, found),
                    Some(known) if known.contains_key(name) => check(field, &known[name], path, found),
                    Some(_) if schema["x-kubernetes-preserve-unknown-fields"] == true => {}
                    Some(known) => {
                        let hint = crate::text::closest(name, known.keys().map(String::as_str));
                        let hint = hint.map(|known| format!("; did you mean `{known}`?")).unwrap_or_default();
                        found.push(format!("there is no field {path}{hint}"));
                    }
                }
            }
        }
        _ => {}
    }
}
