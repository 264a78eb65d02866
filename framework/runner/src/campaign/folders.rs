//! Finds the runs in an output folder, and holds each against what was planned.

use std::path::{Path, PathBuf};

use rollcage_judge::Verdict;
use walkdir::WalkDir;

use super::Campaign;
use crate::failure::Failure;
use crate::layout::{self, HISTORY, NO_FAULT, SCENARIO, SPLIT};
use crate::saved::{Saved, judge_folder, judge_with_header};

/// A run that cannot be read, or is not the one that was planned, never passes and holds up no other's report.
pub fn open_run(folder: PathBuf, campaign: Option<&Campaign>) -> Saved {
    let label = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let judged = judge_with_header(&folder).map_err(|error| format!("{error:#}"));
    let own =
        |(header, verdict)| campaign.and_then(|campaign| campaign.disowns(&label, &header)).map_or(Ok(verdict), Err);
    match judged.and_then(own) {
        Ok(verdict) => Saved { verdict, folder: Some(folder) },
        Err(doubt) => {
            let verdict = match campaign.and_then(|campaign| campaign.planned(&label)) {
                Some(planned) => planned.absent(doubt),
                None => Verdict::absent(label, None, None, doubt),
            };
            Saved { verdict, folder: None }
        }
    }
}

/// Judges every run in an output folder, or the one in a scenario's folder.
pub fn judge_all(root: &Path) -> Result<(Vec<Saved>, Option<Campaign>), Failure> {
    let bad = |error: anyhow::Error| Failure::bad_input(format!("{error:#}"));
    let campaign = Campaign::read(root).map_err(bad)?;
    if root.join(HISTORY).symlink_metadata().is_ok() {
        return Ok((vec![Saved { verdict: judge_folder(root).map_err(bad)?, folder: Some(root.into()) }], campaign));
    }
    let entries =
        root.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>());
    let mut folders = entries.map_err(|error| Failure::bad_input(format!("{}: {error}", root.display())))?;
    // The faults of a sweep's split runs have had runs of their own.
    let is_split = |folder: &Path| campaign.is_none() && folder.ends_with(SPLIT) && root.join(NO_FAULT).exists();
    folders.retain(|folder| may_hold_run(folder) && !is_split(folder));
    folders.sort();
    if campaign.is_none() && !folders.iter().any(|folder| folder.join(HISTORY).exists()) {
        return Err(Failure::bad_input(format!("{}: no {HISTORY} here, or one folder down", root.display())));
    }
    Ok((folders.into_iter().map(|folder| open_run(folder, campaign.as_ref())).collect(), campaign))
}

/// A run whose history is lost, packed, further down or out of reach must not drop out of the verdict.
fn may_hold_run(folder: &Path) -> bool {
    let is_sign = |name: &str| name.starts_with("history.") || [SCENARIO, "logs", layout::CAMPAIGN].contains(&name);
    let mut entries = WalkDir::new(folder).min_depth(1).max_depth(3).into_iter();
    let is_hidden = folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden
        && !folder.is_file()
        && entries.any(|entry| entry.map_or(true, |entry| is_sign(&entry.file_name().to_string_lossy())))
}
