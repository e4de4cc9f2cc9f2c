//! Takes one query from its look-ups to its passages: gathers the candidates, decides which are still needed, and has
//! those aligned around their runs and hits.

use std::cmp::Reverse;
use std::ops::Range;

use super::SharedPassage;
use super::candidates::{Candidate, Candidates, ChainRule};
use super::holders::{Partners, Rank};
use super::marks::Marker;
use super::nearby::NearbyTest;
use super::plan::{Marks, Query, SearchPlan};
use super::rare_words::add_rare_words;
use super::runs::{RunFinder, SharedRun};
use super::seeds::{SeedFinder, SeedHit};
use super::windows::WindowAligner;
use crate::align::Wanted;
use crate::analysis::TokenText;
use crate::corpus::CorpusCursor;
use crate::error::Result;
use crate::index::{Doc, PositionBuffers, SeedKind};
use crate::record::{Document, Passage};

/// In `reprints`, the number of other printings with which each word of a document is aligned. A few links for each
/// printing connect a whole cluster, so time stays linear in the number of copies.
const REPRINT_PARTNERS: u32 = 4;
/// In `reprints`, a document without a shared run is aligned only if its seed hits weigh at least this much, counting
/// only the query's words that lie in passages with fewer than [`REPRINT_PARTNERS`] documents so far.
const MIN_OPEN_WEIGHT: f32 = 1.4;
/// The least score of a passage that links two printings. Texts that score less are more often two uses of one form,
/// such as a table of earnings.
const MIN_REPRINT_SCORE: f64 = 0.7;

/// Finds the passages of one query after another. It holds buffers and caches, so each thread has its own.
pub(crate) struct Searcher<'a> {
    plan: &'a SearchPlan<'a>,
    marker: Marker<'a>,
    runs: RunFinder<'a>,
    seeds: SeedFinder<'a>,
    nearby: NearbyTest<'a>,
    aligner: WindowAligner<'a>,
    buffers: PositionBuffers,
    cursor: CorpusCursor,
    /// For each word of the query, the number of documents so far whose copied passages cover that word. Words with
    /// enough such partners need no further alignments.
    partners: Vec<u32>,
    /// For each word of the query, the number of documents that have the passage around it, if that number exceeds
    /// `max_sources`, and otherwise 0. It becomes a passage's field `sources`.
    sources: Vec<u32>,
}

impl<'a> Searcher<'a> {
    pub fn new(plan: &'a SearchPlan<'a>) -> Result<Self> {
        let (buffers, cursor, partners, sources) = Default::default();
        Ok(Self {
            marker: Marker::new(plan)?,
            runs: RunFinder::new(plan.corpus, plan.min_run, plan.max_sources, plan.cache_bytes / 2),
            seeds: SeedFinder::new(plan.corpus, plan.seeds, plan.cache_bytes / 4),
            nearby: NearbyTest::new(plan.corpus, plan.min_run),
            plan,
            aligner: WindowAligner::new(plan.corpus, plan.min_run, plan.alignments.as_ref()),
            buffers,
            cursor,
            partners,
            sources,
        })
    }

    /// Marks as ignored the words of `text`, the tokens of the query `document`, that `--ignore`, `--max-df` or
    /// `--skip-quoted` leaves out.
    pub fn mark_query(&mut self, text: &mut TokenText, document: &Document) -> Result<()> {
        self.marker.mark(text, Some(document))?.into_iter().for_each(|words| text.ignore(words));
        Ok(())
    }

    /// Replaces `text` by the tokens of `doc`, a document of the corpus that is to be the query. The words that
    /// `--ignore`, `--max-df` or `--skip-quoted` leaves out are marked as ignored.
    pub fn read_query(&mut self, doc: Doc, text: &mut TokenText) -> Result<()> {
        let (quoted, plan) = (self.read_source(doc, text)?, self.plan);
        if plan.marks_words() {
            plan.marks.get_or_make(doc, || Ok(marks_of(text, &quoted)))?;
        }
        quoted.into_iter().for_each(|words| text.ignore(words));
        Ok(())
    }

    /// Replaces `text` by the tokens of `doc`, with its boilerplate ignored. Returns the words that `--skip-quoted`
    /// leaves out when `doc` is the query.
    fn read_source(&mut self, doc: Doc, text: &mut TokenText) -> Result<Vec<Range<usize>>> {
        let (corpus, (_, segment, own)) = (self.plan.corpus, self.plan.corpus.positions_of(doc));
        segment.read_whole(own, text, &mut self.buffers)?;
        let document = self.plan.needs_records().then(|| corpus.document(doc, &mut self.cursor)).transpose()?;
        self.marker.mark(text, document.as_ref())
    }

    pub fn marks(&mut self, doc: Doc) -> Result<&'a Marks> {
        static NONE: Marks = Marks { words: Vec::new(), chars: Vec::new(), has_quotations: false };
        let plan = self.plan;
        if !plan.marks_words() {
            return Ok(&NONE);
        }
        plan.marks.get_or_make(doc, || {
            let mut text = TokenText::default();
            self.read_source(doc, &mut text).map(|quoted| marks_of(&text, &quoted))
        })
    }

    /// The length of a document's text in code points.
    pub fn chars(&mut self, doc: Doc) -> Result<usize> {
        let (_, segment, doc) = self.plan.corpus.positions_of(doc);
        segment.chars(doc, &mut self.buffers)
    }

    /// Starts on a new query, and returns the documents that may share passages with it, in the order in which to align
    /// them. That order is by `group` of each document's priority as a source, and then by falling number of shared
    /// words.
    pub fn candidates(
        &mut self,
        query: &Query,
        partners: &impl Partners,
        group: impl Fn(Rank) -> Rank,
    ) -> Result<Vec<Candidate>> {
        self.runs.find(query, partners)?;
        self.seeds.find(query, &self.runs.phrases, &self.runs.is_served)?;
        self.nearby.set_query((query.text, &self.runs.phrases), &self.runs.is_served);
        self.sources.clone_from(&self.runs.spread);
        self.partners = vec![0; query.text.tokens.len()];
        let (sample_rule, rule) = match self.plan.seeds {
            SeedKind::Letters => (ChainRule::SAMPLED_LETTERS, ChainRule::LETTERS),
            SeedKind::Words if self.plan.is_close => (ChainRule::SAMPLED, ChainRule::CLOSE),
            SeedKind::Words if self.plan.summaries => (ChainRule::SAMPLED, ChainRule::FAINT),
            SeedKind::Words => (ChainRule::SAMPLED, ChainRule::LOOSE),
        };
        self.expand_common_seeds(query, partners, sample_rule)?;
        let mut candidates = Candidates::of_runs(&mut self.runs.runs);
        candidates.add_chains((query.text, &self.runs.phrases), &self.seeds.hits, rule, &mut self.nearby)?;
        if self.plan.seeds == SeedKind::Words && !self.plan.is_close {
            add_rare_words(query, &mut self.runs.phrases, &self.runs.is_served, &mut self.seeds.hits)?;
            let if_aligned =
                |&hit: &SeedHit| partners.may_align(hit.0).map(|may_align| may_align.then_some(hit)).transpose();
            let hits = self.seeds.hits.iter().filter_map(if_aligned).collect::<Result<Vec<_>>>()?;
            candidates.add_chains((query.text, &self.runs.phrases), &hits, ChainRule::REWORDED, &mut self.nearby)?;
        }
        let with_key = |candidate: Candidate| {
            Ok(((group(partners.rank(candidate.doc)?), Reverse(candidate.shared_words())), candidate))
        };
        let mut keyed = candidates.0.into_iter().map(with_key).collect::<Result<Vec<_>>>()?;
        keyed.sort_by_key(|keyed| keyed.0);
        Ok(keyed.into_iter().map(|keyed| keyed.1).collect())
    }

    /// Finds edited copies of a text that very many documents have. Such a text's seeds are too common to follow, so
    /// only a sample of their places has been read. This aligns the query with the sampled documents whose hits meet
    /// `rule`. Where that shows a copy, the copy's seeds are looked up in full, and their hits are added.
    fn expand_common_seeds(&mut self, query: &Query, partners: &impl Partners, rule: ChainRule) -> Result<()> {
        let mut sampled = Candidates(Vec::new());
        sampled.add_chains((query.text, &self.runs.phrases), &self.seeds.samples, rule, &mut self.nearby)?;
        let mut sampled = sampled.0;
        sampled.sort_by_key(|candidate| Reverse(candidate.anchors.len()));
        let mut is_tried = vec![false; if sampled.is_empty() { 0 } else { query.text.tokens.len() }];
        for mut candidate in sampled {
            candidate.anchors.retain(|anchor| !is_tried[anchor.at[0] as usize]);
            if !rule.may_hold(&candidate.anchors) {
                continue;
            }
            candidate.anchors.iter().for_each(|anchor| is_tried[anchor.at[0] as usize] = true);
            for passage in self.align(query, &candidate, Wanted::RoughCopies)? {
                let words = query.text.words_at(&passage.ranges()[0]);
                is_tried[words.clone()].fill(true);
                if self.seeds.is_mostly_common(&words) {
                    let holders = self.seeds.expand(&words, query, partners, self.plan.max_sources)?;
                    let unknown = self.sources[words].iter_mut().filter(|sources| **sources == 0);
                    unknown.filter(|_| holders > self.plan.max_sources).for_each(|sources| *sources = holders as u32);
                }
            }
        }
        Ok(())
    }

    /// Whether `candidate` must still be aligned, or has only widespread text that is paired with `max_sources`
    /// documents already. A shared run is always aligned if one of its words is not widespread, or lies in no passage
    /// yet.
    pub fn is_needed(&self, candidate: &Candidate) -> bool {
        let is_open = |word: usize| (self.partners[word] as usize) < self.plan.max_sources;
        // A single open hit beside served text is mostly the edge of that text.
        let open_hits = candidate.anchors.iter().filter(|anchor| is_open(anchor.at[0] as usize)).count();
        let has_open_hits =
            open_hits > 1 || open_hits == 1 && candidate.anchors.len() == 1 && candidate.runs.is_empty();
        let mut runs = candidate.runs.iter();
        runs.any(|run| {
            run.is_last_holder
                || run.words(0).any(|word| self.runs.spread[word] == 0 || self.partners[word] == 0)
                || 2 * run.words(0).filter(|&word| is_open(word)).count() > run.len as usize
        }) || has_open_hits
    }

    /// Aligns the query with `candidate`, and returns their passages. A passage of mostly widespread text gets the
    /// number of documents that have it, as `sources`.
    pub fn passages(&mut self, query: &Query, candidate: &Candidate) -> Result<Vec<Passage>> {
        let is_widespread = |run: &SharedRun| run.words(0).all(|word| self.runs.spread[word] > 0);
        let wanted = match self.plan.summaries {
            true => Wanted::All,
            // Boilerplate is aligned with many documents, and its exact edges matter least.
            false if !candidate.runs.is_empty() && candidate.runs.iter().all(is_widespread) => Wanted::RoughCopies,
            false => Wanted::Copies,
        };
        let mut passages = self.align(query, candidate, wanted)?;
        for passage in passages.iter_mut().filter(|passage| passage.is_copy()) {
            let sources = &self.sources[query.text.words_at(&passage.ranges()[0])];
            if 2 * sources.iter().filter(|&&sources| sources > 0).count() > sources.len() {
                passage.sources = Some(*sources.to_vec().select_nth_unstable((sources.len() - 1) / 2).1);
            }
        }
        Ok(passages)
    }

    /// Records that one more document shares `passages` with the query: each word in those passages gains a partner.
    pub fn count_partner(&mut self, query: &Query, passages: &[Passage]) {
        let copies = passages.iter().filter(|passage| passage.is_copy());
        for words in crate::record::merged(copies.map(|passage| query.text.words_at(&passage.ranges()[0]))) {
            self.partners[words].iter_mut().for_each(|count| *count += 1);
        }
    }

    /// For the last query's most widespread run: the number of documents that have the run, and the run's first word.
    /// None if no run has more than `max_sources` documents.
    pub fn commonest_run(&self) -> Option<(u32, usize)> {
        self.runs.spread.iter().copied().zip(0..).filter(|word| word.0 > 0).min_by_key(|word| Reverse(word.0))
    }

    fn align(&mut self, query: &Query, candidate: &Candidate, wanted: Wanted) -> Result<Vec<Passage>> {
        let ignored = &self.marks(candidate.doc)?.words;
        self.aligner.passages(query, candidate, ignored, wanted)
    }

    /// For `reprints`: aligns the query, a document of the corpus, with one candidate after another, and adds the
    /// passages to `found`. A candidate is skipped if the words that it shares lie in passages with
    /// [`REPRINT_PARTNERS`] documents already.
    pub fn copies(&mut self, query: &Query, partners: &impl Partners, found: &mut Vec<SharedPassage>) -> Result<()> {
        // The likest partners would hide that a text also comes in other versions, so they come by rank.
        for candidate in self.candidates(query, partners, |rank| rank)? {
            let is_open = |word: usize| self.partners[word] < REPRINT_PARTNERS;
            let open_hits = candidate.anchors.iter().filter(|anchor| is_open(anchor.at[0] as usize));
            let has_open_run = candidate.runs.iter().any(|run| {
                run.words(0).filter(|&word| is_open(word)).count() >= self.plan.min_run.min(run.len as usize) / 2
            });
            if !partners.accepts(candidate.doc)?
                || !has_open_run && open_hits.map(|anchor| anchor.weight).sum::<f32>() < MIN_OPEN_WEIGHT
            {
                continue;
            }
            let mut passages = self.align(query, &candidate, Wanted::RoughCopies)?;
            passages.retain(|passage| self.plan.seeds == SeedKind::Letters || passage.score >= Some(MIN_REPRINT_SCORE));
            self.count_partner(query, &passages);
            let docs = [query.doc.expect("reprints are sought within a corpus"), candidate.doc];
            found.extend(passages.iter().map(|passage| SharedPassage { docs, ranges: passage.ranges() }));
        }
        Ok(())
    }
}

fn marks_of(text: &TokenText, quoted: &[Range<usize>]) -> Marks {
    Marks { words: text.stretches(true).collect(), chars: text.ignored(), has_quotations: !quoted.is_empty() }
}
