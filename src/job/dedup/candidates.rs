//! Decides exactly which of the candidates of the prefix filter are duplicates, by analysing their texts again.
//!
//! A small group is decided by the plain greedy loop. The crowded records are joined by all of their n-grams, as a whole
//! input is at a low threshold.

use crate::analysis::Distinct;
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};
use crate::parallel;
use crate::record::{DocumentStore, NgramMaker, PartSets, ResolvedRecipe};
use crate::retrieve::sets::{Boilerplate, CandidateGroups, Hit, Overlaps, Parts, Scoring, drop_duplicates};

/// How many groups, or crowded records, make one task for a thread.
const ITEMS_PER_TASK: usize = 64;

/// What is known of an input without reading it again.
pub(super) struct CandidateVerifier<'a> {
    pub store: &'a DocumentStore,
    pub recipe: &'a ResolvedRecipe,
    pub parts: Parts,
    /// For each part: the number of its distinct n-grams, and a hash of them in text order.
    pub sizes: Vec<u32>,
    pub digests: Vec<u64>,
}

/// Fetches a record from the store and analyses its text again, to give its sets of n-grams. Each thread has its own reader.
struct SetReader<'a> {
    store: &'a DocumentStore,
    maker: NgramMaker,
    line: Vec<u8>,
}

impl<'a> SetReader<'a> {
    fn new(store: &'a DocumentStore, recipe: &ResolvedRecipe) -> Self {
        Self { store, maker: NgramMaker::for_second_reading(recipe), line: Vec::new() }
    }

    fn read(&mut self, record: Doc, sets: &mut PartSets) -> Result<()> {
        self.maker.part_sets(&self.store.get(record as usize, &mut self.line)?.parse()?, sets)
    }
}

impl CandidateVerifier<'_> {
    /// The records that are dropped, each with the best of the kept records that it matches.
    pub fn duplicates(self, found: CandidateGroups, scoring: &Scoring, cx: &Context) -> Result<Vec<(Doc, Hit)>> {
        let mut dropped = Vec::new();
        cx.begin("verifying", Some(found.groups.len() as u64));
        parallel::ordered(
            cx,
            found.groups.chunks(ITEMS_PER_TASK),
            || (SetReader::new(self.store, self.recipe), Distinct::default()),
            |(reader, distinct), groups, emit| {
                let mut batch = Vec::new();
                groups.iter().try_for_each(|group| self.decide(group, scoring, reader, distinct, &mut batch))?;
                cx.advance(groups.len()).and_then(|()| emit(batch))
            },
            |batch| {
                dropped.extend(batch);
                Ok(())
            },
        )?;
        if !found.crowded.is_empty() {
            let postings = self.all_postings(&found.crowded, cx)?;
            let overlaps = Overlaps::of_parts(self.parts, postings, self.sizes, &Boilerplate::default(), cx)?;
            dropped.extend(drop_duplicates(&overlaps, &found.crowded, scoring, cx)?);
        }
        Ok(dropped)
    }

    /// Keeps each record of `group` in turn, unless it matches one that is kept.
    fn decide(
        &self,
        group: &[Doc],
        scoring: &Scoring,
        reader: &mut SetReader,
        distinct: &mut Distinct,
        dropped: &mut Vec<(Doc, Hit)>,
    ) -> Result<()> {
        let size_and_digest = |record: Doc| {
            let part = self.parts.of(record).start as usize;
            (self.sizes[part], self.digests[part])
        };
        // A record is read only when it is first compared with a text that differs.
        let (mut kept, mut union) = (Vec::<(Doc, Option<PartSets>)>::new(), Vec::new());
        for &record in group {
            let (mut own, mut hits) = (None, Vec::new());
            for (other, theirs) in &mut kept {
                let [(size, digest), (other_size, other_digest)] = [record, *other].map(size_and_digest);
                let mut shared = size.min(other_size);
                if digest != other_digest && scoring.needed(size, other_size) <= shared {
                    union.clear();
                    for (record, sets) in [(record, &mut own), (*other, &mut *theirs)] {
                        if sets.is_none() {
                            reader.read(record, sets.insert(PartSets::default()))?;
                        }
                        sets.iter().flat_map(PartSets::iter).for_each(|(hashes, _)| union.extend_from_slice(hashes));
                    }
                    distinct.retain(&mut union, 0);
                    shared = size + other_size - union.len() as u32;
                }
                hits.extend(scoring.judge(*other, shared, size, other_size));
            }
            match hits.into_iter().min_by(Hit::best_first) {
                Some(best) => dropped.push((record, best)),
                None => kept.push((record, own)),
            }
        }
        Ok(())
    }

    /// The postings of all n-grams of `records`.
    fn all_postings(&self, records: &[Doc], cx: &Context) -> Result<Postings> {
        let (mut postings, mut records) = (Postings::new(cx.budget.share(2), cx), records.to_vec());
        records.sort_unstable();
        cx.begin("reading again", Some(records.len() as u64));
        parallel::ordered(
            cx,
            records.chunks(ITEMS_PER_TASK),
            || (SetReader::new(self.store, self.recipe), PartSets::default()),
            |(reader, sets), records, emit| {
                let mut batch = Vec::new();
                for &record in records {
                    reader.read(record, sets)?;
                    for (part, (hashes, _)) in self.parts.of(record).zip(sets.iter()) {
                        batch.extend(Posting::all_of(part as usize, hashes));
                    }
                    parallel::emit_if_full(&mut batch, emit)?;
                }
                cx.advance(records.len()).and_then(|()| emit(batch))
            },
            |batch| postings.add(batch, 0),
        )?;
        Ok(postings)
    }
}
