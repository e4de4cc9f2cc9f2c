//! The filters that write each document on with its tokens, with its n-grams, or as it is.

use super::{AnalysisSettings, Context, Input, Output};
use crate::analysis::recipe::Recipe;
use crate::error::{Error, Result};
use crate::io::input::Outbox;
use crate::jsonl::write_string;
use crate::record::{Content, NgramMaker};
use crate::sys::PaddedStr;

pub(crate) fn normalise(settings: &AnalysisSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    let resolved = settings.resolve(None, "the flags")?;
    let analysis = resolved.recipe.analysis().unwrap_or_default();
    input.open_as_given(cx)?.for_each_document(
        || (resolved.analyser(), String::new()),
        |(analyser, buffer), document, out: &mut Outbox<Vec<u8>>| {
            let analyser = analyser.as_mut().map_err(|error| error.clone())?;
            if document.recipe() == Some(Recipe::Features) {
                return Err(Error::bad_record(
                    "the record has \"ngrams\" and no text: give it straight to index-build",
                ));
            }
            document.write_stage(Recipe::Tokens(analysis), &mut out.batch, |out| {
                let text = document.spaced_text(buffer);
                analyser.tokens(text, |token| push_item(out, token, analysis.symbols));
                resolved.observe(document, text, analyser);
                Ok(())
            })
        },
        |lines| output.write(&lines),
    )?;
    resolved.report(cx);
    output.finish()
}

pub(crate) fn ngrams(settings: &AnalysisSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    let mut documents = input.open_as_given(cx)?;
    let resolved = settings.resolve_for(&mut documents)?;
    documents.for_each_document(
        || NgramMaker::new(&resolved),
        |maker, document, Outbox { batch: out, .. }: &mut Outbox<Vec<u8>>| {
            // A user's own features are n-grams already.
            if resolved.recipe == Recipe::Features {
                maker.for_each(document, |_| ())?;
                document.write_original(out);
                out.push(b'\n');
                return Ok(());
            }
            let escapes = resolved.recipe.analysis().is_some_and(|analysis| analysis.symbols)
                || matches!(document.content, Content::Prepared(_, array) if array.json().contains('\\'));
            document.write_stage(resolved.recipe, out, |out| {
                maker.for_each(document, |ngram| push_item(out, ngram, escapes))
            })
        },
        |lines| output.write(&lines),
    )?;
    resolved.report(cx);
    output.finish()
}

/// Appends a string and a comma. Letters, digits, marks and apostrophes need no `escapes`.
#[inline(always)]
fn push_item(array: &mut Vec<u8>, item: PaddedStr, escapes: bool) {
    if escapes {
        write_string(array, &item);
        return array.push(b',');
    }
    array.push(b'"');
    item.append_to(array);
    array.extend_from_slice(b"\",");
}

/// Writes rows as JSON lines. It does not look into them, so whatever fields they have pass.
#[cfg(feature = "sources")]
pub(crate) fn ingest(input: Input, output: Output, cx: &Context) -> Result<()> {
    input.open_as_given(cx)?.for_each_record(
        || (),
        |(), record, out: &mut Outbox<Vec<u8>>| {
            let mut line = crate::jsonl::ObjectWriter::new(&mut out.batch);
            if record.object.get("id").is_none() {
                line.serialize("id", &record.position);
            }
            line.copy(&record.object, &[], &[]).end_line();
            Ok(())
        },
        |lines| output.write(&lines),
    )?;
    output.finish()
}
