//! Notices when most documents are plainly not in the language that they are analysed as.

use icu_properties::props::Script;

use super::StopList;
use super::fold::WordSplitter;
use super::spelling::script;
use crate::analysis::recipe::{Analysis, Language};

/// The bytes from the start of each sampled text by which its language is judged: about a hundred words.
const SAMPLE_BYTES: usize = 600;
/// The least share of stop words at which a text looks like prose in some language. Prose has a third or more, in any
/// language that has a list.
const TYPICAL_STOP_WORDS: f64 = 0.2;
/// The fewest words from which a text's share of stop words says anything about its language.
const MIN_WORDS: usize = 12;

/// The starts of some documents, each with the number of documents that it stands for.
#[derive(Debug, Default)]
pub(crate) struct LanguageSample(Vec<(u64, String)>);

impl LanguageSample {
    /// Eight documents are taken from each doubling of the input.
    pub fn weight(position: u64) -> Option<u64> {
        let step = 1 << position.checked_ilog2()?.saturating_sub(3);
        position.is_multiple_of(step).then_some(step)
    }

    pub fn add(&mut self, weight: u64, text: &str) {
        self.0.push((weight, text[..text.floor_char_boundary(SAMPLE_BYTES)].to_owned()));
    }

    /// The language that suits most documents, if it is plainly not `given`.
    pub fn better_language(&self, given: Language) -> Option<Language> {
        let weight =
            |of: &dyn Fn(usize) -> bool| (0..self.0.len()).filter(|&at| of(at)).map(|at| self.0[at].0).sum::<u64>();
        let most = |of: &dyn Fn(usize) -> bool| 2 * weight(of) > weight(&|_| true);
        let ours = (given != Language::NONE).then(|| self.stop_word_shares(given))?;
        if !most(&|at| ours[at].is_some_and(|share| share < TYPICAL_STOP_WORDS)) {
            return None;
        }
        let fits = |language| {
            let (theirs, least) =
                (self.stop_word_shares(language), |at: usize| TYPICAL_STOP_WORDS.max(2.0 * ours[at].unwrap_or(1.0)));
            let total: f64 = theirs.iter().flatten().sum();
            most(&|at| theirs[at].is_some_and(|share| share >= least(at))).then_some((language, total))
        };
        let best = Language::all().filter_map(fits).max_by(|a, b| a.1.total_cmp(&b.1));
        let own_script =
            script(StopList::standard(Analysis { language: given, ..Analysis::default() }).first_letter()?);
        let is_foreign = |at: usize| is_mostly_outside(&self.0[at].1, own_script);
        best.map(|(language, _)| language).or_else(|| most(&is_foreign).then_some(Language::NONE))
    }

    /// None for a text that is too short to tell.
    fn stop_word_shares(&self, language: Language) -> Vec<Option<f64>> {
        let analysis = Analysis { language, ..Analysis::default() };
        let (list, mut splitter) = (StopList::standard(analysis).words(analysis), WordSplitter::new(analysis));
        let share = |(_, text): &(u64, String)| {
            let (mut words, mut listed) = (0, 0);
            splitter.split(text, |word, _| (words, listed) = (words + 1, listed + usize::from(list.contains(word))));
            (words >= MIN_WORDS).then(|| listed as f64 / words as f64)
        };
        self.0.iter().map(share).collect()
    }
}

fn is_mostly_outside(text: &str, own: Script) -> bool {
    let letters = || text.chars().filter(|char| char.is_alphabetic());
    2 * letters().filter(|&letter| script(letter) == own).count() < letters().count()
}
