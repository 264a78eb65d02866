//! Where results go: the terminal and the output folder.

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use rollcage_judge::Verdict;
use rollcage_report::{Repeats, details, headline, printable, repeats};

use crate::exit::Failure;

pub const HISTORY: &str = "history.jsonl";
const REPORTS: [&str; 2] = ["result.json", "junit.xml"];

/// Prints a result. A closed pipe must not stop a run before it cleans up, so errors are dropped.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(text));
}

/// Prints progress or an error.
pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

pub fn say_verdict(verdict: &Verdict) {
    say(&format!("\n{}\n{}", details(verdict), headline(verdict)));
}

/// Repeats the verdicts of several scenarios together.
pub fn say_totals(verdicts: &[Verdict]) {
    if verdicts.len() > 1 {
        say("");
        verdicts.iter().for_each(|verdict| say(&headline(verdict)));
        for Repeats { name, passed, runs } in repeats(verdicts) {
            say(&format!("{name}: {passed} of {runs} runs passed."));
        }
        let passed = verdicts.iter().filter(|verdict| verdict.passed).count();
        say(&format!("{passed} of {} passed.", verdicts.len()));
    }
}

/// Judges the history in a scenario's folder.
pub fn judge_folder(folder: &Path) -> anyhow::Result<Verdict> {
    let path = folder.join(HISTORY);
    let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let (_, verdict) =
        rollcage_judge::judge(BufReader::new(file)).map_err(|error| anyhow::anyhow!("{}:{error}", path.display()))?;
    Ok(verdict)
}

pub struct OutputFolder(pub PathBuf);

impl OutputFolder {
    /// Refuses a folder in which writing these scenarios would overwrite anything.
    pub fn check<'a>(path: PathBuf, scenarios: impl Iterator<Item = &'a str>) -> Result<Self, Failure> {
        if path.ancestors().find(|ancestor| ancestor.exists()).is_some_and(|existing| !existing.is_dir()) {
            return Err(Failure::bad_input(format!("{}: a file is in the way of the output folder", path.display())));
        }
        match scenarios.chain(REPORTS).map(|name| path.join(name)).find(|taken| taken.exists()) {
            Some(taken) => Err(Failure::bad_input(format!(
                "{} exists, and is never overwritten; choose another --out",
                taken.display()
            ))),
            None => Ok(Self(path)),
        }
    }

    pub fn write_reports(&self, verdicts: &[Verdict]) -> anyhow::Result<()> {
        let contents = [rollcage_report::result_json(verdicts).into_bytes(), rollcage_report::junit(verdicts)];
        for (name, content) in REPORTS.into_iter().zip(contents) {
            // Renamed into place, so that CI never reads half a report.
            let (draft, path) = (self.0.join(format!(".{name}")), self.0.join(name));
            let written = fs::create_dir_all(&self.0)
                .and_then(|()| fs::write(&draft, content))
                .and_then(|()| fs::rename(&draft, &path));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}
