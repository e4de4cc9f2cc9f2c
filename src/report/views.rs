//! Pairs and documents, as the page and its script need them.

use std::ops::Range;

use serde::Serialize;

use super::inventory::{Contents, ListedDocument, ListedPair, key_text};
use super::shared_words::SharedWords;
use super::totals::DocumentTotal;
use super::{diff, document};
use crate::align::{AlignOptions, Quoted};
use crate::analysis::Offsets;
use crate::error::Result;
use crate::record::{Moment, Passage, PassageKind, Ranges, merged, without};

/// Two texts with at least this many bytes together get no word diff if they share under [`LITTLE_SHARED`], since it
/// would be all changes.
const LONG_TEXTS: usize = 50_000;
/// The coverage below which two long texts get no word diff. See [`LONG_TEXTS`].
const LITTLE_SHARED: f64 = 0.1;

/// A range in UTF-16 units, as the script counts.
type Utf16Range = [usize; 2];

/// The table of pairs has the figures.
#[derive(Serialize)]
pub(super) struct PairView {
    pub key: String,
    pub documents: [usize; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<usize>,
    /// The side that came first, if the dates tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<usize>,
    /// Present if the report holds the texts.
    #[serde(flatten)]
    marks: Option<PairMarks>,
}

#[derive(Serialize)]
struct PairMarks {
    passages: Vec<MarkedPassage>,
    /// The side from which the diff runs. A change has its range on that side, and then its range on the other.
    from: usize,
    diff: Option<Vec<[usize; 4]>>,
}

#[derive(Serialize)]
struct MarkedPassage {
    ranges: [Utf16Range; 2],
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rarity: Option<f64>,
    kind: Option<PassageKind>,
    edits: [Vec<Utf16Range>; 2],
    /// The words that both sides of a reworded passage have. Such a passage has no edits.
    #[serde(skip_serializing_if = "Option::is_none")]
    shared: Option<[Vec<Utf16Range>; 2]>,
}

impl PairView {
    pub fn new(
        contents: &Contents,
        pair: &ListedPair,
        key: u64,
        group: Option<usize>,
        options: &AlignOptions,
    ) -> Result<Self> {
        let marks = pair.is_held.then(|| PairMarks::new(contents, pair, options)).transpose()?;
        Ok(Self { key: key_text(key), documents: pair.documents, group, earlier: contents.earlier_side(pair), marks })
    }
}

impl PairMarks {
    fn new(contents: &Contents, pair: &ListedPair, options: &AlignOptions) -> Result<Self> {
        let (alignment, texts, from) = (&pair.alignment, contents.texts(pair), contents.diff_start(pair));
        let (code_points, utf16) = (texts.map(Offsets::code_points), texts.map(Offsets::utf16));
        let mut shared_words = SharedWords::new(contents, pair, options);
        let mark = |passage: &Passage| {
            let bytes = [0, 1].map(|side| code_points[side].to_bytes(&passage.ranges()[side]));
            let excerpts = [0, 1].map(|side| &texts[side][bytes[side].clone()]);
            let place = |side: usize, words: &Range<usize>| {
                span(&utf16[side], &(bytes[side].start + words.start..bytes[side].start + words.end))
            };
            let placed = |words: [Vec<_>; 2]| [0, 1].map(|side| words[side].iter().map(|at| place(side, at)).collect());
            let (edits, shared) = match passage.kind {
                Some(PassageKind::Verbatim | PassageKind::Summary) => Default::default(),
                Some(PassageKind::Reworded) => (Default::default(), Some(shared_words.find(excerpts)?)),
                _ => (diff::edits(excerpts), None),
            };
            Ok(MarkedPassage {
                ranges: [0, 1].map(|side| span(&utf16[side], &bytes[side])),
                score: passage.score,
                rarity: passage.rarity,
                kind: passage.kind,
                edits: placed(edits),
                shared: shared.map(placed),
            })
        };
        let flat = |[old, new]: &Ranges| {
            let ([a, b], [c, d]) = (span(&utf16[from], old), span(&utf16[1 - from], new));
            [a, b, c, d]
        };
        let is_worth_a_diff = texts[0].len() + texts[1].len() < LONG_TEXTS || alignment.score() >= LITTLE_SHARED;
        let changes = (is_worth_a_diff && !contents.is_evidence).then(|| diff::changes([texts[from], texts[1 - from]]));
        Ok(Self {
            passages: alignment.passages.iter().map(mark).collect::<Result<_>>()?,
            from,
            diff: changes.map(|changes| changes.iter().map(flat).collect()),
        })
    }
}

/// What the script needs to work a total out again with some matches set aside. Offsets and lengths are in code points.
#[derive(Serialize)]
pub(super) struct TotalView {
    document: usize,
    counted: usize,
    /// Each has its pair, the query's side of that pair, all the characters that it shares, and its standing: 2 for a
    /// source that was given, 1 for one that is known by its date, and otherwise 0.
    matches: Vec<[usize; 4]>,
    /// Ranked. Each claim has its place in `matches`, its passage, the
    /// [place of its kind](crate::record::Claim::place_of_kind), its start and its end.
    claims: Vec<[usize; 5]>,
    /// See [`Claims::blanks`](crate::record::Claims::blanks).
    blanks: Vec<[usize; 2]>,
}

impl TotalView {
    pub fn new(contents: &Contents, DocumentTotal { document, counted, matches, claims }: &DocumentTotal) -> Self {
        let matches = matches.iter().map(|matched| {
            let standing = usize::from(matched.is_source(contents)) << u8::from(contents.pairs[matched.pair].is_given);
            [matched.pair, matched.side, matched.shared, standing]
        });
        let blanks = claims.blanks.iter().map(|blank| [blank.start, blank.end]).collect();
        let claims = claims
            .ranked
            .iter()
            .map(|claim| [claim.claimant, claim.passage, claim.place_of_kind(), claim.range.start, claim.range.end]);
        Self { document: *document, counted: *counted, matches: matches.collect(), claims: claims.collect(), blanks }
    }
}

/// What the pairs of a document say about its text, in code points.
#[derive(Default, Clone)]
pub(super) struct TextMarks {
    pub copied: Vec<Range<usize>>,
    /// The starts of the passages that a page without a script links to.
    pub anchors: Vec<usize>,
    /// What is ignored in every pair, and what is ignored where the document is the query.
    pub ignored: Option<Vec<Range<usize>>>,
    pub ignored_as_query: Vec<Range<usize>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DocumentView {
    pub key: String,
    pub id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// Present if `url` is safe to link to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub date: String,
    /// The start and the end of the time that the date stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    period: Option<[Moment; 2]>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// Signs that someone has tried to hide a copy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignored: Vec<Utf16Range>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignored_as_query: Vec<Utf16Range>,
    /// Only where it matters: in passages, and in ignored text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    quoted: Vec<Utf16Range>,
    /// Present if the report holds the text.
    #[serde(skip)]
    pub pieces: Option<Vec<TextRun>>,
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
    pub fn without_text(ListedDocument { facts, key, has_look_alikes, .. }: &ListedDocument) -> Self {
        let is_address = facts.url.is_empty() && document::site(&facts.id).is_some();
        let url = visible(if is_address { &facts.id } else { &facts.url }, "");
        let flags = [(*has_look_alikes, "look-alike letters"), (facts.had_hidden_text, "hidden text")];
        Self {
            key: key_text(*key),
            id: visible(facts.public_id(), ""),
            title: visible(&facts.title, ""),
            site: document::site(&url).map(Into::into),
            url,
            date: visible(&facts.date, ""),
            period: facts.period.map(|period| [period.start, period.end]),
            source: visible(&facts.source, ""),
            flags: flags.into_iter().filter_map(|(found, flag)| found.then_some(flag)).collect(),
            ..Self::default()
        }
    }

    /// `boilerplate` is what the report's own flags ignore, in bytes.
    pub fn with_text(document: &ListedDocument, text: &str, marks: &TextMarks, boilerplate: Vec<Range<usize>>) -> Self {
        let offsets = Offsets::code_points(text);
        let trimmed = |range: &Range<usize>| {
            let range = offsets.to_bytes(range);
            let start = range.end - text[range.clone()].trim_start().len();
            start..start + text[range].trim().len()
        };
        let ignored = merged(marks.ignored.iter().flatten().map(trimmed).chain(boilerplate));
        let as_query = merged(marks.ignored_as_query.iter().map(trimmed).chain(ignored.iter().cloned()));
        let shared = merged(marks.copied.iter().map(|range| offsets.to_bytes(range)));
        let unmarked =
            without(std::slice::from_ref(&(0..text.len())), &merged(shared.iter().chain(&as_query).cloned()));

        let mut anchors: Vec<usize> =
            marks.anchors.iter().map(|&start| offsets.to_bytes(&(start..start)).start).collect();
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
        let utf16 = Offsets::utf16(text);
        let in_utf16 = |ranges: &[Range<usize>]| ranges.iter().map(|range| span(&utf16, range)).collect();
        let Quoted { quotations, references } = Quoted::find(text, &document.facts.block_quotes);
        Self {
            ignored: in_utf16(&ignored),
            ignored_as_query: in_utf16(if as_query == ignored { &[] } else { &as_query }),
            quoted: in_utf16(&without(&merged(quotations.into_iter().chain(references)), &unmarked)),
            pieces: Some(cuts.windows(2).map(piece).collect()),
            ..Self::without_text(document)
        }
    }

    pub fn name(&self) -> &str {
        [&*self.title, &self.id].into_iter().find(|name| !name.trim().is_empty()).unwrap_or("Untitled")
    }
}

fn span(offsets: &Offsets, bytes: &Range<usize>) -> Utf16Range {
    let Range { start, end } = offsets.of_bytes(bytes);
    [start, end]
}

fn covers(ordered: &[Range<usize>], at: usize) -> bool {
    ordered.get(ordered.partition_point(|range| range.end <= at)).is_some_and(|range| range.start <= at)
}

/// `text` with a stand-in for each character that an HTML parser would drop or change, one for
/// one so that offsets hold. `rest` is what follows it.
pub(super) fn visible(text: &str, rest: &str) -> String {
    /// The code point of ␀, the first of Unicode's visible symbols for control characters.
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
