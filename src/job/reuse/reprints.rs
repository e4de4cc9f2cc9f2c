//! Groups the passages of one collection into texts that were printed more than once.

use super::ReuseSettings;
use super::originals::Cursor;
use super::texts::Loader;
use crate::align::Offsets;
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::input::Input;
use crate::jsonl::{Object, ObjectWriter, Value};
use crate::parallel::{self, emit_if_full};
use crate::record::Document;
use crate::reuse::{Appearance, Partners, Searcher, Seeds, Shared, TokenStore, clusters};
use crate::sink::Output;

/// The fields of an appearance, and where a user's own of those names go.
const MOVES: [(&str, &str); 6] = [
    ("id", "id_orig"),
    ("cluster", "cluster_orig"),
    ("size", "size_orig"),
    ("start", "start_orig"),
    ("end", "end_orig"),
    ("text", "text_orig"),
];

/// Writes a document for each appearance in a cluster of `min_size` or more.
pub(crate) fn reprints(
    settings: ReuseSettings,
    min_size: usize,
    input: Input,
    output: Output,
    cx: &Context,
) -> Result<()> {
    let (cx, min_run, ocr) = (&cx.within_budget(), settings.min_run, settings.ocr);
    let texts = Loader { keep_records: true, ..Loader::default() }.load(settings, input, None, cx)?;
    let clusters = clusters(&copies(&texts.store, min_run, cx)?, min_size);
    drop(texts.store);

    cx.begin("writing", Some(clusters.len() as u64));
    parallel::ordered(
        cx,
        clusters.iter().zip(1..),
        Cursor::default,
        |cursor, (cluster, number), emit| {
            let mut lines = Vec::new();
            for appearance in cluster {
                let document = texts.originals.get(appearance.doc, cursor)?;
                write(&document, appearance, [number, cluster.len()], &mut lines)?;
                emit_if_full(&mut lines, emit)?;
            }
            cx.advance(1).and_then(|()| emit(lines))
        },
        |lines| texts.originals.check_unchanged().and_then(|()| output.write(&lines)),
    )?;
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

/// Enough of the shared passages to connect all copies of each text.
fn copies(store: &TokenStore, min_run: usize, cx: &Context) -> Result<Vec<Shared>> {
    let (seeds, mut all) = (Seeds::find(store, min_run, Partners::Few, cx)?, Vec::new());
    cx.begin("aligning", Some(store.layout.documents() as u64));
    parallel::ordered(
        cx,
        store.layout.tasks(0..store.layout.documents() as Doc),
        || Searcher::new(store, &seeds),
        |searcher, mut docs, emit| {
            let mut found = Vec::new();
            docs.try_for_each(|doc| searcher.copies(doc, &mut found).and_then(|()| cx.advance(1)))?;
            emit(found)
        },
        |found| {
            all.extend(found);
            Ok(())
        },
    )?;
    Ok(all)
}

fn write(document: &Document, appearance: &Appearance, [cluster, size]: [usize; 2], out: &mut Vec<u8>) -> Result<()> {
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
    let (text, range) = (document.text(), &appearance.range);
    let mut writer = ObjectWriter::new(out);
    writer.value("id", document.id_value());
    for (name, number) in [("cluster", cluster), ("size", size), ("start", range.start), ("end", range.end)] {
        writer.value(name, Value::Integer(number as u64));
    }
    writer
        .copy(&object, &replaced, &MOVES)
        .value("text", Value::Text(&text[Offsets::code_points(&text).to_bytes(range)]))
        .end_line();
    Ok(())
}
