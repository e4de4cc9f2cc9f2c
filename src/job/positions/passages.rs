//! Finds the passages that queries share with a collection.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::partners::{PairRules, QueryPartners};
use super::results::{FoundMatch, PassageOutput, QueryRecord, Results};
use super::{QUERIES_A_TASK, ReuseSettings};
use crate::analysis::{TokenText, Tokeniser};
use crate::context::{Context, count};
use crate::corpus::CorpusCursor;
use crate::error::{Error, Result};
use crate::index::{Doc, PositionRecipe};
use crate::io::input::{Input, Outbox};
use crate::io::sink::PairSink;
use crate::job::collection::Collection;
use crate::parallel::{self, emit_if_full};
use crate::record::{Alignment, Document, Passage};
use crate::retrieve::filter::{PairFilter, PairJudge, Refusal};
use crate::retrieve::passages::{AlignmentCache, Query, SearchPlan, Searcher};

/// The default of `--max-sources`.
const MAX_SOURCES: usize = 50;
/// The settings of [`passages`].
#[non_exhaustive]
pub struct PassageSettings {
    /// What counts as shared text.
    pub reuse: ReuseSettings,
    /// Text that more than this many documents have is paired with this many of them. 0 lifts the limit.
    pub max_sources: usize,
    /// The least coverage of the query, from 0 to 1.
    pub threshold: f64,
    /// The least score of a passage.
    pub min_score: f64,
    /// The least rarity of a passage, in bits.
    pub min_rarity: f64,
    /// The number of best matches that each query gets. None gives all matches.
    pub best: Option<usize>,
    /// Also gives the pairs that have only a summary.
    pub summaries: bool,
    /// Leaves out each query's quotations and lists of references.
    pub skip_quoted: bool,
    /// Makes pairs carry their documents.
    pub with_docs: bool,
    /// Makes passages carry their two texts, and the lines and pages on which those start.
    pub excerpts: bool,
    /// A record for each query, in place of its pairs.
    pub(crate) totals: bool,
    /// All of the filter but `best`.
    pub(crate) conditions: PairFilter,
}

impl Default for PassageSettings {
    fn default() -> Self {
        Self {
            reuse: ReuseSettings::default(),
            max_sources: MAX_SOURCES,
            threshold: 0.0,
            min_score: 0.0,
            min_rarity: 0.0,
            best: None,
            summaries: false,
            skip_quoted: false,
            with_docs: false,
            excerpts: false,
            totals: false,
            conditions: PairFilter::default(),
        }
    }
}

/// Gives `sink` the passages that each query shares with `collection`, as `passages` does. Without `queries`, the
/// documents of the collection's first operand are compared with each other, and with those of its other operands.
pub fn passages<S: PairSink>(
    settings: PassageSettings,
    collection: Input,
    queries: Option<Input>,
    sink: S,
    cx: &Context,
) -> Result<()> {
    passages_in(settings, Collection::open(collection, &cx.within_budget())?, queries, sink, cx)
}

/// [`passages`] in a collection whose indexes are open already.
pub(crate) fn passages_in<S: PairSink>(
    settings: PassageSettings,
    collection: Collection,
    queries: Option<Input>,
    sink: S,
    cx: &Context,
) -> Result<()> {
    let PassageSettings { reuse, threshold, min_score, best, summaries, skip_quoted, with_docs, totals, .. } = settings;
    let output =
        PassageOutput { threshold, with_docs, excerpts: settings.excerpts || sink.is_table() && !totals, totals };
    let (cx, judge) = (&cx.within_budget(), &PairJudge::new(PairFilter { best, ..settings.conditions }));
    let (min_run, may_suggest_ocr, is_self) = (reuse.min_run, !reuse.ocr, queries.is_none());
    let needs_records = with_docs || output.excerpts || skip_quoted || judge.filter.flag_with_fields().is_some();
    let corpus = &reuse.load(collection, needs_records, cx)?;
    if corpus.documents() == 0 && !is_self {
        return Err(Error::new("the collection has no documents to search; did an earlier step fail?"));
    }
    let max_sources = if settings.max_sources == 0 { usize::MAX } else { settings.max_sources };
    let fellows = corpus.indexes().next().filter(|_| is_self).map_or(0, |index| index.documents());
    let may_give_once = !totals && best.is_none();
    let alignments = is_self.then(|| AlignmentCache::new(cx.budget.bytes / 4));
    let search = Search {
        plan: SearchPlan { max_sources, summaries, skip_quoted, alignments, ..reuse.into_plan(corpus, cx)? },
        rules: PairRules::new(corpus, judge, fellows),
        may_give_once,
        pairs: 0.into(),
        commonest: Mutex::default(),
        results: Results::new(corpus, judge, output, &sink),
        threshold,
        min_score,
        min_rarity: settings.min_rarity,
        judge,
        cx,
    };
    let write = |batch| corpus.check_unchanged().and_then(|()| sink.write(batch));
    match queries {
        Some(queries) => {
            _ = queries.open(cx)?.for_each_document(
                || Worker::new(&search),
                |worker, query, out| worker.as_mut().map_err(|error| error.clone())?.answer(query, out),
                write,
            )?
        }
        None => {
            cx.begin("aligning", Some(fellows.into()));
            let tasks = parallel::ranges(0..fellows as usize, QUERIES_A_TASK);
            parallel::ordered(
                cx,
                tasks,
                || Worker::new(&search),
                |worker, docs, emit| worker.as_mut().map_err(|error| error.clone())?.answer_own(docs, emit),
                write,
            )?;
        }
    }

    corpus.recipe.report(cx);
    let pairs = search.pairs.into_inner();
    if let Some((documents, Reverse((_, word)), id)) = search.commonest.into_inner() {
        cx.warn(format_args!(
            "{documents} documents share the run at word {} of document {id}; such text is paired with only {max_sources} \
             of them (--max-sources); if it is boilerplate, leave it out with --max-df {max_sources} or --ignore FILE",
            word + 1
        ));
    }
    judge.report(pairs > 0, cx);
    if pairs == 0 {
        let ocr = if may_suggest_ocr { ", and --ocr allows for misread letters" } else { "" };
        let place = if skip_quoted { " outside what --skip-quoted leaves out" } else { "" };
        cx.note(judge.why_empty().unwrap_or_else(|| {
            format!("found no passage of {min_run} words or more{place}; a lower --min-run asks for less{ocr}")
        }));
    }
    cx.verbose(format_args!("found {}", count(pairs, "pair")));
    sink.finish(&output.columns(judge), cx)
}

/// The number of documents that have a widespread run, the position of a query with that run and the run's first word
/// there, and the query's id.
type WidespreadRun = (u32, Reverse<(u64, usize)>, String);

/// What all threads of the search share.
struct Search<'a, S> {
    plan: SearchPlan<'a>,
    rules: PairRules<'a>,
    /// Whether one pair may stand for both ways round, where both are allowed and give the same passages.
    may_give_once: bool,
    threshold: f64,
    min_score: f64,
    min_rarity: f64,
    judge: &'a PairJudge,
    results: Results<'a, S>,
    pairs: AtomicU64,
    commonest: Mutex<Option<WidespreadRun>>,
    cx: &'a Context,
}

/// One thread's part of the search.
struct Worker<'a, S> {
    search: &'a Search<'a, S>,
    searcher: Searcher<'a>,
    tokeniser: Option<Tokeniser>,
    text: TokenText,
    /// For the record of the query, and for those of other documents.
    own_cursor: CorpusCursor,
    cursor: RefCell<CorpusCursor>,
}

impl<'a, S: PairSink> Worker<'a, S> {
    fn new(search: &'a Search<'a, S>) -> Result<Self> {
        let (tokeniser, text, own_cursor, cursor) = Default::default();
        Ok(Self { search, searcher: Searcher::new(&search.plan)?, tokeniser, text, own_cursor, cursor })
    }

    /// Answers a query from outside the corpus.
    fn answer(&mut self, document: &Document, out: &mut Outbox<S::Batch>) -> Result<()> {
        let (Search { plan, judge, results, .. }, text, id) = (self.search, document.text(), document.id_value());
        let recipe = &plan.corpus.recipe;
        let tokeniser = match &mut self.tokeniser {
            Some(tokeniser) => tokeniser,
            none => none.insert(
                PositionRecipe { seeds: plan.seeds, ..PositionRecipe::stored_with(recipe.recipe) }
                    .tokeniser(&recipe.stem_logs)?,
            ),
        };
        tokeniser.read(&text, &mut self.text)?;
        recipe.observe(document, &text, &tokeniser.splitter);
        self.searcher.mark_query(&mut self.text, document)?;
        let values = judge.filter.flag_with_fields().map(|_| judge.values(id, document)).transpose()?;
        let record = QueryRecord {
            id,
            document: Some(document),
            text: &self.text,
            ignored: self.text.ignored(),
            values: values.as_ref(),
        };
        let found = self.search.matches(&record, (None, document.record.position), &mut self.searcher, &self.cursor)?;
        results
            .push(&record, found, self.cursor.get_mut(), |push| push(&mut out.batch).and_then(|()| out.send_if_full()))
    }

    /// Answers some documents of the corpus as queries.
    fn answer_own(&mut self, docs: Range<usize>, emit: parallel::Emit<S::Batch>) -> Result<()> {
        let (Search { plan: SearchPlan { corpus, .. }, results, cx, .. }, mut batch) =
            (self.search, S::Batch::default());
        for doc in docs.map(|doc| doc as Doc) {
            self.searcher.read_query(doc, &mut self.text)?;
            let (id, values) = (corpus.side(doc, None)?.id, self.search.rules.values(doc, &self.cursor)?);
            let record = QueryRecord { id, document: None, text: &self.text, ignored: self.text.ignored(), values };
            let found = self.search.matches(&record, (Some(doc), doc.into()), &mut self.searcher, &self.cursor)?;
            let document =
                results.needs_query(&found).then(|| corpus.document(doc, &mut self.own_cursor)).transpose()?;
            let record = QueryRecord { document: document.as_ref(), ..record };
            results.push(&record, found, self.cursor.get_mut(), |push| {
                push(&mut batch).and_then(|()| emit_if_full(&mut batch, emit))
            })?;
            cx.advance(1)?;
        }
        emit(batch)
    }
}

impl<'a, S: PairSink> Search<'a, S> {
    /// The matches of a query, the best first. `doc` is its number in the corpus, and `position` its place in the input.
    fn matches(
        &'a self,
        record: &QueryRecord,
        (doc, position): (Option<Doc>, u64),
        searcher: &mut Searcher,
        cursor: &RefCell<CorpusCursor>,
    ) -> Result<Vec<FoundMatch<'a>>> {
        let has_quotations = doc.map(|doc| searcher.marks(doc)).transpose()?.is_none_or(|marks| marks.has_quotations);
        let partners = QueryPartners {
            rules: &self.rules,
            doc,
            values: record.values,
            is_symmetric: self.may_give_once && !has_quotations,
            skips_quoted: self.plan.skip_quoted,
            cursor,
        };
        let (query, mut found) = (&Query { text: record.text, doc }, Vec::new());
        for candidate in searcher.candidates(query, &partners, |rank| self.rules.group_of(rank))? {
            self.cx.check_cancelled()?;
            if let Some(refusal) = partners.refusal(candidate.doc, false)? {
                // A search that ends without a pair names the filter, but only if that filter has cost it a passage.
                let may_be_named = self.pairs.load(Relaxed) == 0 && !self.judge.has_noted(refusal);
                if may_be_named && self.is_wanted(&searcher.passages(query, &candidate)?) {
                    self.judge.note(refusal);
                }
                continue;
            }
            if !searcher.is_needed(&candidate) {
                continue;
            }
            let both_ways =
                partners.may_stand_for_both(candidate.doc)? && !searcher.marks(candidate.doc)?.has_quotations;
            if both_ways && !partners.leads(candidate.doc) {
                continue;
            }
            let (passages, chars) = (searcher.passages(query, &candidate)?, searcher.chars(candidate.doc)?);
            let id = self.plan.corpus.side(candidate.doc, None)?.id;
            if !self.is_wanted(&passages) || self.judge.skips([record.id, id], chars != record.text.chars) {
                continue;
            }
            searcher.count_partner(query, &passages);
            let ignored = [record.ignored.clone(), searcher.marks(candidate.doc)?.chars.clone()];
            if let Some((alignment, is_reversed)) =
                self.judged(passages, [record.text.chars, chars], ignored, both_ways)
            {
                let (doc, values) = (candidate.doc, self.rules.values(candidate.doc, cursor)?);
                found.push(FoundMatch {
                    doc,
                    id,
                    values,
                    alignment,
                    is_reversed,
                    both_ways,
                    is_given: doc >= self.rules.fellows,
                });
            }
        }
        found.sort_by(|a, b| b.alignment.coverage[0].total_cmp(&a.alignment.coverage[0]).then(a.doc.cmp(&b.doc)));
        found.truncate(self.judge.filter.best.unwrap_or(usize::MAX));
        self.pairs.fetch_add(found.len() as u64, Relaxed);
        if let Some((documents, word)) = searcher.commonest_run() {
            let (mut commonest, run) =
                (self.commonest.lock(), (documents, Reverse((position, word)), record.id.json().into_owned()));
            *commonest = commonest.take().max(Some(run));
        }
        Ok(found)
    }

    fn is_wanted(&self, passages: &[Passage]) -> bool {
        passages.iter().any(|passage| passage.is_copy() || self.plan.summaries)
    }

    /// The alignment of these passages if it meets what the flags ask, and whether the match must be its query for that.
    fn judged(
        &self,
        mut passages: Vec<Passage>,
        chars: [usize; 2],
        ignored: [Vec<Range<usize>>; 2],
        both_ways: bool,
    ) -> Option<(Alignment, bool)> {
        let require = |holds: bool, refusal| {
            holds.then_some(()).or_else(|| {
                self.judge.note(refusal);
                None
            })
        };
        passages.retain(|passage| passage.score >= Some(self.min_score));
        require(self.is_wanted(&passages), Refusal::MinScore)?;
        passages.retain(|passage| passage.rarity >= Some(self.min_rarity));
        require(self.is_wanted(&passages), Refusal::MinRarity)?;
        let mut alignment = Alignment::new(passages, chars, ignored);
        // The two come once, so the threshold must not hang on which of them is the query.
        let is_reversed = both_ways && alignment.coverage[0] < self.threshold;
        if is_reversed {
            alignment.reverse();
        }
        require(alignment.coverage[0] >= self.threshold, Refusal::Threshold).map(|()| (alignment, is_reversed))
    }
}
