//! Files that appear whole or not at all, and leave nothing behind when the process is killed.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A file without a name, which takes the place of its target on [`publish`](Self::publish).
pub(crate) struct AtomicFile {
    file: File,
    target: PathBuf,
}

impl AtomicFile {
    pub fn create(target: &Path) -> io::Result<Self> {
        // Write through a symbolic link rather than over it.
        let target = fs::canonicalize(target).unwrap_or_else(|_| target.to_owned());
        let folder = folder_of(&target);
        let file = linkable::create(folder).or_else(|_| tempfile::tempfile_in(folder))?;
        Ok(Self { file, target })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn publish(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        // The staging name is fixed, so that one left by a kill is cleared by the next run.
        // The folder's lock keeps two runs from using it at once.
        let folder = File::open(folder_of(&self.target)).ok();
        if let Some(folder) = &folder {
            let _ = folder.lock();
        }
        let mut name = OsString::from(".");
        name.extend([self.target.file_name().unwrap_or_default(), ".part".as_ref()]);
        let staged = self.target.with_file_name(name);
        let _ = fs::remove_file(&staged);
        if let Err(error) = self.stage(&staged).and_then(|()| fs::rename(&staged, &self.target)) {
            let _ = fs::remove_file(&staged);
            return Err(error);
        }
        // The file is in place by now, and some file systems cannot sync a folder.
        let _ = folder.map(|folder| folder.sync_all());
        Ok(())
    }

    fn stage(&mut self, staged: &Path) -> io::Result<()> {
        if linkable::link(&self.file, staged).is_err() {
            let mut copy = File::create_new(staged)?;
            self.file.rewind()?;
            io::copy(&mut self.file, &mut copy)?;
            copy.sync_all()?;
        }
        match fs::metadata(&self.target) {
            Ok(old) => fs::set_permissions(staged, old.permissions()),
            Err(_) => Ok(()),
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Locks the file at `path`, if there is one, until the result is dropped. `on_wait` is called if
/// another process holds it.
pub(crate) fn lock_existing(path: &Path, on_wait: impl Fn()) -> io::Result<Option<File>> {
    while path.is_file() {
        let file = File::open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                on_wait();
                file.lock()?;
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
        // The holder may have replaced the file, and then it is the new one that counts.
        if file.metadata()?.ino() == path.metadata()?.ino() {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

#[cfg(target_os = "linux")]
mod linkable {
    use rustix::fs::{AtFlags, CWD, Mode, OFlags};
    use std::{fs::File, io, os::fd::AsRawFd, path::Path};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let source = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, source, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod linkable {
    use std::{fs::File, io, path::Path};

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_file_that_cannot_be_linked_is_copied_and_a_stale_part_is_cleared() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("out");
        fs::write(folder.path().join(".out.part"), "stale").unwrap();
        let mut file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        file.write_all(b"new").unwrap();
        AtomicFile { file, target: target.clone() }.publish().unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
