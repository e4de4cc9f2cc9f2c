//! Adds segments to an index at the cost of what is new.
//!
//! Small segments at the end of the index are merged by size tier, so that their number grows only with the logarithm of
//! the index. The new segments and a new manifest are written after the old manifest, and then the header is updated.
//! Merged segments stay in the file, where running readers may still use them. When they have come to take too much of
//! it, the live segments are copied to a new file instead.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::checked::{CheckedBytes, MappedFile};
use super::envelope::WriteBytes;
use super::manifest::{FORMAT, FileWriter, HEADER, Manifest, SLOTS, slot};
use super::positions::PositionWriter;
use super::{DocumentSegment, IndexWriter, OnDuplicate, OpenIndex, PositionSegment, Sections};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::record::ResolvedRecipe;
use crate::sys::{InPlace, Ready};

/// A segment is merged with all later segments once their total size, the segment included, is `TIER` times the
/// segment's size. A document is then written about twice more in 300 equal appends, and the index has about ten
/// segments on average.
const TIER: u64 = 8;
/// An append rewrites the index file if the file would otherwise exceed `MAX_BLOAT` times the bytes of its live
/// segments.
const MAX_BLOAT: f64 = 1.5;

impl OpenIndex {
    /// Whether this index is a file of the present format, so that [`followed_by`](Self::followed_by) can keep its
    /// segments as they are.
    pub fn can_grow(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.format == FORMAT)
    }

    /// Whether this index was read from the file that is at `path` now.
    pub fn is_at(&self, path: &Path) -> bool {
        let version = self.stored.as_ref().and_then(|stored| stored.version.as_ref());
        version.zip(path.metadata().ok()).is_some_and(|(version, file)| version.is_of(&file))
    }

    /// An index of this index's documents and then those of `new`, which must have the same sections. Small segments at
    /// the end are merged. The result has the `dedup --state` log of `new`.
    pub fn followed_by(&self, new: Self, cx: &Context) -> Result<Self> {
        let added = new.segments.into_iter().filter(|segment| segment.records_read() > 0);
        let mut segments: Vec<_> = self.segments.iter().cloned().chain(added).collect();
        let sizes = segments.iter().map(|segment| segment.file().raw().len() as u64);
        if let Some(first) = first_to_merge(&sizes.collect::<Vec<_>>(), u64::MAX) {
            let merged = merge_documents(&segments.split_off(first), cx)?;
            segments.extend(merged);
        }
        let mut positions = self.positions.clone().zip(new.positions).map(|(old, new)| [old, new].concat());
        if let Some(positions) = &mut positions {
            let sizes = positions.iter().map(|segment| segment.words() + u64::from(segment.documents()));
            if let Some(first) = first_to_merge(&sizes.collect::<Vec<_>>(), cx.segment_words() as u64) {
                let merged = merge_positions(&positions.split_off(first), cx)?;
                positions.extend(merged);
            }
        }
        self.check_unchanged()?;
        Ok(Self { segments, positions, run_log: new.run_log, stored: None })
    }

    /// Writes the index as a new file. Its segments must be of the present format.
    pub fn write(&self, out: WriteBytes) -> Result<()> {
        self.write_segments(FileWriter::new(out)?, None).map(drop)
    }

    /// Writes the index's segments and then its manifest, and returns the file's length. A segment that lies in the
    /// file `kept`, the one that is being appended to, is not copied but listed where it is.
    fn write_segments(&self, mut writer: FileWriter, kept: Option<&Arc<MappedFile>>) -> Result<usize> {
        let mut place = |segment: &CheckedBytes| match kept.and_then(|kept| segment.extent_in(kept)) {
            Some(extent) => Ok(extent),
            None => writer.add(|out| segment.copy_to(out)),
        };
        let documents = self.segments.iter().map(|segment| place(segment.file())).collect::<Result<_>>()?;
        let places =
            |segments: &Vec<Arc<PositionSegment>>| segments.iter().map(|segment| place(&segment.file)).collect();
        let positions: Option<Result<Vec<Range<usize>>>> = self.positions.as_ref().map(places);
        writer.finish(Manifest {
            documents,
            positions: positions.transpose()?,
            run_log: self.run_log.clone(),
            digest: 0,
        })
    }

    /// Prepares to change the file at `path` in place, from the index `old` to this index; nothing is written until the
    /// result is published. The caller must hold the file's lock. Gives this index back as the error if the file must
    /// be replaced by a new one instead.
    pub fn append_to(self, old: &Self, path: &Path) -> Result<Ready, Box<Self>> {
        let open = || {
            let (stored, file) = (old.stored.as_ref()?, File::options().read(true).write(true).open(path).ok()?);
            let (found, mut header) = (file.metadata().ok()?, [0; HEADER]);
            file.read_exact_at(&mut header, 0).ok()?;
            let positions = self.positions.iter().flatten().map(|segment| &segment.file);
            let (mut live, mut len) = (HEADER + self.run_log.len(), stored.len + self.run_log.len());
            for segment in self.segments.iter().map(|segment| &**segment.file()).chain(positions) {
                live += segment.raw().len();
                len += if segment.extent_in(&stored.file).is_some() { 0 } else { segment.raw().len() };
            }
            // A second hard link is most likely a backup, which must keep the old index.
            let suits =
                old.can_grow() && old.is_at(path) && found.nlink() == 1 && len as f64 <= MAX_BLOAT * live as f64;
            suits.then_some((
                file,
                OldFile { mapped: stored.file.clone(), len: stored.len, header, modified: found.modified().ok()? },
            ))
        };
        match open() {
            Some((file, old)) => Ok(Ready::InPlace(Box::new(Append { file, old, index: self }))),
            None => Err(Box::new(self)),
        }
    }
}

/// Applies the size-tiered merge policy (see [`TIER`]) to segments with these `sizes`. Returns the index of the first
/// segment that is to be merged with all that follow it, or None for no merge. `full` is the greatest size of a
/// segment, and a segment of half of that is merged no further.
fn first_to_merge(sizes: &[u64], full: u64) -> Option<usize> {
    let open = sizes.iter().rposition(|&size| size >= full / 2).map_or(0, |last_full| last_full + 1);
    (open..sizes.len().saturating_sub(1))
        .find(|&first| sizes[first..].iter().sum::<u64>() >= full.min(TIER * sizes[first]))
}

fn merge_documents(segments: &[Arc<DocumentSegment>], cx: &Context) -> Result<Vec<Arc<DocumentSegment>>> {
    let (first, label) = (&segments[0], segments[0].key_label());
    let keys = label.filter(|_| segments.iter().all(|segment| segment.key_label() == label)).map(String::from);
    let sections = Sections { keys, ..Sections::stored(first.has_records()) };
    let recipe = ResolvedRecipe::new(first.recipe(), first.name(), None);
    let mut writer = IndexWriter::new(recipe, sections, OnDuplicate::Keep, cx)?.with_any_ids();
    segments
        .iter()
        .try_for_each(|segment| writer.add_segment(segment, segment.documents(), segment.records_read()).map(drop))?;
    Ok(writer.finish(first.name(), false)?.index.segments)
}

fn merge_positions(segments: &[Arc<PositionSegment>], cx: &Context) -> Result<Vec<Arc<PositionSegment>>> {
    let mut writer = PositionWriter::new(segments[0].recipe, cx)?;
    writer.add_segments(segments, |_| true)?;
    writer.into_segments(segments[0].file.name())
}

/// An index file as it was before an append.
struct OldFile {
    mapped: Arc<MappedFile>,
    len: usize,
    header: [u8; HEADER],
    modified: SystemTime,
}

struct Append {
    file: File,
    old: OldFile,
    index: OpenIndex,
}

impl Append {
    /// Makes an append take effect, by writing the index's new `length` in bytes to both places in the header. The
    /// first copy is on the disk before the second is touched.
    fn commit(&self, length: usize) -> io::Result<()> {
        SLOTS
            .into_iter()
            .try_for_each(|at| self.file.write_all_at(&slot(length), at as u64).and_then(|()| self.file.sync_data()))
    }

    fn write(&self) -> io::Result<()> {
        let OldFile { mapped, len, header, .. } = &self.old;
        if SLOTS.into_iter().any(|at| !header[at..].starts_with(&slot(*len))) {
            self.commit(*len)?;
        }
        // This drops whatever a killed append has left.
        self.file.set_len(*len as u64)?;
        let (mut end, mut failure) = (*len as u64, None);
        let mut out = |bytes: &[u8]| {
            let written = self.file.write_all_at(bytes, end).map(|()| end += bytes.len() as u64);
            written.map_err(|error| Error::new(failure.insert(error).to_string()))
        };
        let written = self.index.write_segments(FileWriter::after(*len, &mut out), Some(mapped));
        let length = written.map_err(|error| failure.unwrap_or_else(|| io::Error::other(error)))?;
        self.file.sync_data().and_then(|()| self.commit(length))
    }
}

impl InPlace for Append {
    fn apply(&self) -> io::Result<()> {
        self.write().inspect_err(|_| drop(self.undo()))
    }

    /// Restores the old header and length, and the file's modification time too, so that `make` does not take the index
    /// for up to date.
    fn undo(&self) -> io::Result<()> {
        self.commit(self.old.len)?;
        self.file.set_len(self.old.len as u64).and_then(|()| self.file.sync_data())?;
        self.file.write_all_at(&self.old.header, 0).and_then(|()| self.file.set_modified(self.old.modified))
    }
}
