//! Runs variations of one scenario, for `sweep` and `shrink`.

mod causes;
mod course;
mod plan;
mod resume;
mod shrink;
mod shrinker;
mod sweep;
mod trials;

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use rollcage_core::time::Period;
use rollcage_judge::{Status, Verdict};

use crate::campaign::Campaign;
use crate::failure::Failure;
use crate::output::{OutputFolder, check_free};
use crate::run::{Manner, Options, Place, Runner, Turn};
use crate::saved::Saved;
use crate::selection::Selected;

pub use plan::Plan;
pub use shrink::{Shrunk, Wishes};
pub use sweep::Swept;

pub struct Explorer {
    pub base: Selected,
    pub out: OutputFolder,
    /// Those that the report shows.
    pub runs: RefCell<Vec<Saved>>,
    /// That of the sweep.
    id: Option<String>,
    begun: Cell<usize>,
    /// Of every run that has ended.
    seconds: RefCell<Vec<f64>>,
    /// How many may be under way at once, with one whose cluster is made ahead.
    under_way: usize,
    runner: Runner,
    deadline: Instant,
}

/// The names of the runs are not known ahead, so nothing else may be in the folder.
fn check_empty(path: &Path) -> Result<(), Failure> {
    check_free(path, path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()))
}

/// `sweep` is `None` for `shrink`.
pub fn check_folder(base: &Selected, sweep: Option<&Plan>, path: &Path) -> Result<(), Failure> {
    sweep.map_or_else(|| check_empty(path), |plan| plan.check_folder(&base.scenario, path))
}

impl Explorer {
    pub async fn begin(
        base: Selected,
        sweep: Option<&Plan>,
        out: Option<&Path>,
        budget: Period,
        options: Options,
    ) -> Result<Self, Failure> {
        let out = OutputFolder::claim(out, |path| check_folder(&base, sweep, path))?;
        let id = sweep.map(|plan| plan.id(&base.scenario));
        let runner = Runner::prepare(&[&base], options).await?;
        let (runs, begun, seconds) = Default::default();
        let deadline = Instant::now() + budget.duration();
        let explorer = Self { base, out, runs, id, begun, seconds, under_way: 1, runner, deadline };
        explorer.take_up().map(|()| explorer)
    }

    pub fn is_interrupted(&self) -> bool {
        self.runner.is_interrupted()
    }

    /// Whether this many more runs of the average length would end in time.
    pub fn has_time_for(&self, runs: u32) -> bool {
        let seconds = self.seconds.borrow();
        let mean = seconds.iter().sum::<f64>() / seconds.len().max(1) as f64;
        !self.is_interrupted() && Instant::now() + Duration::from_secs_f64(mean) * runs <= self.deadline
    }

    async fn run(&self, variant: &Selected) -> anyhow::Result<Verdict> {
        let verdict = self.attempt(variant, Manner::Usual, None).await?;
        self.keep(verdict.clone(), &variant.scenario.name);
        Ok(verdict)
    }

    /// Adds a verdict to the report, with the run that backs it.
    fn keep(&self, verdict: Verdict, run: &str) {
        self.runs.borrow_mut().push(Saved { verdict, folder: Some(self.out.path.join(run)) });
    }

    /// A failure of the environment is kept, and ends the search, since every later run would share it.
    async fn attempt(&self, variant: &Selected, manner: Manner, turn: Option<&Turn>) -> anyhow::Result<Verdict> {
        Campaign::set_aside(&self.out.path, &variant.scenario.name)?;
        self.begun.update(|begun| begun + 1);
        self.runner.options.console.note(&format!("\nRun {}: {}", self.begun.get(), variant.scenario.name));
        let folder = self.out.path.join(&*variant.scenario.name);
        let place = Place { folder: &folder, repetition: None, campaign: self.id.clone(), manner, turn };
        let (verdict, errors) = self.runner.run(variant, place, self.under_way > 1).await?;
        self.runner.options.console.verdict(&verdict);
        self.seconds.borrow_mut().push(verdict.seconds);
        let failure = (verdict.status == Status::Error).then(|| anyhow!("{}", verdict.summary));
        let Some(error) = errors.into_iter().chain(failure).next() else { return Ok(verdict) };
        self.keep(verdict, &variant.scenario.name);
        Err(error)
    }
}
