//! `rollcage image build`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rollcage_core::release::{Release, Version};
use rollcage_lab::images::{Cache, ImageSet, Needs};
use tokio_util::sync::CancellationToken;

use crate::FIXTURES;
use crate::exit::{Exit, Failure, Outcome, watch_signals};
use crate::output::{note, say};
use crate::selection::{Filters, Selected, select};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build images ahead of a run; needs the network, and no engine
    Build {
        /// Build what these scenarios need; by default, what the built-in ones do, but for Cluster API's managers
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
    let of_version = |version: &Version| Needs { releases: vec![Release::packaged(*version)], ..Needs::default() };
    let mut wanted: Vec<_> = versions.iter().map(of_version).collect();
    if versions.is_empty() || !paths.is_empty() {
        wanted.extend(select(&paths, &filters)?.iter().map(Selected::needs));
    }
    // Only those who ask for the managers need Go.
    if paths.is_empty() {
        wanted.iter_mut().for_each(|needs| needs.managers = None);
    }
    let (cache, interrupt, mut built) = (Cache::open()?, watch_signals()?, BTreeSet::new());
    for needs in wanted {
        let images = build(&cache, &needs, &interrupt).await?;
        built.extend(
            needs.releases.iter().filter(|release| images.node(release).is_some()).map(|release| release.kubernetes),
        );
    }
    let built: Vec<_> = built.iter().map(Version::to_string).collect();
    say(&format!("Images for Kubernetes {} are in {}.", built.join(", "), cache.root().display()));
    Ok(Exit::AsExpected)
}

pub async fn build(cache: &Cache, needs: &Needs, interrupt: &CancellationToken) -> Result<ImageSet, Failure> {
    let built = interrupt.run_until_cancelled(ImageSet::build(cache, &FIXTURES, needs, &note)).await;
    Ok(built.ok_or(Failure::Interrupted)??)
}
