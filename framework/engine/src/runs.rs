//! The runs of one cache: begins them, and cleans up after those that are dead.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::docker::Engine;
use crate::journal::Journal;
use crate::run::{OWNER_LABEL, RUN_LABEL, Run, selector};
use crate::undoing::undo;

pub struct Runs {
    locks: PathBuf,
    journals: PathBuf,
    owner: String,
}

impl Runs {
    pub fn open(cache: &Path) -> Result<Self> {
        let locks = cache.join("runs");
        fs::create_dir_all(&locks).with_context(|| format!("cannot create {}", locks.display()))?;
        let identity = format!("{:?} {}", rustix::system::uname().nodename(), locks.canonicalize()?.display());
        Ok(Self { locks, journals: cache.join("undo"), owner: hex::encode(&Sha256::digest(identity)[..6]) })
    }

    pub fn begin(&self) -> Result<Run> {
        let id = hex::encode(rand::random::<[u8; 4]>());
        let lock_path = self.locks.join(&id);
        // Locked before it has its name, so that `clean` never takes it for a dead run's.
        let locked = tempfile::NamedTempFile::new_in(&self.locks).and_then(|file| file.as_file().lock().map(|()| file));
        let named = locked.and_then(|file| Ok(file.persist_noclobber(&lock_path)?));
        let lock = named.with_context(|| format!("cannot create {}", lock_path.display()))?;
        let journal = Journal::open(self.journals.join(&id))?;
        Ok(Run { id, journal, owner: self.owner.clone(), lock_path, _lock: lock })
    }

    /// The IDs of dead and kept runs that have left something.
    pub async fn kept(&self, engine: &Engine) -> Result<Vec<String>> {
        let labels = engine.labels_of_all_with(&format!("{OWNER_LABEL}={}", self.owner)).await?;
        let ids: BTreeSet<_> = labels.into_iter().filter_map(|mut labels| labels.remove(RUN_LABEL)).collect();
        self.dead_among(ids)
    }

    fn dead_among(&self, ids: BTreeSet<String>) -> Result<Vec<String>> {
        ids.into_iter().filter_map(|id| self.is_alive(&id).map(|alive| (!alive).then_some(id)).transpose()).collect()
    }

    /// Removes what those runs left, or `only` one of them, and returns their IDs.
    pub async fn clean(&self, engine: &Engine, only: Option<&str>) -> Result<Vec<String>> {
        // A run of which the engine has no trace may still have left files and tools on this host.
        let files = self.locks.read_dir()?.chain(self.journals.read_dir().into_iter().flatten()).flatten();
        let known = files
            .filter_map(|file| file.file_name().into_string().ok())
            .filter(|name| !name.starts_with('.'))
            .chain(self.kept(engine).await?);
        let ids = self.dead_among(known.filter(|id| only.is_none_or(|only| only == id)).collect())?;
        let mut outcome = Ok(());
        for id in &ids {
            crate::host::remove_leftovers(id);
            let journal = Journal::open(self.journals.join(file_name(id)))?;
            if !journal.is_of_another_engine(engine.host()) {
                outcome = outcome.and(undo(&journal, engine).await.with_context(|| format!("run {id}")));
            }
            engine.remove_all_with(&selector(id)).await?;
            let _ = fs::remove_file(self.lock_of(id));
        }
        outcome.map(|()| ids)
    }

    fn lock_of(&self, id: &str) -> PathBuf {
        self.locks.join(file_name(id))
    }

    fn is_alive(&self, id: &str) -> Result<bool> {
        match File::open(self.lock_of(id)).map(|file| file.try_lock()) {
            Ok(Ok(())) => Ok(false),
            Ok(Err(TryLockError::WouldBlock)) => Ok(true),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error).context("cannot check a run's lock"),
        }
    }
}

/// The ID comes from a label, so it is kept from naming a path.
fn file_name(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_hexdigit(), "_")
}
