//! An exclusive claim on a path that need not exist yet, with a hidden folder in which to prepare its content.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::atomic_file::{folder_of, lock_existing, try_lock_current};
use super::temp_name::{HIDDEN_PREFIX, Removal, TempName, uninterrupted};

/// The hidden folder has the same name in every run, so a run clears whatever a killed run has left there.
/// The fields are dropped in the order of their declaration, which releases the lock last.
pub(crate) struct Claim {
    content: TempName,
    _lock_name: TempName,
    _folder: TempName,
    _lock: File,
}

impl Claim {
    /// Claims `target`, with the hidden folder beside it. `on_wait` is called if another process has the claim.
    pub fn beside(target: &Path, on_wait: impl Fn()) -> io::Result<Self> {
        let target = fs::canonicalize(target).unwrap_or_else(|_| target.to_owned());
        let hash = xxhash_rust::xxh3::xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes());
        Self::take(&folder_of(&target).join(format!("{HIDDEN_PREFIX}{hash:016x}")), on_wait)
    }

    /// The same for a folder that exists, with the hidden folder inside it.
    pub(super) fn inside(target: &Path, on_wait: impl Fn()) -> io::Result<Self> {
        Self::take(&target.join(format!("{HIDDEN_PREFIX}new")), on_wait)
    }

    fn take(folder: &Path, on_wait: impl Fn()) -> io::Result<Self> {
        let (lock_path, content) = (folder.join("lock"), folder.join("content"));
        // The last holder removes the folder as it ends, so any of these steps may find nothing and start again.
        loop {
            let claim = uninterrupted(|| {
                fs::create_dir(folder).or_else(|error| allow(error, io::ErrorKind::AlreadyExists))?;
                let lock = match File::options().write(true).create(true).truncate(false).open(&lock_path) {
                    Ok(lock) => lock,
                    Err(error) => return allow(error, io::ErrorKind::NotFound).map(|()| None),
                };
                if !try_lock_current(&lock, &lock_path)? {
                    return Ok(None);
                }
                let _folder = TempName::new(folder.to_owned(), Removal::FolderIfEmpty);
                let _lock_name = TempName::new(lock_path.clone(), Removal::File);
                Ok(Some(Self {
                    content: TempName::new(content.clone(), Removal::Tree),
                    _lock_name,
                    _folder,
                    _lock: lock,
                }))
            })?;
            if let Some(claim) = claim {
                fs::remove_dir_all(&content).or_else(|error| allow(error, io::ErrorKind::NotFound))?;
                return uninterrupted(|| fs::create_dir(&content)).map(|()| claim);
            }
            // A signal may end the wait, since this process has nothing to remove yet.
            lock_existing(&lock_path, &on_wait).map(drop).or_else(|error| allow(error, io::ErrorKind::NotFound))?;
        }
    }

    /// An empty folder on the target's file system.
    pub(super) fn content(&self) -> &Path {
        self.content.path()
    }
}

fn allow(error: io::Error, harmless: io::ErrorKind) -> io::Result<()> {
    if error.kind() == harmless { Ok(()) } else { Err(error) }
}
