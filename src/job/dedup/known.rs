//! Looks documents up among those that were kept before this run, for `--against` and `--state`.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::identity::{Identity, identical};
use super::state::KeyMaker;
use crate::context::Context;
use crate::corpus::{Corpus, CorpusCursor};
use crate::error::{Error, Result};
use crate::index::{Doc, EDGE_NGRAMS, TableBuffers};
use crate::record::{Document, NgramMaker, PartSets};
use crate::retrieve::sets::{
    Boilerplate, Finder, Hit, PartIndex, PartIndexWriter, PartSearcher, PartSet, Scoring, SetSearcher,
};

/// A record in parts with more candidates than this in one segment is looked up in an index of all the known parts.
const MAX_CANDIDATES: usize = 64;

/// The first known document with each key.
type Keys = FxHashMap<u128, Doc>;

/// The documents that were kept before this run.
pub(super) struct Known<'a> {
    corpus: &'a Corpus,
    scoring: Scoring,
    finder: Finder<'a>,
    identity: Option<&'a Identity>,
    cx: Context,
    /// Whether the corpus stores the key of every document, as a state does.
    stores_keys: bool,
    /// Otherwise, the keys of the documents that only their identity can match. They are read when first needed.
    keys: OnceLock<Result<Keys>>,
    /// For the documents that are in parts, and the keys of those whose parts all have too few n-grams. It is built
    /// when first needed.
    parts: OnceLock<Result<(PartIndex, Keys)>>,
}

/// Looks up new documents among the indexed documents of a [`Known`]. Each thread has a searcher of its own.
pub(super) struct KnownSearcher<'a> {
    known: &'a Known<'a>,
    maker: NgramMaker,
    whole: SetSearcher<'a>,
    by_parts: Option<PartSearcher>,
    cursor: CorpusCursor,
    buffers: TableBuffers,
}

impl<'a> Known<'a> {
    pub fn new(
        corpus: &'a Corpus,
        scoring: Scoring,
        boilerplate: Boilerplate,
        identity: Option<&'a Identity>,
        cx: &Context,
    ) -> Result<Self> {
        let (finder, cx) = (Finder::new(corpus, scoring, boilerplate, cx.cache_bytes())?, cx.clone().with_threads(1));
        let stores_keys = corpus.has_keys(&identity.unwrap_or(&Identity::Text).label());
        Ok(Self { corpus, scoring, finder, identity, cx, stores_keys, keys: OnceLock::new(), parts: OnceLock::new() })
    }

    pub fn searcher(&self) -> KnownSearcher<'_> {
        let (maker, whole) = (NgramMaker::new(&self.corpus.recipe), self.finder.searcher());
        KnownSearcher {
            known: self,
            maker,
            whole,
            by_parts: None,
            cursor: CorpusCursor::default(),
            buffers: TableBuffers::default(),
        }
    }

    /// The n-grams that count and the key of each part. None if no part has enough n-grams to match.
    fn sets_of(&self, document: &Document, maker: &mut NgramMaker) -> Result<Option<Vec<PartSet>>> {
        let mut sets = PartSets::default();
        maker.part_sets(document, &mut sets)?;
        let counted = |hashes: &[u64]| hashes.iter().copied().filter(|&hash| !self.finder.ignores(hash)).collect();
        let sets: Vec<PartSet> = sets.iter().map(|(hashes, key)| (counted(hashes), key)).collect();
        Ok(sets.iter().any(|(hashes, _)| hashes.len() >= self.scoring.min_shared as usize).then_some(sets))
    }

    fn keys(&self) -> Result<&Keys> {
        let read = || {
            let (mut keys, mut cursor) = (Keys::default(), CorpusCursor::default());
            let sizes = if self.corpus.has_documents() { self.corpus.sizes()? } else { Vec::new() };
            for (doc, size) in (0..).zip(sizes) {
                if (self.identity.is_some() || !self.finder.can_be_matched(doc, size))
                    && let Some(key) =
                        self.identity.unwrap_or(&Identity::Text).key(&self.corpus.document(doc, &mut cursor)?)
                {
                    keys.entry(key).or_insert(doc);
                }
            }
            Ok(keys)
        };
        self.keys.get_or_init(read).as_ref().map_err(Error::clone)
    }

    fn parts(&self) -> Result<&(PartIndex, Keys)> {
        let build = || self.index_parts(0..self.corpus.documents() as Doc, &mut NgramMaker::new(&self.corpus.recipe));
        self.parts.get_or_init(build).as_ref().map_err(Error::clone)
    }

    /// Indexes the parts of those of `docs` that have parts. They come in rising order.
    fn index_parts(&self, docs: impl Iterator<Item = Doc>, maker: &mut NgramMaker) -> Result<(PartIndex, Keys)> {
        let (mut writer, mut keys) =
            (PartIndexWriter::new(&self.corpus.recipe, &self.cx.without_progress())?, Keys::default());
        let mut cursor = CorpusCursor::default();
        for doc in docs {
            let document = self.corpus.document(doc, &mut cursor)?;
            if !document.parts().is_empty() {
                let sets = self.sets_of(&document, maker)?;
                if let Some(key) = sets.is_none().then(|| Identity::Text.key(&document)).flatten() {
                    keys.entry(key).or_insert(doc);
                }
                writer.add(doc, &sets.unwrap_or_else(|| vec![(Vec::new(), 0)]))?;
            }
            self.cx.check_cancelled()?;
        }
        Ok((writer.finish()?, keys))
    }

    /// The few documents that may have a counterpart of the part with these n-grams, in rising order. A document's whole
    /// text has the n-grams of its parts, so prefix filtering on the stored lists names them. None if it names too many.
    fn candidates_of_part(&self, hashes: &[u64]) -> Result<Option<Vec<Doc>>> {
        let needed @ 1.. = self.scoring.least_shared(hashes.len() as u32, 1).saturating_sub(EDGE_NGRAMS) as usize
        else {
            return Ok(None);
        };
        let (mut docs, mut lists) = (Vec::new(), Vec::new());
        for (first, segment) in self.corpus.segments() {
            segment.look_up_at_least(hashes, needed, &mut lists)?;
            lists.sort_unstable_by_key(|list| list.len());
            let mut own: Vec<_> = lists[..(lists.len() + 1).saturating_sub(needed)]
                .iter()
                .flat_map(|list| list.docs().take(MAX_CANDIDATES + 1))
                .collect();
            own.sort_unstable();
            own.dedup();
            if own.len() > MAX_CANDIDATES || segment.lacks_part_ngrams() {
                return Ok(None);
            }
            docs.extend(own.into_iter().filter(|&doc| doc < segment.documents()).map(|doc| first + doc));
        }
        Ok(Some(docs))
    }
}

impl KnownSearcher<'_> {
    /// The first known document that is identical to `document`.
    fn identical_to(&mut self, document: &Document) -> Result<Option<Hit>> {
        let (known, identity) = (self.known, self.known.identity.unwrap_or(&Identity::Text));
        let Some(key) = identity.key(document) else { return Ok(None) };
        if !known.stores_keys {
            let is_in_parts = known.identity.is_none() && !document.parts().is_empty();
            return Ok(if is_in_parts { &known.parts()?.1 } else { known.keys()? }.get(&key).copied().map(identical));
        }
        for (first, segment) in known.corpus.segments() {
            let mut found = None;
            segment.find_keys(&[key as u64], &mut self.buffers, |_, doc| found = Some(first + doc))?;
            // Only half of the key is stored.
            if let Some(doc) = found
                && identity.key(&known.corpus.document(doc, &mut self.cursor)?) == Some(key)
            {
                return Ok(Some(identical(doc)));
            }
        }
        Ok(None)
    }

    fn best_match_by_parts(&mut self, document: &Document) -> Result<Option<Hit>> {
        let known = self.known;
        known.corpus.need_documents("comparing a text of several fields or messages")?;
        let Some(sets) = known.sets_of(document, &mut self.maker)? else { return self.identical_to(document) };
        // The last parts of a conversation are the least likely to be shared.
        let mut candidates =
            sets.iter().rev().filter(|_| known.parts.get().is_none()).map(|set| known.candidates_of_part(&set.0));
        match candidates.find_map(Result::transpose).transpose()? {
            Some(docs) if docs.is_empty() => Ok(None),
            Some(docs) => {
                let (index, _) = known.index_parts(docs.into_iter(), &mut self.maker)?;
                index.best_match(&sets, known.scoring, &mut index.searcher(&known.cx))
            }
            None => {
                let (index, _) = known.parts()?;
                index.best_match(&sets, known.scoring, self.by_parts.get_or_insert_with(|| index.searcher(&known.cx)))
            }
        }
    }

    pub fn best_match(&mut self, document: &Document) -> Result<Option<Hit>> {
        if self.known.identity.is_none() && !document.parts().is_empty() {
            return self.best_match_by_parts(document);
        }
        let Self { known, maker, whole, cursor, .. } = self;
        if known.identity.is_none() {
            let mut best_among = |is_wanted: &dyn Fn(Doc) -> bool| {
                Ok::<_, Error>(
                    whole
                        .search_among(document, Some(1), maker, is_wanted)?
                        .hits
                        .iter()
                        .copied()
                        .min_by(Hit::best_first),
                )
            };
            let mut best = best_among(&|_| true)?;
            // A text in one piece is no duplicate of a text in parts.
            if let Some(hit) = best.filter(|_| known.corpus.has_documents())
                && !known.corpus.document(hit.doc, cursor)?.parts().is_empty()
            {
                let (index, _) = known.parts()?;
                best = best_among(&|doc| !index.has(doc))?;
            }
            if whole.could_match() {
                return Ok(best);
            }
        }
        self.identical_to(document)
    }
}
