//! `rollcage validate`.

use std::path::PathBuf;

use rollcage_runner::{Failure, Selected};
use serde_json::json;

use crate::arguments::Filters;
use crate::exit::{Exit, Outcome};
use crate::terminal::{note, say, say_json};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, folders of them, or built-in scenarios and suites by name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: Filters,
}

async fn select(arguments: &Arguments) -> Result<Vec<Selected>, Failure> {
    let (selection, mut problems) = (arguments.filters.select(&arguments.paths)?, Vec::new());
    for selected in &selection {
        match selected.schema_problems(&note).await {
            Ok(found) => problems.extend(found),
            // All else can be checked with no network.
            Err(error) => note(&format!(
                "{}: its objects are left for `run` to check, as Cluster API's definitions cannot be had: {error:#}",
                selected.source
            )),
        }
    }
    if problems.is_empty() { Ok(selection) } else { Err(Failure::BadInput(problems)) }
}

pub async fn run(arguments: &Arguments) -> Outcome {
    let selection = select(arguments).await;
    if arguments.json {
        let (selection, problems) = match selection {
            Err(Failure::BadInput(problems)) => (Vec::new(), problems),
            other => (other?, Vec::new()),
        };
        let describe = |Selected { source, scenario, .. }: &Selected| json!({"name": scenario.name, "source": source, "remarks": rollcage_drivers::remarks(scenario)});
        say_json(
            json!({"valid": problems.is_empty(), "scenarios": Vec::from_iter(selection.iter().map(describe)), "problems": problems}),
        );
        return Ok(if problems.is_empty() { Exit::AsExpected } else { Exit::BadInput });
    }
    for selected in selection? {
        say(&format!("{}: {} is valid", selected.source, selected.scenario.name));
        for remark in rollcage_drivers::remarks(&selected.scenario) {
            say(&format!("  {remark}"));
        }
    }
    Ok(Exit::AsExpected)
}
