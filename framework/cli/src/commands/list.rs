//! `rollcage list`.

use std::path::PathBuf;

use rollcage_runner::{Failure, Selected};
use serde_json::json;

use crate::arguments::Filters;
use crate::exit::{Exit, Outcome};
use crate::terminal::{say, say_json};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, folders or built-in suites; all built-in scenarios by default
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Keep only scenarios whose file holds this text, such as an issue's number or an error message
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut selection = arguments.filters.read(&arguments.paths)?;
    if let Some(text) = &arguments.search {
        selection.retain(|selected| mentions(selected, text));
        if selection.is_empty() {
            return Err(Failure::bad_input(format!("nothing selected: no scenario mentions `{text}`")));
        }
    }
    if arguments.json {
        let describe = |Selected { source, scenario, .. }: &Selected| json!({"name": scenario.name, "source": source, "tags": scenario.tags, "description": scenario.description, "driver": scenario.rollout.driver});
        say_json(json!({"scenarios": Vec::from_iter(selection.iter().map(describe))}));
        return Ok(Exit::AsExpected);
    }
    let rows: Vec<_> = (selection.into_iter())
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

/// A whole line from a log also finds the scenario that expects a part of it.
fn mentions(selected: &Selected, text: &str) -> bool {
    let plain =
        |text: &str| text.split_whitespace().filter(|word| *word != "#").collect::<Vec<_>>().join(" ").to_lowercase();
    let wanted = plain(text);
    plain(&selected.text).contains(&wanted)
        || selected.scenario.expect.log.iter().any(|log| wanted.contains(&plain(log)))
}
