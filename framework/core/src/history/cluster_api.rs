//! What Cluster API's own objects say.

use serde::{Deserialize, Serialize};

use crate::machine::MachineName;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MachineObject {
    /// The machine that was made for it.
    pub machine: Option<MachineName>,
    /// The Node that it names.
    pub node: Option<String>,
    pub version: String,
    pub phase: String,
    pub deleting: bool,
    #[serde(default, rename = "failureDomain", skip_serializing_if = "Option::is_none")]
    pub failure_domain: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    pub status: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
}
