//! Where snapshots are kept. One appears only when it is whole, and only its owner can read its keys.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use rollcage_images::Staging;
use sha2::{Digest, Sha256};

/// Certificates last a year, and a kubelet starts to replace its own after 70% of that.
const LONGEST_LIFE: Duration = Duration::from_secs(90 * 24 * 3600);
/// Holds seconds since 1970. A file's own time is lost when CI restores a cache.
const MADE: &str = "made";
/// Is all that stays of one that could not be restored, and holds when that was.
const FAILED: &str = "failed";
/// The cause may have been a busy host.
const LONGEST_BAR: Duration = Duration::from_secs(24 * 3600);
/// Raise this when what a snapshot holds changes.
const LAYOUT: u32 = 4;

/// The snapshots, as one run sees them.
pub struct Snapshots {
    folder: PathBuf,
    restored: OnceLock<PathBuf>,
    made: OnceLock<PathBuf>,
    has_failed: AtomicBool,
}

pub struct Snapshot {
    pub folder: PathBuf,
    pub age: Duration,
}

impl Snapshots {
    pub fn in_cache(cache: &Path) -> Self {
        let (restored, made, has_failed) = Default::default();
        Self { folder: cache.join("snapshots"), restored, made, has_failed }
    }

    fn place(&self, inputs: &str) -> PathBuf {
        self.folder.join(hex::encode(&Sha256::digest(format!("{LAYOUT} {inputs}"))[..12]))
    }

    pub(crate) fn find(&self, inputs: &str) -> Option<Snapshot> {
        let folder = self.place(inputs);
        let age = usable_age(&folder)?;
        self.restored.get_or_init(|| folder.clone());
        Some(Snapshot { folder, age })
    }

    /// Whether a snapshot of this cluster has lately been of no use.
    pub(crate) fn is_barred(&self, inputs: &str) -> bool {
        is_bar(&self.place(inputs))
    }

    /// Whether this run has restored one, and got no healthy cluster from it.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// `fill` writes the machines' files.
    pub(crate) async fn add(&self, inputs: &str, fill: impl AsyncFnOnce(&Path) -> Result<()>) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        self.prune()?;
        let draft = Staging::begin(&self.folder)?;
        fill(draft.path()).await?;
        write_time(&draft.path().join(MADE))?;
        for file in draft.path().read_dir()? {
            fs::set_permissions(file?.path(), Permissions::from_mode(0o600))?;
        }
        let place = self.place(inputs);
        self.made.get_or_init(|| place.clone());
        Ok(draft.publish(&place)?)
    }

    /// Removes the one that this run has restored or made, so that the next builds the cluster.
    pub fn discard(&self) {
        if let Some(folder) = self.restored.get().or(self.made.get()) {
            let _ = fs::remove_file(folder.join(MADE)).and_then(|()| fs::remove_dir_all(folder));
        }
        if let Some(folder) = self.restored.get() {
            self.has_failed.store(true, Ordering::Relaxed);
            let _ = fs::create_dir(folder).map(|()| write_time(&folder.join(FAILED)));
        }
    }

    fn prune(&self) -> Result<()> {
        let paths = self.folder.read_dir()?.flatten().map(|entry| entry.path());
        for unusable in paths.filter(|path| !Staging::is_one(path) && usable_age(path).is_none() && !is_bar(path)) {
            let _ = fs::remove_dir_all(unusable);
        }
        Ok(())
    }
}

fn usable_age(folder: &Path) -> Option<Duration> {
    age(&folder.join(MADE)).filter(|age| *age < LONGEST_LIFE)
}

fn is_bar(folder: &Path) -> bool {
    age(&folder.join(FAILED)).is_some_and(|age| age < LONGEST_BAR)
}

fn write_time(file: &Path) -> Result<()> {
    Ok(fs::write(file, UNIX_EPOCH.elapsed()?.as_secs().to_string())?)
}

/// A snapshot from the future has none, since its certificates are not valid yet.
fn age(file: &Path) -> Option<Duration> {
    let written = UNIX_EPOCH.checked_add(Duration::from_secs(fs::read_to_string(file).ok()?.parse().ok()?))?;
    SystemTime::now().duration_since(written).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn add(cache: &Path, inputs: &str, outcome: Result<()>) {
        let fill = async |folder: &Path| {
            fs::write(folder.join("cp1.tar"), "keys").unwrap();
            outcome
        };
        let _ = Snapshots::in_cache(cache).add(inputs, fill).await;
    }

    #[tokio::test]
    async fn only_a_whole_snapshot_of_the_same_cluster_is_found_and_only_its_owner_can_read_it() {
        let cache = tempfile::tempdir().unwrap();
        let (cache, snapshots) = (cache.path(), Snapshots::in_cache(cache.path()));
        add(cache, "a", Err(anyhow::anyhow!("cut short"))).await;
        assert!(snapshots.find("a").is_none());
        add(cache, "a", Ok(())).await;
        assert!(snapshots.find("b").is_none());
        let folder = snapshots.find("a").unwrap().folder;
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!([mode(&folder), mode(&folder.join("cp1.tar"))], [0o700, 0o600]);
        snapshots.discard();
        assert!(snapshots.find("a").is_none());
    }

    #[tokio::test]
    async fn one_that_was_of_no_use_is_not_made_again_that_day() {
        let cache = tempfile::tempdir().unwrap();
        let (cache, maker, user) = (cache.path(), Snapshots::in_cache(cache.path()), Snapshots::in_cache(cache.path()));
        maker.add("a", async |_| Ok(())).await.unwrap();
        maker.discard();
        assert!(!maker.has_failed() && !maker.is_barred("a"));

        add(cache, "a", Ok(())).await;
        let folder = user.find("a").unwrap().folder;
        user.discard();
        add(cache, "b", Ok(())).await;
        assert!(user.has_failed() && maker.is_barred("a") && !folder.join("cp1.tar").exists());
        fs::write(folder.join(FAILED), (UNIX_EPOCH.elapsed().unwrap() - LONGEST_BAR).as_secs().to_string()).unwrap();
        add(cache, "a", Ok(())).await;
        assert!(!maker.is_barred("a") && maker.find("a").is_some());
    }

    #[tokio::test]
    async fn one_whose_certificates_may_not_be_valid_is_replaced() {
        let cache = tempfile::tempdir().unwrap();
        let (cache, snapshots) = (cache.path(), Snapshots::in_cache(cache.path()));
        for (days_ago, is_usable) in [(91, false), (-1, false), (60, true)] {
            add(cache, "a", Ok(())).await;
            let made = UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 - days_ago * 24 * 3600;
            fs::write(snapshots.find("a").unwrap().folder.join(MADE), made.to_string()).unwrap();
            assert_eq!(snapshots.find("a").is_some(), is_usable, "{days_ago}");
        }
    }
}
