//! Puts the outputs of a run in their places, all of them or none.
//!
//! Every output is first written in full, without a name or under a hidden one, so that only renames are left. SIGINT
//! and SIGTERM wait for those, and if a rename fails, the earlier renames are undone. Only SIGKILL or a power cut can
//! come between them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::atomic_file::folder_of;
use super::temp_name::uninterrupted;
use super::{AtomicFile, Claim};
use crate::error::{Error, Result};

/// An output that is complete, and still hidden.
pub(crate) enum Ready {
    File(AtomicFile),
    InPlace(Box<dyn InPlace>),
    /// Each path in a claim's hidden folder, with the path that it is to get.
    Folder {
        renames: Vec<[PathBuf; 2]>,
        _claim: Claim,
    },
}

/// A change to an existing file, which its readers see whole or not at all.
pub(crate) trait InPlace: Send {
    /// If this fails, the file is as it was.
    fn apply(&self) -> io::Result<()>;

    fn undo(&self) -> io::Result<()>;
}

/// Outputs that are to appear together, each with its name for messages. Dropping it leaves every target as it was.
#[derive(Default)]
#[must_use = "nothing appears until `publish`"]
pub struct Publication(Vec<(String, Ready)>);

/// What takes one rename back.
enum Undo<'a> {
    RemoveFile(&'a Path),
    RestoreFile(AtomicFile),
    InPlace(&'a dyn InPlace),
    /// A rename from the first path to the second, and whether an empty folder was replaced.
    RenameBack(&'a [PathBuf; 2], bool),
}

impl Publication {
    pub(crate) fn of(name: &str, ready: Ready) -> Self {
        Self(vec![(name.to_owned(), ready)])
    }

    /// These outputs, and after them the `later` outputs.
    pub(crate) fn and(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }

    pub(crate) fn publish(self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        uninterrupted(|| {
            let mut done = Vec::new();
            let published = self.0.iter().try_for_each(|(name, ready)| {
                ready.put_in_place(&mut done).map_err(|error| Error::io(format_args!("cannot write {name}"), error))
            });
            published.inspect_err(|_| done.into_iter().rev().for_each(|undo| drop(undo.apply())))
        })
    }
}

impl AtomicFile {
    /// Ends the writing.
    pub fn finish(self) -> io::Result<Ready> {
        self.sync().map(|()| Ready::File(self))
    }
}

impl Ready {
    fn put_in_place<'a>(&'a self, done: &mut Vec<Undo<'a>>) -> io::Result<()> {
        let last = match self {
            Self::File(file) => {
                let undo = match AtomicFile::existing(file.target()) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => Some(Undo::RemoveFile(file.target())),
                    old => old.ok().map(Undo::RestoreFile),
                };
                file.replace_target().map(|()| done.extend(undo))?;
                Some(file.target())
            }
            Self::InPlace(change) => return change.apply().map(|()| done.push(Undo::InPlace(&**change))),
            Self::Folder { renames, .. } => {
                for rename @ [hidden, target] in renames {
                    let undo = Undo::RenameBack(rename, target.is_dir());
                    fs::rename(hidden, target).map(|()| done.push(undo))?;
                }
                renames.last().map(|[_, target]| &**target)
            }
        };
        // Syncing keeps the outputs in order through a power cut. Some file systems cannot sync a folder.
        let _ = last.map(|target| File::open(folder_of(target)).map(|folder| folder.sync_all()));
        Ok(())
    }
}

impl Undo<'_> {
    fn apply(self) -> io::Result<()> {
        match self {
            Self::RemoveFile(target) => fs::remove_file(target),
            Self::RestoreFile(old) => old.replace_target(),
            Self::InPlace(change) => change.undo(),
            Self::RenameBack([hidden, target], false) => fs::rename(target, hidden),
            Self::RenameBack([hidden, target], true) => {
                fs::rename(target, hidden).and_then(|()| fs::create_dir(target))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failed_rename_undoes_the_earlier_renames() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("old"), "before").unwrap();
        let all = ["old", "new", "blocked"].into_iter().fold(Publication::default(), |all, name| {
            let mut file = AtomicFile::create(&folder.path().join(name)).unwrap();
            file.write_all(b"after").unwrap();
            all.and(Publication::of(name, file.finish().unwrap()))
        });
        fs::create_dir(folder.path().join("blocked")).unwrap();
        assert!(all.publish().unwrap_err().to_string().starts_with("cannot write blocked"));
        assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"before");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
