//! Builds an index file.

use std::fs::File;
use std::path::Path;

use super::collection::{Collection, CollectionPart};
use super::{AnalysisSettings, Context, Input, Output};
use crate::analysis::recipe::Version;
use crate::context::count;
use crate::error::{Error, Result};
use crate::index::{IndexWriter, MAGIC, OnDuplicate, OpenIndex, PositionRecipe, Sections};
use crate::record::ResolvedRecipe;
use crate::sys::{self, Publication, Stream};

/// The settings of [`build`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BuildSettings {
    /// How text becomes n-grams.
    pub analysis: AnalysisSettings,
    /// Leaves out the original records, and with them the positions.
    pub no_docs: bool,
    /// Leaves out where words stand, so that a search for passages or phrases must read every record.
    pub no_positions: bool,
    /// Analyses the records of an index of an older analysis again, by the present analysis.
    pub upgrade: bool,
    pub(crate) on_duplicate: OnDuplicate,
    pub(crate) allow_empty: bool,
}

/// Builds an index from documents and other indexes, as `index-build` does.
///
/// A file is replaced only if it is an index or empty, and after any other build of it has ended. If that file is also
/// the first of several inputs, the others are appended to it, at a cost that does not depend on its size.
pub fn build(settings: BuildSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    // The lock comes before the inputs are opened, so that an append sees the append before it.
    let _lock = output.replaces.as_deref().map(|target| lock_index(target, cx)).transpose()?;
    let mut collection = Collection::open(input, cx)?;
    let recipe = match settings.upgrade {
        true => upgraded_recipe(&collection, &settings.analysis, cx)?,
        false => collection.recipe(&settings.analysis)?,
    };
    let with_records = !settings.no_docs && all_have_records(&collection, cx)?;
    let old = take_appended_to(&mut collection, &settings, &output);
    let with_positions = old.as_ref().map_or(with_records && !settings.no_positions, |old| old.positions.is_some());
    let new_writer = |recipe: ResolvedRecipe| {
        let positions = with_positions.then(|| PositionRecipe::stored_with(recipe.recipe));
        let writer = IndexWriter::new(
            recipe,
            Sections { positions, ..Sections::stored(with_records) },
            settings.on_duplicate,
            cx,
        )?;
        Ok::<_, Error>(old.iter().fold(writer, |writer, old| writer.following(old)))
    };
    let (old_documents, old_records) = old.as_ref().map_or((0, 0), |old| (old.documents(), old.records_read()));

    let mut writer = recipe.map(new_writer).transpose()?;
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
        let before = old_records + writer.as_ref().map_or(0, IndexWriter::records_read);
        let mut documents =
            Input { operands, options: collection.options.clone() }.open_after(before, &cx.within_budget())?;
        let writer = match &mut writer {
            Some(writer) => writer,
            none => none.insert(new_writer(settings.analysis.resolve_for(&mut documents)?)?),
        };
        writer.add_documents(documents)?;
    }
    let writer = writer.ok_or_else(|| Error::usage("no input"))?;
    if old_documents == 0 && writer.documents() == 0 && !settings.allow_empty {
        return Err(Error::new("no documents: an earlier stage may have failed (--allow-empty accepts this)"));
    }
    writer.recipe().report(cx);
    cx.verbose(format_args!("indexed {}", count(writer.documents() as u64, "document")));
    prepare_index(old.as_deref(), writer, output, cx)?.publish()
}

/// Makes ready an index of the documents of `old` and then those of `writer`. If `old` is the file that `output` is to
/// replace, that file is appended to where possible.
pub(super) fn prepare_index(
    old: Option<&OpenIndex>,
    writer: IndexWriter,
    output: Output,
    cx: &Context,
) -> Result<Publication> {
    let Some((old, path)) = old.zip(output.replaces.as_deref()) else {
        return writer.write(&mut |bytes| output.write(bytes)).and_then(|()| output.prepare());
    };
    match old.followed_by(writer.finish(old.name(), false)?.index, cx)?.append_to(old, path) {
        Ok(append) => Ok(Publication::of(old.name(), append)),
        Err(whole) => {
            whole.write(&mut |bytes| output.write(bytes)).and_then(|()| old.check_unchanged())?;
            output.prepare()
        }
    }
}

/// Takes the first operand out of `collection`, if the other operands are to be appended to it.
fn take_appended_to(collection: &mut Collection, settings: &BuildSettings, output: &Output) -> Option<Box<OpenIndex>> {
    let [CollectionPart::Index(first), _, ..] = &collection.parts[..] else { return None };
    let loses_sections = settings.no_docs && first.has_records() || settings.no_positions && first.positions.is_some();
    if settings.upgrade || loses_sections || !first.can_grow() || !first.is_at(output.replaces.as_deref()?) {
        return None;
    }
    if let CollectionPart::Index(first) = collection.parts.remove(0) { Some(first) } else { None }
}

/// The recipe of the collection's indexes, with the present analysis in place of an older analysis.
fn upgraded_recipe(
    collection: &Collection,
    analysis: &AnalysisSettings,
    cx: &Context,
) -> Result<Option<ResolvedRecipe>> {
    let first = collection.indexes().next().ok_or_else(|| Error::usage("--upgrade needs an index among its inputs"))?;
    let upgraded = |index: &OpenIndex| index.recipe().with_version(Version::default());
    if let Some(bare) = collection.indexes().find(|index| !index.has_records() && upgraded(index) != index.recipe()) {
        let name = bare.name();
        cx.warn(format_args!(
            "{name} has no records to analyse again, so it keeps its analysis; build it from its documents"
        ));
        return collection.recipe(analysis);
    }
    let recipe = analysis.resolve(Some(upgraded(first)), first.name())?;
    let mut others = collection.indexes().filter(|index| upgraded(index) != recipe.recipe);
    others.try_for_each(|index| index.expect_recipe(&recipe)).map(|()| Some(recipe))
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
