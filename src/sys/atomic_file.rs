//! Files that appear whole or not at all, and leave nothing behind when the process is killed.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::temp_name::TempName;

/// A file without a name, which takes the place of its target once it is finished and published.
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

    /// The file that is at `target` now, so that it can be put back after another has replaced it.
    pub(super) fn existing(target: &Path) -> io::Result<Self> {
        Ok(Self { file: File::open(target)?, target: target.to_owned() })
    }

    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }

    pub(super) fn replace_target(&self) -> io::Result<()> {
        // Only a file with a name can be renamed. A random one needs no lock, and fits beside any target.
        let ((), hidden) = TempName::file_in(folder_of(&self.target), |name| self.stage(name))?;
        if let Ok(old) = fs::metadata(&self.target) {
            fs::set_permissions(hidden.path(), old.permissions())?;
        }
        fs::rename(hidden.path(), &self.target)
    }

    fn stage(&self, name: &Path) -> io::Result<()> {
        linkable::link(&self.file, name).or_else(|_| {
            let (mut file, mut copy) = (&self.file, File::create_new(name)?);
            let copied = file.rewind().and_then(|()| io::copy(&mut file, &mut copy)).and_then(|_| copy.sync_all());
            copied.inspect_err(|_| drop(fs::remove_file(name)))
        })
    }
}

impl io::Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Locks the file at `path`, if there is one, until the result is dropped. `on_wait` is called if
/// another process holds it.
pub(crate) fn lock_existing(path: &Path, on_wait: impl Fn()) -> io::Result<Option<File>> {
    while path.is_file() {
        // NFS gives an exclusive lock only to a writer. Nothing is written.
        let file = File::options().read(true).write(true).open(path).or_else(|_| File::open(path))?;
        if try_lock_current(&file, path)? {
            return Ok(Some(file));
        }
        if file.try_lock().is_err() {
            on_wait();
            file.lock()?;
        }
    }
    Ok(None)
}

/// Locks `file` without waiting. False if another process holds it, or if its last holder has replaced or removed
/// it, so that `path` no longer leads to it.
pub(super) fn try_lock_current(file: &File, path: &Path) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(path.metadata().ok().map(|now| now.ino()) == Some(file.metadata()?.ino())),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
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
    use crate::sys::Publication;
    use std::io::Write;

    #[test]
    fn a_file_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("out");
        let mut file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        file.write_all(b"new").unwrap();
        Publication::of("out", AtomicFile { file, target: target.clone() }.finish().unwrap()).publish().unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn the_lock_is_held_through_a_writable_descriptor_as_nfs_needs() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lock = lock_existing(file.path(), || ()).unwrap().unwrap();
        assert!(rustix::fs::fcntl_getfl(lock).unwrap().contains(rustix::fs::OFlags::RDWR));
    }
}
