//! Reads documents and indexes into tokens, each document once.

use super::ReuseSettings;
use super::originals::{Cursor, Originals, Records, indexed};
use crate::align::{AlignOptions, Quoted, TextReader, TokenText, block_quotes_of};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::{Doc, IndexFile};
use crate::input::{Input, Outbox};
use crate::job::collection::{Collection, CollectionPart, warn_of_low_max_df};
use crate::job::{AlignSettings, AnalysisSettings};
use crate::parallel::{self, Batch};
use crate::recipe::{Analysis, Recipe, Shape};
use crate::record::{Document, ResolvedRecipe, StoreBatch, StoreWriter};
use crate::reuse::{TokenBatch, TokenStore, TokenWriter, without_widespread};
use crate::search::{FieldValues, PairJudge};

const INDEXED_PER_TASK: usize = 256;

/// The documents of a run: first the collection's, then the queries.
pub(super) struct Texts {
    pub store: TokenStore,
    pub originals: Originals,
    /// Empty unless the judge looks at fields.
    pub values: Vec<FieldValues>,
    /// The number of documents in the collection.
    pub collection: Doc,
    /// The number of documents in the collection's first operand.
    pub first_operand: Doc,
    pub recipe: Recipe,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Loader<'a> {
    pub keep_records: bool,
    /// Marks the quotations of the queries, or without queries of every document.
    pub skip_quoted: bool,
    pub judge: Option<&'a PairJudge>,
}

#[derive(Default)]
struct TextBatch {
    tokens: TokenBatch,
    ids: Vec<Box<str>>,
    values: Vec<FieldValues>,
    records: StoreBatch,
}

impl Batch for TextBatch {
    fn is_full(&self) -> bool {
        self.tokens.is_full()
    }
}

/// What the workers of a [`Loader`] go by.
struct Reading<'a> {
    loader: Loader<'a>,
    options: &'a AlignOptions,
    recipe: &'a ResolvedRecipe,
}

/// Where their batches go.
struct Gathered {
    tokens: TokenWriter,
    originals: Originals,
    values: Vec<FieldValues>,
    /// How many records the operands read so far have held. A record without an id is numbered by its position, and
    /// the positions of a later operand continue from this count.
    records: u64,
}

impl Loader<'_> {
    pub fn load(
        self,
        settings: ReuseSettings,
        collection: Input,
        queries: Option<Input>,
        cx: &Context,
    ) -> Result<Texts> {
        let ReuseSettings { min_run, ocr, language, ignore, max_df } = settings;
        let collection = Collection::open(collection, &AnalysisSettings::default(), cx)?;
        let of_index = collection.recipe.as_ref().and_then(|resolved| resolved.recipe.analysis()).unwrap_or_default();
        let analysis = Analysis { language: language.unwrap_or(of_index.language), ..Analysis::default() };
        let recipe = ResolvedRecipe::new(Recipe::Ngrams(analysis, Shape::default()), "the flags", None);
        let options = AlignSettings { ocr, ignore, ..AlignSettings::default() }.into_options(cx)?;

        let mut all = Gathered {
            tokens: TokenWriter::new(&cx.budget)?,
            originals: Originals::default(),
            values: Vec::new(),
            records: 0,
        };
        let loader = Self { skip_quoted: self.skip_quoted && queries.is_none(), ..self };
        let reading = Reading { loader, options: &options, recipe: &recipe };
        for part in collection.parts {
            match part {
                CollectionPart::Index(index) => reading.index(index, &mut all, cx)?,
                CollectionPart::Documents(operand) => {
                    reading.documents(
                        Input { operands: vec![operand], options: collection.options.clone() },
                        &mut all,
                        cx,
                    )?;
                }
            }
        }
        let collection = all.tokens.layout.documents();
        if let Some(queries) = queries {
            if collection == 0 {
                return Err(Error::new("the collection has no documents to search; did an earlier step fail?"));
            }
            // Queries are numbered by themselves, as they are in `query`.
            all.records = 0;
            Reading { loader: self, ..reading }.documents(queries, &mut all, cx)?;
        }
        recipe.report(cx);

        let mut store = all.tokens.finish()?;
        warn_of_low_max_df(max_df, collection, cx);
        if let Some(most) = max_df.map(|max_df| max_df.of(collection)) {
            store = without_widespread(store, min_run, most, collection as Doc, cx)?;
        }
        Ok(Texts {
            store,
            first_operand: all.originals.parts.get(1).map_or(collection as Doc, |second| second.0),
            originals: all.originals,
            values: all.values,
            collection: collection as Doc,
            recipe: recipe.recipe,
        })
    }
}

impl Reading<'_> {
    fn documents(&self, input: Input, all: &mut Gathered, cx: &Context) -> Result<()> {
        let store =
            self.loader.keep_records.then(|| StoreWriter::new(None, &input.options.fields, cx.budget.share(16)));
        let (first, mut store) = (all.tokens.layout.documents() as Doc, store.transpose()?);
        let tally = input.open_after(all.records, cx)?.for_each_document(
            Default::default,
            |state, document, out: &mut Outbox<TextBatch>| {
                self.read(state, document, &mut out.batch)?;
                if self.loader.keep_records {
                    out.batch.records.push(document, 0);
                }
                out.send_if_full()
            },
            |mut batch| {
                store.as_mut().map_or(Ok(()), |store| store.add(std::mem::take(&mut batch.records)))?;
                all.add(batch)
            },
        )?;
        all.records += tally.read;
        all.originals.parts.push((first, Records::Store(store.map(StoreWriter::finish).transpose()?.map(Box::new))));
        Ok(())
    }

    fn index(&self, index: Box<IndexFile>, all: &mut Gathered, cx: &Context) -> Result<()> {
        index.need_records("finding passages")?;
        let (first, before) = (all.tokens.layout.documents() as Doc, all.records);
        all.records += index.records_read();
        cx.begin("reading", Some(index.documents().into()));
        parallel::ordered(
            cx,
            parallel::ranges(0..index.documents() as usize, INDEXED_PER_TASK),
            <(_, Cursor)>::default,
            |(state, cursor), docs, emit| {
                let mut batch = TextBatch::default();
                for doc in docs {
                    self.read(state, &indexed(&index, before, doc as Doc, cursor)?, &mut batch)
                        .and_then(|()| cx.advance(1))?;
                    parallel::emit_if_full(&mut batch, emit)?;
                }
                emit(batch)
            },
            |batch| all.add(batch),
        )?;
        all.originals.parts.push((first, Records::Index(index, before)));
        Ok(())
    }

    fn read(
        &self,
        (reader, tokens): &mut (Option<TextReader>, TokenText),
        document: &Document,
        batch: &mut TextBatch,
    ) -> Result<()> {
        let reader = match reader {
            Some(reader) => reader,
            None => reader.insert(TextReader::new(Some(self.recipe.recipe), self.options)?),
        };
        let text = document.text();
        reader.read(&text, tokens)?;
        self.recipe.observe(document, &text, reader.analyser());
        if self.loader.skip_quoted {
            tokens.mark_quoted(&text, &Quoted::find(&text, &block_quotes_of(document)));
        }
        if let Some(judge) = self.loader.judge.filter(|judge| judge.filter.flag_with_fields().is_some()) {
            batch.values.push(judge.values(document.id_value(), document)?);
        }
        batch.tokens.push(tokens);
        batch.ids.push(document.id_value().json().into());
        Ok(())
    }
}

impl Gathered {
    fn add(&mut self, batch: TextBatch) -> Result<()> {
        self.originals.ids.extend(batch.ids);
        self.values.extend(batch.values);
        self.tokens.add(batch.tokens)
    }
}
