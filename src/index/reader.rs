//! An open index. Opening reads only its two ends; the rest is read in place, as it is needed.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use super::catalogue::{IndexMetadata, SHORT};
use super::checked::CheckedBytes;
use super::shard::{Geometry, PackedList, ShardInfo, ShardLayout};
use super::sort::digit;
use super::{Doc, MAGIC, MAX_DOCUMENTS, records};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::Value;
use crate::recipe::Recipe;
use crate::record::{Fields, ResolvedRecipe};
use crate::sys::simd::prefetch;
use crate::sys::{Bytes, FileVersion, Spool, Stream};

/// N-grams looked up together, so that their cache misses overlap.
const LOOKUP_BATCH: usize = 32;

pub(crate) struct IndexFile {
    file: Arc<CheckedBytes>,
    pub(super) metadata: IndexMetadata,
    recipe: Recipe,
    /// Of the file that is mapped.
    version: Option<FileVersion>,
}

impl IndexFile {
    pub fn from_bytes(name: &str, bytes: Bytes) -> Result<Self> {
        Self::new(name, bytes, None)
    }

    /// Whether a file starts as an index does. One wrong byte, or too few, makes a damaged one.
    pub fn recognises(stream: &Stream) -> bool {
        let right = stream.head().iter().zip(MAGIC).filter(|(found, expected)| found == expected).count();
        right > 0 && MAGIC.starts_with(stream.head()) || right >= MAGIC.len() - 1
    }

    /// With `hold_open` it keeps a descriptor, which makes its first lookups quicker.
    pub fn open(mut stream: Stream, hold_open: bool, cx: &Context) -> Result<Self> {
        let name = stream.name.clone();
        let failed = |error| Error::io(&name, error);
        if let Some((file, _)) = stream.regular_file() {
            let (version, held) = (stream.version(), hold_open.then(|| file.try_clone().ok()).flatten());
            return Ok(Self { version, ..Self::new(&name, Bytes::map(file).map_err(failed)?, held)? });
        }
        // A pipe cannot be mapped.
        let (mut spool, mut buffer) = (Spool::new(cx.budget.share(4))?, vec![0; 1 << 18]);
        while let count @ 1.. = stream.read(&mut buffer).map_err(failed)? {
            spool.append(&buffer[..count])?;
            cx.advance(count)?;
            if stream.head().first() != MAGIC.first() {
                break;
            }
        }
        Self::from_bytes(&name, spool.finish()?)
    }

    /// `file` is the one that is mapped.
    pub fn new(name: &str, bytes: Bytes, file: Option<File>) -> Result<Self> {
        let (file, place) = CheckedBytes::open(name.to_owned(), bytes, file)?;
        let plausible = |metadata: &IndexMetadata| {
            let documents = metadata.documents as usize;
            documents <= MAX_DOCUMENTS.min(place.start / 12)
                && metadata.shard_bits <= 32
                && metadata.records_read < 1 << 60
        };
        let metadata = IndexMetadata::from_bytes(&file.bytes[place.clone()]).filter(plausible);
        let metadata = metadata.ok_or_else(|| file.damaged("its metadata is wrong"))?;
        let recipe = metadata.recipe.parse().map_err(|error: Error| error.at(name).with_kind(ErrorKind::BadIndex))?;
        Ok(Self { file: Arc::new(file), metadata, recipe, version: None })
    }

    /// Call it before results go out: a page is checked only once, so later writes would go unseen.
    pub fn check_unchanged(&self) -> Result<()> {
        self.version.as_ref().map_or(Ok(()), FileVersion::check)
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    pub fn recipe(&self) -> Recipe {
        self.recipe
    }

    pub fn expect_recipe(&self, resolved: &ResolvedRecipe) -> Result<()> {
        match resolved.recipe.agrees_on_ascii_with(self.recipe) {
            true => Ok(()),
            false => Err(resolved.recipe.mismatch(&resolved.source, self.recipe, self.name())),
        }
    }

    pub fn documents(&self) -> Doc {
        self.metadata.documents
    }

    pub fn ngrams(&self) -> u64 {
        self.metadata.ngrams
    }

    pub fn postings(&self) -> u64 {
        self.metadata.postings
    }

    pub fn bytes(&self) -> usize {
        self.file.bytes.len()
    }

    /// How many documents have too few tokens for a whole n-gram.
    pub fn short_documents(&self) -> u32 {
        self.metadata.short_documents
    }

    /// The fewest n-grams of any document that has some.
    pub fn least_size(&self) -> u32 {
        self.metadata.least_size
    }

    pub fn records_read(&self) -> u64 {
        self.metadata.records_read
    }

    /// The log that `dedup --state` keeps of its runs, which follows the shard table. Any other index has none.
    pub fn run_log(&self) -> Result<&[u8]> {
        self.file.rest_of_body(self.metadata.shard_table.saturating_add(ShardInfo::BYTES << self.metadata.shard_bits))
    }

    pub fn has_records(&self) -> bool {
        self.metadata.records.is_some()
    }

    /// Fails if the original records, which `what` needs, were left out.
    pub fn need_records(&self, what: &str) -> Result<()> {
        self.record_place(what).map(drop)
    }

    pub(super) fn record_place(&self, what: &str) -> Result<records::RecordSection> {
        let missing = || format!("{what} needs the original records, but {} was built with --no-docs", self.name());
        self.metadata.records.ok_or_else(|| Error::new(missing()))
    }

    pub(super) fn file(&self) -> &Arc<CheckedBytes> {
        &self.file
    }

    /// A document's number of distinct n-grams.
    #[inline]
    pub fn size(&self, doc: Doc) -> Result<u32> {
        Ok(self.file.number::<4>(self.metadata.sizes, doc.into())? as u32 & !SHORT)
    }

    pub(super) fn is_short(&self, doc: Doc) -> Result<bool> {
        Ok(self.file.number::<4>(self.metadata.sizes, doc.into())? as u32 & SHORT != 0)
    }

    pub fn id(&self, doc: Doc) -> Result<Value<'_>> {
        let end_of = |doc: Doc| self.file.number::<8>(self.metadata.id_ends, doc.into());
        let start = doc.checked_sub(1).map_or(Ok(0), end_of)?;
        let bytes = self.file.get(self.metadata.ids.saturating_add(start), end_of(doc)?.wrapping_sub(start))?;
        str::from_utf8(bytes).ok().and_then(Value::parse).ok_or_else(|| self.file.damaged("an id is not JSON"))
    }

    /// The names of the id and the text in a document's record.
    pub fn fields(&self, doc: Doc) -> Result<&Fields> {
        let runs = &self.metadata.fields;
        let run = runs[..runs.partition_point(|(first, _)| *first <= doc)].last();
        run.map(|(_, fields)| fields).ok_or_else(|| self.file.damaged("field names are missing"))
    }

    /// Calls `each` with the list of every one of `hashes` that the index has.
    pub fn look_up<'a>(&'a self, hashes: &[u64], mut each: impl FnMut(PackedList<'a>)) -> Result<()> {
        let mut probes: Vec<(ShardLayout, &[u8])> = Vec::with_capacity(LOOKUP_BATCH);
        for batch in hashes.chunks(LOOKUP_BATCH) {
            probes.clear();
            for &hash in batch {
                let layout = self.layout(digit(hash, 0, self.metadata.shard_bits))?;
                prefetch(self.file.bytes.as_ptr().wrapping_add(layout.cell_place(layout.cell_of(hash)) as usize));
                probes.push((layout, &[]));
            }
            for (&hash, (layout, slots)) in batch.iter().zip(&mut probes) {
                *slots = layout.slots(&self.file, layout.cell_of(hash))?;
                prefetch(slots.as_ptr());
                prefetch(slots.as_ptr_range().end);
            }
            for (&hash, (layout, slots)) in batch.iter().zip(&probes) {
                layout.find(&self.file, slots, hash)?.into_iter().for_each(&mut each);
            }
        }
        Ok(())
    }

    /// Calls `each` with every n-gram's hash and list, in the order of the hashes.
    pub fn for_each_list<'a>(&'a self, mut each: impl FnMut(u64, PackedList<'a>) -> Result<()>) -> Result<()> {
        for shard in 0..1_usize << self.metadata.shard_bits {
            let layout = self.layout(shard)?;
            (0..layout.cells()).try_for_each(|cell| layout.for_each_in_cell(&self.file, (shard, cell), &mut each))?;
            if shard % 64 == 63 {
                self.file.bytes.release();
            }
        }
        Ok(())
    }

    /// Keeps a pass over all documents from filling memory with the file's pages.
    pub fn release_now_and_then(&self, doc: Doc) {
        if doc % 1024 == 1023 {
            self.file.bytes.release();
        }
    }

    #[inline(always)]
    fn layout(&self, shard: usize) -> Result<ShardLayout> {
        let entry = self
            .file
            .get(self.metadata.shard_table.saturating_add(shard as u64 * ShardInfo::BYTES), ShardInfo::BYTES)?;
        let geometry = Geometry { shard_bits: self.metadata.shard_bits, documents: self.metadata.documents };
        Ok(ShardLayout::new(geometry, ShardInfo::from_bytes(entry)))
    }
}
