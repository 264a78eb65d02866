//! Runs variations of one scenario, for `sweep` and `shrink`.

mod causes;
mod shrink;
mod shrinker;
mod sweep;
mod trials;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use rollcage_core::time::Period;
use rollcage_judge::{Status, Verdict};

use crate::failure::Failure;
use crate::output::{OutputFolder, check_free};
use crate::run::{Options, Place, Runner};
use crate::saved::Saved;
use crate::selection::Selected;

pub use shrink::{Shrunk, Wishes};
pub use sweep::{Plan, Swept};

pub struct Explorer {
    pub base: Selected,
    pub out: OutputFolder,
    pub runs: Vec<Saved>,
    begun: usize,
    runner: Runner,
    deadline: Instant,
}

/// The names of the runs are not known ahead, so nothing else may be in the folder.
pub fn check_empty(path: &Path) -> Result<(), Failure> {
    check_free(path, path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()))
}

impl Explorer {
    pub async fn begin(base: Selected, out: Option<&Path>, budget: Period, options: Options) -> Result<Self, Failure> {
        let out = OutputFolder::claim(out, check_empty)?;
        let runner = Runner::prepare(&[&base], options).await?;
        Ok(Self { base, out, runs: Vec::new(), begun: 0, runner, deadline: Instant::now() + budget.duration() })
    }

    pub fn is_interrupted(&self) -> bool {
        self.runner.is_interrupted()
    }

    /// Whether this many more runs of the average length would end in time.
    pub fn has_time_for(&self, runs: u32) -> bool {
        let mean = self.runs.iter().map(|run| run.verdict.seconds).sum::<f64>() / self.runs.len().max(1) as f64;
        !self.is_interrupted() && Instant::now() + Duration::from_secs_f64(mean) * runs <= self.deadline
    }

    pub async fn run(&mut self, variant: &Selected) -> anyhow::Result<Verdict> {
        self.run_from(variant, false).await
    }

    /// A failure of the environment ends the search, since every later run would share it.
    async fn run_from(&mut self, variant: &Selected, is_fresh: bool) -> anyhow::Result<Verdict> {
        self.begun += 1;
        self.runner.options.console.note(&format!("\nRun {}: {}", self.begun, variant.scenario.name));
        let folder = self.out.path.join(&*variant.scenario.name);
        let (verdict, errors) = self
            .runner
            .run(variant, Place { folder: &folder, repetition: None, campaign: None, is_fresh }, false)
            .await?;
        self.runner.options.console.verdict(&verdict);
        self.runs.push(Saved { verdict: verdict.clone(), folder: Some(folder) });
        let failure = (verdict.status == Status::Error).then(|| anyhow!("{}", verdict.summary));
        errors.into_iter().chain(failure).next().map_or(Ok(verdict), Err)
    }
}
