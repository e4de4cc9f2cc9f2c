//! Turns the runs of a document that have come before into the bytes to cut, and into the reasons for those.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::analysis::{Analyser, SentenceBreak, StemLogs, Word, is_abbreviation};
use crate::error::Result;
use crate::index::Doc;
use crate::record::{merged, without};
use crate::retrieve::spans::LaterRun;

/// The smallest piece of a text that is cut. A line or a sentence goes only if its every word would.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum CutUnit {
    /// Each repeated run is cut from its first word to its last.
    Word,
    /// Whole lines are cut, with their line feeds, as by `--whole-lines`.
    Line,
    /// Whole sentences are cut, as by `--whole-sentences`.
    Sentence,
}

/// The words of a document that came first in one earlier document: their bytes, and their numbers there.
pub(super) type SourceRuns = Vec<(Range<usize>, Range<usize>)>;

pub(super) struct Cutter {
    unit: CutUnit,
    analyser: Analyser,
    /// The words of the last text that was cut.
    words: Vec<Word>,
}

fn bytes_of(words: &[Word], range: &Range<usize>) -> Range<usize> {
    words[range.start].start..words[range.end - 1].end
}

impl Cutter {
    pub fn new(unit: CutUnit, logs: &StemLogs) -> Result<Self> {
        Ok(Self { unit, analyser: Analyser::plain(logs)?, words: Vec::new() })
    }

    /// The bytes to cut from `text`, given its `parts` and the words that are `going`. No cut joins two parts.
    pub fn cuts(&mut self, text: &str, parts: &[Range<usize>], going: &[Range<usize>]) -> Vec<Range<usize>> {
        self.words.clear();
        self.analyser.words(text, |word| self.words.push(word));
        let (whole, mut cuts) = (0..text.len(), Vec::new());
        for part in if parts.is_empty() { std::slice::from_ref(&whole) } else { parts } {
            let own = self.words_in(part);
            let pieces = match self.unit {
                CutUnit::Word => {
                    let near = &going[going.partition_point(|words| words.end <= own.start)..];
                    let within = near.iter().map(|words| words.start.max(own.start)..words.end.min(own.end));
                    cuts.extend(
                        within.take_while(|words| !words.is_empty()).map(|words| bytes_of(&self.words, &words)),
                    );
                    continue;
                }
                CutUnit::Line => pieces(
                    part,
                    memchr::memchr_iter(b'\n', text[part.clone()].as_bytes()).map(|at| part.start + at + 1),
                ),
                CutUnit::Sentence => {
                    pieces(part, self.words[own].array_windows().filter_map(|two| sentence_start(text, two)))
                }
            };
            cuts.extend(pieces.into_iter().filter(|piece| {
                let words = self.words_in(piece);
                let run = going.get(going.partition_point(|run| run.end <= words.start));
                !words.is_empty() && run.is_some_and(|run| run.start <= words.start && words.end <= run.end)
            }));
        }
        let mut cuts = merged(cuts.into_iter());
        if self.unit == CutUnit::Sentence {
            cuts.iter_mut().for_each(|cut| keep_wider_gap(text, parts, cut));
        }
        cuts
    }

    fn words_in(&self, bytes: &Range<usize>) -> Range<usize> {
        let [first, after] = [bytes.start, bytes.end].map(|at| self.words.partition_point(|word| word.start < at));
        first..after
    }

    /// The `later` runs of the last text that account for its `cuts`, by the document in which they came first.
    pub fn sources(&self, later: &[LaterRun], cuts: &[Range<usize>]) -> BTreeMap<Doc, SourceRuns> {
        let (mut by_source, mut covered) = (BTreeMap::<Doc, SourceRuns>::new(), 0);
        for (at, run) in later.iter().enumerate() {
            let Some((source, start)) = run.source else { break };
            let is_needed =
                later.get(at + 1).is_none_or(|next| next.words.start > covered) || run.words.start > covered;
            covered = if is_needed { run.words.end } else { covered };
            let own = bytes_of(&self.words, &run.words);
            if is_needed && without(std::slice::from_ref(&own), cuts) != [own.clone()] {
                by_source.entry(source).or_default().push((own, start..start + run.words.len()));
            }
        }
        by_source
    }
}

/// `part` in pieces, with a new piece from each of `starts` on.
fn pieces(part: &Range<usize>, starts: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let edges: Vec<_> = std::iter::once(part.start).chain(starts).chain([part.end]).collect();
    edges.array_windows().map(|&[start, end]| start..end).collect()
}

/// The byte at which a sentence starts between two words, if one surely does. White space belongs to the sentence
/// before it, and an opening quotation mark or a bullet to the sentence after it.
fn sentence_start(text: &str, [before, after]: &[Word; 2]) -> Option<usize> {
    let between = text.get(before.end..after.start)?;
    let after_initial = between.starts_with('.') && is_abbreviation(&text[before.start..before.end]);
    (SentenceBreak::of(between, after_initial, &text[after.start..]) == SentenceBreak::Sure).then(|| {
        let space = between.rfind('\n').or_else(|| between.rfind(char::is_whitespace));
        space.map_or(after.start, |at| before.end + between.ceil_char_boundary(at + 1))
    })
}

/// A cut of sentences takes the white space after it. Where that ends a paragraph or a part, the cut takes the white
/// space before it instead, so that no two paragraphs are joined.
fn keep_wider_gap(text: &str, parts: &[Range<usize>], cut: &mut Range<usize>) {
    let part = parts.get(parts.partition_point(|part| part.end <= cut.start)).cloned().unwrap_or(0..text.len());
    let (start, end) =
        (part.start + text[part.start..cut.start].trim_end().len(), cut.start + text[cut.clone()].trim_end().len());
    let line_breaks = |gap: Range<usize>| text[gap].matches('\n').count();
    if start > part.start && (cut.end == part.end || line_breaks(end..cut.end) > line_breaks(start..cut.start)) {
        *cut = start..end;
    }
}
