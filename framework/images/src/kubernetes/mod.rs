//! Kubernetes' own programs, of any release: from conda-forge's packages, the official downloads, or the Go module.

mod binaries;
mod defaults;
mod download;
mod module;

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use rollcage_core::release::Version;

use crate::builder::Builder;
use crate::cache::Entry;
use crate::layer::make_layers;
use crate::tool::{is_installed, micromamba, run};
use download::Site;

pub use defaults::Defaults;

const SOURCE: &str = "ROLLCAGE_KUBERNETES_SOURCE";
/// Part of each entry's key. Change it when the layers are laid out differently.
const LAYERS: &str = "usr/bin";

/// What the user has asked for cannot be had, whatever the host does.
#[derive(Debug, thiserror::Error)]
pub enum Unobtainable {
    #[error("there is no Kubernetes {version} {place}{}", hint(nearest))]
    Version { version: Version, place: String, nearest: Vec<Version> },
    #[error("{SOURCE} is `{0}`; set it to `release`, `go`, or the http(s) URL of a mirror")]
    Source(String),
    #[error("{0}; name an `etcd` in `cluster` and in `to`")]
    Etcd(String),
}

fn hint(nearest: &[Version]) -> String {
    match nearest {
        [] => String::new(),
        [only] => format!("; the nearest is {only}"),
        several => {
            format!("; the nearest are {}", Vec::from_iter(several.iter().map(Version::to_string)).join(" and "))
        }
    }
}

enum Origin {
    Packages,
    Module,
    Site(Site),
}

/// Where a release comes from, and whether conda-forge's package of it is taken first, as it is quicker.
fn chosen() -> Result<(Origin, bool)> {
    Ok(match std::env::var(SOURCE).unwrap_or_default().trim() {
        "" => (Origin::Site(Site::official()), true),
        "release" => (Origin::Site(Site::official()), false),
        "go" => (Origin::Module, true),
        url if url.starts_with("http://") || url.starts_with("https://") => (Origin::Site(Site::mirror(url)), false),
        other => bail!(Unobtainable::Source(other.into())),
    })
}

/// A mirror may hold other programs under the same numbers.
fn key(origin: &Origin) -> String {
    match origin {
        Origin::Site(site) if site.is_mirror() => format!("{LAYERS} {}", site.base),
        _ => LAYERS.into(),
    }
}

impl Builder<'_> {
    /// Layer `node`, and one named after each component.
    pub async fn kubernetes(&self, version: Version) -> Result<Entry> {
        let ((origin, takes_packages), name) = (chosen()?, format!("kubernetes-{version}"));
        let key = key(&origin);
        let build = async |folder: &Path| {
            let scratch = tempfile::tempdir_in(folder)?;
            let is_packaged = takes_packages && self.is_packaged(version, scratch.path()).await?;
            match if is_packaged { Origin::Packages } else { origin } {
                Origin::Packages => {
                    (self.announce)(&format!("building Kubernetes {version} images from conda-forge packages"));
                    run(&mut packages(version, scratch.path())).await?;
                    return make_layers(folder, &scratch.path().join("env/bin"));
                }
                Origin::Module => self.compile(version, scratch.path()).await?,
                Origin::Site(site) => self.download(site, version, scratch.path()).await?,
            }
            make_layers(folder, scratch.path())
        };
        self.cache.entry(&name, key.as_bytes(), build).await
    }

    /// The same for a version that need not exist. That it does not is cached too, since a run may have no network.
    pub async fn kubernetes_if_any(&self, version: Version) -> Result<Option<Entry>> {
        let (name, key) = (format!("absent-{version}"), key(&chosen()?.0));
        if !self.cache.has(&name, key.as_bytes()) || self.cache.has(&format!("kubernetes-{version}"), key.as_bytes()) {
            match self.kubernetes(version).await {
                Err(error) if matches!(error.downcast_ref(), Some(Unobtainable::Version { .. })) => {}
                outcome => return outcome.map(Some),
            }
        }
        self.cache
            .entry(&name, key.as_bytes(), async |folder| Ok(fs::write(folder.join("absent"), "")?))
            .await
            .map(|_| None)
    }

    async fn is_packaged(&self, version: Version, scratch: &Path) -> Result<bool> {
        if version != version.finished() || !is_installed("micromamba") {
            return Ok(false);
        }
        match run(packages(version, scratch).arg("--dry-run")).await {
            Err(error) if error.to_string().contains("does not exist") => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }
}

fn packages(version: Version, scratch: &Path) -> tokio::process::Command {
    let mut command = micromamba(scratch);
    command.args(["--platform", if cfg!(target_arch = "aarch64") { "linux-aarch64" } else { "linux-64" }]);
    command.args([format!("kubernetes-server=={version}"), format!("kubernetes-client=={version}")]);
    command
}

/// The error for a version that is not among the `known` ones, with its neighbours there.
fn absent(version: Version, place: &str, known: &[Version]) -> anyhow::Error {
    let (earlier, later) =
        (known.iter().filter(|other| **other < version), known.iter().filter(|other| **other > version));
    let nearest = earlier.max().into_iter().chain(later.min()).copied().collect();
    Unobtainable::Version { version, place: place.into(), nearest }.into()
}
