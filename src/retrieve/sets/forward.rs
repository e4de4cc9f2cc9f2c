//! The forward index: for each document, the posting lists that hold that document.
//!
//! A forward index takes more memory than the lists do, so it is built in *waves*, each for as many documents as fit
//! into the budget. A document's *turn* is its place in the queue of documents that search.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Overlaps;
use super::lists::StoredList;
use super::overlaps::Section;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::{Doc, MAX_DOCUMENTS};
use crate::parallel;
use crate::sys::Slab;
use crate::sys::simd::prefetch;

/// The number of low bits of [`ListLink::place`] that hold a posting list's length. The other bits hold its start.
const LEN_BITS: u32 = MAX_DOCUMENTS.ilog2() + 1;
/// The most links from documents to posting lists in one wave (one part of the forward index), whatever the memory
/// budget is. So a wave's links can be numbered in 32 bits.
const MAX_LINKS: usize = 1 << 30;

/// A reference from a document to one of its posting lists: a range within [`Lists::docs`](super::lists::Lists::docs),
/// and the number of n-grams that the list stands for.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct ListLink {
    place: u64,
    pub weight: u32,
}

impl ListLink {
    #[inline]
    pub fn new(start: usize, len: usize, weight: u32) -> Self {
        Self { place: (start as u64) << LEN_BITS | len as u64, weight }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        let start = (self.place >> LEN_BITS) as usize;
        start..start + (self.place & ((1 << LEN_BITS) - 1)) as usize
    }
}

/// A piece of the forward index that one thread has built: for each document of a wave, its links to those posting
/// lists that lie in one section of all lists.
struct SectionLinks {
    links: Slab<ListLink>,
    /// For each document of the wave, in the order of the queue, the range of its links within `links`.
    ranges: Vec<Range<u32>>,
}

/// One part of the forward index, which fits into memory: the links to posting lists of the documents at the places
/// `turns` in the queue of documents that search.
pub(super) struct Wave {
    pub turns: Range<usize>,
    parts: Vec<SectionLinks>,
}

impl Wave {
    /// The links to the posting lists of the document at place `turn` in the queue, as one slice for each section of
    /// all lists.
    pub fn links(&self, turn: usize) -> impl Iterator<Item = &[ListLink]> + Clone {
        self.parts.iter().map(move |part| {
            let range = &part.ranges[turn - self.turns.start];
            &part.links[range.start as usize..range.end as usize]
        })
    }
}

/// Builds the forward index, from each document in `queue` to its posting lists. It does so in *waves*, each for as
/// many documents as fit into the memory budget, and calls `each` with every wave.
///
/// `linker` decides which part of a list a document is linked to. It is given a list, and returns a function from a
/// document's place in that list to its link. Links to no documents are left out.
pub(super) fn for_each_wave<'a, F: Fn(usize) -> ListLink>(
    overlaps: &'a Overlaps,
    queue: &[Doc],
    cx: &Context,
    linker: impl Fn(StoredList<'a>) -> F + Sync,
    mut each: impl FnMut(&Wave) -> Result<()>,
) -> Result<()> {
    if overlaps.lists.docs().len() as u64 >> (u64::BITS - LEN_BITS) > 0 {
        return Err(Error::new("the documents share too many n-grams for one run; split the collection"));
    }
    let mut turn_of = vec![u32::MAX; overlaps.sizes.len()];
    queue.iter().zip(0..).for_each(|(&doc, turn)| turn_of[doc as usize] = turn);
    let build = |section: &Section, turns: Range<usize>| {
        let (mut ranges, mut end) = (Vec::with_capacity(turns.len()), 0);
        for &doc in &queue[turns.clone()] {
            ranges.push(end..end);
            end += section.memberships[doc as usize];
        }
        let mut slab = Slab::zeroed(end as usize)?;
        let links = &mut slab[..];
        for list in overlaps.lists.of(&section.range) {
            let link_at = linker(list);
            for (place, &doc) in list.docs.iter().enumerate() {
                if let Some(range) = ranges.get_mut((turn_of[doc as usize] as usize).wrapping_sub(turns.start)) {
                    let link = link_at(place);
                    links[range.end as usize] = link;
                    range.end += u32::from(!link.range().is_empty());
                    // The document's next link comes too late for the processor to foresee it.
                    prefetch(links.as_ptr().wrapping_add(range.end as usize + 4));
                }
            }
        }
        Ok::<_, Error>(SectionLinks { links: slab, ranges })
    };

    let most_links = (cx.budget.share(4).bytes / size_of::<ListLink>()).clamp(1, MAX_LINKS);
    let mut next = 0;
    while next < queue.len() {
        let (first, mut links) = (next, 0);
        // All parts of a record are in one wave.
        while next < queue.len() && (links < most_links || !overlaps.parts.starts_record(queue[next])) {
            links += overlaps.memberships(queue[next]);
            next += 1;
        }
        let mut wave = Wave { turns: first..next, parts: Vec::new() };
        parallel::ordered(
            cx,
            0..overlaps.sections.len(),
            || (),
            |(), section, emit| emit(build(&overlaps.sections[section], first..next)?),
            |part| {
                wave.parts.push(part);
                Ok(())
            },
        )?;
        each(&wave)?;
    }
    Ok(())
}
