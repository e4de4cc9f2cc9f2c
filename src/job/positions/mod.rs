//! The jobs that search the positions of words: for passages, reprints and phrases.

mod excerpts;
mod partners;
mod passages;
mod phrases;
mod reprints;
mod results;
#[cfg(test)]
mod tests;

pub use passages::{PassageSettings, passages};
pub use phrases::{PhraseSettings, phrases};
pub use reprints::{ReprintSettings, reprints};
#[cfg(feature = "python")]
pub(crate) use {passages::passages_in, phrases::phrases_in};

use super::collection::{Collection, Loader, Searched, warn_of_low_max_df};
use super::{Context, Input, Language};
use crate::align::MIN_RUN;
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::SeedKind;
use crate::retrieve::passages::SearchPlan;
use crate::retrieve::sets::MaxDf;

/// What counts as shared text, in [`passages`] and [`reprints`].
#[non_exhaustive]
pub struct ReuseSettings {
    /// A run of this many words is always found, and no passage is shorter. It is at least 2.
    pub min_run: usize,
    /// Compares letters and not words, for text with misread letters.
    pub ocr: bool,
    /// The language for stems and stop words. The default is that of the first index, or else English.
    pub language: Option<Language>,
    /// Reads early modern spellings as the same words as the modern ones. The first index may ask for that too.
    pub old_spelling: bool,
    /// Documents whose n-grams are boilerplate.
    pub ignore: Option<Input>,
    pub(crate) max_df: Option<MaxDf>,
}

impl Default for ReuseSettings {
    fn default() -> Self {
        Self { min_run: MIN_RUN, ocr: false, language: None, old_spelling: false, ignore: None, max_df: None }
    }
}

impl ReuseSettings {
    fn seeds(&self) -> SeedKind {
        if self.ocr { SeedKind::Letters } else { SeedKind::Words }
    }

    fn load(&self, collection: Collection, keep_documents: bool, cx: &Context) -> Result<Corpus> {
        if self.min_run < 2 {
            return Err(crate::Error::usage("min_run must be at least 2"));
        }
        let searched =
            Searched::Positions { language: self.language, old_spelling: self.old_spelling, seeds: self.seeds() };
        let loader = Loader { searched, keep_documents: keep_documents || self.ignore.is_some(), allow_empty: true };
        loader.load(collection, cx).map(|loaded| loaded.0)
    }

    fn into_plan<'a>(self, corpus: &'a Corpus, cx: &Context) -> Result<SearchPlan<'a>> {
        let texts = |ignore: Input| ignore.open(cx)?.collect(|document| Ok(document.text().into_owned()));
        warn_of_low_max_df(self.max_df, corpus.documents(), cx);
        let plan = SearchPlan::new(corpus, self.seeds(), self.min_run);
        Ok(SearchPlan {
            ignored: self.ignore.map(texts).transpose()?.unwrap_or_default(),
            max_df: self.max_df.map(|max_df| max_df.of(corpus.documents())),
            cache_bytes: cx.cache_bytes(),
            ..plan
        })
    }
}

/// The documents of a corpus that one thread takes as queries at a time.
const QUERIES_A_TASK: usize = 16;
