//! Opens a collection whose operands may be indexes or documents, and what is to be left out of it.

use super::{AnalysisSettings, Context, Input};
use crate::analysis::recipe::{Language, Recipe, Shape};
use crate::context::count;
use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::index::{
    IndexWriter, OnDuplicate, OpenIndex, Originals, PositionRecipe, Postings, Sections, SeedKind, Unpublished,
};
use crate::io::input::{Operand, Outbox};
use crate::record::{NgramMaker, ReadOptions, ResolvedRecipe, StoreWriter};
use crate::retrieve::sets::{Boilerplate, MaxDf, Measure};
use crate::sys::{self, Stream};

/// A run may name thousands of indexes, more than it may have files open.
const INDEXES_HELD_OPEN: usize = 16;

pub(super) enum CollectionPart {
    Index(Box<OpenIndex>),
    Documents(Operand),
}

/// The operands of a search, of which the indexes have been opened.
pub(crate) struct Collection {
    pub(super) parts: Vec<CollectionPart>,
    pub(super) options: ReadOptions,
}

impl Collection {
    pub fn open(Input { operands, options }: Input, cx: &Context) -> Result<Self> {
        let open = |(at, operand)| {
            let path = match operand {
                Operand::Path(path) if !path.is_dir() || sys::is_standard(&path) => path,
                other => return Ok(CollectionPart::Documents(other)),
            };
            let stream = Stream::open(&path)?;
            if OpenIndex::recognises(&stream) {
                return OpenIndex::open(stream, at < INDEXES_HELD_OPEN, cx)
                    .map(|index| CollectionPart::Index(index.into()));
            }
            let can_reopen = stream.regular_file().is_some() && !sys::is_standard(&path);
            Ok(CollectionPart::Documents(if can_reopen { Operand::Path(path) } else { Operand::Open(stream) }))
        };
        Ok(Self { parts: operands.into_iter().enumerate().map(open).collect::<Result<_>>()?, options })
    }

    /// Puts an index that is open already, if there is one, before the other operands.
    #[cfg(feature = "python")]
    pub fn after(mut self, index: Option<OpenIndex>) -> Self {
        self.parts.splice(..0, index.map(|index| CollectionPart::Index(index.into())));
        self
    }

    pub fn indexes(&self) -> impl Iterator<Item = &OpenIndex> {
        self.parts.iter().filter_map(|part| if let CollectionPart::Index(index) = part { Some(&**index) } else { None })
    }

    /// The recipe that the indexes settle, if there are any. All of them must have that recipe.
    pub fn recipe(&self, analysis: &AnalysisSettings) -> Result<Option<ResolvedRecipe>> {
        let Some(first) = self.indexes().next() else { return Ok(None) };
        let recipe = analysis.resolve(Some(first.recipe()), first.name())?;
        self.indexes().try_for_each(|index| index.expect_recipe(&recipe)).map(|()| Some(recipe))
    }
}

/// What a job searches in a collection.
#[derive(Clone, Copy)]
pub(super) enum Searched<'a> {
    /// The sets of n-grams, for queries from elsewhere.
    Sets(&'a AnalysisSettings),
    /// The same, when the collection's documents are only compared with each other.
    SetsAmongThemselves(&'a AnalysisSettings),
    /// The positions of words. Without a language, the first index's applies, and so does its `--old-spelling`.
    Positions { language: Option<Language>, old_spelling: bool, seeds: SeedKind },
    /// The positions of words, whatever their stems and seeds are. The first index's spelling rules apply.
    Words { old_spelling: bool },
}

/// How a collection is made ready to search.
#[derive(Clone, Copy)]
pub(super) struct Loader<'a> {
    pub searched: Searched<'a>,
    /// Whether the documents themselves will be needed, and not only their ids.
    pub keep_documents: bool,
    pub allow_empty: bool,
}

impl Loader<'_> {
    /// Takes each index as it is, and makes temporary segments of each other operand. For a self-join of the sets of one operand
    /// of documents, their postings come back apart.
    pub fn load(self, collection: Collection, cx: &Context) -> Result<(Corpus, Option<Postings>)> {
        let (mut recipe, positions) = self.recipes(&collection)?;
        let Collection { parts, options } = collection;
        let postings_apart = matches!(self.searched, Searched::SetsAmongThemselves(_)) && parts.len() == 1;
        let (mut indexes, mut all_postings, mut records_before) = (Vec::new(), None, 0);
        for part in parts {
            let (index, store) = match part {
                CollectionPart::Index(mut index) => {
                    if let Some((positions, recipe)) = positions.zip(recipe.as_ref()) {
                        index.need_records("finding where words stand")?;
                        let stored = PositionRecipe::stored_with(index.recipe()).analysis();
                        let has_words = index.positions.is_some()
                            && stored.of_plain_words() == positions.analysis().of_plain_words();
                        if !(has_words && matches!(self.searched, Searched::Words { .. })) {
                            index.ensure_positions(positions, recipe, cx)?;
                        }
                    }
                    (*index, None)
                }
                CollectionPart::Documents(operand) => {
                    let (name, input) = (operand.name(), Input { operands: vec![operand], options: options.clone() });
                    let writer = self.index(input, &name, records_before, (&mut recipe, positions), cx)?;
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

    /// The run's recipe, unless the first document is to settle it, and the recipe of the positions that are searched.
    fn recipes(self, collection: &Collection) -> Result<(Option<ResolvedRecipe>, Option<PositionRecipe>)> {
        let of_index = collection.indexes().next().and_then(|index| index.recipe().analysis()).unwrap_or_default();
        let (language, old_spelling, seeds) = match self.searched {
            Searched::Sets(analysis) | Searched::SetsAmongThemselves(analysis) => {
                return Ok((collection.recipe(analysis)?, None));
            }
            Searched::Positions { language, old_spelling, seeds } => {
                (language.unwrap_or(of_index.language), old_spelling, seeds)
            }
            Searched::Words { old_spelling } => (of_index.of_plain_words().language, old_spelling, SeedKind::Words),
        };
        let positions = PositionRecipe { language, old_spelling: old_spelling || of_index.old_spelling, seeds };
        let recipe = Recipe::Ngrams(positions.analysis(), Shape::default());
        Ok((Some(ResolvedRecipe::new(recipe, "the flags", None)), Some(positions)))
    }

    /// The positions of the documents follow those of `before` records of other operands.
    fn index(
        self,
        input: Input,
        name: &str,
        before: u64,
        (recipe, positions): (&mut Option<ResolvedRecipe>, Option<PositionRecipe>),
        cx: &Context,
    ) -> Result<IndexWriter> {
        let originals = match self.keep_documents {
            true => Originals::InStore(Box::new(StoreWriter::new(None, &input.options.fields, cx))),
            false => Originals::Nowhere,
        };
        let mut documents = input.open_after(before, &cx.within_budget())?;
        let resolved = match (&*recipe, self.searched) {
            (None, Searched::Sets(analysis) | Searched::SetsAmongThemselves(analysis)) => {
                analysis.resolve_for(&mut documents)?
            }
            (settled, _) => settled.clone().expect("only a search of sets leaves its recipe to the documents"),
        };
        let sections = Sections { ngrams: positions.is_none(), originals, positions, ..Sections::default() };
        let writer = IndexWriter::new(resolved.clone(), sections, OnDuplicate::Keep, cx)?;
        let mut writer = if positions.is_some() { writer.with_any_ids() } else { writer };
        recipe.get_or_insert(resolved.with_source(name));
        writer.add_documents(documents)?;
        if writer.documents() == 0 && !self.allow_empty {
            return Err(Error::new(format!("{name} has no documents to search; did an earlier step fail?")));
        }
        Ok(writer)
    }
}

/// Reads the n-grams that count on neither side of a score. `documents` is the number of documents in the collection.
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
    let short: u64 = corpus.segments().map(|(_, index)| u64::from(index.short_documents())).sum();
    if measure == Measure::Reverse && short > 0 {
        cx.warn(format_args!(
            "{} shorter than one n-gram cannot be found inside longer texts; \
             index again with a smaller -n, --keep-stopwords or --chars",
            count(short, "indexed document")
        ));
    }
}
