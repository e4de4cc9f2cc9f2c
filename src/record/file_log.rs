//! Remembers which file each record came from, for a job that writes an output for each.

use std::sync::Arc;

use parking_lot::Mutex;

/// The files that have given records so far, each with the position of its first. Clones share them.
#[derive(Debug, Clone, Default)]
pub(crate) struct FileLog(Arc<Mutex<Vec<(String, u64)>>>);

impl FileLog {
    pub fn note(&self, file: &str, position: u64) {
        let mut files = self.0.lock();
        if files.last().is_none_or(|last| last.0 != file) {
            files.push((file.to_owned(), position));
        }
    }

    /// The file of the record at `position`, and the position of its first record.
    pub fn file_of(&self, position: u64) -> Option<(String, u64)> {
        let files = self.0.lock();
        files[..files.partition_point(|file| file.1 <= position)].last().cloned()
    }
}
