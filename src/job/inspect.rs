//! Describes an index, verifies it, or writes its records back out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;

use serde::Serialize;

use super::{AnalysisSettings, Context, Output};
use crate::error::Result;
use crate::index::{FORMAT, IndexFile, RecordCursor};
use crate::parallel::emit_if_full;
use crate::record::{LazyDocument, NgramMaker, ResolvedRecipe};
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
    ngrams: u64,
    postings: u64,
    bytes: usize,
    format: u32,
    recipe: String,
    has_docs: bool,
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
    let index = IndexFile::open(Stream::open(path)?, false, cx)?;
    if settings.verify {
        index.verify(cx)?;
    }
    let mut write = |lines: Vec<u8>| index.check_unchanged().and_then(|()| output.write(&lines));
    let mut lines = Vec::new();
    if settings.docs {
        index.need_records("--docs")?;
        let mut cursor = RecordCursor::default();
        for doc in 0..index.documents() {
            lines.extend_from_slice(cursor.get(&index, doc)?);
            lines.push(b'\n');
            emit_if_full(&mut lines, &mut write)?;
            index.release_now_and_then(doc);
        }
    } else {
        let figures = IndexFigures {
            documents: index.documents(),
            ngrams: index.ngrams(),
            postings: index.postings(),
            bytes: index.bytes(),
            format: FORMAT,
            recipe: index.recipe().to_string(),
            has_docs: index.has_records(),
            short_documents: index.short_documents(),
            verified: settings.verify,
            top: settings.top.map(|count| most_widespread(&index, count, &settings.analysis)).transpose()?,
        };
        serde_json::to_writer(&mut lines, &figures).expect("plain data, written to memory");
        lines.push(b'\n');
    }
    write(lines)?;
    output.finish()
}

fn most_widespread(index: &IndexFile, count: usize, analysis: &AnalysisSettings) -> Result<Vec<WidespreadNgram>> {
    index.need_records("--top")?;
    let mut best = BinaryHeap::new();
    index.for_each_list(|hash, list| {
        let entry = (Reverse(list.len()), hash, list.docs().next().unwrap_or(0));
        if best.len() < count || best.peek().is_some_and(|worst| entry < *worst) {
            best.push(entry);
        }
        if best.len() > count {
            best.pop();
        }
        Ok(())
    })?;
    // The index has only hashes, so each text is made again from a document that has it.
    let stop_list = analysis.read_stop_list()?;
    let mut maker = NgramMaker::new(&ResolvedRecipe::new(index.recipe(), index.name(), stop_list));
    let mut cursor = RecordCursor::default();
    let with_text = |(Reverse(documents), hash, doc)| {
        let document = LazyDocument::Indexed { json: cursor.get(index, doc)?, fields: index.fields(doc)? }.parse()?;
        Ok(WidespreadNgram { ngram: maker.text_of(&document, hash)?, documents })
    };
    best.into_sorted_vec().into_iter().map(with_text).collect()
}
