//! Builds an index file.

use std::fs::File;
use std::path::Path;

use super::collection::{Collection, CollectionPart};
use super::{AnalysisSettings, Context, Input, Output};
use crate::context::count;
use crate::error::{Error, Result};
use crate::index::{IndexWriter, MAGIC, OnDuplicate, Originals};
use crate::sys::{self, Stream};

/// The settings of [`build`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BuildSettings {
    /// How text becomes n-grams.
    pub analysis: AnalysisSettings,
    /// Leaves out the original records.
    pub no_docs: bool,
    pub(crate) on_duplicate: OnDuplicate,
    pub(crate) allow_empty: bool,
}

/// Builds an index from documents and other indexes, as `index-build` does.
///
/// A file is replaced only if it is an index or empty, and after any other build of it has ended.
pub fn build(settings: BuildSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    // The lock comes before the inputs are opened, so that an append sees the one before it.
    let _lock = output.replaces.as_deref().map(|target| lock_index(target, cx)).transpose()?;
    let collection = Collection::open(input, &settings.analysis, cx)?;
    let keep_records = !settings.no_docs && all_have_records(&collection, cx)?;
    let new_writer = |recipe| {
        let originals = if keep_records { Originals::InIndex } else { Originals::Nowhere };
        IndexWriter::new(recipe, originals, settings.on_duplicate, cx)
    };
    let mut writer = collection.recipe.map(new_writer).transpose()?;
    let mut parts = collection.parts.into_iter().peekable();
    while let Some(part) = parts.next() {
        let mut operands = match part {
            CollectionPart::Documents(operand) => vec![operand],
            CollectionPart::Index(index) => {
                writer.as_mut().expect("an index settles the recipe").add_index(&index)?;
                continue;
            }
        };
        while let Some(CollectionPart::Documents(next)) =
            parts.next_if(|next| matches!(next, CollectionPart::Documents(_)))
        {
            operands.push(next);
        }
        let (input, before) =
            (Input { operands, options: collection.options.clone() }, writer.as_ref().map(IndexWriter::records_read));
        let mut documents = input.open_after(before.unwrap_or(0), &cx.within_budget())?;
        let writer = match &mut writer {
            Some(writer) => writer,
            none => none.insert(new_writer(settings.analysis.resolve_for(&mut documents)?)?),
        };
        writer.add_documents(documents)?;
    }
    let writer = writer.ok_or_else(|| Error::usage("no input"))?;
    if writer.documents() == 0 && !settings.allow_empty {
        return Err(Error::new("no documents: an earlier stage may have failed (--allow-empty accepts this)"));
    }
    writer.recipe().report(cx);
    cx.verbose(format_args!("indexed {}", count(writer.documents() as u64, "document")));
    writer.write(&mut |bytes| output.write(bytes))?;
    output.finish()
}

fn all_have_records(collection: &Collection, cx: &Context) -> Result<bool> {
    let Some(bare) = collection.indexes().find(|index| !index.has_records()) else { return Ok(true) };
    if collection.indexes().any(|index| index.has_records()) {
        return Err(Error::new(format!(
            "{} was built with --no-docs and another index was not; add --no-docs to merge them without records",
            bare.name()
        )));
    }
    cx.note(format_args!("{} was built with --no-docs, so the new index has no records either", bare.name()));
    Ok(false)
}

/// Fails if `target` is a file with something other than an index in it.
pub(super) fn lock_index(target: &Path, cx: &Context) -> Result<Option<File>> {
    let name = target.display();
    let lock = sys::lock_existing(target, || cx.note(format_args!("waiting for another build of {name}")));
    let lock = lock.map_err(|error| Error::io(format_args!("cannot lock {name}"), error))?;
    if lock.is_some() && !MAGIC.starts_with(Stream::open(target)?.head()) {
        return Err(Error::usage(format!("{name} is not an index, so it is not replaced; write to another file")));
    }
    Ok(lock)
}
