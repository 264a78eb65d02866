//! `rollcage sweep`.

use std::num::NonZeroUsize;

use rollcage_runner::explore::{Plan, Swept};
use rollcage_runner::{Failure, saved};

use crate::arguments::Exploration;
use crate::exit::{Exit, Outcome};
use crate::terminal::{say, say_totals};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    explore: Exploration,
    /// Try only these faults of the catalogue
    #[arg(long = "fault", value_name = "NAME", value_delimiter = ',')]
    faults: Vec<String>,
    /// Decides the order, and which pairs are drawn
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Try this many pairs of faults, in place of single ones
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pairs: Option<u16>,
    /// Put up to this many faults in one run, well apart, and split the run only if it does not pass
    #[arg(long, value_name = "N", default_value_t = 4, conflicts_with = "pairs", value_parser = clap::value_parser!(u8).range(1..=16))]
    batch: u8,
    /// Run up to this many trials side by side, as far as cores and memory allow
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    jobs: NonZeroUsize,
    /// Go on with the sweep in --out, if there is one, with a new budget
    #[arg(long, requires = "out")]
    resume: bool,
}

pub async fn run(arguments: Arguments) -> Outcome {
    let Arguments { explore, faults, seed, pairs, batch, jobs, resume } = arguments;
    let plan = Plan { faults: faults.into_iter().collect(), seed, pairs, batch, jobs: jobs.get(), resumes: resume };
    let Some(mut explorer) = explore.begin(Some(&plan)).await? else { return Ok(Exit::AsExpected) };
    let Swept { findings, outcome } = explorer.sweep(&plan).await;
    let runs = explorer.runs.take();
    let verdicts = saved::verdicts(&runs);
    say_totals(&verdicts);
    say(&format!("\n{findings}"));
    explorer.out.write("sweep.txt", rollcage_report::printable(&findings))?;
    say(&explorer.out.write_reports(&runs, None)?);
    match Exit::of(&verdicts) {
        _ if explorer.is_interrupted() => Err(Failure::Interrupted),
        Exit::Failed => Ok(Exit::Failed),
        Exit::AsExpected if verdicts.len() == 1 => Ok(outcome.map(|()| Exit::Inconclusive)?),
        exit => Ok(outcome.map(|()| exit)?),
    }
}
