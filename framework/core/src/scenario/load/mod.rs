//! Turns a file's text into a scenario: parse, override, decode, validate, resolve.

mod decode;
mod document;
mod overrides;
mod unbuilt;

use std::fmt;

use document::{Document, Origin};
pub use overrides::Override;

use super::{ReadPath, Scenario, attachments, cluster_api, kind, validate};
use crate::cluster_api::Lookup;

/// One reason that a scenario is refused.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// `file:line:column`, or the `--set` that gave the value.
    pub place: String,
    /// The dotted path of the field; empty for the file as a whole.
    pub field: String,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => write!(f, "{}: {}", self.place, self.cause),
            field => write!(f, "{}: {field}: {}", self.place, self.cause),
        }
    }
}

/// Loads a scenario that names no other file.
pub fn load(file: &str, text: &str, overrides: &[Override]) -> Result<Scenario, Vec<Problem>> {
    load_with(file, text, overrides, &|_| Err("no such file or folder".into()), &|_| None)
}

/// Loads the scenario in `text`. `file` only names it in problems.
pub fn load_with(
    file: &str,
    text: &str,
    overrides: &[Override],
    read: ReadPath<'_>,
    environment: Lookup<'_>,
) -> Result<Scenario, Vec<Problem>> {
    let problem = |origin: &Origin, field: String, cause: String| Problem { place: origin.place(file), field, cause };
    let mut document = Document::parse(text).map_err(|(origin, cause)| vec![problem(&origin, String::new(), cause)])?;
    for change in overrides {
        change.apply(&mut document).map_err(|cause| vec![problem(&change.origin(), String::new(), cause)])?;
    }

    let (scenario, mut mistakes) = decode::scenario(document.value.clone());
    match scenario {
        Some(mut scenario) => {
            scenario.aim_faults();
            mistakes = kind::attach(&mut scenario, &document.value["cluster"], read);
            mistakes.extend(attachments::attach(&mut scenario, read));
            mistakes.extend(cluster_api::attach(&mut scenario, read, environment));
            // A driver that is named may pass over the block, so that `--set` can move a scenario between drivers.
            let rollout = &document.value["rollout"];
            for (block, driver) in
                [("clusterApi", "cluster-api"), ("kubeadmUpgrade", "kubeadm-upgrade"), ("command", "exec")]
            {
                if rollout["driver"].is_null() && !rollout[block].is_null() {
                    mistakes.push((format!("rollout.{block}"), format!("this goes with `driver: {driver}`")));
                }
            }
            mistakes.extend(validate::mistakes(&scenario));
            if mistakes.is_empty() {
                scenario.resolve();
                return Ok(scenario);
            }
        }
        None => mistakes.sort_by_key(|(field, _)| document.origin_of(field).clone()),
    }
    Err(mistakes.into_iter().map(|(field, cause)| problem(document.origin_of(&field), field, cause)).collect())
}
