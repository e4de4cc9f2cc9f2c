//! The index of the documents that earlier runs have kept, with a log of those runs.
//!
//! A run whose operands and content are in the log is a *retry*. It is judged against the documents that the index had
//! before the logged run, so it comes to the same verdicts, and it leaves the index as it is.

use std::fs::File;
use std::path::Path;

use bincode::Options;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::{Doc, IndexWriter, OnDuplicate, Originals};
use crate::input::{Input, Operand};
use crate::job::AnalysisSettings;
use crate::job::build::lock_index;
use crate::job::collection::Loader;
use crate::record::{DocumentStore, NgramMaker, ResolvedRecipe};
use crate::search::Corpus;
use crate::sink::Output;
use crate::sys::{Claim, Publication};

/// What a `--state` index records of one `dedup` run, so that a retry of the run can be recognised. The order of
/// these fields is part of the index format.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Run {
    /// Hashes of the operands' names: as they were written, and as absolute paths.
    operands: [u128; 2],
    /// The digest of the records that were read.
    content: u128,
    /// A hash of what the run decided. A retry with other flags may give a different hash.
    verdicts: u128,
    documents_before: Doc,
    cuts_spans: bool,
}

pub(super) struct State {
    name: String,
    /// The documents that this run is judged against. None on the first run.
    pub corpus: Option<Corpus>,
    log: Vec<Run>,
    run: Run,
    /// The logged run that this run repeats.
    repeated: Option<Run>,
    output: Option<Output<'static>>,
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
        let loader = Loader { analysis, keep_documents: true, self_join: false, allow_empty: true };
        let exists = path.metadata().is_ok_and(|found| found.len() > 0);
        let corpus = exists.then(|| loader.load(Input::paths([path]), cx)).transpose()?.map(|loaded| loaded.0);
        corpus.iter().try_for_each(|corpus| corpus.need_documents("--state"))?;
        let log = corpus.as_ref().map_or(Ok(Vec::new()), read_log).map_err(|error| error.at(&name))?;
        if log.iter().any(|run| run.cuts_spans != cuts_spans) {
            let made = if cuts_spans { "without" } else { "with" };
            return Err(Error::usage(format!(
                "{name} was made {made} --spans; give each of the two steps its own state"
            )));
        }
        input.options.wants_digest = true;
        let run = Run { operands: operand_hashes(&input.operands), cuts_spans, ..Run::default() };
        Ok(Self { name, corpus, log, run, repeated: None, output: Some(output), _locks: (lock, claim) })
    }

    /// Takes the digest of the input. If the run is a retry, the corpus goes back to what it was before the logged run.
    pub fn identify(&mut self, content: u128, cx: &Context) -> Result<()> {
        self.run.content = content;
        let Some(corpus) = &self.corpus else { return Ok(()) };
        self.run.documents_before = corpus.documents() as Doc;
        let [written, absolute] = self.run.operands;
        let is_same =
            |run: &&Run| run.content == content && (run.operands[0] == written || run.operands[1] == absolute);
        self.repeated = self.log.iter().find(is_same).copied();
        if let Some(before) =
            self.repeated.map(|run| run.documents_before).filter(|&before| before < self.run.documents_before)
        {
            let mut writer = new_writer(&corpus.recipe, cx)?;
            corpus.parts().try_for_each(|(_, index)| writer.add_start_of(index, before))?;
            self.corpus =
                Some(Corpus::new(corpus.recipe.clone(), vec![(writer.finish(&self.name, false)?.index, None)])?);
        }
        Ok(())
    }

    /// Writes the new index, which has the documents of `store` that are `added`. `verdicts` is a hash of what the run
    /// has decided. A retry writes nothing, and fails if it has decided otherwise than the run that it repeats.
    pub fn write(
        &mut self,
        recipe: &ResolvedRecipe,
        store: &DocumentStore,
        is_added: impl Fn(usize) -> bool,
        verdicts: u128,
        cx: &Context,
    ) -> Result<()> {
        let name = &self.name;
        if let Some(repeated) = self.repeated {
            if repeated.verdicts != verdicts {
                return Err(Error::new(format!(
                    "this input is in {name} already, from a run whose flags gave another result; \
                     give that run's flags, or start a new state"
                )));
            }
            cx.note(format_args!("this is a retry of an earlier run: the output is the same, and {name} is unchanged"));
            self.output = None;
        }
        let Some(output) = &self.output else { return Ok(()) };
        let mut writer = new_writer(recipe, cx)?;
        self.corpus.iter().flat_map(Corpus::parts).try_for_each(|(_, index)| writer.add_index(index))?;
        let (mut maker, mut buffer) = (NgramMaker::new(recipe), Vec::new());
        for docs in store.stretches() {
            let documents = store.read_stretch(docs.clone(), &mut buffer)?.zip(docs);
            for (document, _) in documents.filter(|&(_, doc)| is_added(doc)) {
                writer.add_document(&document.parse()?, &mut maker).and_then(|()| cx.check_cancelled())?;
            }
        }
        self.log.push(Run { verdicts, ..self.run });
        writer.run_log = log_format().serialize(&self.log).expect("plain data, written to memory");
        writer.write(&mut |bytes| output.write(bytes))
    }

    /// Moves the new `--state` index into place, and then the run's other `outputs`. If the process is killed between
    /// these two steps, running the same command again counts as a retry, which writes the missing outputs.
    pub fn publish_with(state: Option<Self>, outputs: Publication) -> Result<()> {
        let (output, _locks) = state.map(|state| (state.output, state._locks)).unzip();
        output.flatten().map(Output::prepare).transpose()?.unwrap_or_default().and(outputs).publish()
    }
}

/// Every day may number its documents from 1, so a state's ids need not be distinct.
fn new_writer(recipe: &ResolvedRecipe, cx: &Context) -> Result<IndexWriter> {
    IndexWriter::new(recipe.clone(), Originals::InIndex, OnDuplicate::Keep, cx).map(IndexWriter::with_any_ids)
}

fn log_format() -> impl Options {
    bincode::options().with_fixint_encoding()
}

fn read_log(corpus: &Corpus) -> Result<Vec<Run>> {
    let Some(bytes @ [_, ..]) = corpus.parts().next().map(|(_, index)| index.run_log()).transpose()? else {
        return Ok(Vec::new());
    };
    log_format().deserialize(bytes).map_err(|_| Error::bad_index("the index is damaged (its log of runs is wrong)"))
}

fn operand_hashes(operands: &[Operand]) -> [u128; 2] {
    let absolute = |operand: &Operand| match operand {
        Operand::Path(path) => path.canonicalize().map_or_else(|_| operand.name(), |path| path.display().to_string()),
        other => other.name(),
    };
    let names = [operands.iter().map(Operand::name).collect::<Vec<_>>(), operands.iter().map(absolute).collect()];
    names.map(|names| xxh3_128(names.join("\0").as_bytes()))
}
