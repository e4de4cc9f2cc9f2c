//! Looks documents up among those that were kept before this run, for `--against` and `--state`.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::identity::{Identity, identical};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::record::{Document, NgramMaker, PartSets};
use crate::search::{
    Boilerplate, Corpus, CorpusCursor, Finder, Hit, PartIndex, PartIndexWriter, PartSearcher, PartSet, Scoring,
    Searcher,
};

/// The first known document with each key.
type Keys = FxHashMap<u128, Doc>;

/// The documents that were kept before this run.
pub(super) struct Known<'a> {
    corpus: &'a Corpus,
    scoring: Scoring,
    finder: Finder<'a>,
    identity: Option<&'a Identity>,
    cx: Context,
    /// For the documents that only their identity can match. It is read when first needed.
    keys: OnceLock<Result<Keys>>,
    /// For the documents that are in parts, and the keys of those whose parts all have too few n-grams. It is built
    /// when first needed.
    parts: OnceLock<Result<(PartIndex, Keys)>>,
}

/// Looks up new documents among the indexed documents of a [`Known`]. Each thread has a searcher of its own.
pub(super) struct KnownSearcher<'a> {
    known: &'a Known<'a>,
    maker: NgramMaker,
    whole: Searcher<'a>,
    by_parts: Option<PartSearcher>,
    cursor: CorpusCursor,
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
        Ok(Self { corpus, scoring, finder, identity, cx, keys: OnceLock::new(), parts: OnceLock::new() })
    }

    pub fn searcher(&self) -> KnownSearcher<'_> {
        let (maker, whole) = (NgramMaker::new(&self.corpus.recipe), self.finder.searcher());
        KnownSearcher { known: self, maker, whole, by_parts: None, cursor: CorpusCursor::default() }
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
        let build = || {
            self.corpus.need_documents("comparing a text of several fields or messages")?;
            let (mut writer, mut keys) = (PartIndexWriter::new(&self.corpus.recipe, &self.cx)?, Keys::default());
            let (mut maker, mut cursor) = (NgramMaker::new(&self.corpus.recipe), CorpusCursor::default());
            for doc in 0..self.corpus.documents() as Doc {
                let document = self.corpus.document(doc, &mut cursor)?;
                if !document.parts().is_empty() {
                    let sets = self.sets_of(&document, &mut maker)?;
                    if let Some(key) = sets.is_none().then(|| Identity::Text.key(&document)).flatten() {
                        keys.entry(key).or_insert(doc);
                    }
                    writer.add(doc, &sets.unwrap_or_else(|| vec![(Vec::new(), 0)]))?;
                }
                self.cx.check_cancelled()?;
            }
            Ok((writer.finish()?, keys))
        };
        self.parts.get_or_init(build).as_ref().map_err(Error::clone)
    }
}

impl KnownSearcher<'_> {
    pub fn best_match(&mut self, document: &Document) -> Result<Option<Hit>> {
        let Self { known, maker, whole, by_parts, cursor } = self;
        let by_key = |keys: &Keys, key: u128| keys.get(&key).copied().map(identical);
        if known.identity.is_none() && !document.parts().is_empty() {
            let (index, keys) = known.parts()?;
            return match known.sets_of(document, maker)? {
                Some(sets) => {
                    index.best_match(&sets, known.scoring, by_parts.get_or_insert_with(|| index.searcher(&known.cx)))
                }
                None => Ok(Identity::Text.key(document).and_then(|key| by_key(keys, key))),
            };
        }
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
        let Some(key) = known.identity.unwrap_or(&Identity::Text).key(document) else { return Ok(None) };
        Ok(by_key(known.keys()?, key))
    }
}
