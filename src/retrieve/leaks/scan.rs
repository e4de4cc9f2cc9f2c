//! Looks for all items in one document.

use std::ops::Range;

use super::item::ItemText;
use super::patterns::{ANCHOR, Items, Rule};
use super::question::without_calculations;
use super::reworded::{RewordedLeak, RewordingFinder};
use super::templates::SEED_WORDS;
use super::verify::{self, Fit, PlacedText};
use crate::analysis::{Analyser, StemLogs, WithoutMarkup, extended_run_hash, run_hashes};
use crate::error::Result;
use crate::record::{PassageKind, Reason};

/// An item's choices and answers are looked for within their own length after its question, and this many words more
/// for each of them: enough for a label such as "The correct answer is (B)".
const VALUE_GAP: usize = 8;

/// A benchmark item that was found in a document.
pub(crate) struct Leak {
    pub item: usize,
    pub reason: Reason,
    /// The item's question, answers and choices that the document has. The part with the best score comes first.
    pub parts: Vec<LeakedPart>,
    /// The index of the document's word that follows `parts[0]`.
    end: usize,
}

/// A question, an answer or a choice that stands in a document.
pub(crate) struct LeakedPart {
    /// The byte range of the part in the document, and its byte range in the item's text.
    pub bytes: [Range<usize>; 2],
    /// The share of the words of the question, or of the answer, that are there unchanged. For a rewording, words
    /// count by their scores.
    pub score: f64,
    pub kind: PassageKind,
}

impl Leak {
    pub fn score(&self) -> f64 {
        self.parts[0].score
    }

    fn overlaps(&self, side: usize, bytes: &Range<usize>) -> bool {
        self.parts.iter().any(|part| part.bytes[side].start < bytes.end && bytes.start < part.bytes[side].end)
    }

    /// Adds to `parts` the choices and answers of `item` that the document has word for word, shortly after `parts[0]`.
    fn add_values(&mut self, item: &ItemText, document: &PlacedText, analyser: &mut Analyser) {
        let values = item.choices.iter().chain(&item.answers);
        let values: Vec<_> =
            values.map(|bytes| (bytes, PlacedText::new(&item.text[bytes.clone()], analyser))).collect();
        let reach: usize = values.iter().map(|(_, value)| value.words.len() + VALUE_GAP).sum();
        let after = &document.words[self.end..document.words.len().min(self.end + reach)];
        for (bytes, value) in values.iter().filter(|(_, value)| !value.words.is_empty()) {
            let length = value.words.len();
            let equal = after
                .windows(length)
                .zip(self.end..)
                .filter(|(words, _)| words.iter().zip(&value.words).all(|(a, b)| a.hash == b.hash));
            let place =
                equal.map(|(_, start)| document.bytes(&(start..start + length))).find(|place| !self.overlaps(0, place));
            if let Some(place) = place.filter(|_| !self.overlaps(1, bytes)) {
                self.parts.push(LeakedPart {
                    bytes: [place, (*bytes).clone()],
                    score: 1.0,
                    kind: PassageKind::Verbatim,
                });
            }
        }
    }
}

/// A possible leak: the number of a pattern (a question or an answer), and the words of the document that align with
/// it.
struct Suspect(usize, Fit);

/// Looks for benchmark items in one document after another. It holds buffers, so each thread has its own.
pub(crate) struct Scanner<'a> {
    items: &'a Items,
    analyser: Analyser,
    markup: [WithoutMarkup; 2],
    words: Vec<u64>,
    /// The seeds of long patterns that the document has. Each is the pattern's number, and the index of the document's
    /// word at which the pattern would start if it had no edits.
    hits: Vec<(u32, isize)>,
    /// The possible leaks in the last document, which `confirm` has yet to check.
    suspects: Vec<Suspect>,
    rewordings: Option<RewordingFinder<'a>>,
}

impl<'a> Scanner<'a> {
    pub fn new(items: &'a Items) -> Result<Self> {
        let analyser = Analyser::plain(&StemLogs::default())?;
        let rewordings = items.reworded.as_ref().map(RewordingFinder::new).transpose()?;
        let (markup, words, hits, suspects) = Default::default();
        Ok(Self { items, analyser, markup, words, hits, suspects, rewordings })
    }

    /// The cheap first test of a document's `text`, by its words alone. Notes the places that may hold a benchmark
    /// item, for [`confirm`](Self::confirm), and returns whether there is any. Only the words matter, so `text` may
    /// have other white space than the document.
    pub fn finds_suspects(&mut self, text: &str) -> bool {
        let Self { items, analyser, markup, words, hits, suspects, rewordings } = self;
        suspects.clear();
        words.clear();
        hits.clear();
        analyser.token_hashes(markup[0].read(text), words);
        for (at, run) in run_hashes(words, SEED_WORDS).enumerate() {
            if items.seeds.may_have(run) {
                items.seeds.get(run).for_each(|entry| match entry {
                    (ANCHOR, longest) => find_exact(items, words, at, SEED_WORDS..longest as usize + 1, suspects),
                    (pattern, offset) => hits.push((pattern, at as isize - offset as isize)),
                });
            }
        }
        if !items.first_words.is_empty() {
            let starts = words.iter().enumerate().filter(|&(_, &word)| items.first_words.may_have(word));
            starts.for_each(|(at, _)| find_exact(items, words, at, 1..SEED_WORDS, suspects));
        }
        hits.sort_unstable();
        hits.chunk_by(|a, b| a.0 == b.0).for_each(|hits| find_edited(items, words, hits, suspects));
        find_runs(items, words, suspects);
        rewordings.as_mut().is_some_and(|rewordings| rewordings.finds_suspects(words)) || !suspects.is_empty()
    }

    /// Checks the places that [`finds_suspects`](Self::finds_suspects) noted in `text` for their numbers, operators and
    /// edges, and returns the items that do leak, the best first.
    ///
    /// With `all_parts`, a leak lists every question, answer and choice of its item that the document has, and
    /// otherwise only the best.
    pub fn confirm(&mut self, text: &str, all_parts: bool) -> Result<Vec<Leak>> {
        let ([in_text, in_item], mut leaks) = (&mut self.markup, Vec::<Leak>::new());
        let (text, suspects, patterns) = (in_text.read(text), &mut self.suspects, &self.items.patterns);
        let document = PlacedText::new(if suspects.is_empty() { "" } else { text }, &mut self.analyser);
        suspects.sort_by(|a, b| {
            patterns[a.0].item.cmp(&patterns[b.0].item).then(b.1.score.total_cmp(&a.1.score)).then(a.0.cmp(&b.0))
        });
        for Suspect(number, fit) in suspects.iter() {
            let pattern = &patterns[*number];
            let known = leaks.last_mut().filter(|leak| leak.item == pattern.item);
            if known.as_ref().is_some_and(|leak| !all_parts || leak.overlaps(1, &pattern.bytes)) {
                continue;
            }
            let own = &self.items.all[pattern.item].text().text[pattern.bytes.clone()];
            let own = if pattern.skips_calculations { without_calculations(own) } else { own.to_owned() };
            let placed = PlacedText::new(in_item.read(&own), &mut self.analyser);
            if verify::agrees(pattern, fit, &placed, &document) {
                let bytes = placed.bytes(&fit.pattern_words);
                let (bytes, start) = (in_item.original(bytes), pattern.bytes.start);
                let in_item = if pattern.skips_calculations {
                    pattern.bytes.clone()
                } else {
                    start + bytes.start..start + bytes.end
                };
                let is_run = matches!(pattern.rule, Rule::Runs);
                let is_verbatim = (fit.score == 1.0 || is_run) && !pattern.skips_calculations;
                let kind = if is_verbatim { PassageKind::Verbatim } else { PassageKind::Edited };
                let part = LeakedPart { bytes: [document.bytes(&fit.words), in_item], score: fit.score, kind };
                let reason = match start < self.items.all[pattern.item].question.len() {
                    _ if is_run => Reason::Run,
                    true => Reason::Question,
                    false => Reason::Answer,
                };
                match known {
                    Some(leak) => {
                        leak.parts.push(part);
                        leak.reason = if reason == Reason::Question { reason } else { leak.reason };
                    }
                    None => leaks.push(Leak { item: pattern.item, reason, parts: vec![part], end: fit.words.end }),
                }
            }
        }
        for leak in leaks.iter_mut().filter(|_| all_parts) {
            leak.add_values(&self.items.all[leak.item].text(), &document, &mut self.analyser);
        }
        if let Some(finder) = &mut self.rewordings {
            let found = finder.confirm(text, |item| leaks.binary_search_by_key(&item, |leak| leak.item).is_ok())?;
            leaks.extend(found.into_iter().map(|RewordedLeak { item, bytes, share }| {
                let score = (f64::from(share) * 1000.0).round() / 1000.0;
                let parts = vec![LeakedPart { bytes, score, kind: PassageKind::Reworded }];
                Leak { item, reason: Reason::Question, parts, end: 0 }
            }));
        }
        for part in leaks.iter_mut().flat_map(|leak| &mut leak.parts) {
            part.bytes[0] = in_text.original(part.bytes[0].clone());
        }
        let is_reworded = |leak: &Leak| leak.parts[0].kind == PassageKind::Reworded;
        leaks.sort_by(|a, b| is_reworded(a).cmp(&is_reworded(b)).then(b.score().total_cmp(&a.score())));
        Ok(leaks)
    }
}

/// Adds to `suspects` each pattern that must match exactly, has a number of words in `lengths`, and stands in the
/// document's `words` from the index `start` on. A pattern that needs a choice or an answer beside it is added only if
/// that is there, or if its item has none.
fn find_exact(items: &Items, words: &[u64], start: usize, lengths: Range<usize>, suspects: &mut Vec<Suspect>) {
    let mut hash = 0;
    for (&word, length) in words[start..].iter().zip(1..lengths.end) {
        hash = extended_run_hash(hash, word);
        if length >= lengths.start && items.exact.may_have(hash) {
            for (number, _) in items.exact.get(hash) {
                let (pattern, place) = (&items.patterns[number as usize], start..start + length);
                let Rule::Exact(support) = &pattern.rule else { continue };
                let is_supported = support.as_ref().is_none_or(|support| support.stands_at(&place, words));
                if pattern.words == words[place.clone()]
                    && (is_supported || support.as_ref().is_some_and(|support| support.is_bare()))
                {
                    suspects.push(Suspect(number as usize, Fit { is_supported, ..Fit::exact(0, place, length) }));
                }
            }
        }
    }
}

/// Aligns one long pattern with the document's `words` around the `hits` of its seeds, and adds each place with few
/// enough edits to `suspects`. Hits within the pattern's length of each other share an alignment.
fn find_edited(items: &Items, words: &[u64], mut hits: &[(u32, isize)], suspects: &mut Vec<Suspect>) {
    let number = hits[0].0 as usize;
    let pattern = &items.patterns[number];
    let (length, slack) = (pattern.words.len() as isize, verify::max_edits(pattern) as isize);
    while let Some(&(_, first)) = hits.first() {
        let near;
        (near, hits) = hits.split_at(hits.partition_point(|hit| hit.1 < first + length));
        let around =
            (first - slack).max(0) as usize..words.len().min((near[near.len() - 1].1 + length + slack) as usize);
        suspects.extend(verify::fits(pattern, words, around).into_iter().map(|fit| Suspect(number, fit)));
    }
}

/// Adds to `suspects`, for each pattern, the first run of `--min-run` words that it shares with the document's `words`,
/// extended as far as the two agree.
fn find_runs(items: &Items, words: &[u64], suspects: &mut Vec<Suspect>) {
    let Some(runs) = &items.runs else { return };
    let mut found = rustc_hash::FxHashSet::default();
    for (start, hash) in run_hashes(words, runs.length).enumerate().filter(|&(_, hash)| runs.table.may_have(hash)) {
        for (number, offset) in runs.table.get(hash).filter(|&(number, _)| found.insert(number)) {
            let own = &items.patterns[number as usize].words;
            let length =
                own[offset as usize..].iter().zip(&words[start..]).take_while(|(ours, theirs)| ours == theirs).count();
            let fit = (length >= runs.length).then(|| Fit::exact(offset as usize, start..start + length, own.len()));
            suspects.extend(fit.map(|fit| Suspect(number as usize, fit)));
        }
    }
}
