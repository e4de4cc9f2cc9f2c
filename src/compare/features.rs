//! Finds a document's features, and sets a bit for each.

use super::fingerprint::{Crowding, DEFAULT_BITS, FINGERPRINT_FIELD, Fingerprint, MAX_BITS, cosine};
use crate::analysis::recipe::{Analysis, Language, Recipe};
use crate::analysis::{Analyser, Distinct, StemLogs, hash_text};
use crate::error::{Error, Result};
use crate::jsonl::Value;
use crate::record::{Content, Document};

/// What a record without text may have in its place, beside the `ngrams` that every command takes.
enum OwnFeatures<'a> {
    Fingerprint(Value<'a>),
    Tokens(Value<'a>),
}

fn own_features<'a>(document: &Document<'a>) -> Option<OwnFeatures<'a>> {
    let get = |name| document.record.object.get(name).filter(|_| !document.has_text());
    let tokens = || get("tokens").filter(|tokens| tokens.is_array()).map(OwnFeatures::Tokens);
    get(FINGERPRINT_FIELD).filter(|stored| stored.is_string()).map(OwnFeatures::Fingerprint).or_else(tokens)
}

/// Whether a document has no text, but something to stand for it.
pub(crate) fn has_own_features(document: &Document) -> bool {
    let has_ngrams = || document.record.object.get("ngrams").is_some_and(Value::is_array);
    !document.has_text() && (own_features(document).is_some() || has_ngrams())
}

/// The width of a document's stored fingerprint, if it has one.
pub(crate) fn stored_bits(document: &Document) -> Result<Option<u32>> {
    match own_features(document) {
        Some(OwnFeatures::Fingerprint(stored)) => Ok(Some(Fingerprint::decode(&stored.to_text())?.1)),
        _ => Ok(None),
    }
}

/// Makes fingerprints. Each thread has its own.
pub(crate) struct Fingerprinter {
    bits: u32,
    /// Whether the width is left for [`settle_width`](Self::settle_width) to choose.
    is_provisional: bool,
    /// Made when raw text first turns up.
    analyser: Option<Analyser>,
    text: String,
    hashes: Vec<u64>,
    /// A vector that is all clear between uses.
    marks: Vec<u64>,
    ones: Vec<u32>,
}

impl Fingerprinter {
    pub fn new(bits: Option<u32>) -> Self {
        let (is_provisional, bits) = (bits.is_none(), bits.unwrap_or(MAX_BITS));
        let marks = vec![0; bits.div_ceil(64) as usize];
        Self { bits, is_provisional, analyser: None, text: String::new(), hashes: Vec::new(), marks, ones: Vec::new() }
    }

    pub fn of_document(&mut self, document: &Document) -> Result<Fingerprint> {
        match (document.content, own_features(document)) {
            (Content::Prepared(recipe @ Recipe::Tokens(_), tokens), _) => self.of_array(tokens, "tokens", recipe),
            (Content::Prepared(recipe, ngrams), _) => self.of_array(ngrams, "ngrams", recipe),
            (Content::Text, Some(OwnFeatures::Tokens(tokens))) => self.of_array(tokens, "tokens", Recipe::Features),
            (Content::Text, Some(OwnFeatures::Fingerprint(stored))) => match Fingerprint::decode(&stored.to_text())? {
                (fingerprint, bits) if bits == self.stored_bits() => Ok(fingerprint),
                (_, bits) => Err(Error::new(format!(
                    "the fingerprint has {bits} bits, but this run has {}; make and compare them with the same --bits",
                    self.stored_bits()
                ))),
            },
            (Content::Text, None) => {
                let mut buffer = std::mem::take(&mut self.text);
                let fingerprint = self.of_text(document.spaced_text(&mut buffer));
                self.text = buffer;
                fingerprint
            }
        }
    }

    /// The width that a stored fingerprint must have.
    fn stored_bits(&self) -> u32 {
        if self.is_provisional { DEFAULT_BITS } else { self.bits }
    }

    /// Gives `fingerprints` their final width, and returns it. That is [`DEFAULT_BITS`], unless one of them would be
    /// crowded there and none is stored.
    pub fn settle_width(&mut self, fingerprints: &mut [Fingerprint]) -> u32 {
        if !self.is_provisional {
            return self.bits;
        }
        let mut crowding = Crowding::default();
        if fingerprints.iter().all(|fingerprint| fingerprint.is_provisional) {
            let long = fingerprints.iter().filter(|fingerprint| fingerprint.is_crowded(DEFAULT_BITS));
            long.for_each(|fingerprint| crowding.see(&self.narrowed(fingerprint, DEFAULT_BITS)));
        }
        let bits = crowding.advised_bits().max(DEFAULT_BITS);
        for fingerprint in fingerprints.iter_mut().filter(|fingerprint| fingerprint.is_provisional) {
            *fingerprint = self.narrowed(fingerprint, bits);
        }
        bits
    }

    /// The same vector as if it had been made with `bits`, a power of two. A bit's number is the top of its feature's hash.
    fn narrowed(&mut self, provisional: &Fingerprint, bits: u32) -> Fingerprint {
        self.hashes.clear();
        self.hashes.extend(provisional.ones.iter().map(|&bit| u64::from(bit) << (u64::BITS - MAX_BITS.ilog2())));
        Fingerprint { is_provisional: false, ..self.set_bits(bits, provisional.recipe) }
    }

    fn of_text(&mut self, text: &str) -> Result<Fingerprint> {
        self.hashes.clear();
        let words = Analysis { language: Language::NONE, ..Analysis::default() };
        let analyser = match &mut self.analyser {
            Some(analyser) => analyser,
            none => none.insert(Analyser::new(words, None, &StemLogs::default())?),
        };
        analyser.token_hashes(text, &mut self.hashes);
        Ok(self.set_bits(self.bits, (!self.hashes.is_empty()).then_some(Recipe::Tokens(words))))
    }

    fn of_array(&mut self, array: Value, name: &str, recipe: Recipe) -> Result<Fingerprint> {
        self.hashes.clear();
        let read = array.for_each_text(|feature| self.hashes.push(hash_text(&feature)));
        read.map_err(|error| error.at(format_args!("\"{name}\"")))?;
        Ok(self.set_bits(self.bits, Some(recipe)))
    }

    fn set_bits(&mut self, bits: u32, recipe: Option<Recipe>) -> Fingerprint {
        self.ones.resize(self.hashes.len().min(bits as usize) + 1, 0);
        let (marks, ones, mut count) = (&mut self.marks[..], &mut self.ones[..], 0);
        for &hash in &self.hashes {
            let bit = ((u128::from(hash) * u128::from(bits)) >> 64) as u32;
            let word = &mut marks[bit as usize / 64];
            // No branch: whether a word is new to its text cannot be predicted.
            ones[count] = bit;
            count += (!*word >> (bit % 64) & 1) as usize;
            *word |= 1 << (bit % 64);
        }
        let mut fingerprint = Fingerprint {
            recipe,
            is_provisional: self.is_provisional,
            ..Fingerprint::of_bits(self.ones[..count].to_vec())
        };
        self.clear_marks(&fingerprint);
        if fingerprint.is_crowded(bits) {
            Distinct::default().retain(&mut self.hashes, 0);
            fingerprint.crowd = Some(self.hashes.len());
        }
        fingerprint
    }

    /// The cosine of one pair. For many, a [`Matrix`](super::Matrix) is faster.
    pub fn cosine(&mut self, a: &Fingerprint, b: &Fingerprint) -> f64 {
        a.ones.iter().for_each(|&bit| self.marks[bit as usize / 64] |= 1 << (bit % 64));
        let shared = b.ones.iter().filter(|&&bit| self.marks[bit as usize / 64] >> (bit % 64) & 1 == 1).count();
        self.clear_marks(a);
        cosine(shared as u32, a.ones.len() as u32, b.ones.len() as u32)
    }

    fn clear_marks(&mut self, marked: &Fingerprint) {
        marked.ones.iter().for_each(|&bit| self.marks[bit as usize / 64] = 0);
    }
}
