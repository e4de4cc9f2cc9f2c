//! The index of the documents that earlier runs have kept.

use std::fs::File;
use std::path::Path;

use crate::context::Context;
use crate::error::Result;
use crate::index::{IndexWriter, OnDuplicate, Originals};
use crate::input::Input;
use crate::job::AnalysisSettings;
use crate::job::build::lock_index;
use crate::job::collection::Loader;
use crate::record::{DocumentStore, NgramMaker, ResolvedRecipe};
use crate::search::Corpus;
use crate::sink::Output;

pub(super) struct State {
    /// None on the first run.
    pub corpus: Option<Corpus>,
    output: Output<'static>,
    _lock: Option<File>,
}

impl State {
    pub fn open(path: &Path, analysis: &AnalysisSettings, cx: &Context) -> Result<Self> {
        let (output, _lock) = (Output::index_file(path)?, lock_index(path, cx)?);
        let loader = Loader { analysis, keep_documents: true, self_join: false, allow_empty: true };
        let exists = path.metadata().is_ok_and(|found| found.len() > 0);
        let corpus = exists.then(|| loader.load(Input::paths([path]), cx)).transpose()?.map(|loaded| loaded.0);
        corpus.iter().try_for_each(|corpus| corpus.need_documents("--state"))?;
        Ok(Self { corpus, output, _lock })
    }

    /// Writes the new index, which takes the old one's place only on [`publish`](Self::publish).
    pub fn prepare(
        &self,
        recipe: &ResolvedRecipe,
        store: &DocumentStore,
        is_kept: &[bool],
        cx: &Context,
    ) -> Result<()> {
        let mut writer = IndexWriter::new(recipe.clone(), Originals::InIndex, OnDuplicate::Keep, cx)?;
        self.corpus.iter().flat_map(Corpus::parts).try_for_each(|(_, index)| writer.add_index(index))?;
        let (mut maker, mut buffer) = (NgramMaker::new(recipe), Vec::new());
        for docs in store.stretches() {
            let documents = store.read_stretch(docs.clone(), &mut buffer)?.zip(docs);
            for (document, _) in documents.filter(|&(_, doc)| is_kept[doc]) {
                writer.add_document(&document.parse()?, &mut maker).and_then(|()| cx.check_cancelled())?;
            }
        }
        writer.write(&mut |bytes| self.output.write(bytes))
    }

    pub fn publish(self) -> Result<()> {
        self.output.finish()
    }
}
