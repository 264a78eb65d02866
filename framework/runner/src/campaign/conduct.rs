//! Carries a campaign out.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use futures::{StreamExt, stream};

use super::folders::open_run;
use super::{Campaign, Planned};
use crate::failure::Failure;
use crate::layout;
use crate::output::{OutputFolder, check_free};
use crate::run::{Manner, Options, Place, Runner};
use crate::saved::{self, Saved};
use crate::selection::Selected;

/// How runs follow each other. It is no part of the plan.
#[derive(Clone, Copy)]
pub struct Pace {
    pub jobs: usize,
    pub seed: Option<u64>,
    pub fail_fast: bool,
}

pub struct Results {
    /// One for each run of the shard, whether or not it began.
    pub runs: Vec<Saved>,
    /// The failures of the environment that no verdict covers.
    pub trouble: Vec<anyhow::Error>,
}

impl Campaign {
    /// The campaign to carry out in a folder: this one, or with `resumes`, the same one that was begun there.
    pub fn continued_in(&self, path: &Path, resumes: bool) -> Result<Self, Failure> {
        let begun = resumes.then(|| Self::read(path)).transpose();
        match begun.map_err(|error| Failure::bad_input(format!("{error:#}")))?.flatten() {
            Some(begun) => self.check_same_as(&begun, path).map(|()| begun),
            None => {
                check_free(path, self.own().map(Planned::label).chain([layout::CAMPAIGN.into()])).map(|()| self.clone())
            }
        }
    }

    /// The scenarios that have runs left.
    pub fn needed<'a>(&self, selection: &'a [Selected], out: Option<&Path>, seed: Option<u64>) -> Vec<&'a Selected> {
        needed_for(&self.due_in(out, seed), selection)
    }

    pub async fn conduct(
        &self,
        selection: &[Selected],
        out: &OutputFolder,
        options: &Options,
        pace: Pace,
    ) -> Result<Results, Failure> {
        let due = self.due_in(Some(&out.path), pace.seed);
        let finished = Vec::from_iter(self.own().filter(|run| !due.contains(run)));
        let runner = prepare(&due, &finished, selection, &out.path, options).await?;
        out.write(layout::CAMPAIGN, format!("{:#}\n", serde_json::json!(self)))?;
        if !finished.is_empty() {
            options.console.note(&format!(
                "{} runs have finished already, and {} are left.",
                finished.len(),
                due.len()
            ));
        }
        let trouble = match &runner {
            Some(runner) => run_all(runner, self, &needed_for(&due, selection), &due, &out.path, pace).await,
            None => Vec::new(),
        };
        let folders = self.own().map(|run| out.path.join(run.label())).filter(|folder| folder.exists());
        let mut runs: Vec<_> = folders.map(|folder| open_run(folder, Some(self))).collect();
        self.complete(&mut runs, self.own(), &[self.shard]);
        Ok(Results { runs, trouble })
    }
}

/// Builds the images, and refuses to keep a run that had others. `None` if no engine is needed.
async fn prepare(
    due: &[&Planned],
    finished: &[&Planned],
    selection: &[Selected],
    out: &Path,
    options: &Options,
) -> Result<Option<Runner>, Failure> {
    let kept = Vec::from_iter(
        finished.iter().filter_map(|run| Some((*run, saved::header(&out.join(run.label())).ok()?.images?))),
    );
    let all = needed_for(&Vec::from_iter(due.iter().copied().chain(kept.iter().map(|(run, _)| *run))), selection);
    if all.is_empty() {
        return Ok(None);
    }
    let runner = Runner::prepare(&all, options.clone()).await?;
    match kept.iter().find(|(run, images)| runner.images_of(&run.name) != Some(images)) {
        Some((run, _)) => Err(Failure::cannot_resume(out, &format!("the images of {} have changed", run.name))),
        None => Ok(Some(runner)),
    }
}

/// In the order of their first runs.
fn needed_for<'a>(runs: &[&Planned], selection: &'a [Selected]) -> Vec<&'a Selected> {
    let first_run = |selected: &Selected| runs.iter().position(|run| *run.name == *selected.scenario.name);
    let needed = selection.iter().filter_map(|selected| Some((first_run(selected)?, selected)));
    BTreeMap::from_iter(needed).into_values().collect()
}

/// Returns the failures of the environment that no verdict covers.
async fn run_all(
    runner: &Runner,
    campaign: &Campaign,
    selection: &[&Selected],
    due: &[&Planned],
    out: &Path,
    pace: Pace,
) -> Vec<anyhow::Error> {
    let console = runner.options.console;
    let jobs = runner.jobs(pace.jobs, &Vec::from_iter(selection.iter().map(|selected| &selected.scenario)));
    let run = async |position: usize, planned: &Planned| {
        let label = planned.label();
        let selected = selection.iter().find(|selected| *selected.scenario.name == *planned.name);
        let selected = selected.with_context(|| format!("{label} is not among the scenarios"))?;
        console.note(&format!(
            "{}Scenario {} of {}: {label}",
            if position > 0 { "\n" } else { "" },
            position + 1,
            due.len()
        ));
        Campaign::set_aside(out, &label)?;
        let (verdict, errors) = runner
            .run(
                selected,
                Place {
                    folder: &out.join(&label),
                    repetition: planned.repetition,
                    manner: Manner::Usual,
                    campaign: campaign.id.clone(),
                    turn: None,
                },
                jobs > 1,
            )
            .await?;
        console.verdict(&verdict);
        anyhow::Ok((verdict.passed, errors))
    };
    let all_passed = Cell::new(true);
    let run_unless_stopped = async |(position, planned): (usize, &&Planned)| {
        if runner.is_interrupted() || (pace.fail_fast && !all_passed.get()) {
            return Vec::new();
        }
        let (passed, errors) = run(position, planned).await.unwrap_or_else(|error| (false, vec![error]));
        all_passed.set(all_passed.get() && passed && errors.is_empty());
        errors
    };
    // No run is dropped for another's failure, or its cluster would be left behind.
    stream::iter(due.iter().enumerate()).map(run_unless_stopped).buffer_unordered(jobs).concat().await
}
