//! `rollcage image build`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rollcage_core::release::{Release, Version};
use rollcage_lab::images::{Cache, ImageSet};
use tokio_util::sync::CancellationToken;

use crate::FIXTURES;
use crate::exit::{Exit, Failure, Outcome, watch_signals};
use crate::output::{note, say};
use crate::selection::{Filters, select};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build images ahead of a run; needs the network, and no engine
    Build {
        /// Build what these scenarios need; by default, what the built-in ones do
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Build this Kubernetes version
        #[arg(long = "version", value_name = "VERSION")]
        versions: Vec<Version>,
        #[command(flatten)]
        filters: Filters,
    },
}

pub async fn run(Command::Build { paths, versions, filters }: Command) -> Outcome {
    if let Some(refusal) = versions.iter().copied().find_map(Release::refusal) {
        return Err(Failure::bad_input(format!("--version: {refusal}")));
    }
    let mut releases: BTreeSet<_> = versions.into_iter().map(Release::packaged).collect();
    if releases.is_empty() || !paths.is_empty() {
        releases.extend(select(&paths, &filters)?.iter().flat_map(|selected| selected.scenario.releases()));
    }
    let (cache, releases) = (Cache::open()?, Vec::from_iter(releases));
    build(&cache, &releases, &watch_signals()?).await?;
    let versions: Vec<_> = releases.iter().map(|release| release.kubernetes.to_string()).collect();
    say(&format!("Images for Kubernetes {} are in {}.", versions.join(", "), cache.root().display()));
    Ok(Exit::AsExpected)
}

pub async fn build(cache: &Cache, releases: &[Release], interrupt: &CancellationToken) -> Result<ImageSet, Failure> {
    let built = interrupt.run_until_cancelled(ImageSet::build(cache, &FIXTURES, releases, &note)).await;
    Ok(built.ok_or(Failure::Interrupted)??)
}
