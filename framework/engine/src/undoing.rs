//! Carries out what a run's journal has left to undo.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::docker::{Archive, Engine, is_engine_failure};
use crate::journal::{Journal, Left, Phase, Step};
use crate::wait::until_every;

/// A program that is under way, or a server that a fault has stopped, may take minutes.
const LIMIT: Duration = Duration::from_secs(360);
const INPUT: &str = "/var/tmp/rollcage-undo";

/// What fails and can be tried again stays in the journal for the next time.
pub async fn undo(journal: &Journal, engine: &Engine) -> Result<()> {
    let mut failures = Vec::new();
    for Left { entry, phase, name, id, step } in journal.left() {
        let attempt = || take(engine, &id, &step);
        // Once one has waited in vain, the cluster is not about to work.
        let is_patient = phase == Phase::Objects && failures.is_empty();
        let outcome =
            if is_patient { until_every(Duration::from_secs(1), LIMIT, attempt).await } else { attempt().await };
        let is_over = |error: &anyhow::Error| phase == Phase::Faults && !is_engine_failure(error);
        if outcome.as_ref().err().is_none_or(is_over) {
            journal.strike_out(Some(entry))?;
        }
        failures.extend(outcome.err().map(|error| format!("in {name}: {error:#}")));
    }
    ensure!(failures.is_empty(), "not all could be undone {}", failures.join("; "));
    Ok(())
}

async fn take(engine: &Engine, id: &str, step: &Step) -> Result<()> {
    let container = engine.named(id);
    match (&*container.state().await?, step) {
        ("paused", Step::Unpause) => container.unpause().await,
        ("gone", _) | (_, Step::Unpause) => Ok(()),
        (_, Step::Script { text, args, input }) => {
            if let Some(input) = input {
                let mut file = Archive::default();
                file.add(INPUT, 0o600, input.clone());
                container.upload("/", file).await?;
            }
            let text = format!("input={INPUT}; trap 'rm -f \"$input\"' EXIT\n{text}");
            container.sh(&text, &Vec::from_iter(args.iter().map(String::as_str))).await.map(drop)
        }
    }
}
