//! Build results, keyed by their inputs. An entry appears only when it is whole.

use std::collections::BTreeSet;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use rollcage_engine::environment::folder;
use sha2::{Digest, Sha256};

use crate::layer::Layer;
use crate::staging::Staging;

/// Raise this when the code that builds entries changes what it puts in them.
const LAYOUT: u32 = 1;

pub struct Cache {
    root: PathBuf,
    /// The names of the entries that have been asked for.
    used: Mutex<BTreeSet<String>>,
}

pub struct Entry(PathBuf);

impl Cache {
    /// Opens `ROLLCAGE_CACHE`, or `rollcage` in the user's cache folder.
    pub fn open() -> Result<Self> {
        let user_cache = folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")));
        let root = folder("ROLLCAGE_CACHE").or_else(|| Some(user_cache?.join("rollcage")));
        Self::at(root.context("no cache folder: set ROLLCAGE_CACHE or HOME")?)
    }

    pub(crate) fn at(root: PathBuf) -> Result<Self> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(root.join("images"));
        created.with_context(|| format!("cannot create the cache in {}", root.display()))?;
        Ok(Self { root: std::path::absolute(root)?, used: Mutex::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Removes the half-made images and snapshots of dead runs, and counts them.
    pub fn remove_drafts(&self) -> usize {
        ["images", "snapshots"].into_iter().map(|folder| Staging::remove_abandoned(&self.root.join(folder))).sum()
    }

    pub(crate) fn used(&self) -> BTreeSet<String> {
        self.used.lock().expect("no holder panics").clone()
    }

    fn name_of(name: &str, inputs: &[u8]) -> String {
        let key = Sha256::new().chain_update(format!("{LAYOUT} {}", std::env::consts::ARCH)).chain_update(inputs);
        format!("{name}-{}", hex::encode(&key.finalize()[..6]))
    }

    pub(crate) fn has(&self, name: &str, inputs: &[u8]) -> bool {
        self.root.join("images").join(Self::name_of(name, inputs)).exists()
    }

    /// Returns the entry for these inputs. If there is none, `build` fills the folder that it is given.
    pub(crate) async fn entry(
        &self,
        name: &str,
        inputs: &[u8],
        build: impl AsyncFnOnce(&Path) -> Result<()>,
    ) -> Result<Entry> {
        let (images, entry) = (self.root.join("images"), Self::name_of(name, inputs));
        let path = images.join(&entry);
        // Each has its own, so that a long build holds up only those who wait for the same.
        let place_of_lock = self.root.join("locks").join(&entry);
        self.used.lock().expect("no holder panics").insert(entry);
        if path.exists() {
            return Ok(Entry(path));
        }

        std::fs::create_dir_all(&place_of_lock)?;
        let _lock = lock(&place_of_lock).await?;
        if !path.exists() {
            let make = async {
                let draft = Staging::begin(&images)?;
                build(draft.path()).await?;
                anyhow::Ok(draft.publish(&path)?)
            };
            make.await.with_context(|| format!("cannot build {name} in {}", self.root.display()))?;
        }
        Ok(Entry(path))
    }
}

/// Fills the folder of one of this host's tools, unless that has been done. Such tools cannot be moved once they are there.
pub(crate) async fn install_once(home: &Path, install: impl Future<Output = Result<()>>) -> Result<()> {
    std::fs::create_dir_all(home)?;
    let (_lock, mark) = (lock(home).await?, home.join("whole"));
    if !mark.exists() {
        install.await?;
        File::create(mark)?;
    }
    Ok(())
}

/// Waits for the folder's lock, which is held until the file is dropped.
pub(crate) async fn lock(folder: &Path) -> Result<File> {
    let lock = File::create(folder.join("lock"))?;
    Ok(tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await??)
}

impl Entry {
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub(crate) fn layer(&self, name: &str) -> Result<Layer> {
        Layer::open(&self.0, name)
            .with_context(|| format!("the cache entry {} is damaged; delete it", self.0.display()))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    async fn built(cache: &Cache, inputs: &str, outcome: Result<()>) -> bool {
        let mut ran = false;
        let build = async |folder: &Path| {
            assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
            fs::write(folder.join("file"), inputs).unwrap();
            ran = true;
            outcome
        };
        let _ = cache.entry("thing", inputs.as_bytes(), build).await;
        ran
    }

    #[tokio::test]
    async fn builds_again_only_for_new_inputs_or_after_a_failure() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().into()).unwrap();
        assert!(built(&cache, "a", Err(anyhow::anyhow!("cut short"))).await);
        assert!(built(&cache, "a", Ok(())).await);
        assert!(!built(&cache, "a", Ok(())).await);
        assert!(built(&cache, "b", Ok(())).await);
    }
}
