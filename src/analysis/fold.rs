//! The Unicode path: normalises and folds any text, splits it into words, and keeps their places.

use std::ops::Range;

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, QuotationMark, Script};
use icu_properties::{CodePointMapData, CodePointSetData};

use super::old_spelling::respell_word;
use super::spelling::{APOSTROPHES, TATWEEL, is_mark, respell, script};
use crate::analysis::recipe::Analysis;

/// The number of slots in the direct-mapped cache of characters' Unicode properties. It holds the usual letters of any
/// one script.
const REMEMBERED_CHARS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum CharClass {
    Letter,
    /// A letter of a script written without spaces, or a symbol that is kept: a word by itself.
    Unspaced,
    Mark,
    Apostrophe,
    Other,
}

#[derive(Clone, Copy)]
struct CharTraits {
    of: char,
    vanishes: bool,
    /// Normalising may combine it with what comes before.
    attaches: bool,
    /// What it becomes by itself, if that is one character.
    folded: Option<(char, CharClass)>,
}

pub(super) struct WordSplitter {
    analysis: Analysis,
    traits: Vec<Option<CharTraits>>,
    word: OpenWord,
}

impl WordSplitter {
    pub fn new(analysis: Analysis) -> Self {
        Self { analysis, traits: Vec::new(), word: OpenWord::default() }
    }

    /// Calls `each` with every folded word and its bytes in `text`.
    pub fn split(&mut self, text: &str, mut each: impl FnMut(&str, Range<usize>)) {
        let analysis = self.analysis;
        match analysis.respells_words() {
            true => self.split_as_spelled(text, |word, place| each(&respell_word(word, analysis), place)),
            false => self.split_as_spelled(text, each),
        }
    }

    /// [`split`](Self::split), without the rules that look at a whole word.
    ///
    /// A character and what attaches to it are folded together and apart from the rest. That
    /// gives the same as folding the whole, and tells where each result came from.
    fn split_as_spelled(&mut self, text: &str, mut each: impl FnMut(&str, Range<usize>)) {
        if !is_turkic(self.analysis) && !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            self.word.text.push_str(text);
            self.word.text.make_ascii_lowercase();
            self.word.place = 0..text.len();
            return self.word.close(&mut each);
        }
        let mut cluster: Option<(Range<usize>, Option<_>)> = None;
        for (at, char) in text.char_indices() {
            let (traits, end) = (self.traits(char), at + char.len_utf8());
            match &mut cluster {
                _ if traits.vanishes => {}
                Some((place, folded)) if traits.attaches => (place.end, *folded) = (end, None),
                _ => {
                    if let Some((place, folded)) = cluster.replace((at..end, traits.folded)) {
                        self.add_cluster(text, place, folded, &mut each);
                    }
                }
            }
        }
        if let Some((place, folded)) = cluster {
            self.add_cluster(text, place, folded, &mut each);
        }
        self.word.close(&mut each);
    }

    #[inline]
    fn add_cluster(
        &mut self,
        text: &str,
        place: Range<usize>,
        folded: Option<(char, CharClass)>,
        each: &mut impl FnMut(&str, Range<usize>),
    ) {
        match folded {
            // Nothing attaches to it, so the word is whole. This is nearly all of a Chinese text.
            Some((char, CharClass::Unspaced)) => {
                self.word.close(each);
                each(char.encode_utf8(&mut [0; 4]), place);
            }
            Some((char, class)) => self.word.add(char, class, place, each),
            None => {
                for char in fold(&text[place.clone()], self.analysis).chars() {
                    self.word.add(char, classify(char, self.analysis), place.clone(), each);
                }
            }
        }
    }

    #[inline]
    fn traits(&mut self, char: char) -> CharTraits {
        let slot = char as usize % REMEMBERED_CHARS;
        match self.traits.get(slot) {
            Some(&Some(traits)) if traits.of == char => traits,
            _ => {
                self.traits.resize(REMEMBERED_CHARS, None);
                *self.traits[slot].insert(look_up(char, self.analysis))
            }
        }
    }
}

#[cold]
fn look_up(of: char, analysis: Analysis) -> CharTraits {
    let folded = fold(of.encode_utf8(&mut [0; 4]), analysis);
    let first = DecomposingNormalizerBorrowed::new_nfkd().normalize_iter([of].into_iter()).next();
    let hangul_tail = |char| matches!(char, '\u{1160}'..='\u{11ff}');
    CharTraits {
        of,
        vanishes: vanishes(of, analysis),
        attaches: first.is_some_and(|first| is_mark(first) || hangul_tail(first)),
        folded: folded.parse().ok().map(|char| (char, classify(char, analysis))),
    }
}

pub(super) fn is_turkic(analysis: Analysis) -> bool {
    analysis.language.code() == "tr"
}

pub(super) fn is_ignorable(char: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(char)
}

fn vanishes(char: char, analysis: Analysis) -> bool {
    is_ignorable(char) || char == TATWEEL && analysis.spelling().is_some()
}

fn fold(text: &str, analysis: Analysis) -> String {
    let (nfkc, spelling) = (ComposingNormalizerBorrowed::new_nfkc(), analysis.spelling());
    let chars = text.chars().filter(|&char| !vanishes(char, analysis));
    let chars = chars.map(|char| if spelling.is_some() && APOSTROPHES.contains(&char) { '\'' } else { char });
    let (normal, cases) = (nfkc.normalize_iter(chars).collect::<String>(), CaseMapper::new());
    let folded = if is_turkic(analysis) { cases.fold_turkic_string(&normal) } else { cases.fold_string(&normal) };
    // Case folding can leave text that is no longer normal.
    let folded: String = nfkc.normalize_iter(folded.chars()).map(|char| if char == 'ё' { 'е' } else { char }).collect();
    match spelling {
        Some(language) if !folded.is_ascii() => respell(&folded, language),
        _ => folded,
    }
}

/// Quotation marks, full stops and commas are punctuation in any text. The rest may be operators.
fn is_symbol(char: char, category: GeneralCategory) -> bool {
    GeneralCategoryGroup::Symbol.union(GeneralCategoryGroup::Punctuation).contains(category)
        && !CodePointSetData::new::<QuotationMark>().contains(char)
        && !".,。、،".contains(char)
}

fn classify(char: char, analysis: Analysis) -> CharClass {
    let category = CodePointMapData::<GeneralCategory>::new().get(char);
    if GeneralCategoryGroup::Mark.contains(category) {
        return CharClass::Mark;
    }
    if !GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).contains(category) {
        return match char {
            // In French and Italian it ends an elided word, as in "l'usine".
            '\'' | '’' if !matches!(analysis.spelling(), Some("fr" | "it")) => CharClass::Apostrophe,
            _ if analysis.symbols && is_symbol(char, category) => CharClass::Unspaced,
            _ => CharClass::Other,
        };
    }
    match script(char) {
        Script::Han | Script::Hiragana | Script::Katakana => CharClass::Unspaced,
        Script::Thai | Script::Lao | Script::Khmer | Script::Myanmar => CharClass::Unspaced,
        // The length and repeat marks of Japanese belong to no single script.
        _ if matches!(char, 'ー' | '〆' | '〱'..='〵') => CharClass::Unspaced,
        _ => CharClass::Letter,
    }
}

#[derive(Default)]
struct OpenWord {
    text: String,
    place: Range<usize>,
    unspaced: bool,
    /// An apostrophe counts only once a letter follows it.
    after_apostrophe: bool,
}

impl OpenWord {
    #[inline]
    fn add(&mut self, char: char, class: CharClass, place: Range<usize>, each: &mut impl FnMut(&str, Range<usize>)) {
        let after_letter = !self.text.is_empty() && !self.after_apostrophe;
        match class {
            CharClass::Letter | CharClass::Unspaced => {
                if self.unspaced || class == CharClass::Unspaced {
                    self.close(each);
                    self.unspaced = class == CharClass::Unspaced;
                }
                if self.text.is_empty() {
                    self.place.start = place.start;
                } else if std::mem::take(&mut self.after_apostrophe) {
                    self.text.push('\'');
                }
            }
            CharClass::Mark if after_letter => {}
            CharClass::Apostrophe if after_letter => return self.after_apostrophe = true,
            _ => return self.close(each),
        }
        self.text.push(char);
        self.place.end = place.end;
    }

    #[inline]
    fn close(&mut self, each: &mut impl FnMut(&str, Range<usize>)) {
        if !self.text.is_empty() {
            each(&self.text, self.place.clone());
        }
        self.text.clear();
        (self.unspaced, self.after_apostrophe) = (false, false);
    }
}

/// The words of `text` the slow and evident way: fold all of it, then split.
#[cfg(test)]
pub(super) fn words_of_whole(text: &str, analysis: Analysis) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), OpenWord::default());
    for char in fold(text, analysis).chars().chain([' ']) {
        word.add(char, classify(char, analysis), 0..0, &mut |word, _| words.push(word.to_owned()));
    }
    words
}
