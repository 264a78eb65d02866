//! `rollcage shrink`.

use rollcage_core::scenario::Invariant;
use rollcage_runner::Failure;
use rollcage_runner::explore::{Shrunk, Wishes};

use crate::arguments::Exploration;
use crate::exit::{Exit, Outcome};
use crate::terminal::{note, say};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    explore: Exploration,
    /// The invariant that must go on breaking [default: the first that is expected to, or else the first that does]
    #[arg(long, value_name = "NAME", value_parser = |name: &str| serde_json::from_value::<Invariant>(name.into()))]
    invariant: Option<Invariant>,
    /// For a failure that comes and goes: how often a smaller scenario is run before it counts as passing
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    tries: u32,
    /// How often the result is run, for its k of N
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=100))]
    repeat: u32,
}

pub async fn run(Arguments { explore, invariant, tries, repeat }: Arguments) -> Outcome {
    let Some(mut explorer) = explore.begin(None).await? else { return Ok(Exit::AsExpected) };
    let exit = explorer.shrink(Wishes { invariant, tries, repeat }).await.map(tell);
    say(&explorer.out.write_reports(&explorer.runs.take(), None)?);
    if explorer.is_interrupted() { Err(Failure::Interrupted) } else { Ok(exit?) }
}

fn tell(shrunk: Option<Shrunk>) -> Exit {
    let Some(Shrunk { findings, faults, file, fails }) = shrunk else {
        note(
            "The scenario did not fail, so there is nothing to shrink. For a failure that comes and goes, raise --tries.",
        );
        return Exit::Inconclusive;
    };
    say(&format!("\n{findings}"));
    for fault in faults {
        say(&format!("  at {}: {} on {}, {}", fault.when, fault.inject, fault.target(), fault.until));
    }
    say(&format!("The scenario is {}.", file.display()));
    if fails { Exit::AsExpected } else { Exit::Inconclusive }
}
