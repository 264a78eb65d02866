//! The JSON Schema of a scenario file. It knows the shape of each field, and not which fields go together.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::trigger::UntilEvent;
use super::{Percent, Role, Scenario, Size, Target, Text, Until};
use crate::release::Version;
use crate::time::Period;

/// In draft 7, which editors know best.
pub fn schema() -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Scenario>().to_value();
    schema["properties"]["matrix"] = json!({"type": "object", "description": "Lists of values by field path."});
    // A matrix may give these.
    schema["required"] = json!(["apiVersion", "kind", "name"]);
    schema["definitions"]["Cluster"]["required"] = json!([]);
    schema["if"] = json!({"required": ["matrix"]});
    schema["else"] = json!({"required": ["cluster", "rollout"], "properties": {"cluster": {"required": ["version"]}}});
    schema
}

pub(super) fn one_or_many<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()]})
}

/// For the types that read themselves from text.
macro_rules! describe {
    ($($type:ident: |$generator:pat_param| $schema:tt,)+) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )+};
}

describe! {
    Text: |_| {"type": ["string", "number", "boolean"]},
    Version: |_| {"type": "string", "pattern": r"^v?\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$"},
    Period: |_| {"type": "string", "pattern": r"^([0-9.]+ *[a-zA-Zµ]+ *)+$", "examples": ["90s", "1m30s"]},
    Size: |_| {"type": "string", "pattern": r"^\d+([GMK]i|[GMk])$"},
    Percent: |_| {"type": ["integer", "string"], "minimum": 1, "maximum": 100, "pattern": r"^\d+%?$"},
    Target: |types| {"anyOf": [types.subschema_for::<Role>(), {"type": "string", "pattern": r"^(cp|w|etcd)[1-9]\d*$"}]},
    Until: |types| {"anyOf": [{"const": "halted"}, types.subschema_for::<Period>(), types.subschema_for::<UntilEvent>()]},
}
