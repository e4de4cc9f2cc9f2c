//! Folders that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Claim;
use super::atomic_file::folder_of;
use super::publish::Ready;
use super::temp_name::{HIDDEN_PREFIX, uninterrupted};

/// A hidden folder that takes the place of its target once it is finished and published.
///
/// A target that cannot be replaced, such as a mount point, holds the hidden folder and gets its entries one by one.
pub(crate) struct AtomicFolder {
    claim: Claim,
    target: PathBuf,
    is_inside: bool,
}

impl AtomicFolder {
    /// Fails with [`io::ErrorKind::DirectoryNotEmpty`] if the target holds anything. If the run `may_repeat` an
    /// earlier run, [`finish`](Self::finish) fails instead, and only if the target's files differ from the new files.
    pub fn create(target: &Path, may_repeat: bool, on_wait: impl Fn()) -> io::Result<Self> {
        let target = fs::canonicalize(target).unwrap_or_else(|_| target.components().collect());
        fs::create_dir_all(folder_of(&target))?;
        let can_be_replaced = || io::Result::Ok(!target.exists() || is_empty(&target)? && !is_mount_point(&target)?);
        let beside = can_be_replaced()?.then(|| Claim::beside(&target, &on_wait));
        // Another run may have filled the target while this run waited for the claim.
        let (claim, is_inside) = match beside {
            Some(Ok(claim)) if can_be_replaced()? => (claim, false),
            Some(Err(error)) if !target.exists() => return Err(error),
            _ => (Claim::inside(&target, &on_wait)?, true),
        };
        if is_inside && !may_repeat && !entries(&target)?.is_empty() {
            return Err(io::ErrorKind::DirectoryNotEmpty.into());
        }
        Ok(Self { claim, target, is_inside })
    }

    pub fn create_file(&self, name: &Path) -> io::Result<File> {
        let path = self.claim.content().join(name);
        uninterrupted(|| fs::create_dir_all(folder_of(&path)).and_then(|()| File::create_new(path)))
    }

    pub fn finish(self) -> io::Result<Ready> {
        let content = self.claim.content().to_owned();
        // One call for all files, of which there may be many thousands.
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(File::open(&content)?)?;
        #[cfg(not(target_os = "linux"))]
        rustix::fs::sync();
        let mut renames = Vec::new();
        match self.is_inside {
            true => list_missing(&content, &self.target, &mut renames)?,
            false => renames.push([content, self.target]),
        }
        Ok(Ready::Folder { renames, _claim: self.claim })
    }
}

/// Adds a rename for each entry of `new` that `target` lacks. Fails if `target` has a file that `new` does not have.
fn list_missing(new: &Path, target: &Path, renames: &mut Vec<[PathBuf; 2]>) -> io::Result<()> {
    if entries(target)?.iter().any(|name| !new.join(name).exists()) {
        return Err(io::ErrorKind::DirectoryNotEmpty.into());
    }
    for name in entries(new)? {
        let (new, old) = (new.join(&name), target.join(&name));
        match old.metadata() {
            Err(_) => renames.push([new, old]),
            Ok(found) if found.is_dir() && new.is_dir() => list_missing(&new, &old, renames)?,
            Ok(found) if found.is_file() && new.is_file() && have_same_bytes(&new, &old)? => {}
            Ok(_) => return Err(io::ErrorKind::DirectoryNotEmpty.into()),
        }
    }
    Ok(())
}

fn have_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let (mut one, mut other) = (BufReader::new(File::open(one)?), BufReader::new(File::open(other)?));
    loop {
        let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
        let length = ours.len().min(theirs.len());
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(ours == theirs);
        }
        one.consume(length);
        other.consume(length);
    }
}

/// The names in a folder, less the temporary names and what a new file system starts with.
fn entries(folder: &Path) -> io::Result<Vec<std::ffi::OsString>> {
    let mut names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name != "lost+found" && !name.as_encoded_bytes().starts_with(HIDDEN_PREFIX.as_bytes()));
    Ok(names)
}

fn is_empty(folder: &Path) -> io::Result<bool> {
    Ok(fs::read_dir(folder)?.next().is_none())
}

fn is_mount_point(folder: &Path) -> io::Result<bool> {
    // A bind mount may be on the same device as its parent.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        let found = statx(CWD, folder, AtFlags::empty(), StatxFlags::empty());
        if found.is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)) {
            return Ok(true);
        }
    }
    Ok(folder.metadata()?.dev() != folder_of(folder).metadata()?.dev())
}
