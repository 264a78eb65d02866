//! Where results go: the terminal and the output folder.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use rollcage_judge::Verdict;
use rollcage_report::{Comparison, Repeats, details, headline, overall, printable, repeats};

use crate::campaign;
use crate::exit::Failure;
use crate::saved::{self, Saved};

const REPORTS: [&str; 4] = ["result.json", "junit.xml", "summary.md", "index.html"];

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
        say(&overall(verdicts).1);
    }
}

pub struct OutputFolder(pub PathBuf);

impl OutputFolder {
    /// A new folder in `$ARTIFACTS`, where CI servers such as Prow collect files, or else in `reports`.
    pub fn unused() -> PathBuf {
        let (parent, name) = match std::env::var_os("ARTIFACTS").filter(|folder| !folder.is_empty()) {
            Some(folder) => (PathBuf::from(folder), "rollcage".into()),
            None => ("reports".into(), jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string()),
        };
        let names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
        names.map(|name| parent.join(name)).find(|path| !path.exists()).expect("the names never run out")
    }

    /// Refuses a folder in which writing the reports and `others` would overwrite anything.
    pub fn check<'a>(path: PathBuf, others: impl Iterator<Item = &'a str>) -> Result<Self, Failure> {
        if path.ancestors().find(|ancestor| ancestor.exists()).is_some_and(|existing| !existing.is_dir()) {
            return Err(Failure::bad_input(format!("{}: a file is in the way of the output folder", path.display())));
        }
        let advice = if path.join(campaign::FILE).exists() { ", or go on with `run --resume`" } else { "" };
        match others.chain(REPORTS).map(|name| path.join(name)).find(|taken| taken.exists()) {
            Some(taken) => Err(Failure::bad_input(format!(
                "{} exists, and is never overwritten; choose another --out{advice}",
                taken.display()
            ))),
            None => Ok(Self(path)),
        }
    }

    /// Renamed into place, so that CI never reads half a file.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
        let (draft, path) = (self.0.join(format!(".{name}")), self.0.join(name));
        let written = fs::create_dir_all(&self.0)
            .and_then(|()| fs::write(&draft, content))
            .and_then(|()| fs::rename(&draft, &path));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn write_reports(&self, runs: &[Saved], comparison: Option<&Comparison>) -> anyhow::Result<()> {
        let (verdicts, [json, junit, summary, page]) = (saved::verdicts(runs), REPORTS);
        self.write(json, rollcage_report::result_json(&verdicts))?;
        self.write(junit, rollcage_report::junit(&verdicts))?;
        self.write(summary, rollcage_report::markdown(&verdicts, comparison))?;
        let evidence = runs.iter().map(|run| run.evidence(&self.0)).collect::<anyhow::Result<Vec<_>>>()?;
        self.write(page, rollcage_report::html(&verdicts, &evidence, comparison))?;
        say(&format!("The report is {}, beside {json}, {junit} and {summary}.", self.0.join(page).display()));
        Ok(())
    }
}
