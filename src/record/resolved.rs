//! A run's recipe, with what it takes to follow it and what its threads notice on the way.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Document;
use crate::analysis::recipe::{Language, Recipe, StopWords};
use crate::analysis::{Analyser, LanguageSample, StemLogs, StopList, hash_text};
use crate::context::{Context, count};
use crate::error::{Error, ErrorKind, Result};

#[derive(Debug, Clone)]
pub(crate) struct ResolvedRecipe {
    pub recipe: Recipe,
    /// Where the recipe came from, for messages.
    pub source: String,
    pub stop_list: Option<StopList>,
    pub stem_logs: StemLogs,
    findings: Arc<Mutex<AnalysisNotes>>,
}

#[derive(Debug, Default)]
struct AnalysisNotes {
    sample: LanguageSample,
    look_alikes: LookAlikes,
}

/// The ids of the documents that have words with look-alike letters, by their hashes, and the least of them.
#[derive(Debug, Default)]
pub(crate) struct LookAlikes(FxHashSet<u64>, Option<String>);

impl LookAlikes {
    pub fn add(&mut self, document: &Document) {
        let id = document.id_value().json();
        self.0.insert(hash_text(&id));
        self.1 = self.1.take().into_iter().chain([id.into_owned()]).min();
    }

    pub fn report(&self, cx: &Context) {
        if let Self(ids, Some(example)) = self {
            cx.note(format_args!(
                "{} had words that mix alphabets, which were read as what they look like; one is {example}",
                count(ids.len() as u64, "document")
            ));
        }
    }
}

impl ResolvedRecipe {
    pub fn new(recipe: Recipe, source: &str, stop_list: Option<StopList>) -> Self {
        Self { recipe, source: source.to_owned(), stop_list, stem_logs: StemLogs::default(), findings: Arc::default() }
    }

    pub fn with_source(self, source: &str) -> Self {
        Self { source: source.to_owned(), ..self }
    }

    pub fn analyser(&self) -> Result<Analyser> {
        let Self { recipe, source, stop_list, stem_logs, .. } = self;
        let analysis = recipe.analysis().ok_or_else(|| {
            let advice = "give it its own \"ngrams\" and no text";
            Error::new(format!("recipes differ: \"{recipe}\" for {source}, but this record is text; {advice}"))
                .with_kind(ErrorKind::RecipeMismatch)
        })?;
        Analyser::new(analysis, stop_list.as_ref(), stem_logs)
    }

    /// To be called when `analyser` has just read `text`, that of `document`.
    #[inline]
    pub fn observe(&self, document: &Document, text: &str, analyser: &Analyser) {
        if let Some(weight) = LanguageSample::weight(document.record.position) {
            self.findings.lock().sample.add(weight, text);
        }
        if analyser.saw_look_alikes() {
            self.findings.lock().look_alikes.add(document);
        }
    }

    /// Tells the user what the analysis has noticed.
    pub fn report(&self, cx: &Context) {
        let AnalysisNotes { sample, look_alikes } = std::mem::take(&mut *self.findings.lock());
        let Some(analysis) = self.recipe.analysis() else { return };
        look_alikes.report(cx);
        let uses_language = !analysis.no_stem || analysis.stop_words == StopWords::Standard;
        if let Some(better) = sample.better_language(analysis.language).filter(|_| uses_language) {
            let advice = if better == Language::NONE { "suits any text" } else { "suits them better" };
            cx.note(format_args!(
                "most documents do not seem to be in the language of -l {}; -l {} {advice}",
                analysis.language.code(),
                better.code()
            ));
        }
    }
}
