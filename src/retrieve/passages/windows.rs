//! Aligns a query with one candidate. Only *windows* of the two texts are read: the words around their runs and hits.

use std::ops::Range;

use super::caches::AlignmentCache;
use super::candidates::Candidate;
use super::nearby::shared_terms;
use super::plan::Query;
use super::rarity::CorpusRarity;
use crate::align::{Shortest, TokenAligner, Wanted, WordPassage};
use crate::analysis::TokenText;
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{Doc, PositionBuffers};
use crate::record::{Passage, Ranges};

/// How many words are aligned on each side of a run or a hit, when summaries are wanted.
const SUMMARY_REACH: usize = 330;
/// The number of words that are aligned before and after a run or a hit, when only copies are wanted.
const COPY_REACH: usize = 80;
/// The number of words that are aligned before and after a hit in a candidate that may be reworded: the length of a
/// paragraph.
const REWORDED_REACH: usize = 130;
/// The number of words before and after a shared run that are compared, to see whether the two texts have anything else
/// in common there. If they do not, the run becomes a passage without aligning. For 98 of 100 such runs in press
/// releases, the aligner finds the very same passage.
const FLANK_WORDS: usize = 14;
/// A shared run becomes a passage without aligning only if, on each side of it, the two texts share at most this many
/// terms within [`FLANK_WORDS`] words.
const MAX_FLANK_TERMS: u32 = 1;

/// Aligns the windows of one query and candidate after another. It holds buffers, so each thread has its own.
pub(super) struct WindowAligner<'a> {
    corpus: &'a Corpus,
    min_run: usize,
    cache: Option<&'a AlignmentCache>,
    aligner: TokenAligner,
    rarity: CorpusRarity<'a>,
    texts: [TokenText; 2],
    buffers: PositionBuffers,
    hash_buffer: Vec<u64>,
}

impl<'a> WindowAligner<'a> {
    pub fn new(corpus: &'a Corpus, min_run: usize, cache: Option<&'a AlignmentCache>) -> Self {
        let (aligner, texts, buffers, hash_buffer) = Default::default();
        Self { corpus, min_run, cache, aligner, rarity: CorpusRarity::new(corpus), texts, buffers, hash_buffer }
    }

    /// Aligns the text around the runs and hits that the query shares with `candidate`, and returns their passages. The
    /// ranges `ignored`, of the candidate's words, are left out of every passage.
    pub fn passages(
        &mut self,
        query: &Query,
        candidate: &Candidate,
        ignored: &[Range<usize>],
        wanted: Wanted,
    ) -> Result<Vec<Passage>> {
        if wanted != Wanted::All
            && let Some(passage) = self.lone_run(query.text, candidate, ignored)?
        {
            return Ok(vec![passage]);
        }
        let reach = match wanted {
            Wanted::All => SUMMARY_REACH,
            _ if candidate.may_be_reworded => REWORDED_REACH,
            _ => COPY_REACH,
        };
        let (_, segment, doc) = self.corpus.positions_of(candidate.doc);
        let words = [query.text.tokens.len(), segment.positions_of(doc, &mut self.buffers)?.len()];
        let [ours, theirs] = [0, 1].map(|side| candidate.windows(side, reach, words[side]));
        let text = &mut self.texts[0];
        text.clear(query.text.chars);
        for words in ours {
            text.push_omission();
            text.letters.extend_from_slice(query.text.letters.get(words.clone()).unwrap_or_default());
            text.tokens.extend_from_slice(&query.text.tokens[words]);
        }
        self.read(candidate.doc, &theirs, ignored)?;
        let texts = self.texts.each_ref();
        let mut align = || self.aligner.passages(texts, Shortest::Run(self.min_run), wanted, &mut self.rarity);
        // Summaries are looked for on one side only.
        let passages = match self.cache.filter(|_| wanted != Wanted::All) {
            Some(cache) => cache.get_or_align(texts, wanted as u8, &mut self.hash_buffer, align),
            None => align(),
        }?;
        Ok(WordPassage::place_all(passages, texts))
    }

    /// Reads the ranges of words `windows` of `doc` from the index into `self.texts[1]`, with a mark for each gap
    /// between them. The words in the ranges `ignored` are marked as ignored.
    fn read(&mut self, doc: Doc, windows: &[Range<usize>], ignored: &[Range<usize>]) -> Result<()> {
        let ((_, segment, doc), text) = (self.corpus.positions_of(doc), &mut self.texts[1]);
        text.clear(segment.chars(doc, &mut self.buffers)?);
        for words in windows {
            text.push_omission();
            let first = text.tokens.len();
            segment.read(doc, words.clone(), text, &mut self.buffers)?;
            let near = &ignored[ignored.partition_point(|ignored| ignored.end <= words.start)..];
            for ignored in near.iter().take_while(|ignored| ignored.start < words.end) {
                let [start, end] =
                    [ignored.start, ignored.end].map(|word| first + word.clamp(words.start, words.end) - words.start);
                text.ignore(start..end);
            }
        }
        Ok(())
    }

    /// A shortcut for a candidate that shares one run of words with the query and nothing beside it, as with a footer:
    /// returns that run as a verbatim passage. None if the two texts need aligning.
    fn lone_run(
        &mut self,
        query: &TokenText,
        candidate: &Candidate,
        ignored: &[Range<usize>],
    ) -> Result<Option<Passage>> {
        let ([run], [], []) = (&candidate.runs[..], &candidate.anchors[..], &query.letters[..]) else {
            return Ok(None);
        };
        let window = run.words(1).start.saturating_sub(FLANK_WORDS)..run.words(1).end + FLANK_WORDS;
        let words: Ranges = [run.words(0), run.words(1).start - window.start..run.words(1).end - window.start];
        self.read(candidate.doc, &[window], ignored)?;
        let tokens = [&query.tokens[..], &self.texts[1].tokens];
        if tokens[1].get(words[1].clone()).is_none_or(|theirs| theirs.iter().any(|token| token.is_ignored())) {
            return Ok(None);
        }
        let before = [0, 1].map(|side| &tokens[side][words[side].start.saturating_sub(FLANK_WORDS)..words[side].start]);
        let after =
            [0, 1].map(|side| &tokens[side][words[side].end..tokens[side].len().min(words[side].end + FLANK_WORDS)]);
        let goes_on = [before.map(<[_]>::last), after.map(<[_]>::first)]
            .iter()
            .any(|[ours, theirs]| ours.zip(*theirs).is_some_and(|(ours, theirs)| ours.is_same_word(*theirs)));
        if goes_on || shared_terms(before).max(shared_terms(after)) > MAX_FLANK_TERMS {
            return Ok(None);
        }
        let passage = WordPassage::verbatim(words, query, &mut self.rarity)?;
        Ok(WordPassage::place_all([passage], [query, &self.texts[1]]).pop())
    }
}
