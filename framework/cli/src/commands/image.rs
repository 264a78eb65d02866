//! `rollcage image`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rollcage_core::release::{Release, Version};
use rollcage_images::{Cache, Needs};
use rollcage_runner::{Failure, Selected, build_image_set};

use crate::arguments::{BUILT_IN, Clusters, Filters};
use crate::exit::{Exit, Outcome};
use crate::terminal::say;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build images ahead of a run; needs the network
    Build(Wanted),
    /// Build images, and write them to one file for a host with no network
    Export {
        /// The file to write
        file: PathBuf,
        #[command(flatten)]
        wanted: Wanted,
    },
    /// Add the images of an exported file to the cache
    Import { file: PathBuf },
}

#[derive(clap::Args)]
pub struct Wanted {
    /// Take what these scenarios need; by default, what the built-in ones do, but for Cluster API's managers
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take this Kubernetes version
    #[arg(long = "version", value_name = "VERSION")]
    versions: Vec<Version>,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(command: Command) -> Outcome {
    let cache = Cache::open()?;
    match command {
        Command::Build(wanted) => {
            let versions = wanted.build(&cache).await?;
            say(&format!("Images for Kubernetes {versions} are in {}.", cache.root().display()));
        }
        Command::Export { file, wanted } => {
            let refuse = |cause: String| Failure::bad_input(format!("{}: {cause}", file.display()));
            if file.exists() {
                return Err(refuse("this exists, and is never overwritten".into()));
            }
            let draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")));
            let mut draft = draft.map_err(|error| refuse(error.kind().to_string()))?;
            let versions = wanted.build(&cache).await?;
            let written = cache.export(&mut draft).and_then(|()| Ok(draft.persist_noclobber(&file)?));
            written.with_context(|| format!("cannot write {}", file.display()))?;
            say(&format!("Images for Kubernetes {versions} are in {}.", file.display()));
        }
        Command::Import { file } => {
            let source =
                File::open(&file).map_err(|error| Failure::bad_input(format!("{}: {error}", file.display())))?;
            let added = cache.import(BufReader::new(source)).map_err(|error| {
                // Trouble with the cache comes with the system's number for it.
                let is_of_host = error.downcast_ref::<std::io::Error>().is_some_and(|io| io.raw_os_error().is_some());
                let error = error.context(format!("cannot import {}", file.display()));
                if is_of_host { error.into() } else { Failure::bad_input(format!("{error:#}")) }
            })?;
            say(&format!("{added} entries are new in {}.", cache.root().display()));
        }
    }
    Ok(Exit::AsExpected)
}

impl Wanted {
    /// Returns the Kubernetes versions, in words.
    async fn build(self, cache: &Cache) -> Result<String, Failure> {
        let Self { paths, versions, filters } = self;
        if let Some(refusal) = versions.iter().copied().find_map(Release::refusal) {
            return Err(Failure::bad_input(format!("--version: {refusal}")));
        }
        let of_version = |version: &Version| Needs { releases: vec![Release::packaged(*version)], ..Needs::default() };
        let mut wanted: Vec<_> = versions.iter().map(of_version).collect();
        if versions.is_empty() || !paths.is_empty() {
            wanted.extend(filters.read(&paths)?.iter().map(Selected::needs));
        }
        // Only those who ask for the managers need Go.
        if paths.is_empty() {
            wanted.iter_mut().for_each(|needs| (needs.managers, needs.kind) = (None, false));
        }
        let (options, mut built) = (Clusters::default().options()?, BTreeSet::new());
        for needs in wanted {
            let images = build_image_set(cache, &BUILT_IN.fixtures, &needs, &options).await?;
            let releases = needs.releases.iter().filter(|release| images.node(release).is_some());
            built.extend(releases.map(|release| release.kubernetes));
        }
        Ok(Vec::from_iter(built.iter().map(Version::to_string)).join(", "))
    }
}
