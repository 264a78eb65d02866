//! The arguments that several commands share.

use std::path::PathBuf;

use include_dir::include_dir;
use rollcage_cluster::Existing;
use rollcage_core::scenario::{Override, Text};
use rollcage_core::time::Period;
use rollcage_engine::Engine;
use rollcage_runner::explore::{Explorer, Plan, check_folder};
use rollcage_runner::{BuiltIn, Failure, Options, Selected, build_images};

use crate::exit::watch_signals;
use crate::terminal::{Terminal, note};

pub static BUILT_IN: BuiltIn = BuiltIn {
    suites: include_dir!("$CARGO_MANIFEST_DIR/suites"),
    fixtures: include_dir!("$CARGO_MANIFEST_DIR/fixtures"),
    kind_configs: include_dir!("$CARGO_MANIFEST_DIR/kind-configs"),
};

#[derive(clap::Args, Default, Clone)]
pub struct Filters {
    /// Change a field in every scenario, as in rollout.to.version=1.34.3; the value is YAML
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
    /// Keep only scenarios that have one of these tags
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
    /// Keep only scenarios or matrix cells with this name, in which * stands for anything; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
}

impl Filters {
    pub fn select(&self, paths: &[PathBuf]) -> Result<Vec<Selected>, Failure> {
        self.load(paths, false)
    }

    /// Has every scenario use a kind cluster, which tells its own version and size where a scenario does not.
    pub async fn attached_to(mut self, name: &str) -> Result<Self, Failure> {
        let existing = Existing::find(&Engine::connect().await?, name).await;
        let existing = existing.map_err(|error| Failure::bad_input(format!("--attach: {error:#}")))?;
        let set = |field: &str, value: &str| {
            format!("cluster.{field}={value}").parse::<Override>().map_err(Failure::bad_input)
        };
        self.overrides.push(set("attach", &serde_json::json!(name).to_string())?);
        for (field, value) in existing.fields() {
            self.overrides.push(set(field, &value)?.unless_given());
        }
        Ok(self)
    }

    /// For a command that runs none of them.
    pub fn read(&self, paths: &[PathBuf]) -> Result<Vec<Selected>, Failure> {
        self.load(paths, true)
    }

    fn load(&self, paths: &[PathBuf], are_only_read: bool) -> Result<Vec<Selected>, Failure> {
        let filters = rollcage_runner::Filters {
            overrides: self.overrides.clone(),
            tags: self.tags.clone(),
            only: self.only.clone(),
            are_only_read,
        };
        rollcage_runner::select(paths, &filters, &BUILT_IN, note)
    }
}

#[derive(clap::Args, Default)]
pub struct Clusters {
    /// Build every cluster from nothing, and neither use nor keep a snapshot
    #[arg(long)]
    fresh: bool,
}

impl Clusters {
    /// From here on, a signal lets runs clean up.
    pub fn options(&self) -> anyhow::Result<Options> {
        Ok(Options {
            fresh: self.fresh,
            keep: false,
            pause_on: Vec::new(),
            interrupt: watch_signals()?,
            console: &Terminal,
        })
    }
}

#[derive(clap::Args)]
pub struct Exploration {
    /// One scenario file, or a built-in scenario by name
    #[arg(value_name = "PATH")]
    path: PathBuf,
    #[command(flatten)]
    filters: Filters,
    /// The output folder, which must be new or empty [default: $ARTIFACTS/rollcage, or else reports/DATE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Start no run that would be expected to end after this long
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = |text: &str| Period::try_from(Text(text.into())))]
    budget: Period,
    #[command(flatten)]
    clusters: Clusters,
    /// Check the input and build the images, and start nothing
    #[arg(long)]
    images_only: bool,
}

impl Exploration {
    /// `None` with `--images-only`.
    pub async fn begin(&self, sweep: Option<&Plan>) -> Result<Option<Explorer>, Failure> {
        let [base] = <[_; 1]>::try_from(self.filters.select(std::slice::from_ref(&self.path))?)
            .map_err(|all| Failure::bad_input(format!("this is {} scenarios; pick one, as with --only", all.len())))?;
        let base = Selected { takes_any_fault: sweep.is_some(), ..base };
        if base.scenario.cluster.attach.is_some() {
            return Err(Failure::bad_input("cluster.attach: each trial needs a new cluster; leave this out"));
        }
        sweep.map(|plan| plan.catalogue(&base)).transpose().map_err(|error| Failure::bad_input(error.to_string()))?;
        let (out, options) = (self.out.as_deref(), self.clusters.options()?);
        if self.images_only {
            out.map(|path| check_folder(&base, sweep, path)).transpose()?;
            return build_images(&[&base], &options).await.map(|_| None);
        }
        Explorer::begin(base, sweep, out, self.budget, options).await.map(Some)
    }
}
