//! `files`: what is put on every machine, and mounted into the components that need it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attachments::Attachments;
use crate::machine::Program;
use crate::text::Text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct File {
    pub path: Text,
    /// A file beside the scenario.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mount_in: Vec<Program>,
}

/// One as a machine has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MachineFile {
    /// Empty in a scenario that was read back from a history.
    #[serde(skip)]
    pub content: String,
    pub mount_in: Vec<Program>,
}

impl File {
    pub(super) fn placed(&self, attachments: &Attachments) -> (String, MachineFile) {
        let attached = || attachments.get(self.from.as_ref()?)?.get("").cloned();
        let content = self.content.as_ref().map(ToString::to_string).or_else(attached).unwrap_or_default();
        (self.path.to_string(), MachineFile { content, mount_in: self.mount_in.clone() })
    }
}

/// Why Rollcage may not write at this path of a machine, if it may not.
pub(super) fn path_refusal(path: &str) -> Option<&'static str> {
    let top = path.split('/').find(|part| !["", "."].contains(part));
    if !path.starts_with('/') || path.ends_with('/') || path.contains(char::is_control) {
        Some("must be the absolute path of a file")
    } else if matches!(top, Some("proc" | "sys" | "dev")) || path.split('/').any(|part| part == "..") {
        Some("must not hold `..` or lie under /proc, /sys or /dev, which machines share with the host")
    } else {
        None
    }
}
