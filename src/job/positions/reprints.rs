//! Groups the passages of one collection into texts that were printed more than once.

use std::ops::Range;

use super::{QUERIES_A_TASK, ReuseSettings};
use crate::analysis::{Offsets, TokenText};
use crate::context::{Context, count};
use crate::corpus::{Corpus, CorpusCursor};
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::io::input::Input;
use crate::io::sink::Output;
use crate::job::collection::Collection;
use crate::jsonl::{Object, ObjectWriter, Value};
use crate::parallel::{self, emit_if_full};
use crate::record::Document;
use crate::retrieve::passages::{Appearance, Partners, Query, Rank, SearchPlan, Searcher, SharedPassage, clusters};
use crate::sys::Spool;

/// How many documents stand for all the holders of a common run or seed.
const REPRESENTATIVES: usize = 8;

/// The settings of [`reprints`].
#[non_exhaustive]
pub struct ReprintSettings {
    /// What counts as shared text.
    pub reuse: ReuseSettings,
    /// The fewest appearances of a text that is written.
    pub min_size: usize,
}

impl Default for ReprintSettings {
    fn default() -> Self {
        Self { reuse: ReuseSettings::default(), min_size: 2 }
    }
}

/// The fields of an appearance, and where a user's own of those names go.
const MOVES: [(&str, &str); 6] = [
    ("id", "id_orig"),
    ("cluster", "cluster_orig"),
    ("size", "size_orig"),
    ("start", "start_orig"),
    ("end", "end_orig"),
    ("text", "text_orig"),
];

/// Writes a line of JSON for each appearance of a text that was printed several times, as `reprints` does.
pub fn reprints(
    ReprintSettings { reuse, min_size }: ReprintSettings,
    input: Input,
    output: Output,
    cx: &Context,
) -> Result<()> {
    let (cx, ocr) = (&cx.within_budget(), reuse.ocr);
    let corpus = &reuse.load(Collection::open(input, cx)?, true, cx)?;
    corpus.recipe.report(cx);
    let plan = SearchPlan { max_sources: REPRESENTATIVES, is_close: true, ..reuse.into_plan(corpus, cx)? };
    let clusters = clusters(&copies(&plan, cx)?, min_size);

    write_clusters(&clusters, corpus, &output, cx)?;
    if clusters.is_empty() {
        let ocr = if ocr { "" } else { ", and --ocr allows for misread letters" };
        cx.note(format_args!("found no text that was printed {min_size} times; a lower --min-run asks for less{ocr}"));
    }
    let appearances = clusters.iter().map(Vec::len).sum::<usize>() as u64;
    cx.verbose(format_args!(
        "wrote {} in {}",
        count(appearances, "appearance"),
        count(clusters.len() as u64, "cluster")
    ));
    output.finish()
}

/// Pairs a document only with those that come before it in a shuffled order. Holds the document's own rank.
struct ShuffledBefore(Rank);

fn shuffled_rank(doc: Doc) -> Rank {
    u64::from(doc).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Partners for ShuffledBefore {
    fn rank(&self, doc: Doc) -> Result<Rank> {
        Ok(shuffled_rank(doc))
    }

    fn ranks(&self) -> [Range<Rank>; 2] {
        [0..self.0, 0..0]
    }

    fn accepts(&self, doc: Doc) -> Result<bool> {
        Ok(shuffled_rank(doc) < self.0)
    }
}

/// Enough of the shared passages to connect all copies of each text.
fn copies(plan: &SearchPlan, cx: &Context) -> Result<Vec<SharedPassage>> {
    let (documents, mut all) = (plan.corpus.documents(), Vec::new());
    cx.begin("aligning", Some(documents as u64));
    parallel::ordered(
        cx,
        parallel::ranges(0..documents, QUERIES_A_TASK),
        || (Searcher::new(plan), TokenText::default()),
        |(searcher, text), docs, emit| {
            let (searcher, mut found) = (searcher.as_mut().map_err(|error| error.clone())?, Vec::new());
            for doc in docs.map(|doc| doc as Doc) {
                searcher.read_query(doc, text)?;
                searcher.copies(&Query { text, doc: Some(doc) }, &ShuffledBefore(shuffled_rank(doc)), &mut found)?;
                cx.advance(1)?;
            }
            emit(found)
        },
        |found| {
            all.extend(found);
            Ok(())
        },
    )?;
    Ok(all)
}

/// An appearance, the number and the size of its cluster, and its line's number in the output.
struct AppearanceLine<'a> {
    appearance: &'a Appearance,
    cluster: [usize; 2],
    number: usize,
}

/// Writes the appearances by cluster. Their lines are made by document first, so that a long document with many
/// appearances is read once.
fn write_clusters(clusters: &[Vec<Appearance>], corpus: &Corpus, output: &Output, cx: &Context) -> Result<()> {
    let appearances =
        clusters.iter().zip(1..).flat_map(|(all, number)| all.iter().map(move |one| (one, [number, all.len()])));
    let mut lines: Vec<_> = appearances
        .zip(0..)
        .map(|((appearance, cluster), number)| AppearanceLine { appearance, cluster, number })
        .collect();
    lines.sort_by_key(|line| line.appearance.doc);
    let (mut spool, mut places) = (Spool::new(cx.budget.share(4))?, vec![0..0; lines.len()]);
    cx.begin("writing", Some(lines.len() as u64));
    parallel::ordered(
        cx,
        lines.chunk_by(|a, b| a.appearance.doc == b.appearance.doc),
        CorpusCursor::default,
        |cursor, lines, emit| {
            write_lines(&corpus.document(lines[0].appearance.doc, cursor)?, lines, |number, line| {
                emit((number, line))
            })?;
            cx.advance(lines.len())
        },
        |(number, line): (usize, Vec<u8>)| {
            places[number] = spool.len()..spool.len() + line.len();
            spool.append(&line)
        },
    )?;
    corpus.check_unchanged()?;
    let (lines, mut buffer, mut batch) = (spool.finish_unmapped()?, Vec::new(), Vec::new());
    for place in places {
        batch.extend_from_slice(lines.read(place, &mut buffer)?);
        emit_if_full(&mut batch, &mut |batch| output.write(&batch))?;
    }
    output.write(&batch)
}

/// Calls `each` with the number and the bytes of each of a document's `lines`.
fn write_lines(
    document: &Document,
    lines: &[AppearanceLine],
    mut each: impl FnMut(usize, Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut original = Vec::new();
    document.write_original(&mut original);
    let original = simdutf8::basic::from_utf8(&original).map_err(|_| Error::new("a stored record is not UTF-8"))?;
    let (object, fields) = (Object::parse(original)?, document.fields());
    // The field that holds the whole text gives way to the slice, however deep the text lies in it.
    let holder =
        |path| if object.get(path).is_some() { path } else { str::split(path, ['.', '[']).next().unwrap_or(path) };
    let replaced: Vec<&str> = fields.text_paths().map(holder).chain((fields.id == "id").then_some("id")).collect();
    let has = |name| object.get(name).is_some() && !replaced.contains(&name);
    if let Some((name, moved)) = MOVES.iter().find(|(name, moved)| has(name) && has(moved)) {
        let id = document.id_value().json();
        return Err(Error::new(format!(
            "document {id}: its own \"{name}\" must move to \"{moved}\", which is taken; rename one of them"
        )));
    }
    let text = document.text();
    let offsets = Offsets::code_points(&text);
    for &AppearanceLine { appearance: Appearance { range, .. }, cluster: [cluster, size], number } in lines {
        let mut line = Vec::new();
        let mut writer = ObjectWriter::new(&mut line);
        writer.value("id", document.id_value());
        for (name, value) in [("cluster", cluster), ("size", size), ("start", range.start), ("end", range.end)] {
            writer.value(name, Value::Integer(value as u64));
        }
        writer.copy(&object, &replaced, &MOVES).value("text", Value::Text(&text[offsets.to_bytes(range)])).end_line();
        each(number, line)?;
    }
    Ok(())
}
