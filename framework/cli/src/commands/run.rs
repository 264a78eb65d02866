//! `rollcage run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rollcage_judge::Verdict;
use rollcage_runner::campaign::{Campaign, Pace, Results, Shard};
use rollcage_runner::{Failure, Options, OutputFolder, PauseOn, Selected, build_images, saved};

use crate::arguments::{Clusters, Filters};
use crate::exit::{Exit, Outcome, report};
use crate::terminal::{say, say_totals};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, folders of them, or built-in scenarios and suites by name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filters: Filters,
    /// The output folder [default: $ARTIFACTS/rollcage, or else reports/DATE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run each scenario this often, and say how many runs passed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// Go on with the campaign in --out, if there is one, and keep the runs that finished
    #[arg(long, requires = "out")]
    resume: bool,
    /// Run only the Ith of N parts, which take about the same time
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Balance the shards by this earlier output folder or result.json
    #[arg(long, value_name = "DIR")]
    durations: Option<PathBuf>,
    /// Run up to this many scenarios side by side, as far as cores and memory allow
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    jobs: NonZeroUsize,
    /// Shuffle each round, so that a campaign that is cut short has a fair sample
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Start no further run once one has not passed
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    clusters: Clusters,
    /// Use this kind cluster in place of a new one, and take out again all that is added to it
    #[arg(long, value_name = "NAME")]
    attach: Option<String>,
    /// Leave each cluster running afterwards, until `rollcage clean`
    #[arg(long)]
    keep: bool,
    /// Wait at the first such event, or at a failure, with the faults in place; may be repeated
    #[arg(long, value_name = "EVENT|failure", conflicts_with = "jobs")]
    pause_on: Vec<PauseOn>,
    /// Say what would be run, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// Check the input and build the images, and start nothing
    #[arg(long)]
    images_only: bool,
}

pub async fn run(arguments: Arguments) -> Outcome {
    let filters = match &arguments.attach {
        Some(name) => arguments.filters.clone().attached_to(name).await?,
        None => arguments.filters.clone(),
    };
    let selection = filters.select(&arguments.paths)?;
    if selection.iter().any(|selected| selected.scenario.cluster.attach.is_some()) {
        let unfit = [("--keep", arguments.keep), ("--jobs", arguments.jobs.get() > 1)];
        if let Some((flag, _)) = unfit.into_iter().find(|(_, is_given)| *is_given) {
            return Err(Failure::bad_input(format!("{flag} does not go with an attached cluster")));
        }
    }
    let scenarios: Vec<_> = selection.iter().map(|selected| &selected.scenario).collect();
    for (scenario, pause) in
        scenarios.iter().flat_map(|scenario| arguments.pause_on.iter().map(move |pause| (scenario, pause)))
    {
        if let PauseOn::Event(event) = pause
            && let Some(reason) = scenario.why_never(*event)
        {
            return Err(Failure::bad_input(format!(
                "--pause-on: `{event}` never comes in {}: {reason}",
                scenario.name
            )));
        }
    }
    let durations = arguments.durations.as_deref().map(saved::earlier).transpose()?;
    let campaign = Campaign::plan(&scenarios, arguments.repeat, arguments.shard, durations.as_ref());
    let (out, continued) = (arguments.out.as_deref(), |path: &Path| campaign.continued_in(path, arguments.resume));
    if !arguments.dry_run && !arguments.images_only {
        let out = OutputFolder::claim(out, |path| continued(path).map(drop))?;
        return conduct(&continued(&out.path)?, &selection, &out, &arguments).await;
    }
    let needed = out.map_or(Ok(campaign.clone()), continued)?.needed(&selection, out, arguments.seed);
    if arguments.dry_run {
        for Selected { scenario, .. } in needed {
            let shortened = rollcage_drivers::build(scenario).shortened_timeouts();
            say(&rollcage_report::plan(scenario, &shortened, &rollcage_drivers::remarks(scenario)));
        }
    } else {
        build_images(&needed, &arguments.clusters.options()?).await?;
    }
    Ok(Exit::AsExpected)
}

async fn conduct(campaign: &Campaign, selection: &[Selected], out: &OutputFolder, arguments: &Arguments) -> Outcome {
    let options =
        Options { keep: arguments.keep, pause_on: arguments.pause_on.clone(), ..arguments.clusters.options()? };
    let pace = Pace { jobs: arguments.jobs.get(), seed: arguments.seed, fail_fast: arguments.fail_fast };
    let Results { runs, mut trouble } = campaign.conduct(selection, out, &options, pace).await?;
    let verdicts = saved::verdicts(&runs);
    say_totals(&verdicts);
    trouble.extend(out.write_reports(&runs, None).map(|place| say(&place)).err());
    Ok(exit(&verdicts, trouble, options.interrupt.is_cancelled()))
}

fn exit(verdicts: &[Verdict], trouble: Vec<anyhow::Error>, is_interrupted: bool) -> Exit {
    let broken = trouble.into_iter().map(|error| report(error.into())).last();
    // With more shards than runs, some have none.
    let exit = if verdicts.is_empty() { Exit::AsExpected } else { Exit::of(verdicts) };
    match exit {
        _ if is_interrupted => Exit::Interrupted,
        Exit::Failed => Exit::Failed,
        exit => broken.unwrap_or(exit),
    }
}
