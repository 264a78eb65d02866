//! Reads what runs have left in their output folders.

mod excerpts;
mod files;
pub(crate) mod scrub;
mod subject;

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use rollcage_core::history::{self, Header, Record};
use rollcage_judge::Verdict;
use rollcage_report::{Differences, Earlier, Evidence, Timeline};

use crate::failure::Failure;
use crate::layout::{HISTORY, SCENARIO};
use crate::shell::shell_line;

/// A verdict, and the folder that it was reached from, unless the run never began.
pub struct Saved {
    pub verdict: Verdict,
    pub folder: Option<PathBuf>,
}

pub fn verdicts(runs: &[Saved]) -> Vec<Verdict> {
    runs.iter().map(|run| run.verdict.clone()).collect()
}

pub(crate) fn with_history<T>(folder: &Path, read: impl FnOnce(BufReader<File>) -> Result<T, String>) -> Result<T> {
    let path = folder.join(HISTORY);
    let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    read(BufReader::new(file)).map_err(|error| anyhow!("{}:{error}", path.display()))
}

/// Judges the history in a scenario's folder.
pub fn judge_folder(folder: &Path) -> Result<Verdict> {
    Ok(judge_with_header(folder)?.1)
}

/// The judge sees no files, so it is here that a run that did not pass is pointed to its tool's log.
pub(crate) fn judge_with_header(folder: &Path) -> Result<(Header, Verdict)> {
    let (header, mut verdict) = with_history(folder, rollcage_judge::judge)?;
    if !verdict.passed && folder.join(files::TOOL_LOG).is_file() {
        // From the output folder, so that it stays true when that is moved.
        verdict.remarks.push(format!("the tool's output is in {}/{}", verdict.label(), files::TOOL_LOG));
    }
    Ok((header, verdict))
}

pub fn header(folder: &Path) -> Result<Header> {
    with_history(folder, |file| Ok(history::read(file)?.0))
}

/// Shows `look` each record of a scenario's history, up to any damage.
pub fn replay<T>(
    folder: &Path,
    start: impl FnOnce(&Header) -> T,
    look: impl Fn(&mut T, &Record),
) -> Result<(Header, T)> {
    with_history(folder, |file| {
        let (header, records) = history::read(file)?;
        let mut state = start(&header);
        records.map_while(Result::ok).for_each(|record| look(&mut state, &record));
        Ok((header, state))
    })
}

/// Reads a `result.json`, or the one in a folder.
pub fn earlier(path: &Path) -> Result<Earlier, Failure> {
    let path = if path.is_dir() { path.join("result.json") } else { path.into() };
    let text = std::fs::read_to_string(&path).map_err(|error| error.to_string());
    text.and_then(|text| Earlier::read(&text))
        .map_err(|cause| Failure::bad_input(format!("{}: {cause}", path.display())))
}

impl Saved {
    /// For a page in the folder `page`.
    pub fn evidence(&self, page: &Path) -> Result<Option<Evidence>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let start = |header: &Header| (Timeline::new(header.scenario.clone()), Differences::default());
        let (header, (timeline, differences)) = replay(folder, start, |(timeline, differences), record| {
            timeline.observe(record);
            differences.observe(record);
        })?;
        let relative = pathdiff::diff_paths(folder.canonicalize()?, page.canonicalize()?).unwrap_or_default();
        let (files, started) = (files::list(folder), header.started_at.parse::<Timestamp>().ok());
        let scenario = Some(folder.join(SCENARIO)).filter(|file| file.is_file());
        let versions = [&header.goal.initial, &header.goal.desired];
        Ok(Some(Evidence {
            timeline,
            differences,
            started: started.map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string()),
            versions: versions.map(|cluster| cluster.machine.release.kubernetes.to_string()),
            folder: relative.to_string_lossy().into(),
            excerpts: started
                .map_or(Vec::new(), |time| excerpts::around(folder, &files, time, &self.verdict.violations)),
            files,
            command: header.command.or(scenario.map(|file| shell_line(["rollcage", "run", &file.to_string_lossy()]))),
        }))
    }
}
