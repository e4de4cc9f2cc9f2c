//! The filters that write each document on with its tokens, with its n-grams, or as it is.

use super::{AnalysisSettings, Context, Input, Output};
use crate::error::{Error, Result};
use crate::input::Outbox;
use crate::jsonl::write_string;
use crate::recipe::Recipe;
use crate::record::{Content, NgramMaker};
use crate::sys::PaddedStr;

pub(crate) fn normalise(settings: &AnalysisSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    let resolved = settings.resolve(None, "the flags")?;
    let recipe = Recipe::Tokens(resolved.recipe.analysis().unwrap_or_default());
    input.open(cx)?.for_each_document(
        || (resolved.analyser(), String::new()),
        |(analyser, buffer), document, out: &mut Outbox<Vec<u8>>| {
            let analyser = analyser.as_mut().map_err(|error| error.clone())?;
            if document.recipe() == Some(Recipe::Features) {
                return Err(Error::bad_record(
                    "the record has \"ngrams\" and no text: give it straight to index-build",
                ));
            }
            document.write_stage(recipe, &mut out.batch, |out| {
                analyser.tokens(document.text_value().spaced_text(buffer), |token| push_item(out, token));
                Ok(())
            })
        },
        |lines| output.write(&lines),
    )?;
    output.finish()
}

pub(crate) fn ngrams(settings: &AnalysisSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    let mut documents = input.open(cx)?;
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
            let escapes = matches!(document.content, Content::Prepared(_, array) if array.json().contains('\\'));
            document.write_stage(resolved.recipe, out, |out| {
                maker.for_each(document, |ngram| {
                    if escapes {
                        write_string(out, &ngram);
                        out.push(b',');
                    } else {
                        push_item(out, ngram);
                    }
                })
            })
        },
        |lines| output.write(&lines),
    )?;
    output.finish()
}

/// Appends a string that needs no escapes, as letters, digits, marks and apostrophes do not.
#[inline(always)]
fn push_item(array: &mut Vec<u8>, item: PaddedStr) {
    array.push(b'"');
    item.append_to(array);
    array.extend_from_slice(b"\",");
}

/// Writes rows as JSON lines. It does not look into them, so whatever fields they have pass.
#[cfg(feature = "sources")]
pub(crate) fn ingest(input: Input, output: Output, cx: &Context) -> Result<()> {
    input.open(cx)?.for_each_record(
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
