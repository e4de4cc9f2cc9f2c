//! Turns [`Overlaps`] round: for each document, the lists that it is in.
//!
//! That takes more memory than the lists do, so it is done in waves of as many documents as fit.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Overlaps;
use crate::error::{Error, Result};
use crate::index::{Doc, MOST_DOCUMENTS};
use crate::parallel;
use crate::sys::{Budget, Slab};

const LEN_BITS: u32 = MOST_DOCUMENTS.ilog2() + 1;

/// A stretch of an array that is laid out like [`Overlaps::docs`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Link(u64);

impl Link {
    #[inline]
    pub fn new(start: usize, len: usize) -> Self {
        Self((start as u64) << LEN_BITS | len as u64)
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        let start = (self.0 >> LEN_BITS) as usize;
        start..start + (self.0 & ((1 << LEN_BITS) - 1)) as usize
    }
}

/// The links of some consecutive turns.
struct Part {
    turns: Range<usize>,
    links: Slab<Link>,
    stretches: Vec<Range<usize>>,
}

/// The links of the documents whose turn is in `turns`.
pub(super) struct Wave {
    pub turns: Range<usize>,
    parts: Vec<Part>,
}

impl Wave {
    pub fn links(&self, turn: usize) -> &[Link] {
        let part = &self.parts[self.parts.partition_point(|part| part.turns.end <= turn)];
        &part.links[part.stretches[turn - part.turns.start].clone()]
    }
}

/// Calls `each` with waves that cover `queue`, the documents that need links, in their turn.
///
/// `linker` gets a list and its start, and returns what makes the link for the document at some
/// place in it. Empty links are left out.
pub(super) fn for_each_wave<'a, F: Fn(usize) -> Link>(
    overlaps: &'a Overlaps,
    queue: &[Doc],
    (budget, threads): (&Budget, usize),
    linker: impl Fn(usize, &'a [Doc]) -> F + Sync,
    mut each: impl FnMut(&Wave) -> Result<()>,
) -> Result<()> {
    if overlaps.docs().len() as u64 >> (u64::BITS - LEN_BITS) > 0 {
        return Err(Error::new("the documents share too many n-grams for one run; split the collection"));
    }
    let mut turn_of = vec![u32::MAX; overlaps.sizes.len()];
    queue.iter().zip(0..).for_each(|(&doc, turn)| turn_of[doc as usize] = turn);
    let links_of = |turn: usize| overlaps.shared[queue[turn] as usize] as usize;
    let total: usize = (0..queue.len()).map(links_of).sum();
    let part_links = total.min(budget.bytes / size_of::<Link>()).div_ceil(threads);

    let build = |turns: Range<usize>| {
        let (mut stretches, mut end) = (Vec::with_capacity(turns.len()), 0);
        for turn in turns.clone() {
            stretches.push(end..end);
            end += links_of(turn);
        }
        let mut slab = Slab::zeroed(end)?;
        let links = &mut slab[..];
        for (start, list) in overlaps.lists() {
            let link_at = linker(start, list);
            for (place, &doc) in list.iter().enumerate() {
                if let Some(stretch) = stretches.get_mut((turn_of[doc as usize] as usize).wrapping_sub(turns.start)) {
                    let link = link_at(place);
                    links[stretch.end] = link;
                    stretch.end += usize::from(!link.range().is_empty());
                }
            }
        }
        Ok(Part { turns, links: slab, stretches })
    };

    let mut next = 0;
    while next < queue.len() {
        let mut wave = Wave { turns: next..next, parts: Vec::new() };
        let mut jobs = Vec::new();
        while jobs.len() < threads && next < queue.len() {
            let (first, mut links) = (next, 0);
            while next < queue.len() && (links < part_links || next == first) {
                links += links_of(next);
                next += 1;
            }
            jobs.push(first..next);
        }
        wave.turns.end = next;
        let keep = |part| {
            wave.parts.push(part);
            Ok(())
        };
        parallel::ordered(threads, jobs.into_iter(), || (), |(), turns, emit| emit(build(turns)?), keep)?;
        each(&wave)?;
    }
    Ok(())
}
