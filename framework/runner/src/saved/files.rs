//! The files of a run that a page may link.

use std::path::Path;

use walkdir::WalkDir;

use crate::layout::{HISTORY, OWN_LOG, SCENARIO};

pub const TOOL_LOG: &str = "logs/tool/tool.log";

/// Those that exist, as paths from the run's folder.
pub fn list(folder: &Path) -> Vec<String> {
    let own = [SCENARIO, HISTORY, OWN_LOG].into_iter().filter(|name| folder.join(name).is_file()).map(String::from);
    let entries = WalkDir::new(folder.join("logs")).sort_by_file_name().into_iter().flatten();
    let logs = entries
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned()));
    own.chain(logs).collect()
}
