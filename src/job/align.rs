//! Adds to each pair the passages that its two texts share.

use super::{Context, Input, Language, Pair};
use crate::align::{AlignOptions, Aligner};
use crate::error::Result;
use crate::io::sink::PairSink;
use crate::record::{LookAlikes, Side};

/// The settings of [`align`].
#[derive(Default)]
#[non_exhaustive]
pub struct AlignSettings {
    /// The language for stems and stop words. By default it is that of the pair's search, or English.
    pub language: Option<Language>,
    /// Reads early modern spellings as the same words as the modern ones. The pair's search may ask for that too.
    pub old_spelling: bool,
    /// Documents whose text is boilerplate, and starts no passage.
    pub ignore: Option<Input>,
    /// Makes the pair of two texts carry them. Pairs that are read keep what they have.
    pub with_docs: bool,
    /// Aligns letters, not words, for text with misread letters and broken words.
    pub ocr: bool,
    pub(crate) min_chars: Option<usize>,
}

impl AlignSettings {
    pub(super) fn into_options(self, cx: &Context) -> Result<AlignOptions> {
        let texts = |ignore: Input| ignore.open(cx)?.collect(|document| Ok(document.text().into_owned()));
        let ignored = self.ignore.map(texts).transpose()?.unwrap_or_default();
        Ok(AlignOptions {
            language: self.language,
            old_spelling: self.old_spelling,
            min_chars: self.min_chars,
            ocr: self.ocr,
            ignored,
            ..AlignOptions::default()
        })
    }
}

/// Gives `sink` every pair with its passages, as `align` does. The input is two texts, or pairs
/// that carry their documents.
pub fn align(settings: AlignSettings, pairs: Input, sink: impl PairSink, cx: &Context) -> Result<()> {
    let (with_docs, options) = (settings.with_docs, settings.into_options(cx)?);
    let look_alikes = parking_lot::Mutex::new(LookAlikes::default());
    pairs.open_as_given(cx)?.for_each_pair(
        || Aligner::new(&options),
        |aligner, pair, documents, batch| {
            let alignment = aligner.align([&documents[0].text(), &documents[1].text()], pair.recipe()?)?;
            for (document, _) in documents.iter().zip(aligner.look_alikes).filter(|(_, found)| *found) {
                look_alikes.lock().add(document);
            }
            let mut pair = Pair { alignment: Some(&alignment), ..*pair };
            if pair.record.is_none() {
                pair.score = Some(alignment.score());
                pair.sides = documents.each_ref().map(|document| Side::of(document, with_docs));
            }
            sink.push(&pair, batch)
        },
        |batch| sink.write(batch),
    )?;
    look_alikes.into_inner().report(cx);
    sink.finish(&[&Pair::COLUMNS[..], &Pair::COVERAGE_COLUMNS].concat(), cx)
}
