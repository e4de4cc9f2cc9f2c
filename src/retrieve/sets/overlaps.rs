//! The n-grams that documents share with each other, reduced to lists of documents.
//!
//! Comparing a collection with itself needs no dictionary: once postings are sorted, hashes and
//! the n-grams of a single document have no further use.

use super::lists::{ListRange, ListWriter, Lists, NewLists};
use super::{Boilerplate, Parts};
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};
use crate::parallel;

/// What each section costs for every document, at its peak.
const SECTION_BYTES: usize = 16;

pub(crate) struct Overlaps {
    /// For `dedup`, each part of a record is a document here.
    pub parts: Parts,
    /// Each document's distinct n-grams, less the boilerplate.
    pub sizes: Vec<u32>,
    /// How many of those some other document has too.
    pub(super) shared: Vec<u32>,
    pub(super) lists: Lists,
    pub(super) sections: Vec<Section>,
}

/// One thread's share of the lists.
pub(super) struct Section {
    pub range: ListRange,
    /// How many of its lists each document is in.
    pub memberships: Vec<u32>,
}

/// What some shards hold.
#[derive(Default)]
struct GroupedPostings {
    lists: NewLists,
    /// A document for every posting of boilerplate.
    removed: Vec<Doc>,
}

impl GroupedPostings {
    fn add(&mut self, sorted: &[Posting], parts: &Parts, boilerplate: &Boilerplate, most: usize) {
        if boilerplate.ignored.is_empty() && sorted.len() <= most {
            return self.add_all(sorted);
        }
        let (mut docs, mut lens) = (Vec::new(), Vec::new());
        for group in sorted.chunk_by(|a, b| a.hash == b.hash) {
            let members = group.iter().map(|posting| posting.doc);
            let records = || group.chunk_by(|a, b| parts.record_of(a.doc) == parts.record_of(b.doc)).count();
            if group.len() > most && records() > most || boilerplate.ignored.contains(&{ group[0].hash }) {
                self.removed.extend(members);
            } else if group.len() > 1 {
                docs.extend(members);
                lens.push(group.len() as u32);
            }
        }
        self.lists.extend(&docs, &lens);
    }

    /// The same without boilerplate, and without branches, which group lengths would defeat.
    fn add_all(&mut self, sorted: &[Posting]) {
        let (mut docs, mut lens) = (vec![0; sorted.len()], vec![0; sorted.len() / 2 + 1]);
        let (mut docs_len, mut lists, mut len) = (0, 0, 0);
        for (at, posting) in sorted.iter().enumerate() {
            let goes_on = sorted.get(at + 1).is_some_and(|next| next.hash == posting.hash);
            len += 1;
            (docs[docs_len], lens[lists]) = (posting.doc, len);
            docs_len += usize::from(goes_on | (len > 1));
            lists += usize::from(!goes_on & (len > 1));
            len *= u32::from(goes_on);
        }
        self.lists.extend(&docs[..docs_len], &lens[..lists]);
    }
}

impl Overlaps {
    /// For documents that are compared as wholes.
    pub fn new(postings: Postings, sizes: Vec<u32>, boilerplate: &Boilerplate, cx: &Context) -> Result<Self> {
        let mut parts = Parts::default();
        sizes.iter().for_each(|_| parts.push(&[0]));
        Self::of_parts(parts, postings, sizes, boilerplate, cx)
    }

    pub fn of_parts(
        parts: Parts,
        postings: Postings,
        mut sizes: Vec<u32>,
        boilerplate: &Boilerplate,
        cx: &Context,
    ) -> Result<Self> {
        let most = boilerplate.max_df.map_or(usize::MAX, |max_df| max_df.of(parts.records()));
        let mut writer = ListWriter::new(sizes.len(), &cx.budget)?;
        // Boilerplate counts even where one document has it.
        let postings = if boilerplate.ignored.is_empty() && most > 0 { postings.without_singles() } else { postings };
        postings.into_shards(
            cx,
            |sorted, grouped: &mut GroupedPostings| grouped.add(sorted, &parts, boilerplate, most),
            |GroupedPostings { lists, removed }| {
                removed.iter().for_each(|&doc| sizes[doc as usize] = sizes[doc as usize].saturating_sub(1));
                writer.add(lists)
            },
        )?;
        let (lists, affordable) = (writer.finish()?, cx.budget.share(8).bytes / SECTION_BYTES / sizes.len().max(1));
        let (mut sections, mut shared) = (Vec::new(), vec![0; sizes.len()]);
        parallel::ordered(
            cx,
            lists.ranges(cx.threads.min(affordable.max(4))).into_iter(),
            || (),
            |(), range, emit| {
                let (mut memberships, mut weights) = (vec![0; sizes.len()], vec![0; sizes.len()]);
                for list in lists.of(&range) {
                    for &doc in list.docs {
                        memberships[doc as usize] += 1;
                        weights[doc as usize] += list.weight;
                    }
                }
                emit((Section { range, memberships }, weights))
            },
            |(section, weights)| {
                sections.push(section);
                shared.iter_mut().zip(weights).for_each(|(shared, weight)| *shared += weight);
                Ok(())
            },
        )?;
        Ok(Self { parts, sizes, shared, lists, sections })
    }

    /// Frees the lists.
    pub fn into_parts_and_sizes(self) -> (Parts, Vec<u32>) {
        (self.parts, self.sizes)
    }

    /// How many lists a document is in.
    pub(super) fn memberships(&self, doc: Doc) -> usize {
        self.sections.iter().map(|section| section.memberships[doc as usize] as usize).sum()
    }

    /// The fewest n-grams of any document that shares one.
    pub(super) fn least_size(&self) -> u32 {
        self.sizes.iter().zip(&self.shared).filter(|(_, shared)| **shared > 0).map(|(size, _)| *size).min().unwrap_or(0)
    }
}
