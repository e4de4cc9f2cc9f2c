//! Folders that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::atomic_file::folder_of;

/// A hidden folder beside its target, which takes its place on [`publish`](Self::publish).
pub(crate) struct AtomicFolder {
    staged: TempDir,
    target: PathBuf,
}

impl AtomicFolder {
    /// Fails with [`io::ErrorKind::DirectoryNotEmpty`] if the target holds anything.
    pub fn create(target: &Path) -> io::Result<Self> {
        let target = fs::canonicalize(target).unwrap_or_else(|_| target.components().collect());
        if target.exists() && fs::read_dir(&target)?.next().is_some() {
            return Err(io::ErrorKind::DirectoryNotEmpty.into());
        }
        fs::create_dir_all(folder_of(&target))?;
        let mut builder = tempfile::Builder::new();
        let staged =
            builder.prefix(".retold-").permissions(Permissions::from_mode(0o777)).tempdir_in(folder_of(&target))?;
        Ok(Self { staged, target })
    }

    pub fn create_file(&self, name: &Path) -> io::Result<File> {
        let path = self.staged.path().join(name);
        fs::create_dir_all(folder_of(&path)).and_then(|()| File::create_new(path))
    }

    pub fn publish(mut self) -> io::Result<()> {
        // One call for all files, of which there may be many thousands.
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(File::open(self.staged.path())?)?;
        #[cfg(not(target_os = "linux"))]
        rustix::fs::sync();
        fs::rename(self.staged.path(), &self.target)?;
        self.staged.disable_cleanup(true);
        let _ = File::open(folder_of(&self.target)).map(|folder| folder.sync_all());
        Ok(())
    }
}
