//! The programs of one machine, as its process table and its static pod manifests show them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::machine::Program;

pub type Components = BTreeMap<Program, Component>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Component {
    /// Differs after every restart. Absent while no process exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// It is not frozen, and a controller manager or a scheduler has passed its own health check.
    pub healthy: bool,
    /// A digest of its static pod's manifest, without the lines that a fault has added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<String>,
}

/// The programs that run in `after` as another process than in `before`.
pub fn started<'a>(before: &'a Components, after: &'a Components) -> impl Iterator<Item = (Program, &'a Component)> {
    let is_new = |(program, now): &(&Program, &Component)| {
        now.process.is_some() && before.get(program).is_none_or(|then| then.process != now.process)
    };
    after.iter().filter(is_new).map(|(program, now)| (*program, now))
}
