//! The suffix array of a position segment: every position, sorted by the words that start there.
//!
//! The occurrences of a phrase are one range of the array, which binary search finds without reading the occurrences.
//! To count a range's documents means to read it, so for the few large ranges that number is stored.

use std::cmp::Ordering;
use std::ops::Range;

use libsais::SuffixArrayConstruction;

use super::{BLOCK, PositionBuffers, PositionMetadata, PositionSegment, SEPARATOR, WordEntry};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::index::envelope::PageWriter;
use crate::index::packed::{PackedArray, PackedWriter, partition_point};

/// A phrase with at least this many occurrences in a segment has its number of documents stored. The documents of a
/// rarer phrase are counted in under a millisecond.
const LARGE_RANGE: usize = if cfg!(test) { 16 } else { 8192 };
/// Numbers of documents are stored only for common phrases of up to this many words. A longer phrase that is so common
/// mostly has the same occurrences as its first words.
const COUNTED_WORDS: usize = 4;
/// The number of suffixes that are read from the array at once.
const SUFFIXES_A_READ: u32 = 1 << 14;

/// Sorts the suffixes of `words`, the segment's sequence of word numbers, and writes the suffix array, each word's
/// range in it, and the document counts of common phrases. Their places go into `metadata`. `documents` has the first
/// position of each document, and the document at the start of each block.
pub(super) fn write(
    words: &mut [i32],
    documents: (&[u32], &[Doc]),
    metadata: &mut PositionMetadata,
    out: &mut PageWriter,
    cx: &Context,
) -> Result<()> {
    let (len, mut counts) =
        (words.len() as u64, cx.budget.share(32).slab::<u32>(metadata.vocabulary.len as usize + 1)?);
    words.iter().for_each(|&word| counts[word as usize + 1] += 1);
    (1..counts.len()).for_each(|word| counts[word] += counts[word - 1]);
    metadata.first_suffixes = PackedArray::write(counts.iter().map(|&first| first.into()), len, out)?;

    // The sort keeps its buckets in the room after the array, and is fastest with six numbers for each word.
    let room = (6 * counts.len()).min(counts.len() + words.len() / 8).min(i32::MAX as usize - words.len());
    let mut suffixes = cx.budget.share(5).slab::<i32>(words.len() + room)?;
    let sort = SuffixArrayConstruction::for_text_mut(words).in_borrowed_buffer(&mut suffixes).single_threaded();
    sort.run().map_err(|error| Error::new(format!("cannot sort the words (try a smaller --memory): {error:?}")))?;
    let suffixes = &suffixes[..words.len()];
    metadata.suffixes = PackedArray::write(suffixes.iter().map(|&position| position as u64), len - 1, out)?;
    cx.check_cancelled()?;

    let ranges = counts[1..].array_windows().map(|&[start, end]| start as usize..end as usize);
    let (mut stored, mut last_seen_in) = (PackedWriter::new(96, out), vec![0; documents.0.len()]);
    for (range, number) in large_ranges(words, suffixes, ranges).into_iter().zip(1_u32..) {
        let mut count = 0_u32;
        for &position in &suffixes[range.clone()] {
            let (starts, block_docs) = documents;
            let mut doc = block_docs[position as usize / BLOCK as usize] as usize;
            while starts[doc + 1] <= position as u32 {
                doc += 1;
            }
            count += u32::from(std::mem::replace(&mut last_seen_in[doc], number) != number);
        }
        stored.push((range.start as u128) << 64 | (range.end as u128) << 32 | u128::from(count))?;
    }
    metadata.document_counts = stored.finish()?;
    Ok(())
}

/// The ranges of the suffix array `suffixes` that belong to phrases of up to [`COUNTED_WORDS`] words with at least
/// [`LARGE_RANGE`] occurrences, in rising order. `of_words` has the range of each single word.
fn large_ranges(words: &[i32], suffixes: &[i32], of_words: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut shorter: Vec<_> = of_words.filter(|range| range.len() >= LARGE_RANGE).collect();
    let mut all = shorter.clone();
    for depth in 1..COUNTED_WORDS {
        let word_after = |&position: &i32| words[position as usize + depth];
        let mut longer = Vec::new();
        for Range { mut start, end } in shorter {
            while start + LARGE_RANGE <= end {
                // The next large range either holds this suffix, or starts after the range that does.
                let (probe, near) = (start + LARGE_RANGE - 1, &suffixes[start..end]);
                let word = word_after(&suffixes[probe]);
                let first = start + near[..LARGE_RANGE].partition_point(|position| word_after(position) < word);
                start += near.partition_point(|position| word_after(position) <= word);
                longer.extend((start - first >= LARGE_RANGE && word != SEPARATOR as i32).then_some(first..start));
            }
        }
        all.extend_from_slice(&longer);
        shorter = longer;
    }
    all.sort_unstable_by_key(|range| (range.start, range.end));
    all.dedup();
    all
}

impl PositionSegment {
    /// The range of the suffix array whose suffixes start with `phrase`, which has at least one word. It has one suffix
    /// for each occurrence of the phrase.
    #[inline]
    pub fn find(&self, phrase: &[WordEntry], buffers: &mut PositionBuffers) -> Result<Range<u32>> {
        match phrase.iter().any(|word| word.suffixes.is_empty()) {
            true => Ok(0..0),
            false => self.narrow(phrase[0].suffixes.clone(), phrase, 1, buffers),
        }
    }

    /// Those of `suffixes` that start with `phrase`, given that all of them start with its first `known` words.
    pub fn narrow(
        &self,
        suffixes: Range<u32>,
        phrase: &[WordEntry],
        known: usize,
        buffers: &mut PositionBuffers,
    ) -> Result<Range<u32>> {
        let (PositionMetadata { words, suffixes: array, .. }, rest) = (&self.metadata, &phrase[known..]);
        if rest.is_empty() || rest.iter().any(|word| word.suffixes.is_empty()) {
            return Ok(if rest.is_empty() { suffixes } else { 0..0 });
        }
        let mut compare = |suffix: u64| {
            let first = (array.get(&self.file, suffix, &mut buffers.suffixes)? + known as u64).min(words.len);
            let found = words.slice(&self.file, first..words.len.min(first + rest.len() as u64), &mut buffers.words)?;
            Ok::<_, Error>(found.iter().cmp(rest.iter().map(|word| word.number.into())))
        };
        let (mut start, mut end) = (u64::from(suffixes.start), u64::from(suffixes.end));
        while start < end {
            let middle = start.midpoint(end);
            [start.midpoint(middle), middle.midpoint(end)]
                .into_iter()
                .for_each(|next| array.prefetch(&self.file, next));
            match compare(middle)? {
                Ordering::Less => start = middle + 1,
                Ordering::Greater => end = middle,
                Ordering::Equal => {
                    start = partition_point(start..middle, |suffix| compare(suffix).map(Ordering::is_lt))?;
                    end = partition_point(middle + 1..end, |suffix| compare(suffix).map(Ordering::is_eq))?;
                    break;
                }
            }
        }
        Ok(start as u32..end as u32)
    }

    /// Appends to `out` the word positions at which the suffixes in this range of the suffix array start. The positions
    /// are not sorted.
    #[inline]
    pub fn positions(&self, suffixes: Range<u32>, out: &mut Vec<u32>, buffers: &mut PositionBuffers) -> Result<()> {
        let range = suffixes.start.into()..suffixes.end.into();
        let positions = self.metadata.suffixes.slice(&self.file, range, &mut buffers.suffixes)?;
        out.extend(positions.iter().map(|position| position as u32));
        Ok(())
    }

    /// The number of different documents that have a phrase, given the phrase's range of the suffix array.
    pub fn count_documents(&self, suffixes: Range<u32>, buffers: &mut PositionBuffers) -> Result<u32> {
        let (stored, wanted) =
            (&self.metadata.document_counts, u64::from(suffixes.start) << 32 | u64::from(suffixes.end));
        if suffixes.len() >= LARGE_RANGE {
            let mut entry =
                |at| stored.slice(&self.file, at..at + 1, &mut buffers.cells).map(|entry| entry.get_wide(0));
            let at = partition_point(0..stored.len, |at| Ok(((entry(at)? >> 32) as u64) < wanted))?;
            if at < stored.len && (entry(at)? >> 32) as u64 == wanted {
                return Ok(entry(at)? as u32);
            }
        }
        let (mut docs, mut positions) = (Vec::new(), Vec::new());
        for start in suffixes.clone().step_by(SUFFIXES_A_READ as usize) {
            positions.clear();
            self.positions(start..suffixes.end.min(start + SUFFIXES_A_READ), &mut positions, buffers)?;
            positions.iter().try_for_each(|&position| self.locate(position, buffers).map(|(doc, _)| docs.push(doc)))?;
        }
        docs.sort_unstable();
        Ok(docs.chunk_by(Doc::eq).count() as u32)
    }
}
