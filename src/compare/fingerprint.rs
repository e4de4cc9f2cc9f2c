//! A set of features as a bit vector, and that vector as text.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::analysis::recipe::Recipe;
use crate::error::{Error, ErrorKind, Result};

pub(crate) const FINGERPRINT_FIELD: &str = "fingerprint";
/// The most bits of a document's vector, which then takes 2 MiB.
pub(crate) const MAX_BITS: u32 = 1 << 24;
/// The width of short texts, and of stored fingerprints, unless the user names another.
pub(crate) const DEFAULT_BITS: u32 = 8192;

/// Follows the recipe in a stored fingerprint, and names the hash that chose its bits.
const HASH_NAME: &str = " xxh3";

/// A vector is crowded if more than one bit in so many is set. Two of them score about that
/// share by chance alone.
const CROWDED_ONE_IN: usize = 4;
/// The width advised for a crowded vector, in bits for each feature.
const ADVISED_BITS_EACH: usize = 10;

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static VALUES: [u8; 256] = {
    let (mut values, mut value) = ([0; 256], 0);
    while value < DIGITS.len() {
        values[DIGITS[value] as usize] = value as u8;
        value += 1;
    }
    values
};

#[derive(Debug, Clone)]
pub(crate) struct Fingerprint {
    /// The bits that are set, in no order.
    pub(super) ones: Vec<u32>,
    /// How the features were made. A text without words has none, and agrees with any.
    pub recipe: Option<Recipe>,
    /// Whether it has [`MAX_BITS`] only until the width of the run is known.
    pub(super) is_provisional: bool,
    /// For a crowded vector, about how many distinct features went into it.
    pub(super) crowd: Option<usize>,
}

impl Fingerprint {
    pub(super) fn of_bits(ones: Vec<u32>) -> Self {
        Self { ones, recipe: None, is_provisional: false, crowd: None }
    }

    pub(super) fn is_crowded(&self, bits: u32) -> bool {
        self.ones.len() * CROWDED_ONE_IN > bits as usize
    }

    /// Appends `BITS:RECIPE xxh3:BASE64`, with bit i of the vector as bit i % 8 of byte i / 8. None of
    /// it needs escapes in JSON.
    pub fn encode(&self, bits: u32, out: &mut Vec<u8>) {
        let head = match self.recipe {
            Some(recipe) => write!(out, "{bits}:{recipe}{HASH_NAME}:"),
            None => write!(out, "{bits}::"),
        };
        head.expect("text, written to memory");
        let (start, bytes) = (out.len(), bits.div_ceil(8) as usize);
        out.resize(start + (bytes * 8).div_ceil(6), DIGITS[0]);
        // Most digits stay zero, so this is several times quicker than encoding them all.
        let digits = &mut out[start..];
        for &bit in &self.ones {
            let from_left = (bit ^ 7) as usize;
            let digit = &mut digits[from_left / 6];
            *digit = DIGITS[usize::from(VALUES[usize::from(*digit)] | 32 >> (from_left % 6)) % 64];
        }
        out.resize(start + bytes.div_ceil(3) * 4, b'=');
    }

    /// The fingerprint and its width.
    pub(super) fn decode(text: &str) -> Result<(Self, u32)> {
        let damaged = || Error::bad_record(format!("\"{FINGERPRINT_FIELD}\" is not as `cosine --emit` writes it"));
        let mut parts = text.splitn(3, ':');
        let bits: u32 = parts.next().and_then(|bits| bits.parse().ok()).ok_or_else(damaged)?;
        let (recipe, encoded) = parts.next().zip(parts.next()).ok_or_else(damaged)?;
        let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| damaged())?;
        if !(1..=MAX_BITS).contains(&bits) || bytes.len() != bits.div_ceil(8) as usize {
            return Err(damaged());
        }
        let mut ones = Vec::new();
        for (first, &byte) in (0..).step_by(8).zip(&bytes).filter(|(_, byte)| **byte != 0) {
            ones.extend((0..8).filter(|bit| byte >> bit & 1 == 1).map(|bit| first + bit));
        }
        if ones.last().is_some_and(|&last| last >= bits || recipe.is_empty()) {
            return Err(damaged());
        }
        let mut fingerprint = Self::of_bits(ones);
        fingerprint.recipe = match recipe.strip_suffix(HASH_NAME) {
            Some(recipe) => Some(recipe.parse()?),
            None if recipe.is_empty() => None,
            None => {
                return Err(Error::new(
                    "the fingerprint is from another release of retold, whose hash sets other bits; \
                     make it again from its document with `cosine --emit`",
                )
                .with_kind(ErrorKind::RecipeMismatch));
            }
        };
        if fingerprint.is_crowded(bits) {
            // n features leave a share of exp(−n / bits) clear.
            let (width, clear) = (f64::from(bits), f64::from(bits - fingerprint.ones.len() as u32));
            fingerprint.crowd = Some((width * (width / clear.max(0.5)).ln()).ceil() as usize);
        }
        Ok((fingerprint, bits))
    }
}

/// The cosine of two bit vectors with `a` and `b` bits set, `shared` of them in both.
pub(super) fn cosine(shared: u32, a: u32, b: u32) -> f64 {
    if shared == 0 { 0.0 } else { f64::from(shared) / (f64::from(a) * f64::from(b)).sqrt() }
}

/// The vectors of a run that were too full.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Crowding {
    pub vectors: u64,
    most_features: usize,
}

impl Crowding {
    pub fn see(&mut self, fingerprint: &Fingerprint) {
        if let Some(features) = fingerprint.crowd {
            self.add(Self { vectors: 1, most_features: features });
        }
    }

    pub fn add(&mut self, more: Self) {
        self.vectors += more.vectors;
        self.most_features = self.most_features.max(more.most_features);
    }

    pub fn advised_bits(self) -> u32 {
        (self.most_features * ADVISED_BITS_EACH).next_power_of_two().min(MAX_BITS as usize) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_of_any_width_comes_back_from_text() {
        let mut random = fastrand::Rng::with_seed(6);
        for bits in 1..200 {
            let ones: Vec<u32> = (0..bits).filter(|_| random.bool()).collect();
            let given = Fingerprint { recipe: Some(Recipe::Features), ..Fingerprint::of_bits(ones) };
            let mut text = Vec::new();
            given.encode(bits, &mut text);
            let (read, width) = Fingerprint::decode(str::from_utf8(&text).unwrap()).unwrap();
            assert_eq!((read.ones, read.recipe, width), (given.ones, given.recipe, bits));
        }
    }

    #[test]
    fn damaged_text_is_refused() {
        assert_eq!(Fingerprint::decode("9:v2 none xxh3:AQE=").unwrap().0.ones, [0, 8]);
        for text in [
            "",
            "9",
            "9:v2 none xxh3",
            "0:v2 none xxh3:",
            "8:v2 none xxh3:AQE=",
            "9:v2 none xxh3:AQI=",
            "9:v9 xxh3:AQE=",
            "9::AQE=",
        ] {
            assert!(Fingerprint::decode(text).is_err(), "{text}");
        }
    }
}
