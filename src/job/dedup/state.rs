//! The index of the documents that earlier runs have kept, with a log of those runs.
//!
//! A run whose operands and content are in the log is a *retry*. It is judged against the documents that the index had
//! before the logged run, so it comes to the same verdicts, and it leaves the index as it is.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::context::Context;
use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::index::{
    Doc, IndexWriter, OnDuplicate, OpenIndex, PositionRecipe, Posting, Postings, Sections, TableBuffers, decoded,
    encoded,
};
use crate::io::input::{Input, Operand};
use crate::io::sink::Output;
use crate::job::AnalysisSettings;
use crate::job::build::{lock_index, prepare_index};
use crate::job::collection::{Collection, Loader, Searched};
use crate::record::{Document, DocumentStore, LazyDocument, ResolvedRecipe};
use crate::sys::{Claim, Publication};

/// What a `--state` index records of one `dedup` run, so that a retry of the run can be recognised. The order of
/// these fields is part of the index format.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct LoggedRun {
    /// Hashes of the operands' names: as they were written, and as absolute paths.
    operands: [u128; 2],
    /// The digest of the records that were read.
    content: u128,
    /// A hash of what the run decided. A retry with other flags may give a different hash.
    verdicts: u128,
    documents_before: Doc,
    cuts_spans: bool,
}

/// Makes the hashes by which a later run finds the documents of a state without reading them.
pub(super) trait KeyMaker: Sync {
    /// One thread's buffers.
    type State;

    /// Says what the keys are hashes of. A state whose keys have another label is given new keys.
    fn label(&self) -> String;

    fn state(&self) -> Self::State;

    /// Appends the keys of `document`, which has the number `doc`.
    fn add_keys(&self, state: &mut Self::State, document: &Document, doc: Doc, keys: &mut Vec<Posting>) -> Result<()>;
}

pub(super) struct State {
    name: String,
    /// The documents that this run is judged against. None on the first run.
    pub corpus: Option<Corpus>,
    log: Vec<LoggedRun>,
    run: LoggedRun,
    /// The logged run that this run repeats.
    repeated: Option<LoggedRun>,
    /// The new index's file until it is written, and then the change that is to be published.
    output: Option<Output<'static>>,
    written: Publication,
    _locks: (Option<File>, Claim),
}

impl State {
    /// Waits for any other run on the same state. Makes `input` keep the digest that [`identify`](Self::identify) needs.
    pub fn open(
        path: &Path,
        analysis: &AnalysisSettings,
        cuts_spans: bool,
        input: &mut Input,
        cx: &Context,
    ) -> Result<Self> {
        let name = path.display().to_string();
        // The first run has no file to lock.
        let claim = Claim::beside(path, || cx.note(format_args!("waiting for another run on {name}")));
        let claim = claim.map_err(|error| Error::io(format_args!("cannot write {name}"), error))?;
        let (output, lock) = (Output::index_file(path)?, lock_index(path, cx)?);
        let loader = Loader { searched: Searched::Sets(analysis), keep_documents: true, allow_empty: true };
        let exists = path.metadata().is_ok_and(|found| found.len() > 0);
        let corpus = exists
            .then(|| loader.load(Collection::open(Input::paths([path]), cx)?, cx))
            .transpose()?
            .map(|loaded| loaded.0);
        corpus.iter().try_for_each(|corpus| corpus.need_documents("--state"))?;
        let log = corpus.as_ref().map_or(Ok(Vec::new()), read_log).map_err(|error| error.at(&name))?;
        if log.iter().any(|run| run.cuts_spans != cuts_spans) {
            let made = if cuts_spans { "without" } else { "with" };
            return Err(Error::usage(format!(
                "{name} was made {made} --spans; give each of the two steps its own state"
            )));
        }
        input.options.wants_digest = true;
        let run = LoggedRun { operands: operand_hashes(&input.operands), cuts_spans, ..LoggedRun::default() };
        Ok(Self {
            name,
            corpus,
            log,
            run,
            repeated: None,
            output: Some(output),
            written: Publication::default(),
            _locks: (lock, claim),
        })
    }

    /// Takes the digest of the input. If the run is a retry, the corpus goes back to what it was before the logged run.
    /// Afterwards the corpus has the `keys` of all its documents.
    pub fn identify(&mut self, content: u128, keys: &impl KeyMaker, cx: &Context) -> Result<()> {
        self.run.content = content;
        let (Some(corpus), label) = (&self.corpus, keys.label()) else { return Ok(()) };
        self.run.documents_before = corpus.documents() as Doc;
        let [written, absolute] = self.run.operands;
        let is_same =
            |run: &&LoggedRun| run.content == content && (run.operands[0] == written || run.operands[1] == absolute);
        self.repeated = self.log.iter().find(is_same).copied();
        let documents = self.repeated.map_or(Doc::MAX, |run| run.documents_before).min(self.run.documents_before);
        let has_keys = corpus.has_keys(&label);
        if has_keys && documents == self.run.documents_before {
            return Ok(());
        }
        let index = index_of(corpus);
        let mut writer = new_writer(&corpus.recipe, index.positions.is_some() && self.repeated.is_none(), label, cx)?;
        if !has_keys {
            let add_keys =
                |state: &mut _, document: &Document, doc, batch: &mut _| keys.add_keys(state, document, doc, batch);
            index.for_each_document(documents, cx, || keys.state(), add_keys, |batch| writer.add_keys(batch))?;
        }
        writer.add_start_of(index, documents)?;
        self.corpus = Some(Corpus::new(corpus.recipe.clone(), vec![(writer.finish(&self.name, false)?.index, None)])?);
        Ok(())
    }

    /// The documents of the state that were the first to have some key of a document of `store`, in rising order.
    pub fn first_holders(&self, store: &DocumentStore, keys: &impl KeyMaker, cx: &Context) -> Result<Vec<Doc>> {
        let Some(corpus) = &self.corpus else { return Ok(Vec::new()) };
        let (mut wanted, mut holders) = (Postings::new(cx.budget.share(4), cx), BTreeSet::new());
        cx.begin("looking up", Some(store.len() as u64));
        let add_keys = |state: &mut _, document: LazyDocument, _, batch: &mut _| {
            keys.add_keys(state, &document.parse()?, 0, batch)
        };
        store.for_each(cx, || keys.state(), add_keys, |batch| wanted.add(batch, 0))?;
        // In the order of the hashes, the look-ups go through each table once.
        let look_up = |sorted: &[Posting], found: &mut Vec<Result<Doc>>| {
            let (mut hashes, mut buffers) =
                (Vec::from_iter(sorted.iter().map(|key| key.hash)), TableBuffers::default());
            hashes.dedup();
            let mut is_found = vec![false; hashes.len()];
            for (first, segment) in corpus.segments() {
                let note = |at: usize, doc| {
                    found.extend((!std::mem::replace(&mut is_found[at], true)).then_some(Ok(first + doc)))
                };
                if let Err(error) = segment.find_keys(&hashes, &mut buffers, note) {
                    found.push(Err(error));
                }
            }
        };
        wanted.into_shards(cx, look_up, |found| {
            found.into_iter().try_for_each(|doc| doc.map(|doc| _ = holders.insert(doc)))
        })?;
        corpus.check_unchanged().map(|()| holders.into_iter().collect())
    }

    /// Makes ready the new index, which also has the documents of `store` that are `added`. `verdicts` is a hash of what
    /// the run has decided. A retry writes nothing, and fails if it has decided otherwise than the run that it repeats.
    pub fn write(
        &mut self,
        recipe: &ResolvedRecipe,
        (store, is_added): (&DocumentStore, impl Fn(usize) -> bool),
        keys: &impl KeyMaker,
        verdicts: u128,
        cx: &Context,
    ) -> Result<()> {
        let (name, output) = (&self.name, self.output.take().expect("a state is written once"));
        if let Some(repeated) = self.repeated {
            if repeated.verdicts != verdicts {
                return Err(Error::new(format!(
                    "this input is in {name} already, from a run whose flags gave another result; \
                     give that run's flags, or start a new state"
                )));
            }
            cx.note(format_args!("this is a retry of an earlier run: the output is the same, and {name} is unchanged"));
            return Ok(());
        }
        let old = self.corpus.as_ref().map(index_of);
        let mut writer = new_writer(recipe, old.is_some_and(|old| old.positions.is_some()), keys.label(), cx)?;
        let (mut key_state, mut buffer) = (keys.state(), Vec::new());
        for docs in store.stretches() {
            let (documents, mut new_keys) = (store.read_stretch(docs.clone(), &mut buffer)?.zip(docs), Vec::new());
            for (document, _) in documents.filter(|&(_, doc)| is_added(doc)) {
                let document = document.parse()?;
                keys.add_keys(&mut key_state, &document, writer.documents() as Doc, &mut new_keys)?;
                writer.add_document(&document).and_then(|()| cx.check_cancelled())?;
            }
            writer.add_keys(new_keys)?;
        }
        self.log.push(LoggedRun { verdicts, ..self.run });
        writer.run_log = encoded(&self.log);
        self.written = prepare_index(old, writer, output, cx)?;
        Ok(())
    }

    /// Puts the new `--state` index in place, and then the run's other `outputs`. If the process is killed between
    /// these two steps, running the same command again counts as a retry, which writes the missing outputs.
    pub fn publish_with(state: Option<Self>, outputs: Publication) -> Result<()> {
        let (written, _locks) = state.map(|state| (state.written, state._locks)).unzip();
        written.unwrap_or_default().and(outputs).publish()
    }
}

fn index_of(corpus: &Corpus) -> &OpenIndex {
    corpus.indexes().next().expect("a state is one index")
}

/// Every day may number its documents from 1, so a state's ids need not be distinct.
fn new_writer(recipe: &ResolvedRecipe, with_positions: bool, key_label: String, cx: &Context) -> Result<IndexWriter> {
    let positions = with_positions.then(|| PositionRecipe::stored_with(recipe.recipe));
    let sections = Sections { positions, keys: Some(key_label), ..Sections::stored(true) };
    IndexWriter::new(recipe.clone(), sections, OnDuplicate::Keep, cx).map(IndexWriter::with_any_ids)
}

fn read_log(corpus: &Corpus) -> Result<Vec<LoggedRun>> {
    let bytes @ [_, ..] = &index_of(corpus).run_log[..] else { return Ok(Vec::new()) };
    decoded(bytes).ok_or_else(|| Error::bad_index("the index is damaged (its log of runs is wrong)"))
}

fn operand_hashes(operands: &[Operand]) -> [u128; 2] {
    let absolute = |operand: &Operand| match operand {
        Operand::Path(path) => path.canonicalize().map_or_else(|_| operand.name(), |path| path.display().to_string()),
        other => other.name(),
    };
    let names = [operands.iter().map(Operand::name).collect::<Vec<_>>(), operands.iter().map(absolute).collect()];
    names.map(|names| xxh3_128(names.join("\0").as_bytes()))
}
