//! `rollcage validate`.

use std::path::PathBuf;

use crate::exit::{Exit, Outcome};
use crate::selection::{Filters, select};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, folders of them, or built-in scenarios and suites by name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(arguments: &Arguments) -> Outcome {
    for selected in select(&arguments.paths, &arguments.filters)? {
        say(&format!("{}: {} is valid", selected.source, selected.scenario.name));
        for remark in rollcage_drivers::remarks(&selected.scenario) {
            say(&format!("  {remark}"));
        }
    }
    Ok(Exit::AsExpected)
}
