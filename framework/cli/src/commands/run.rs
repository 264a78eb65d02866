//! `rollcage run`.

use std::path::PathBuf;

use rollcage_lab::engine::Engine;
use rollcage_lab::images::Cache;
use rollcage_lab::runs::Runs;

use super::image;
use crate::exit::{Exit, Failure, Outcome, watch_signals};
use crate::output::{OutputFolder, note, say, say_totals, say_verdict};
use crate::runner::Runner;
use crate::selection::{Filters, select};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, folders of them, or built-in scenarios and suites by name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filters: Filters,
    /// The output folder [default: reports/DATE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Leave each cluster running afterwards, until `rollcage clean`
    #[arg(long)]
    keep: bool,
    /// Say what would be run, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// Check the input and build the images, and start nothing
    #[arg(long)]
    images_only: bool,
}

pub async fn run(arguments: Arguments) -> Outcome {
    let scenarios: Vec<_> =
        select(&arguments.paths, &arguments.filters)?.into_iter().map(|selected| selected.scenario).collect();
    let out = OutputFolder::check(
        arguments.out.unwrap_or_else(default_folder),
        scenarios.iter().map(|scenario| &*scenario.name),
    )?;
    if arguments.dry_run {
        for scenario in &scenarios {
            say(&rollcage_report::plan(scenario, &rollcage_drivers::build(&scenario.rollout).shortened_timeouts()));
        }
        return Ok(Exit::AsExpected);
    }

    // The engine comes first, so that nobody waits for images that could not be used.
    let engine = if arguments.images_only { None } else { Some(Engine::connect().await?) };
    let (cache, interrupt) = (Cache::open()?, watch_signals()?);
    let mut image_sets = Vec::new();
    for scenario in &scenarios {
        image_sets.push(image::build(&cache, &scenario.releases(), &interrupt).await?);
    }
    let Some(engine) = engine else { return Ok(Exit::AsExpected) };

    let runner = Runner { engine, runs: Runs::open(cache.root())?, keep: arguments.keep, interrupt: interrupt.clone() };
    let (mut verdicts, mut trouble) = (Vec::new(), Vec::new());
    // Once interrupted, each remaining scenario ends at once, and so is reported as not run to its end.
    for (position, (scenario, images)) in scenarios.iter().zip(image_sets).enumerate() {
        note(&format!(
            "{}Scenario {} of {}: {}",
            if position > 0 { "\n" } else { "" },
            position + 1,
            scenarios.len(),
            scenario.name
        ));
        let (verdict, errors) = runner.run(scenario, images, &out.0.join(&*scenario.name)).await?;
        say_verdict(&verdict);
        verdicts.push(verdict);
        trouble.extend(errors);
    }
    say_totals(&verdicts);
    trouble.extend(out.write_reports(&verdicts).err());
    say(&format!("Reports are in {}: junit.xml, result.json, and each scenario's history and logs.", out.0.display()));

    let broken = trouble.into_iter().map(|error| Failure::from(error).report()).last();
    Ok(match Exit::of(&verdicts) {
        _ if interrupt.is_cancelled() => Exit::Interrupted,
        Exit::Failed => Exit::Failed,
        exit => broken.unwrap_or(exit),
    })
}

fn default_folder() -> PathBuf {
    let stamp = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string();
    let names = std::iter::once(stamp.clone()).chain((2..).map(|number| format!("{stamp}-{number}")));
    names.map(|name| PathBuf::from("reports").join(name)).find(|path| !path.exists()).expect("the names never run out")
}
