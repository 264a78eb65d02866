//! A folder in which an entry of the cache is made. It gets the entry's name only when it is whole.

use std::fs::{self, File, Permissions};
use std::io::Result;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = ".draft-";

/// Each has a name of its own, because a killed run's tools go on writing to theirs.
pub struct Staging {
    folder: TempDir,
    /// Shows that its maker is alive.
    _lock: File,
}

fn lock(folder: &Path) -> Result<File> {
    File::open(folder).and_then(|folder| folder.lock().map(|()| folder))
}

/// Another run may have been quicker, and then its folder stays.
pub(crate) fn move_into_place(folder: &Path, place: &Path) -> Result<()> {
    fs::rename(folder, place).or_else(|error| if place.exists() { Ok(()) } else { Err(error) })
}

impl Staging {
    pub fn begin(parent: &Path) -> Result<Self> {
        Self::remove_abandoned(parent);
        let _no_removal = lock(parent)?;
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        Ok(Self { _lock: lock(folder.path())?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Its files reach the disk first, or a power cut could leave them empty under a name that is trusted.
    pub fn publish(self, place: &Path) -> Result<()> {
        for file in self.path().read_dir()? {
            File::open(file?.path())?.sync_all()?;
        }
        move_into_place(self.path(), place)
    }

    pub fn is_one(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
    }

    /// Returns how many are gone.
    pub fn remove_abandoned(parent: &Path) -> usize {
        let _no_beginning = lock(parent);
        let paths = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let is_abandoned = |path: &Path| File::open(path).is_ok_and(|folder| folder.try_lock().is_ok());
        paths.filter(|path| Self::is_one(path) && is_abandoned(path) && fs::remove_dir_all(path).is_ok()).count()
    }
}
