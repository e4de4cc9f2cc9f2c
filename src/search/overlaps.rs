//! The n-grams that documents share with each other, reduced to lists of documents.
//!
//! Comparing a collection with itself needs no dictionary: once postings are sorted, hashes and
//! the n-grams of a single document have no further use.

use std::ops::Range;

use super::Boilerplate;
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};
use crate::sys::{Budget, Bytes, Spool};

/// Each section costs memory for every document.
const MOST_SECTIONS: usize = 4;

pub(crate) struct Overlaps {
    /// Each document's distinct n-grams, less the boilerplate.
    pub(super) sizes: Vec<u32>,
    /// How many of those some other document has too.
    pub(super) shared: Vec<u32>,
    /// Every document's own number, so that any one is a slice too; then the lists, end to end.
    docs: Bytes,
    list_lens: Bytes,
    pub(super) sections: Vec<Section>,
}

/// Consecutive lists, which one thread can go through by itself.
pub(super) struct Section {
    lists: Range<usize>,
    /// Where its first list starts in [`Overlaps::docs`].
    start: usize,
    /// How many of its lists each document is in.
    pub shared: Vec<u32>,
}

/// What some shards hold.
#[derive(Default)]
struct Grouped {
    docs: Vec<Doc>,
    list_lens: Vec<u32>,
    /// A document for every posting of boilerplate.
    removed: Vec<Doc>,
    postings: usize,
}

impl Grouped {
    fn add(&mut self, sorted: &[Posting], boilerplate: &Boilerplate, most: usize) {
        self.postings += sorted.len();
        if boilerplate.ignored.is_empty() && sorted.len() <= most {
            return self.add_all(sorted);
        }
        for group in sorted.chunk_by(|a, b| a.hash == b.hash) {
            let docs = group.iter().map(|posting| posting.doc);
            if group.len() > most || boilerplate.ignored.contains(&{ group[0].hash }) {
                self.removed.extend(docs);
            } else if group.len() > 1 {
                self.docs.extend(docs);
                self.list_lens.push(group.len() as u32);
            }
        }
    }

    /// The same without boilerplate, and without branches, which group lengths would defeat.
    fn add_all(&mut self, sorted: &[Posting]) {
        let (mut docs_len, mut lists_len) = (self.docs.len(), self.list_lens.len());
        self.docs.resize(docs_len + sorted.len(), 0);
        self.list_lens.resize(lists_len + sorted.len() / 2 + 1, 0);
        let (docs, list_lens) = (&mut self.docs[..], &mut self.list_lens[..]);
        let mut len = 0;
        for (at, posting) in sorted.iter().enumerate() {
            let goes_on = sorted.get(at + 1).is_some_and(|next| next.hash == posting.hash);
            len += 1;
            (docs[docs_len], list_lens[lists_len]) = (posting.doc, len);
            docs_len += usize::from(goes_on | (len > 1));
            lists_len += usize::from(!goes_on & (len > 1));
            len *= u32::from(goes_on);
        }
        self.docs.truncate(docs_len);
        self.list_lens.truncate(lists_len);
    }
}

impl Overlaps {
    pub fn new(
        postings: Postings,
        mut sizes: Vec<u32>,
        boilerplate: &Boilerplate,
        budget: &Budget,
        threads: usize,
    ) -> Result<Self> {
        let most = boilerplate.max_df.map_or(usize::MAX, |max_df| max_df.of(sizes.len()));
        let (mut docs, mut list_lens) = (Spool::new(budget.share(4))?, Spool::new(budget.share(16))?);
        docs.append(bytemuck::cast_slice(&(0..sizes.len() as Doc).collect::<Vec<_>>()))?;
        let (section_postings, mut done) = (postings.len().div_ceil(threads.min(MOST_SECTIONS)), 0);
        let mut sections: Vec<Section> = Vec::new();
        postings.into_shards(
            threads,
            |sorted, grouped: &mut Grouped| grouped.add(sorted, boilerplate, most),
            |grouped| {
                if grouped.postings > 0 && done >= sections.len() * section_postings {
                    let first = list_lens.len() / size_of::<u32>();
                    sections.push(Section {
                        lists: first..first,
                        start: docs.len() / size_of::<Doc>(),
                        shared: vec![0; sizes.len()],
                    });
                }
                done += grouped.postings;
                if let Some(section) = sections.last_mut() {
                    grouped.docs.iter().for_each(|&doc| section.shared[doc as usize] += 1);
                    section.lists.end += grouped.list_lens.len();
                }
                grouped.removed.iter().for_each(|&doc| sizes[doc as usize] = sizes[doc as usize].saturating_sub(1));
                docs.append(bytemuck::cast_slice(&grouped.docs))?;
                list_lens.append(bytemuck::cast_slice(&grouped.list_lens))
            },
        )?;
        let shared = (0..sizes.len()).map(|doc| sections.iter().map(|section| section.shared[doc]).sum()).collect();
        Ok(Self { sizes, shared, docs: docs.finish()?, list_lens: list_lens.finish()?, sections })
    }

    pub(super) fn docs(&self) -> &[Doc] {
        bytemuck::cast_slice(&self.docs)
    }

    /// Each list, with where it starts in [`docs`](Self::docs).
    pub(super) fn lists(&self) -> impl Iterator<Item = (usize, &[Doc])> {
        self.sections.iter().flat_map(|section| self.lists_of(section))
    }

    pub(super) fn lists_of(&self, section: &Section) -> impl Iterator<Item = (usize, &[Doc])> {
        let (docs, mut next) = (self.docs(), section.start);
        bytemuck::cast_slice::<u8, u32>(&self.list_lens)[section.lists.clone()].iter().map(move |&len| {
            let start = next;
            next += len as usize;
            (start, &docs[start..next])
        })
    }

    /// The fewest n-grams of any document that shares one.
    pub(super) fn least_size(&self) -> u32 {
        self.sizes.iter().zip(&self.shared).filter(|(_, shared)| **shared > 0).map(|(size, _)| *size).min().unwrap_or(0)
    }
}
