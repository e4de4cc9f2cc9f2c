//! Pairs and documents, as the page and its script need them.

use std::ops::Range;

use serde::Serialize;

use super::comparison::alignment_of;
use super::{ShownDocument, ShownPair, diff, document};
use crate::align::{Aligner, Offsets, quoted};
use crate::error::Result;
use crate::record::{Alignment, Moment, Passage, PassageKind, Ranges, merged, without};
use crate::text::has_look_alikes;

/// Texts of so many bytes together get no word diff if they share less than this: it would be all changes.
const LONG_TEXTS: usize = 50_000;
const LITTLE_SHARED: f64 = 0.1;

/// A range in UTF-16 units, as the script counts.
pub(super) type Utf16Range = [usize; 2];

#[derive(Serialize)]
pub(super) struct PairView {
    pub key: String,
    pub documents: [usize; 2],
    pub score: f64,
    coverage: [f64; 2],
    pub group: Option<usize>,
    #[serde(skip)]
    pub alignment: Alignment,
    passages: Vec<MarkedPassage>,
    diff: Option<Vec<[usize; 4]>>,
}

#[derive(Serialize)]
struct MarkedPassage {
    ranges: [Utf16Range; 2],
    score: Option<f64>,
    kind: PassageKind,
    edits: [Vec<Utf16Range>; 2],
}

impl PairView {
    pub fn new(pair: &ShownPair, documents: [usize; 2], group: Option<usize>, aligner: &mut Aligner) -> Result<Self> {
        let (alignment, texts) = (alignment_of(pair, aligner)?, pair.texts());
        let (code_points, utf16) = (texts.map(Offsets::code_points), texts.map(Offsets::utf16));
        let mark = |passage: &Passage| {
            let bytes = [0, 1].map(|side| code_points[side].to_bytes(&passage.ranges()[side]));
            let edits = match passage.kind {
                Some(PassageKind::Verbatim | PassageKind::Summary) => Default::default(),
                _ => diff::edits([0, 1].map(|side| &texts[side][bytes[side].clone()])),
            };
            let place = |side: usize, edit: &Range<usize>| {
                span(&utf16[side], &(bytes[side].start + edit.start..bytes[side].start + edit.end))
            };
            let plain_kind = if edits.iter().all(Vec::is_empty) { PassageKind::Verbatim } else { PassageKind::Edited };
            MarkedPassage {
                ranges: [0, 1].map(|side| span(&utf16[side], &bytes[side])),
                score: passage.score,
                kind: passage.kind.unwrap_or(plain_kind),
                edits: [0, 1].map(|side| edits[side].iter().map(|edit| place(side, edit)).collect()),
            }
        };
        let flat = |[old, new]: &Ranges| {
            let ([a, b], [c, d]) = (span(&utf16[0], old), span(&utf16[1], new));
            [a, b, c, d]
        };
        let has_diff = texts[0].len() + texts[1].len() < LONG_TEXTS || alignment.score() >= LITTLE_SHARED;
        // A sum is the same whichever document is the query.
        let key = key_text(pair.documents[0].key.wrapping_add(pair.documents[1].key));
        Ok(Self {
            key,
            documents,
            score: pair.score,
            coverage: alignment.coverage,
            group,
            passages: alignment.passages.iter().map(mark).collect(),
            diff: has_diff.then(|| diff::changes(texts).iter().map(flat).collect()),
            alignment,
        })
    }

    /// The characters of the longest copy, on its shorter side.
    pub fn longest(&self) -> usize {
        let copies = self.alignment.passages.iter().filter(|passage| passage.is_copy());
        copies.filter_map(|passage| passage.ranges().iter().map(Range::len).min()).max().unwrap_or(0)
    }
}

/// It starts with a letter, to differ from a number in the report's order.
fn key_text(key: u64) -> String {
    format!("x{:012x}", key >> 16)
}

/// What the pairs of a document say about its text, in code points.
#[derive(Default, Clone)]
pub(super) struct Marks {
    pub passages: Vec<(Range<usize>, bool)>,
    pub ignored: Vec<Range<usize>>,
}

#[derive(Serialize)]
pub(super) struct DocumentView {
    pub key: String,
    ignored: Vec<Utf16Range>,
    /// Only where it matters: in passages, and in ignored text.
    quoted: Vec<Utf16Range>,
    pub moment: Option<Moment>,
    #[serde(skip)]
    pub shown: DocumentMarkup,
}

pub(super) struct DocumentMarkup {
    pub number: usize,
    pub id: String,
    pub title: String,
    pub url: String,
    pub date: String,
    pub source: String,
    /// Signs that someone has tried to hide a copy.
    pub flags: Vec<&'static str>,
    pub pieces: Vec<TextRun>,
}

/// A stretch of a text that looks the same throughout.
pub(super) struct TextRun {
    pub text: String,
    /// The code point at which it starts, if a passage starts there too.
    pub anchor: Option<usize>,
    pub shared: bool,
    pub ignored: bool,
}

impl DocumentView {
    /// `boilerplate` is what the report's own flags ignore, in bytes.
    pub fn new(number: usize, document: &ShownDocument, marks: &Marks, boilerplate: Vec<Range<usize>>) -> Self {
        let text = &document.text;
        let offsets = Offsets::code_points(text);
        let trimmed = |range: Range<usize>| {
            let start = range.end - text[range.clone()].trim_start().len();
            start..start + text[range].trim().len()
        };
        let ignored = merged(marks.ignored.iter().map(|range| trimmed(offsets.to_bytes(range))).chain(boilerplate));
        let shared =
            merged(marks.passages.iter().filter(|passage| passage.1).map(|passage| offsets.to_bytes(&passage.0)));
        let unmarked = without(std::slice::from_ref(&(0..text.len())), &merged(shared.iter().chain(&ignored).cloned()));

        let mut anchors: Vec<usize> = marks.passages.iter().map(|passage| offsets.to_bytes(&passage.0).start).collect();
        anchors.sort_unstable();
        let mut cuts: Vec<usize> = shared.iter().chain(&ignored).flat_map(|range| [range.start, range.end]).collect();
        cuts.extend(anchors.iter().chain(&[0, text.len()]));
        cuts.sort_unstable();
        cuts.dedup();
        let piece = |cut: &[usize]| TextRun {
            text: visible(&text[cut[0]..cut[1]], &text[cut[1]..]),
            anchor: anchors.binary_search(&cut[0]).ok().map(|_| offsets.of_bytes(&(cut[0]..cut[0])).start),
            shared: covers(&shared, cut[0]),
            ignored: covers(&ignored, cut[0]),
        };
        let is_address = document.url.is_empty() && document::site(&document.id).is_some();
        let flags = [(has_look_alikes(text), "look-alike letters"), (document.had_hidden_text, "hidden text")];
        let utf16 = Offsets::utf16(text);
        let in_utf16 = |ranges: &[Range<usize>]| ranges.iter().map(|range| span(&utf16, range)).collect();
        Self {
            key: key_text(document.key),
            ignored: in_utf16(&ignored),
            quoted: in_utf16(&without(&quoted(text), &unmarked)),
            moment: document.moment,
            shown: DocumentMarkup {
                number,
                id: visible(&document.id, ""),
                title: visible(&document.title, ""),
                url: visible(if is_address { &document.id } else { &document.url }, ""),
                date: visible(&document.date, ""),
                source: visible(&document.source, ""),
                flags: flags.into_iter().filter_map(|(found, flag)| found.then_some(flag)).collect(),
                pieces: cuts.windows(2).map(piece).collect(),
            },
        }
    }
}

impl DocumentMarkup {
    pub fn name(&self) -> String {
        let known = [&self.title, &self.id].into_iter().find(|name| !name.trim().is_empty());
        known.cloned().unwrap_or_else(|| format!("Document {}", self.number))
    }

    pub fn site(&self) -> Option<&str> {
        document::site(&self.url)
    }
}

pub(super) fn span(offsets: &Offsets, bytes: &Range<usize>) -> Utf16Range {
    let Range { start, end } = offsets.of_bytes(bytes);
    [start, end]
}

fn covers(ordered: &[Range<usize>], at: usize) -> bool {
    ordered.get(ordered.partition_point(|range| range.end <= at)).is_some_and(|range| range.start <= at)
}

/// `text` with a stand-in for each character that an HTML parser would drop or change, one for
/// one so that offsets hold. `rest` is what follows it.
pub(super) fn visible(text: &str, rest: &str) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    let stand_in = |(at, char): (usize, char)| match char {
        '\r' if text[at + 1..].chars().chain(rest.chars()).next() == Some('\n') => ' ',
        '\r' | '\x0b' | '\x0c' | '\u{85}' => '\n',
        '\n' | '\t' => char,
        ..' ' => char::from_u32(CONTROL_PICTURES + u32::from(char)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if char.is_control() => char::REPLACEMENT_CHARACTER,
        _ => char,
    };
    text.char_indices().map(stand_in).collect()
}
