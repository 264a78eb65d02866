//! `rollcage run`.

use std::path::PathBuf;
use std::sync::Arc;

use rollcage_judge::label;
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
    /// Run each scenario this often, and say how many runs passed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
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
    let selection = select(&arguments.paths, &arguments.filters)?;
    let scenarios: Vec<_> = selection.iter().map(|selected| &selected.scenario).collect();
    // Round by round, so that an interrupted campaign has tried every scenario.
    let rounds = (1..=arguments.repeat).map(|round| (arguments.repeat > 1).then_some(round));
    let runs: Vec<_> = rounds.flat_map(|round| (0..scenarios.len()).map(move |index| (index, round))).collect();
    let labels: Vec<_> = runs.iter().map(|(index, round)| label(&scenarios[*index].name, *round)).collect();
    let out = OutputFolder::check(arguments.out.unwrap_or_else(default_folder), labels.iter().map(String::as_str))?;
    if arguments.dry_run {
        for scenario in &scenarios {
            let driver = rollcage_drivers::build(scenario);
            say(&rollcage_report::plan(scenario, &driver.shortened_timeouts(), &rollcage_drivers::remarks(scenario)));
        }
        return Ok(Exit::AsExpected);
    }

    // The engine comes first, so that nobody waits for images that could not be used.
    let engine = if arguments.images_only { None } else { Some(Engine::connect().await?) };
    if engine.is_some() && scenarios.iter().any(|scenario| scenario.cluster.kind.is_some()) {
        rollcage_lab::kind::version()?;
    }
    let (cache, interrupt) = (Cache::open()?, watch_signals()?);
    let mut image_sets = Vec::new();
    for selected in &selection {
        image_sets.push(Arc::new(image::build(&cache, &selected.needs(), &interrupt).await?));
    }
    let Some(engine) = engine else { return Ok(Exit::AsExpected) };

    let runner = Runner { engine, runs: Runs::open(cache.root())?, keep: arguments.keep, interrupt: interrupt.clone() };
    let (mut verdicts, mut trouble) = (Vec::new(), Vec::new());
    // Once interrupted, each remaining scenario ends at once, and so is reported as not run to its end.
    for (position, (&(index, round), label)) in runs.iter().zip(&labels).enumerate() {
        note(&format!("{}Scenario {} of {}: {label}", if position > 0 { "\n" } else { "" }, position + 1, runs.len()));
        let images = image_sets[index].clone();
        let (verdict, errors) = runner.run(&selection[index], round, images, &out.0.join(label)).await?;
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
