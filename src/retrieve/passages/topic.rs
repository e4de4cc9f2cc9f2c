//! Tells whether some words are merely the vocabulary of a subject.
//!
//! The words of one subject come together, so two independent texts on it share more rare words than the frequencies of
//! single words would predict. But then other texts have those words together too. This module reads the text around a
//! sample of the places of the rarest words, and sees how many of the other words stand there.

use xxhash_rust::xxh3::xxh3_64;

use crate::align::{COMMON_BITS, rarity_bits};
use crate::analysis::Token;
use crate::error::Result;
use crate::retrieve::phrases::{Occurrences, PhraseFinder, Place};

/// To see whether other texts have the same words together, the occurrences of this number of the rarest shared words
/// are sampled.
const SAMPLED_WORDS: usize = 4;
/// The number of occurrences in the corpus that are sampled for each of the rarest shared words.
const SAMPLED_PLACES: usize = 12;
/// A word with more occurrences in the corpus than this is not sampled, since choosing a sample means reading all of
/// them.
const MAX_PLACES: usize = 1 << 13;
/// To see whether two texts' shared words are only their subject's vocabulary, occurrences of those words in other
/// texts are sampled, and each is scored by the share of the words that stand near it. The result is the mean of this
/// many of the highest scores.
const NEAREST_TEXTS: usize = 3;
/// A sampled place with at least this share of the shared words around it is taken to be one of the two aligned texts,
/// or a copy of one, and is passed over.
const SAME_TEXT: f32 = 0.9;
/// The least weight of a shared word in the topical share, in bits: `weight = max(rarity - COMMON_BITS, MIN_WEIGHT)`.
const MIN_WEIGHT: f32 = 0.5;

/// Estimates how far other texts of the corpus also have these `words` within `reach` words of one place, from 0 to 1,
/// weighting each word by its rarity. See [`TermRarity::topical_share`](crate::align::TermRarity::topical_share).
pub(super) fn topical_share(phrases: &mut PhraseFinder, words: &[Token], reach: usize) -> Result<f32> {
    phrases.set_text(words.iter().map(|token| token.word))?;
    let weight = |at| (rarity_bits(phrases.frequency(at) as u64, phrases.corpus.words()) - COMMON_BITS).max(MIN_WEIGHT);
    let weights: Vec<f32> = (0..words.len()).map(weight).collect();
    let mut rarest: Vec<_> = (0..words.len()).filter(|&at| phrases.frequency(at) <= MAX_PLACES).collect();
    rarest.sort_by_key(|&at| (phrases.frequency(at), words[at].word));
    let mut places = Vec::<Place>::new();
    for &word in rarest.iter().take(SAMPLED_WORDS) {
        for place in sample(phrases, word)? {
            let is_new = places.iter().all(|known| known.0 != place.0 || known.1.abs_diff(place.1) as usize >= reach);
            places.extend(is_new.then_some(place));
        }
    }
    let mut shares = Vec::new();
    for (doc, word) in places {
        let is_near = words_near(phrases, (doc, word), reach)?;
        let near: f32 = weights.iter().zip(is_near).map(|(weight, is_near)| weight * f32::from(is_near)).sum();
        shares.extend(Some(near / weights.iter().sum::<f32>()).filter(|&share| share < SAME_TEXT));
    }
    shares.sort_by(|a, b| b.total_cmp(a));
    Ok(shares.iter().take(NEAREST_TEXTS).sum::<f32>() / NEAREST_TEXTS as f32)
}

/// Up to [`SAMPLED_PLACES`] occurrences in the corpus of the word with the index `word` in the text that `phrases`
/// holds. Those whose positions in the whole corpus have the lowest hashes are taken, so the sample is random and yet
/// the same wherever segments end.
fn sample(phrases: &mut PhraseFinder, word: usize) -> Result<Vec<Place>> {
    let (mut found, mut positions, mut ranked, mut before) = (Occurrences::new(), Vec::new(), Vec::new(), 0);
    phrases.find(word..word + 1, &mut found)?;
    for ((first, segment), suffixes) in phrases.corpus.positions.iter().zip(found) {
        positions.clear();
        segment.positions(suffixes, &mut positions, &mut phrases.buffers)?;
        let hash = |position: u32| xxh3_64(&(before + u64::from(position)).to_le_bytes());
        ranked.extend(positions.iter().map(|&position| (hash(position), first, segment, position)));
        before += segment.words() + u64::from(segment.documents());
    }
    if ranked.len() > SAMPLED_PLACES {
        ranked.select_nth_unstable_by_key(SAMPLED_PLACES, |place| place.0);
        ranked.truncate(SAMPLED_PLACES);
    }
    ranked.sort_unstable_by_key(|place| place.0);
    let mut places = Vec::new();
    for (_, first, segment, position) in ranked {
        places.push(segment.locate(position, &mut phrases.buffers).map(|(doc, word)| (first + doc, word))?);
    }
    Ok(places)
}

/// For each word of the text that `phrases` holds, whether the corpus has that word within `reach` words of the given
/// place.
fn words_near(phrases: &mut PhraseFinder, (doc, word): Place, reach: usize) -> Result<Vec<bool>> {
    let ((number, segment, doc), word) = (phrases.corpus.positions_of(doc), word as usize);
    let mut near = Vec::with_capacity(2 * reach);
    segment
        .for_each_word(doc, word.saturating_sub(reach)..word + reach, &mut phrases.buffers, |word| near.push(word))?;
    Ok(phrases.entries[number].iter().map(|entry| near.contains(&entry.number)).collect())
}
