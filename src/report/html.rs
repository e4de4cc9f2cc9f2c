//! The HTML report.
//!
//! The page holds each text once, as plain markup that needs no script. The script builds a pair's
//! views from those texts and from JSON that holds numbers only, so no document text is ever code.

use std::ops::Range;
use std::sync::Arc;

use askama::Template;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::comparison::{self, PairDiff, counted, grouped, percent, score_text};
use super::overview::{self, Group, Histogram};
use super::{Shortlist, ShownDocument, ShownPair, diff, document};
use crate::align::{AlignOptions, Aligner, Offsets};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::recipe::Recipe;
use crate::record::{Passage, Ranges, merged};

const STYLES: [&str; 4] = [
    include_str!("style/base.css"),
    include_str!("style/overview.css"),
    include_str!("style/pair.css"),
    include_str!("style/print.css"),
];
/// They become one module, in which each uses those before it.
const SCRIPTS: [&str; 5] = [
    include_str!("script/data.js"),
    include_str!("script/overview.js"),
    include_str!("script/text.js"),
    include_str!("script/pair.js"),
    include_str!("script/main.js"),
];

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage {
    title: String,
    version: &'static str,
    settings: Vec<(&'static str, String)>,
    left_out: usize,
    has_dates: bool,
    histogram: Histogram,
    groups: Vec<Group>,
    pairs: Vec<PairView>,
    documents: Vec<DocumentView>,
    data: String,
}

/// A range in UTF-16 units, as the script counts.
type Utf16Range = [usize; 2];

#[derive(Serialize)]
struct ScriptData<'a> {
    pairs: &'a [PairView],
    ignored: Vec<&'a [Utf16Range]>,
}

#[derive(Serialize)]
struct PairView {
    documents: [usize; 2],
    score: f64,
    coverage: [f64; 2],
    longest: usize,
    group: Option<usize>,
    #[serde(skip)]
    passages: Vec<Passage>,
    #[serde(rename = "passages")]
    marked: Vec<MarkedPassage>,
    diff: Vec<[usize; 4]>,
}

#[derive(Serialize)]
struct MarkedPassage {
    ranges: [Utf16Range; 2],
    score: Option<f64>,
    edits: [Vec<Utf16Range>; 2],
}

impl PairView {
    fn new(pair: &ShownPair, documents: [usize; 2], group: Option<usize>, aligner: &mut Aligner) -> Result<Self> {
        let PairDiff { passages, coverage, changes } = PairDiff::new(pair, aligner)?;
        let texts = pair.texts();
        let (code_points, utf16) = (texts.map(Offsets::code_points), texts.map(Offsets::utf16));
        let mark = |passage: &Passage| {
            let bytes = [0, 1].map(|side| code_points[side].to_bytes(&passage.ranges()[side]));
            let edits = diff::edits([0, 1].map(|side| &texts[side][bytes[side].clone()]));
            let place = |side: usize, edit: &Range<usize>| {
                span(&utf16[side], &(bytes[side].start + edit.start..bytes[side].start + edit.end))
            };
            MarkedPassage {
                ranges: [0, 1].map(|side| span(&utf16[side], &bytes[side])),
                score: passage.score,
                edits: [0, 1].map(|side| edits[side].iter().map(|edit| place(side, edit)).collect()),
            }
        };
        let flat = |[old, new]: &Ranges| {
            let ([a, b], [c, d]) = (span(&utf16[0], old), span(&utf16[1], new));
            [a, b, c, d]
        };
        // The shorter side, so that the source of a summary does not pass for a long copy.
        let length = |passage: &Passage| passage.ranges().iter().map(Range::len).min();
        Ok(Self {
            documents,
            score: pair.score,
            coverage,
            longest: passages.iter().filter_map(length).max().unwrap_or(0),
            group,
            marked: passages.iter().map(mark).collect(),
            diff: changes.iter().map(flat).collect(),
            passages,
        })
    }

    fn score_text(&self) -> String {
        score_text(self.score)
    }

    fn coverage_text(&self, side: usize) -> String {
        percent(self.coverage[side])
    }
}

struct DocumentView {
    number: usize,
    id: String,
    title: String,
    url: String,
    date: String,
    source: String,
    pieces: Vec<TextRun>,
    ignored: Vec<Utf16Range>,
}

/// A stretch of a text that looks the same throughout.
struct TextRun {
    text: String,
    /// The code point at which it starts, if a passage starts there too.
    anchor: Option<usize>,
    shared: bool,
    ignored: bool,
}

impl DocumentView {
    /// `passages` are in code points, `ignored` in bytes.
    fn new(number: usize, document: &ShownDocument, passages: &[Range<usize>], ignored: &[Range<usize>]) -> Self {
        let text = &document.text;
        let offsets = Offsets::code_points(text);
        let in_bytes = || passages.iter().map(|passage| offsets.to_bytes(passage));
        let shared = merged(in_bytes());
        let mut anchors: Vec<usize> = in_bytes().map(|passage| passage.start).collect();
        anchors.sort_unstable();
        let mut cuts: Vec<usize> = shared.iter().chain(ignored).flat_map(|range| [range.start, range.end]).collect();
        cuts.extend(anchors.iter().chain(&[0, text.len()]));
        cuts.sort_unstable();
        cuts.dedup();
        let piece = |cut: &[usize]| TextRun {
            text: visible(&text[cut[0]..cut[1]], &text[cut[1]..]),
            anchor: anchors.binary_search(&cut[0]).ok().map(|_| offsets.of_bytes(&(cut[0]..cut[0])).start),
            shared: covers(&shared, cut[0]),
            ignored: covers(ignored, cut[0]),
        };
        let is_address = document.url.is_empty() && document::site(&document.id).is_some();
        let utf16 = Offsets::utf16(text);
        Self {
            number,
            id: visible(&document.id, ""),
            title: visible(&document.title, ""),
            url: visible(if is_address { &document.id } else { &document.url }, ""),
            date: visible(&document.date, ""),
            source: visible(&document.source, ""),
            pieces: cuts.windows(2).map(piece).collect(),
            ignored: ignored.iter().map(|range| span(&utf16, range)).collect(),
        }
    }

    fn name(&self) -> String {
        let known = [&self.title, &self.id].into_iter().find(|name| !name.trim().is_empty());
        known.cloned().unwrap_or_else(|| format!("Document {}", self.number))
    }

    fn site(&self) -> Option<&str> {
        document::site(&self.url)
    }
}

pub(super) fn render(report: &Shortlist, title: &str, options: &AlignOptions, cx: &Context) -> Result<String> {
    let mut numbers = FxHashMap::default();
    let mut sources: Vec<(&ShownDocument, Option<Recipe>)> = Vec::new();
    let mut links = Vec::new();
    for pair in &report.pairs {
        links.push(pair.documents.each_ref().map(|document| {
            *numbers.entry(Arc::as_ptr(document)).or_insert_with(|| {
                sources.push((document, pair.recipe));
                sources.len() - 1
            })
        }));
    }
    let (groups, group_of) = overview::groups(sources.len(), &links);

    let pairs = collect(links.len(), options, cx, |aligner, index| {
        PairView::new(&report.pairs[index], links[index], group_of[index], aligner)
    })?;
    let mut passages = vec![Vec::new(); sources.len()];
    for pair in &pairs {
        for (side, document) in pair.documents.into_iter().enumerate() {
            passages[document].extend(pair.passages.iter().map(|passage| passage.ranges()[side].clone()));
        }
    }
    let documents = collect(sources.len(), options, cx, |aligner, index| {
        let (document, recipe) = sources[index];
        Ok(DocumentView::new(index + 1, document, &passages[index], &aligner.ignored(&document.text, recipe)?))
    })?;

    let data = ScriptData { pairs: &pairs, ignored: documents.iter().map(|document| &document.ignored[..]).collect() };
    let page = ReportPage {
        title: visible(title, ""),
        version: env!("CARGO_PKG_VERSION"),
        settings: report.settings.iter().map(|(name, values)| (*name, visible(&values.join(", "), ""))).collect(),
        left_out: report.left_out(),
        has_dates: documents.iter().any(|document| !document.date.is_empty()),
        histogram: Histogram::new(&pairs.iter().map(|pair| pair.score).collect::<Vec<_>>()),
        groups,
        data: serde_json::to_string(&data).map_err(cannot_render)?,
        pairs,
        documents,
    };
    Ok(page.render().map_err(cannot_render)? + "\n")
}

fn collect<T: Send>(
    count: usize,
    options: &AlignOptions,
    cx: &Context,
    work: impl Fn(&mut Aligner, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::with_capacity(count);
    comparison::for_each(count, options, cx, work, |result| {
        results.push(result);
        Ok(())
    })?;
    Ok(results)
}

fn cannot_render(error: impl ToString) -> Error {
    Error::new(error.to_string()).at("cannot make the report")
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
fn visible(text: &str, rest: &str) -> String {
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
