//! Describes an index, verifies it, or writes its records back out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::{AnalysisSettings, Context, Output};
use crate::error::Result;
use crate::index::{Doc, DocumentSegment, OpenIndex, RecordCursor};
use crate::parallel::emit_if_full;
use crate::record::{NgramMaker, ResolvedRecipe};
use crate::sys::Stream;

pub(crate) struct InspectSettings {
    pub verify: bool,
    /// How many of the most widespread n-grams to list.
    pub top: Option<usize>,
    /// Writes the records in place of the figures.
    pub docs: bool,
    /// For the stop list that the index was built with.
    pub analysis: AnalysisSettings,
}

#[derive(Serialize)]
struct IndexFigures {
    documents: u32,
    /// Without `--verify`, an n-gram counts once for each segment that has it.
    ngrams: u64,
    postings: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<u64>,
    bytes: usize,
    format: u32,
    segments: usize,
    recipe: String,
    has_docs: bool,
    has_positions: bool,
    short_documents: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    verified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<Vec<WidespreadNgram>>,
}

#[derive(Serialize)]
struct WidespreadNgram {
    /// Null if it cannot be made again from the record, because n-grams were edited on the way.
    ngram: Option<String>,
    documents: usize,
}

pub(crate) fn inspect(settings: &InspectSettings, path: &Path, output: Output, cx: &Context) -> Result<()> {
    let index = OpenIndex::open(Stream::open(path)?, false, cx)?;
    if settings.verify {
        index.verify(cx)?;
    }
    let mut write = |lines: Vec<u8>| index.check_unchanged().and_then(|()| output.write(&lines));
    let mut lines = Vec::new();
    if settings.docs {
        index.need_records("--docs")?;
        let mut cursor = RecordCursor::default();
        for (segment, doc) in
            index.segments.iter().flat_map(|segment| (0..segment.documents()).map(move |doc| (segment, doc)))
        {
            lines.extend_from_slice(cursor.get(segment, doc)?);
            lines.push(b'\n');
            emit_if_full(&mut lines, &mut write)?;
            segment.release_now_and_then(doc);
        }
    } else {
        let ((format, bytes), segments) = (index.format_and_bytes().unwrap_or_default(), &index.segments);
        let figures = IndexFigures {
            documents: index.documents(),
            ngrams: if settings.verify {
                distinct_ngrams(&index)?
            } else {
                segments.iter().map(|segment| segment.ngrams()).sum()
            },
            postings: segments.iter().map(|segment| segment.postings()).sum(),
            words: index.positions.as_ref().map(|segments| segments.iter().map(|segment| segment.words()).sum()),
            bytes,
            format,
            segments: segments.len(),
            recipe: index.recipe().to_string(),
            has_docs: index.has_records(),
            has_positions: index.positions.is_some(),
            short_documents: segments.iter().map(|segment| segment.short_documents()).sum(),
            verified: settings.verify,
            top: settings.top.map(|count| most_widespread(&index, count, &settings.analysis)).transpose()?,
        };
        serde_json::to_writer(&mut lines, &figures).expect("plain data, written to memory");
        lines.push(b'\n');
    }
    write(lines)?;
    output.finish()
}

/// Calls `each` once for every n-gram of the index: with its hash, its number of documents, and the first of those as a
/// segment's place and a number within that segment.
fn for_each_ngram(index: &OpenIndex, mut each: impl FnMut(u64, usize, (usize, Doc))) -> Result<()> {
    for (at, segment) in index.segments.iter().enumerate() {
        segment.for_each_list(|hash, list| {
            let count_in = |segments: &[Arc<DocumentSegment>]| {
                let mut count = 0;
                segments.iter().try_for_each(|other| other.look_up(&[hash], |list| count += list.len())).map(|()| count)
            };
            if count_in(&index.segments[..at])? == 0 {
                each(hash, list.len() + count_in(&index.segments[at + 1..])?, (at, list.docs().next().unwrap_or(0)));
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn distinct_ngrams(index: &OpenIndex) -> Result<u64> {
    let mut count = 0;
    for_each_ngram(index, |_, _, _| count += 1).map(|()| count)
}

fn most_widespread(index: &OpenIndex, count: usize, analysis: &AnalysisSettings) -> Result<Vec<WidespreadNgram>> {
    index.need_records("--top")?;
    let mut best = BinaryHeap::new();
    for_each_ngram(index, |hash, documents, first| {
        let entry = (Reverse(documents), hash, first);
        if best.len() < count || best.peek().is_some_and(|worst| entry < *worst) {
            best.push(entry);
        }
        if best.len() > count {
            best.pop();
        }
    })?;
    // The index has only hashes, so each text is made again from a document that has it.
    let stop_list = analysis.read_stop_list()?;
    let mut maker = NgramMaker::new(&ResolvedRecipe::new(index.recipe(), index.name(), stop_list));
    let mut cursor = RecordCursor::default();
    let with_text = |(Reverse(documents), hash, (segment, doc)): (_, _, (usize, Doc))| {
        let document = cursor.document(&index.segments[segment], doc)?.parse()?;
        Ok(WidespreadNgram { ngram: maker.text_of(&document, hash)?, documents })
    };
    best.into_sorted_vec().into_iter().map(with_text).collect()
}
