//! `rollcage sweep`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use rollcage_core::history::{Fact, Record};
use rollcage_core::scenario::{Cell, Event, Expect, When};
use rollcage_judge::Status;

use crate::exit::{Exit, Failure, Outcome};
use crate::explore::trials::{self, Moment, Trial};
use crate::explore::{self, Explorer, causes};
use crate::saved::Saved;
use crate::selection::Selected;
use crate::terminal::{say, say_totals};
use crate::{FIXTURES, saved};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    explore: explore::Arguments,
    /// Decides the order, and which pairs are drawn
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Try this many pairs of faults, in place of single ones
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pairs: Option<u16>,
}

/// For each reason that trials prove nothing, those trials.
type Uncovered = BTreeMap<String, Vec<String>>;

pub async fn run(arguments: Arguments) -> Outcome {
    let base = arguments.explore.select()?;
    let Some(mut explorer) = arguments.explore.begin(base).await? else { return Ok(Exit::AsExpected) };
    let mut uncovered = Uncovered::new();
    let outcome = sweep(&mut explorer, &arguments, &mut uncovered).await;

    let verdicts = saved::verdicts(&explorer.runs);
    say_totals(&verdicts);
    let mut text = String::new();
    for (cause, runs) in causes::group(verdicts.iter()) {
        let _ = writeln!(text, "FAILED, {} of {} runs: {cause}", runs.len(), verdicts.len());
        text.extend(runs.iter().map(|run| format!("  {}\n", run.name)));
    }
    for (reason, trials) in &uncovered {
        let _ = writeln!(text, "Not covered, {}: {reason}", trials.len());
        text.extend(trials.iter().map(|trial| format!("  {trial}\n")));
    }
    say(&format!("\n{text}"));
    explorer.out.write("sweep.txt", rollcage_report::printable(&text))?;
    explorer.out.write_reports(&explorer.runs, None)?;
    match Exit::of(&verdicts) {
        _ if explorer.is_interrupted() => Err(Failure::Interrupted),
        Exit::Failed => Ok(Exit::Failed),
        Exit::AsExpected if verdicts.len() == 1 => Ok(outcome.map(|()| Exit::Inconclusive)?),
        exit => Ok(outcome.map(|()| exit)?),
    }
}

async fn sweep(explorer: &mut Explorer, arguments: &Arguments, uncovered: &mut Uncovered) -> Result<()> {
    let clean = variant(&explorer.base, &[]).map_err(|cause| anyhow!(cause))?;
    if !explorer.run(&clean).await?.passed {
        uncovered.insert("the rollout does not pass even with no fault".into(), vec!["every fault".into()]);
        return Ok(());
    }
    let moments = moments_of(&explorer.out.path.join(&*clean.scenario.name))?;
    let catalogue = FIXTURES.get_file("sweep.yaml").and_then(|file| file.contents_utf8()).context("no catalogue")?;
    let mut singles = Vec::new();
    for trial in trials::cross(catalogue, &moments)? {
        let alone = std::slice::from_ref(&trial);
        match variant(&explorer.base, alone).err().or(trial.obstacle.clone()) {
            Some(cause) => uncovered.entry(format!("it does not apply: {cause}")).or_default().push(describe(alone)),
            None => singles.push(trial),
        }
    }
    let plan = match arguments.pairs {
        Some(most) => trials::pairs(&singles, most.into(), arguments.seed),
        None => trials::spread(singles, arguments.seed).into_iter().map(|trial| vec![trial]).collect(),
    };
    for trials in plan {
        let reason = if explorer.has_time_for(1) {
            let verdict = explorer.run(&variant(&explorer.base, &trials).map_err(|cause| anyhow!(cause))?).await?;
            (verdict.status == Status::Inconclusive).then_some("the run was inconclusive")
        } else {
            Some(if explorer.is_interrupted() { "the sweep was interrupted" } else { "the budget ran out" })
        };
        reason.into_iter().for_each(|reason| uncovered.entry(reason.into()).or_default().push(describe(&trials)));
    }
    // The grid's columns follow the runs, and read best in the rollout's order.
    let is_at = |run: &Saved, moment: &Moment| {
        run.verdict.cell.iter().flat_map(|cell| &cell.values).any(|(_, value)| *value == moment.when.to_string())
    };
    explorer.runs.sort_by_cached_key(|run| moments.iter().position(|moment| is_at(run, moment)));
    Ok(())
}

/// The events of a saved run, up to the driver's claim.
fn moments_of(run: &Path) -> Result<Vec<Moment>> {
    let note = |(moments, voters, has_ended): &mut (Vec<_>, usize, bool), record: &Record| match &record.fact {
        Fact::Event(seen) if !*has_ended && seen.event != Event::BeforeStart => {
            moments.push(Moment { when: When { event: seen.event, nth: seen.nth, hold: true }, voters: *voters });
        }
        Fact::Members(members) => *voters = members.iter().filter(|member| !member.learner).count(),
        fact => *has_ended |= matches!(fact, Fact::Claim(_)),
    };
    let (_, (moments, ..)) = saved::replay(run, |_| Default::default(), note)?;
    Ok(moments)
}

fn describe(trials: &[Trial]) -> String {
    Vec::from_iter(trials.iter().map(|trial| format!("{} at {}", trial.name, trial.fault.when))).join(", and ")
}

/// Either outcome passes. Of the scenario's own expectation, only its limits stay.
fn variant(base: &Selected, trials: &[Trial]) -> Result<Selected, String> {
    let Expect { max_outage, max_failed_requests, .. } = base.scenario.expect;
    let faults: Vec<_> = trials.iter().map(|trial| trial.fault.clone()).collect();
    let name = Vec::from_iter(trials.iter().map(|trial| format!("{}-at-{}", trial.name, trial.moment()))).join("-and-");
    let name = if trials.is_empty() { "no-fault".into() } else { name };
    let mut variant = base.varied(name, &faults, Expect { max_outage, max_failed_requests, ..Expect::default() })?;
    if let [trial] = trials {
        let values = vec![("fault".into(), trial.name.clone()), ("event".into(), trial.fault.when.to_string())];
        variant.scenario.cell = Some(Cell { of: base.scenario.name.to_string(), values });
    }
    Ok(variant)
}
