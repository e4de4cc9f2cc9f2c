//! Finds documents that repeat one in an index.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::identity::{Identity, identical};
use super::{DedupSettings, Outcome};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::input::{Input, Outbox};
use crate::job::collection::{Loader, read_boilerplate, warn_of_short_documents};
use crate::record::{Document, LazyDocument, NgramMaker, Side, Verdict};
use crate::search::{Boilerplate, Corpus, CorpusCursor, Finder, Hit, Measure, Scoring, Searcher};
use crate::sink::VerdictSink;

/// Documents that were kept before this run.
pub(super) struct Known<'a> {
    pub corpus: &'a Corpus,
    pub finder: Finder<'a>,
    identity: Option<&'a Identity>,
    /// The first document with each key, among those that only their identity can match. Seldom needed.
    keys: OnceLock<Result<FxHashMap<u128, Doc>>>,
}

impl<'a> Known<'a> {
    pub fn new(
        corpus: &'a Corpus,
        scoring: Scoring,
        boilerplate: Boilerplate,
        identity: Option<&'a Identity>,
        cx: &Context,
    ) -> Result<Self> {
        Ok(Self {
            corpus,
            finder: Finder::new(corpus, scoring, boilerplate, cx.cache_bytes())?,
            identity,
            keys: OnceLock::new(),
        })
    }

    pub fn best_match(
        &self,
        document: &Document,
        searcher: &mut Searcher,
        maker: &mut NgramMaker,
    ) -> Result<Option<Hit>> {
        if self.identity.is_none() {
            let best = searcher.search(document, Some(1), maker)?.hits.iter().copied().min_by(Hit::best_first);
            if searcher.could_match() {
                return Ok(best);
            }
        }
        let Some(key) = self.identity.unwrap_or(&Identity::Text).key(document) else { return Ok(None) };
        let keys = self.keys.get_or_init(|| self.read_keys());
        Ok(keys.as_ref().map_err(Error::clone)?.get(&key).copied().map(identical))
    }

    fn read_keys(&self) -> Result<FxHashMap<u128, Doc>> {
        let (mut keys, mut cursor) = (FxHashMap::default(), CorpusCursor::default());
        if self.corpus.need_documents("").is_err() {
            return Ok(keys);
        }
        for (doc, size) in (0..).zip(self.corpus.sizes()?) {
            if (self.identity.is_some() || !self.finder.can_be_matched(doc, size))
                && let Some((document, _)) = self.corpus.side(doc, Some(&mut cursor))?.document
                && let Some(key) = self.identity.unwrap_or(&Identity::Text).key(&document.parse()?)
            {
                keys.entry(key).or_insert(doc);
            }
        }
        Ok(keys)
    }
}

pub(super) fn indexes<S: VerdictSink>(
    DedupSettings { analysis, ignore, max_df, with_docs, .. }: DedupSettings,
    scoring: Scoring,
    against: Input,
    input: Input,
    sink: &S,
    cx: &Context,
) -> Result<Outcome> {
    let loader = Loader { analysis: &analysis, keep_documents: with_docs, self_join: false, allow_empty: false };
    let (corpus, _) = loader.load(against, cx)?;
    if with_docs {
        corpus.need_documents("--with-docs")?;
    }
    warn_of_short_documents(&corpus, scoring.measure, cx);
    let known = Known::new(
        &corpus,
        scoring,
        read_boilerplate(ignore, max_df, &corpus.recipe, corpus.documents(), cx)?,
        None,
        cx,
    )?;
    let (provenance, [kept, duplicates]) = (scoring.provenance(corpus.recipe.recipe), [0, 0].map(AtomicU64::new));
    let tally = input.open(cx)?.for_each_document(
        || (NgramMaker::new(&corpus.recipe), known.finder.searcher(), CorpusCursor::default()),
        |(maker, searcher, cursor), document, out: &mut Outbox<S::Batch>| {
            sink.check(document)?;
            let verdict = Verdict::kept(LazyDocument::Parsed(document), document.record.position);
            let Some(hit) = known.best_match(document, searcher, maker)? else {
                kept.fetch_add(1, Relaxed);
                return sink.push(&verdict, &mut out.batch);
            };
            duplicates.fetch_add(1, Relaxed);
            let sides = [Side::of(document, with_docs), corpus.side(hit.doc, with_docs.then_some(cursor))?];
            let reason = hit.pair(sides, Some(&provenance));
            sink.push(&Verdict { is_duplicate: true, reason: Some(&reason), cluster: None, ..verdict }, &mut out.batch)
        },
        |batch| corpus.check_unchanged().and_then(|()| sink.write(batch)),
    )?;
    corpus.recipe.report(cx);
    if scoring.measure != Measure::Reverse {
        cx.note("this compares whole documents; to find benchmark items inside longer ones, use decontaminate");
    }
    Ok(Outcome { read: tally.read, kept: kept.into_inner(), duplicates: duplicates.into_inner() })
}
