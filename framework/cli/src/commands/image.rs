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
    let mut wanted = Vec::from_iter(versions.iter().map(|version| (vec![Release::packaged(*version)], None)));
    if versions.is_empty() || !paths.is_empty() {
        let scenarios = select(&paths, &filters)?.into_iter().map(|selected| selected.scenario);
        wanted.extend(scenarios.map(|scenario| (scenario.releases(), scenario.mistaken_version())));
    }
    let (cache, interrupt, mut built) = (Cache::open()?, watch_signals()?, BTreeSet::new());
    for (releases, mistaken) in wanted {
        let images = build(&cache, &releases, mistaken, &interrupt).await?;
        built
            .extend(releases.iter().filter(|release| images.node(release).is_some()).map(|release| release.kubernetes));
    }
    let built: Vec<_> = built.iter().map(Version::to_string).collect();
    say(&format!("Images for Kubernetes {} are in {}.", built.join(", "), cache.root().display()));
    Ok(Exit::AsExpected)
}

pub async fn build(
    cache: &Cache,
    releases: &[Release],
    mistaken: Option<Version>,
    interrupt: &CancellationToken,
) -> Result<ImageSet, Failure> {
    let built = interrupt.run_until_cancelled(ImageSet::build(cache, &FIXTURES, releases, mistaken, &note)).await;
    Ok(built.ok_or(Failure::Interrupted)??)
}
