//! `rollcage judge`.

use std::path::PathBuf;

use crate::exit::{Exit, Failure, Outcome};
use crate::output::{HISTORY, OutputFolder, judge_folder, say_totals, say_verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// A run's output folder, or one scenario's folder in it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write result.json and junit.xml to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let root = &arguments.folder;
    let out = arguments.out.clone().map(|out| OutputFolder::check(out, std::iter::empty())).transpose()?;
    let mut folders = vec![root.clone()];
    if !root.join(HISTORY).exists() {
        let entries = root.read_dir().map_err(|error| Failure::bad_input(format!("{}: {error}", root.display())))?;
        // A scenario's folder that has lost its history is an error, and must not drop out of the verdict.
        let is_scenario = |folder: &PathBuf| folder.join(HISTORY).exists() || folder.join("scenario.yaml").exists();
        folders = entries.flatten().map(|entry| entry.path()).filter(is_scenario).collect();
        folders.sort();
    }
    if folders.is_empty() {
        return Err(Failure::bad_input(format!("{}: no {HISTORY} here, or one folder down", root.display())));
    }

    let verdicts = folders.iter().map(|folder| judge_folder(folder)).collect::<Result<Vec<_>, _>>();
    let verdicts = verdicts.map_err(|error| Failure::bad_input(format!("{error:#}")))?;
    verdicts.iter().for_each(say_verdict);
    say_totals(&verdicts);
    if let Some(out) = out {
        out.write_reports(&verdicts)?;
    }
    Ok(Exit::of(&verdicts))
}
