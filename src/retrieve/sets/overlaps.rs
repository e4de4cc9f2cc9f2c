//! Reduces the postings of a collection to the lists of documents that share an n-gram.
//!
//! Comparing a collection with itself needs no dictionary. Once the postings are sorted, the hashes have no further
//! use, and nor have the n-grams that only one document has.

use super::lists::{ListRange, ListWriter, Lists, NewLists};
use super::{Boilerplate, Parts};
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};
use crate::parallel;

/// The bytes of memory that each [`Section`] takes for every document, at the peak.
const SECTION_BYTES: usize = 16;

/// The posting lists of a collection's shared n-grams, and the sizes of its documents: all that a self-join needs.
pub(crate) struct Overlaps {
    /// Which record each document belongs to. For `dedup`, each part of a record is a document of its own here.
    pub parts: Parts,
    /// For each document, the number of its distinct n-grams, less the boilerplate.
    pub sizes: Vec<u32>,
    /// For each document, the number of its n-grams that some other document has too.
    pub(super) shared: Vec<u32>,
    pub(super) lists: Lists,
    pub(super) sections: Vec<Section>,
}

/// A range of all posting lists. One thread builds the forward index, from documents to lists, for each such range.
pub(super) struct Section {
    pub range: ListRange,
    /// For each document, the number of this section's lists that hold the document.
    pub memberships: Vec<u32>,
}

/// The posting lists that are made from some shards of sorted postings.
#[derive(Default)]
struct GroupedPostings {
    lists: NewLists,
    /// The document of every posting that is boilerplate. Each entry lowers that document's size by 1.
    removed: Vec<Doc>,
}

impl GroupedPostings {
    /// Makes a posting list for each n-gram that two or more documents have in the `sorted` postings. An n-gram that is
    /// ignored, or that more than `most` records have, gets no list, and its documents are noted in `removed`.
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

    /// Like [`add`](Self::add), where no n-gram is boilerplate. The loop has no branches, since the processor could not
    /// predict the lengths of the lists.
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
    /// Sorts `postings` into lists, for documents that are compared as wholes. `sizes` has each document's number of
    /// distinct n-grams.
    pub fn new(postings: Postings, sizes: Vec<u32>, boilerplate: &Boilerplate, cx: &Context) -> Result<Self> {
        let mut parts = Parts::default();
        sizes.iter().for_each(|_| parts.push(&[0]));
        Self::of_parts(parts, postings, sizes, boilerplate, cx)
    }

    /// Like [`new`](Self::new), where the documents of `postings` are the `parts` of records.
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

    /// Frees the posting lists, and returns the records' parts and the documents' numbers of n-grams.
    pub fn into_parts_and_sizes(self) -> (Parts, Vec<u32>) {
        (self.parts, self.sizes)
    }

    /// The number of stored posting lists that hold `doc`.
    pub(super) fn memberships(&self, doc: Doc) -> usize {
        self.sections.iter().map(|section| section.memberships[doc as usize] as usize).sum()
    }

    /// The fewest n-grams of any document that shares an n-gram with another document.
    pub(super) fn least_size(&self) -> u32 {
        self.sizes.iter().zip(&self.shared).filter(|(_, shared)| **shared > 0).map(|(size, _)| *size).min().unwrap_or(0)
    }
}
