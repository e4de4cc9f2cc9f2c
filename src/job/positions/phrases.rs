//! Lists or counts the places where phrases stand in a collection.

use crate::analysis::recipe::Analysis;
use crate::analysis::{Analyser, Offsets, Word};
use crate::context::Context;
use crate::corpus::{Corpus, CorpusCursor};
use crate::error::{Error, Result};
use crate::io::input::Input;
use crate::io::sink::Output;
use crate::job::collection::{Collection, Loader, Searched};
use crate::jsonl::{ObjectWriter, Value};
use crate::parallel::emit_if_full;
use crate::retrieve::phrases::{Occurrences, PhraseFinder, Place, count};

/// The settings of [`phrases`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PhraseSettings {
    /// Writes each phrase's numbers of occurrences and of documents, in place of its occurrences.
    pub count: bool,
    /// The most occurrences that are listed for each phrase.
    pub limit: Option<usize>,
    /// The words that are shown before and after each occurrence.
    pub context: usize,
    /// Reads early modern spellings as the same words as the modern ones. The first index may ask for that too.
    pub old_spelling: bool,
}

impl Default for PhraseSettings {
    fn default() -> Self {
        Self { count: false, limit: None, context: 8, old_spelling: false }
    }
}

/// Writes a line of JSON for each place in `collection` where one of `phrases` stands, as `phrases` does.
pub fn phrases(
    settings: PhraseSettings,
    collection: Input,
    phrases: &[impl AsRef<str>],
    output: Output,
    cx: &Context,
) -> Result<()> {
    phrases_in(settings, Collection::open(collection, cx)?, phrases, output, cx)
}

/// [`phrases`] in a collection whose indexes are open already.
pub(crate) fn phrases_in(
    settings: PhraseSettings,
    collection: Collection,
    phrases: &[impl AsRef<str>],
    output: Output,
    cx: &Context,
) -> Result<()> {
    // A phrase without a word is refused before the collection is read. Its spelling rules are not known until then.
    let mut plain = Analyser::new(
        Analysis { old_spelling: settings.old_spelling, ..Analysis::default() }.of_plain_words(),
        None,
        &Default::default(),
    )?;
    let phrases = phrases.iter().map(AsRef::as_ref);
    if let Some(phrase) = phrases.clone().find(|phrase| words_of(phrase, &mut plain).is_empty()) {
        return Err(Error::usage(format!("the phrase {phrase:?} has no word; punctuation is not searched")));
    }
    let searched = Searched::Words { old_spelling: settings.old_spelling };
    let (corpus, _) = &Loader { searched, keep_documents: !settings.count, allow_empty: false }.load(collection, cx)?;
    let analysis = corpus.recipe.recipe.analysis().unwrap_or_default().of_plain_words();
    let analyser = Analyser::new(analysis, None, &corpus.recipe.stem_logs)?;
    let mut write = |lines: Vec<u8>| corpus.check_unchanged().and_then(|()| output.write(&lines));
    let (mut finder, mut found, mut lines) = (PhraseFinder::new(corpus), Occurrences::new(), Vec::new());
    let mut lister = Lister { corpus, analyser, cursor: CorpusCursor::default(), context: settings.context };
    for phrase in phrases {
        let words = words_of(phrase, &mut lister.analyser);
        finder.set_text(words.iter().copied()).and_then(|()| finder.find(0..words.len(), &mut found))?;
        if settings.count {
            let (count, documents) =
                (Value::Integer(count(&found) as u64), Value::Integer(finder.count_documents(&found)?));
            ObjectWriter::new(&mut lines)
                .value("phrase", Value::Text(phrase))
                .value("count", count)
                .value("documents", documents)
                .end_line();
            continue;
        }
        if count(&found) == 0 {
            cx.note(format_args!("no document has the phrase {phrase:?}"));
        }
        for places in finder.first_places(&found, settings.limit.unwrap_or(usize::MAX))?.chunk_by(|a, b| a.0 == b.0) {
            lister.list(phrase, words.len(), places, &mut lines).and_then(|()| cx.check_cancelled())?;
            emit_if_full(&mut lines, &mut write)?;
        }
    }
    write(lines).and_then(|()| output.finish())
}

/// The hashes of the words of `phrase`.
fn words_of(phrase: &str, analyser: &mut Analyser) -> Vec<u64> {
    let mut words = Vec::new();
    analyser.token_hashes(phrase, &mut words);
    words
}

struct Lister<'a> {
    corpus: &'a Corpus,
    analyser: Analyser,
    cursor: CorpusCursor,
    context: usize,
}

impl Lister<'_> {
    /// Writes the `places` in one document of a phrase of `len` words. The index knows a word's place only together with
    /// the punctuation that clings to it, so the bare words are found in the text.
    fn list(&mut self, phrase: &str, len: usize, places: &[Place], lines: &mut Vec<u8>) -> Result<()> {
        let (id, document) =
            (self.corpus.side(places[0].0, None)?.id, self.corpus.document(places[0].0, &mut self.cursor)?);
        let (text, mut words) = (document.text(), Vec::<Word>::new());
        self.analyser.words(&text, |word| words.push(word));
        let offsets = Offsets::code_points(&text);
        for first in places.iter().map(|place| place.1 as usize) {
            let last = words
                .get(first + len - 1)
                .ok_or_else(|| Error::bad_index("the index is damaged (a record lacks its words)"))?;
            let bytes = words[first].start..last.end;
            let from = if first <= self.context { 0 } else { words[first - self.context].start };
            let after = first + len + self.context;
            let to = if after >= words.len() { text.len() } else { words[after - 1].end };
            let chars = offsets.of_bytes(&bytes);
            ObjectWriter::new(lines)
                .value("phrase", Value::Text(phrase))
                .value("id", id)
                .value("start", Value::Integer(chars.start as u64))
                .value("end", Value::Integer(chars.end as u64))
                .value("before", Value::Text(&text[from.min(bytes.start)..bytes.start]))
                .value("text", Value::Text(&text[bytes.clone()]))
                .value("after", Value::Text(&text[bytes.end..to.max(bytes.end)]))
                .end_line();
        }
        Ok(())
    }
}
