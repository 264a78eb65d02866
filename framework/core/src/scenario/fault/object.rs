//! `object`: applies or deletes API objects, and puts them back when it is healed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Act, Effect, FaultKind, FaultReview, Part};
use crate::scenario::trigger::Role;
use crate::text::Text;

/// As kubectl takes them. What goes with one of these could not be put back.
const HOLD_OTHERS: [&str; 7] =
    ["namespace", "namespaces", "ns", "customresourcedefinition", "customresourcedefinitions", "crd", "crds"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum ObjectFault {
    /// A file or a folder of manifests.
    Apply(Text),
    Delete(ObjectName),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ObjectName {
    pub kind: Text,
    pub name: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Text>,
}

impl FaultKind for ObjectFault {
    fn effect(&self) -> Effect {
        Effect::new(Act::Refuse, &[Part::Requests])
    }

    fn detail(&self) -> String {
        match self {
            Self::Apply(path) => format!("apply {path}"),
            Self::Delete(ObjectName { kind, name, .. }) => format!("delete {kind} {name}"),
        }
    }

    fn default_target(&self) -> Option<Role> {
        Some(Role::Cluster)
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        let Self::Delete(ObjectName { kind, name, namespace }) = self else { return };
        for (field, word) in [("kind", Some(kind)), ("name", Some(name)), ("namespace", namespace.as_ref())] {
            let is_one = |word: &Text| word.starts_with(char::is_alphanumeric) && !word.contains([' ', ',', '/']);
            review.require(word.is_none_or(is_one), &format!("delete.{field}"), "give one name");
        }
        let bare = kind.split('.').next().unwrap_or_default().to_lowercase();
        let rule = "this takes other objects with it, which healing could not put back";
        review.require(!HOLD_OTHERS.contains(&&*bare), "delete.kind", rule);
    }
}
