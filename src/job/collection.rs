//! Opens a collection whose operands may be indexes or documents, and what is to be left out of it.

use super::{AnalysisSettings, Context, Input};
use crate::context::count;
use crate::error::{Error, Result};
use crate::index::{IndexFile, IndexWriter, OnDuplicate, Originals, Postings, Unpublished};
use crate::input::{Operand, Outbox};
use crate::record::{NgramMaker, ReadOptions, ResolvedRecipe, StoreWriter};
use crate::search::{Boilerplate, Corpus, MaxDf, Measure};
use crate::sys::{self, Stream};

/// A run may name thousands of indexes, more than it may have files open.
const INDEXES_HELD_OPEN: usize = 16;

pub(super) enum CollectionPart {
    Index(Box<IndexFile>),
    Documents(Operand),
}

pub(super) struct Collection {
    pub parts: Vec<CollectionPart>,
    pub options: ReadOptions,
    /// That of the first index of the oldest analysis, if there is one.
    pub recipe: Option<ResolvedRecipe>,
}

impl Collection {
    pub fn open(Input { operands, options }: Input, analysis: &AnalysisSettings, cx: &Context) -> Result<Self> {
        let open = |(at, operand)| {
            let path = match operand {
                Operand::Path(path) if !path.is_dir() || sys::is_standard(&path) => path,
                other => return Ok(CollectionPart::Documents(other)),
            };
            let stream = Stream::open(&path)?;
            if IndexFile::recognises(&stream) {
                return IndexFile::open(stream, at < INDEXES_HELD_OPEN, cx)
                    .map(|index| CollectionPart::Index(index.into()));
            }
            let can_reopen = stream.regular_file().is_some() && !sys::is_standard(&path);
            Ok(CollectionPart::Documents(if can_reopen { Operand::Path(path) } else { Operand::Open(stream) }))
        };
        let parts = operands.into_iter().enumerate().map(open).collect::<Result<_>>()?;
        let collection = Self { parts, options, recipe: None };
        let oldest =
            collection.indexes().min_by_key(|index| index.recipe().analysis().map(|analysis| analysis.version));
        let recipe = oldest.map(|index| analysis.resolve(Some(index.recipe()), index.name()));
        let recipe = recipe.transpose()?;
        for (index, ours) in collection.indexes().zip(recipe.iter().cycle()) {
            if index.recipe() != ours.recipe && index.recipe().agrees_on_ascii_with(ours.recipe) && !index.has_records()
            {
                cx.warn(format_args!(
                    "{} has another analysis version and no records to analyse again, so words outside ASCII \
                     may not match; build it with --analysis 1",
                    index.name()
                ));
            }
        }
        Ok(Self { recipe, ..collection })
    }

    pub fn indexes(&self) -> impl Iterator<Item = &IndexFile> {
        self.parts.iter().filter_map(|part| if let CollectionPart::Index(index) = part { Some(&**index) } else { None })
    }
}

/// How a collection is made ready to search.
#[derive(Clone, Copy)]
pub(super) struct Loader<'a> {
    pub analysis: &'a AnalysisSettings,
    /// Whether the documents themselves will be needed, and not only their ids.
    pub keep_documents: bool,
    /// Whether its documents are only compared with each other.
    pub self_join: bool,
    pub allow_empty: bool,
}

impl Loader<'_> {
    /// Opens each index, and indexes each other operand on the fly, all by one recipe. For a
    /// self-join of one operand of documents, their postings come back apart.
    pub fn load(self, input: Input, cx: &Context) -> Result<(Corpus, Option<Postings>)> {
        let Collection { parts, options, mut recipe } = Collection::open(input, self.analysis, cx)?;
        let (postings_apart, mut indexes, mut all_postings) = (self.self_join && parts.len() == 1, Vec::new(), None);
        let mut records_before = 0;
        for part in parts {
            let (index, store) = match part {
                CollectionPart::Index(index) => match &recipe {
                    Some(recipe) if index.recipe() != recipe.recipe && index.has_records() => {
                        let mut writer = IndexWriter::new(recipe.clone(), Originals::InIndex, OnDuplicate::Keep, cx)?;
                        writer.add_index(&index)?;
                        (writer.finish(index.name(), false)?.index, None)
                    }
                    _ => (*index, None),
                },
                CollectionPart::Documents(operand) => {
                    let (name, input) = (operand.name(), Input { operands: vec![operand], options: options.clone() });
                    let writer = self.index(input, &name, records_before, &mut recipe, cx)?;
                    let Unpublished { index, store, postings } = writer.finish(&name, postings_apart)?;
                    all_postings = postings;
                    (index, store)
                }
            };
            records_before += index.records_read();
            indexes.push((index, store));
        }
        Ok((Corpus::new(recipe.ok_or_else(|| Error::usage("no input"))?, indexes)?, all_postings))
    }

    /// The positions of the documents follow those of `before` records of other operands.
    fn index(
        self,
        input: Input,
        name: &str,
        before: u64,
        recipe: &mut Option<ResolvedRecipe>,
        cx: &Context,
    ) -> Result<IndexWriter> {
        let originals = match self.keep_documents {
            true => Originals::InStore(Box::new(StoreWriter::new(None, &input.options.fields, cx.budget.share(8))?)),
            false => Originals::Nowhere,
        };
        let mut documents = input.open_after(before, &cx.within_budget())?;
        let resolved = recipe.clone().map_or_else(|| self.analysis.resolve_for(&mut documents), Ok)?;
        let mut writer = IndexWriter::new(resolved.clone(), originals, OnDuplicate::Keep, cx)?;
        recipe.get_or_insert(resolved.with_source(name));
        writer.add_documents(documents)?;
        if writer.documents() == 0 && !self.allow_empty {
            return Err(Error::new(format!("{name} has no documents to search; did an earlier step fail?")));
        }
        Ok(writer)
    }
}

/// The n-grams that count on neither side, in a collection of so many `documents`.
pub(super) fn read_boilerplate(
    ignore: Option<Input>,
    max_df: Option<MaxDf>,
    recipe: &ResolvedRecipe,
    documents: usize,
    cx: &Context,
) -> Result<Boilerplate> {
    let mut boilerplate = Boilerplate { max_df, ..Boilerplate::default() };
    if let Some(ignore) = ignore {
        ignore.open(&cx.clone().with_threads(1))?.for_each_document(
            || NgramMaker::new(recipe),
            |maker, document, out: &mut Outbox<Vec<u64>>| maker.hashes(document, &mut out.batch).map(drop),
            |hashes| {
                boilerplate.ignored.extend(hashes);
                Ok(())
            },
        )?;
        if boilerplate.ignored.is_empty() {
            cx.warn("--ignore found no n-grams to ignore");
        }
    }
    warn_of_low_max_df(max_df, documents, cx);
    Ok(boilerplate)
}

pub(super) fn warn_of_low_max_df(max_df: Option<MaxDf>, documents: usize, cx: &Context) {
    if max_df.is_some_and(|max_df| max_df.of(documents) == 0) && documents > 0 {
        cx.warn(format_args!(
            "--max-df is less than one of {}, so nothing can match",
            count(documents as u64, "document")
        ));
    }
}

/// A document with too few words for an n-gram is never found inside a longer one.
pub(super) fn warn_of_short_documents(corpus: &Corpus, measure: Measure, cx: &Context) {
    let short: u64 = corpus.parts().map(|(_, index)| u64::from(index.short_documents())).sum();
    if measure == Measure::Reverse && short > 0 {
        cx.warn(format_args!(
            "{} shorter than one n-gram cannot be found inside longer texts; \
             index again with a smaller -n, --keep-stopwords or --chars",
            count(short, "indexed document")
        ));
    }
}
