//! A run's identity: labels on all that it makes, and a lock that shows it is alive.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::PathBuf;

use crate::journal::Journal;

pub(crate) const RUN_LABEL: &str = "io.rollcage.run";
/// Runs from another host or cache keep their locks elsewhere, so their life cannot be checked from here.
pub(crate) const OWNER_LABEL: &str = "io.rollcage.owner";

pub struct Run {
    pub id: String,
    pub journal: Journal,
    pub(crate) owner: String,
    pub(crate) lock_path: PathBuf,
    pub(crate) _lock: File,
}

impl Run {
    pub const LABELS: [&str; 2] = [RUN_LABEL, OWNER_LABEL];

    pub fn labels(&self) -> HashMap<String, String> {
        HashMap::from([(RUN_LABEL.into(), self.id.clone()), (OWNER_LABEL.into(), self.owner.clone())])
    }

    pub fn selector(&self) -> String {
        selector(&self.id)
    }

    pub fn network(&self) -> String {
        format!("rollcage-{}", self.id)
    }

    pub fn container(&self, name: &str) -> String {
        format!("rollcage-{}-{name}", self.id)
    }
}

pub fn selector(id: &str) -> String {
    format!("{RUN_LABEL}={id}")
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.lock_path);
    }
}
