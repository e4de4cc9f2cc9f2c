//! The normalised compression distance, of texts or of files' bytes.

use std::sync::Once;

use super::listing::{KeptDocument, Listing};
use super::settings::{CompareSettings, NCD_FIELD};
use crate::analysis::recipe::Recipe;
use crate::compare::{self, Compressor, DistanceMeter};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::io::input::RecordReader;
use crate::io::sink::PairSink;
use crate::io::source;
use crate::record::{Measurement, Pair, Row};
use crate::sys;

const PAST_WINDOW: &str = "two texts together are past zlib's window of 32,506 bytes, so even copies can seem unrelated; \
    leave -c out to get a compressor that sees both";
const COMPRESSED: &str = "is compressed, so its bytes are unlike those of a near copy; --text compares the texts";
/// gzip, zstd, zip (docx and the like) and PDF.
const COMPRESSED_SIGNATURES: [&[u8]; 4] = [b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK\x03\x04", b"%PDF-"];

fn measurement(value: f64, compressor: Compressor) -> Measurement {
    Measurement { name: NCD_FIELD, value, compressor: Some(compressor.name()) }
}

pub(super) fn of_pairs(
    settings: &CompareSettings,
    pairs: RecordReader,
    sink: &impl PairSink,
    cx: &Context,
) -> Result<()> {
    let warning = Once::new();
    pairs.for_each_pair(
        DistanceMeter::default,
        |meter, pair, documents, batch| {
            let (x, y) = (documents[0].text(), documents[1].text());
            let compressor = Compressor::choose(settings.compressor, x.len() + y.len())?;
            if x.len() + y.len() > compressor.window() {
                warning.call_once(|| cx.warn(PAST_WINDOW));
            }
            let distance = meter.distance(compressor, x.as_bytes(), y.as_bytes())?;
            sink.push(&Pair { measurement: Some(measurement(distance, compressor)), ..*pair }, batch)
        },
        |batch| sink.write(batch),
    )
}

pub(super) fn of_all(
    settings: &CompareSettings,
    documents: RecordReader,
    sink: &impl PairSink,
    cx: &Context,
) -> Result<()> {
    let texts = documents.collect(|document| match document.recipe() {
        Some(Recipe::Features) if document.text_fields_found == 0 => {
            Err(Error::bad_record("the record has \"ngrams\" and no text: compare it with cosine"))
        }
        _ => Ok((KeptDocument::new(document, settings.with_docs), document.text().into_owned().into_bytes())),
    })?;
    all_against_all(settings, texts, sink, cx)
}

/// Compares the bytes of files or URLs, none of them over `limit`.
pub(crate) fn compare_bytes(
    settings: &CompareSettings,
    operands: &[String],
    limit: usize,
    sink: impl PairSink,
    cx: &Context,
) -> Result<()> {
    // Files that are too large are refused unread.
    let files =
        operands.iter().filter(|operand| *operand != "-").filter_map(|operand| sys::metadata(operand.as_ref()).ok());
    let sizes = files.filter(|file| file.is_file()).map(|file| file.len().try_into().unwrap_or(usize::MAX));
    Compressor::choose(settings.compressor, compare::longest_pair(sizes))?;
    let note = Once::new();
    let read = |operand: &String| {
        let bytes = source::operand_bytes(operand, limit, cx)?;
        if COMPRESSED_SIGNATURES.iter().any(|signature| bytes.starts_with(signature)) {
            note.call_once(|| cx.note(format_args!("{operand} {COMPRESSED}")));
        }
        let not_text = |_| Error::new("--with-docs needs text, but this is not UTF-8; add --text").at(operand);
        let text = if settings.with_docs { str::from_utf8(&bytes).map_err(not_text)? } else { "" };
        Ok((KeptDocument::new(&Row::new(operand, text).document()?, settings.with_docs), bytes))
    };
    all_against_all(settings, operands.iter().map(read).collect::<Result<_>>()?, &sink, cx)?;
    sink.finish(&settings.columns(), cx)
}

fn all_against_all(
    settings: &CompareSettings,
    texts: Vec<(KeptDocument, Vec<u8>)>,
    sink: &impl PairSink,
    cx: &Context,
) -> Result<()> {
    let (kept, texts): (Vec<_>, Vec<_>) = texts.into_iter().unzip();
    let together = compare::longest_pair(texts.iter().map(Vec::len));
    let compressor = Compressor::choose(settings.compressor, together)?;
    if together > compressor.window() {
        cx.warn(PAST_WINDOW);
    }
    cx.verbose(format_args!("comparing {} texts with {}", texts.len(), compressor.name()));
    let listing = Listing::new(&kept, measurement(0.0, compressor), None, settings, cx)?;
    compare::all_distances(&texts, compressor, settings.filter(), cx, |query, neighbours| {
        let mut batch = Default::default();
        listing.push(query, neighbours, sink, &mut batch, &mut |full| sink.write(full))?;
        sink.write(batch)
    })
}
