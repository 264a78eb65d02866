//! `rollcage list`.

use std::path::PathBuf;

use crate::exit::{Exit, Outcome};
use crate::output::say;
use crate::selection::{Filters, select};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, folders or built-in suites; all built-in scenarios by default
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let rows: Vec<_> = (select(&arguments.paths, &arguments.filters)?.into_iter())
        .map(|selected| {
            let scenario = selected.scenario;
            let tags: Vec<_> = scenario.tags.iter().map(|tag| tag.0.as_str()).collect();
            let description =
                scenario.description.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
            (scenario.name.to_string(), tags.join(","), description)
        })
        .collect();
    let name_width = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or_default();
    let tags_width = rows.iter().map(|(_, tags, _)| tags.len()).max().unwrap_or_default();
    for (name, tags, description) in rows {
        say(format!("{name:name_width$}  {tags:tags_width$}  {description}").trim_end());
    }
    Ok(Exit::AsExpected)
}
