//! Finds what is repeated in a corpus, within the memory budget.
//!
//! It is given a hash for each position, and knows nothing of what they stand for. One sort brings
//! equal hashes together, and the caller links each position to the places that it cares about.
//! A second sort puts the links back into the order of the text.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};

use super::layout::{Layout, Position};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::{Doc, Posting, Postings};
use crate::sys::{Bytes, Spool, Unmapped};

const MAX_LINKED: usize = (1 << 24) - 1;

/// From a position to a list of places that have the same hash.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Link {
    pub at: Position,
    /// Tells one list from another.
    pub list: u32,
    len_and_tag: u32,
}

impl Link {
    /// What the caller has noted on it.
    pub fn tag(self) -> u8 {
        self.len_and_tag as u8
    }
}

/// The lists and links of one shard of the hashes.
#[derive(Default)]
pub(crate) struct Lists {
    places: Vec<Position>,
    /// Ready to be sorted: the position leads the hash, the length and tag end it, and the document is the list.
    links: Vec<Posting>,
    spread: u32,
}

impl Lists {
    /// Adds a list, and tells where it lies.
    pub fn add(&mut self, places: impl Iterator<Item = Position>) -> Range<usize> {
        let start = self.places.len();
        self.places.extend(places);
        start..self.places.len()
    }

    /// Links a position to a part of a list.
    pub fn link(&mut self, at: Position, Range { mut start, end }: Range<usize>, tag: u8) {
        while start < end {
            let len = (end - start).min(MAX_LINKED);
            let hash = u64::from(at) << self.spread | (len as u64) << 8 | u64::from(tag);
            self.links.push(Posting { hash, doc: start as u32 });
            start += len;
        }
    }
}

pub(crate) struct Repeats {
    places: Bytes,
    links: Unmapped,
    /// How many links come before those of each document, and how many there are.
    link_starts: Vec<usize>,
}

impl Repeats {
    /// In `postings`, `doc` is a position. `link` is given them a shard at a time, by hash and then position.
    pub fn find(
        postings: Postings,
        layout: &Layout,
        link: impl Fn(&[Posting], &mut Lists) + Sync,
        cx: &Context,
    ) -> Result<Self> {
        let (mut places, mut by_position) = (Spool::new(cx.budget.share(4))?, Postings::new(cx.budget.share(8), cx));
        // The sort wants its keys spread over all 64 bits.
        let spread = (layout.words() as Position | 1).leading_zeros() + Position::BITS;
        let link = |shard: &[Posting], lists: &mut Lists| {
            lists.spread = spread;
            link(shard, lists);
        };
        postings.into_shards(cx, link, |lists: Lists| {
            let before = places.len() / size_of::<Position>();
            if u32::try_from(before + lists.places.len()).is_err() {
                return Err(Error::new("too much repeated text for one run; split the collection"));
            }
            places.append(cast_slice(&lists.places))?;
            by_position.add(lists.links, before as u32)
        })?;

        let (mut links, mut link_starts) = (Spool::new(cx.budget.share(8))?, vec![0; layout.documents() + 1]);
        let as_link = |&Posting { hash, doc }: &Posting| Link {
            at: (hash >> spread) as Position,
            list: doc,
            len_and_tag: hash as u32,
        };
        by_position.into_shards(
            cx,
            |sorted, out: &mut Vec<Link>| out.extend(sorted.iter().map(as_link)),
            |sorted| {
                let mut rest = &sorted[..];
                while let Some(doc) = rest.first().map(|link| layout.doc(link.at)) {
                    let own = rest.partition_point(|link| link.at < layout.start(doc + 1));
                    link_starts[doc as usize + 1] += own;
                    rest = &rest[own..];
                }
                links.append(cast_slice(&sorted))
            },
        )?;
        (1..link_starts.len()).for_each(|doc| link_starts[doc] += link_starts[doc - 1]);
        Ok(Self { places: places.finish()?, links: links.finish_unmapped()?, link_starts })
    }

    /// A document's links, in the order of its text.
    pub fn links<'a>(&'a self, doc: Doc, buffer: &'a mut Vec<u8>) -> Result<&'a [Link]> {
        let [start, end] = [doc, doc + 1].map(|doc| self.link_starts[doc as usize] * size_of::<Link>());
        self.links.read(start..end, buffer).map(cast_slice)
    }

    #[inline]
    pub fn places(&self, link: Link) -> &[Position] {
        &cast_slice(&self.places)[link.list as usize..][..(link.len_and_tag >> 8) as usize]
    }
}
