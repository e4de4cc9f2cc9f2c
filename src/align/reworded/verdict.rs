//! Decides whether a region is a rewording, or only on the same subject.
//!
//! The verdict is a weighted sum of [`Signs`], in log-odds. The weights come from a logistic regression that set
//! model-written rewordings against independent texts on the same subjects. [`BIAS`] is stricter than the regression's,
//! since a large collection has far more texts on a subject than rewordings.

use crate::align::chain::{Anchor, GapCosts, chains};
use crate::align::rarity::TermRarity;
use crate::align::words::Words;
use crate::align::{SIDES, Token};
use crate::error::Result;

/// The intercept of the logistic regression: the log-odds that a region is a rewording if all its [`Signs`] are zero.
const BIAS: f32 = -15.8;
/// The least [direct evidence](Signs::direct_evidence) of a rewording, in log-odds. Two long texts that draw their words
/// from one vocabulary, and have no names, reach about 2 by chance, and their length alone would outweigh [`BIAS`].
const MIN_DIRECT_EVIDENCE: f32 = 3.3;
/// Text in which a greater share of the content words are names and numbers is a list or a table, and no rewording.
const MAX_NAME_SHARE: f32 = 0.6;
/// The penalty for shared words that other documents have together too: `log_odds -= TOPICAL * max(share -
/// USUAL_TOPICAL_SHARE, 0)`, where `share` is the [topical share](TermRarity::topical_share).
const TOPICAL: f32 = 7.6;
/// The [topical share](TermRarity::topical_share) up to which a region has no penalty.
const USUAL_TOPICAL_SHARE: f32 = 0.35;
/// A shared term is *very rare* if its rarity exceeds this number of bits: one word in 65,000. The excess adds to
/// [`Signs::very_rare_bits`].
const VERY_RARE_BITS: f32 = 16.0;
/// The length, in content words, beyond which a longer region is no likelier to be a rewording. It caps
/// [`Signs::log_length`].
const MAX_LENGTH: f32 = 70.0;
/// The gap costs, with distances in content words, by which shared terms are chained to see how well they keep their
/// order.
const ORDER_COSTS: GapCosts = GapCosts { forward: 60, back: 4, open: 0.0, skip: 0.0, shift: 0.06 };
/// The most occurrences of one term, in each text, that are compared with the term's occurrences in the other text.
const MAX_USES: usize = 3;

/// The features from which a logistic regression decides whether a region is a rewording. A shared term is *in a
/// phrase* if it follows the same term in both texts, and otherwise it is *free*.
#[derive(Debug, Default)]
struct Signs {
    /// How well the shared terms outside phrases keep their order in the two texts: the score of their best co-linear
    /// chain.
    order: f32,
    /// The number of shared names and numbers, outside shared phrases.
    names: f32,
    /// The number of shared terms that are no names or numbers, outside shared phrases.
    words: f32,
    /// The number of shared terms, outside shared phrases, that either text has more than once, as a text has the words
    /// of its subject.
    repeated: f32,
    /// The sum, over the shared terms outside phrases, of the bits by which a term's rarity exceeds [`VERY_RARE_BITS`].
    very_rare_bits: f32,
    /// The number of shared terms that follow the same term in both texts.
    in_phrases: f32,
    /// The number of names and numbers that only one of the two texts has in the region.
    missing_names: f32,
    /// The share of the content words that are names or numbers.
    name_share: f32,
    /// The natural logarithm of the mean number of content words of the two sides.
    log_length: f32,
    /// The absolute natural logarithm of the ratio between the two sides' numbers of content words.
    log_ratio: f32,
}

impl Signs {
    /// The part of the log-odds that comes from agreement beyond a common vocabulary: order, names, very rare words
    /// and phrases.
    fn direct_evidence(&self) -> f32 {
        0.35 * self.order + 0.62 * self.names + 0.25 * self.very_rare_bits + 0.1 * self.in_phrases
    }

    fn log_odds(&self) -> f32 {
        BIAS + self.direct_evidence() + 0.04 * self.words
            - 0.58 * self.repeated
            - 0.93 * self.missing_names
            - 1.7 * self.name_share
            + 3.7 * self.log_length
            - 0.8 * self.log_ratio
    }

    /// Computes the signs that a region of two texts is a rewording, such as shared names and their order. `content`
    /// has the indexes of the region's content words in each text, and `bits` the rarity of each shared term, by its
    /// number. Also returns the content words that both texts have in the very same form, and not only by their stems.
    fn of(words: &[Words; 2], content: &[Vec<usize>; 2], bits: &[f32]) -> (Self, Vec<Token>) {
        // A word's rank is its number among the content words of its side.
        let term = |side: usize, rank: usize| words[side].terms[content[side][rank]];
        let token = |side: usize, rank: usize| words[side].tokens[content[side][rank]];
        let uses_of = |side: usize| (0..content[side].len()).map(move |rank| (term(side, rank), side, rank));
        let mut uses: Vec<_> = SIDES.into_iter().flat_map(uses_of).collect();
        uses.sort_unstable();
        let (mut signs, mut anchors, mut same_words) = (Self::default(), Vec::new(), Vec::new());
        let mut is_shared = content.each_ref().map(|content| vec![false; content.len()]);
        let mut is_first = is_shared.clone();
        for uses in uses.chunk_by(|a, b| a.0 == b.0) {
            let (ours, theirs) = uses.split_at(uses.partition_point(|used| used.1 == 0));
            is_first[uses[0].1][uses[0].2] = true;
            if ours.is_empty() || theirs.is_empty() {
                continue;
            }
            uses.iter().for_each(|&(_, side, rank)| is_shared[side][rank] = true);
            let pairs = || ours.iter().take(MAX_USES).flat_map(|a| theirs.iter().take(MAX_USES).map(|b| [a.2, b.2]));
            same_words.extend(pairs().find(|&[a, b]| token(0, a).word == token(1, b).word).map(|[a, _]| token(0, a)));
            if pairs().any(|[a, b]| a > 0 && b > 0 && term(0, a - 1) == term(1, b - 1)) {
                signs.in_phrases += 1.0;
                continue;
            }
            let is_name = uses.iter().any(|&(_, side, rank)| token(side, rank).is_name());
            *(if is_name { &mut signs.names } else { &mut signs.words }) += 1.0;
            signs.repeated += f32::from(uses.len() > 2);
            signs.very_rare_bits += (bits[uses[0].0 as usize] - VERY_RARE_BITS).max(0.0);
            let weight = ((ours.len() * theirs.len()) as f32).powf(-0.25);
            anchors.extend(pairs().map(|at| Anchor { at: at.map(|at| at as u32), weight }));
        }
        signs.order = best_chain_score(anchors);
        for side in SIDES {
            let ranks = 0..content[side].len();
            let is_missing = |rank: usize| token(side, rank).is_name() && !is_shared[side][rank];
            let starts_missing_name =
                |&rank: &usize| is_first[side][rank] && is_missing(rank) && (rank == 0 || !is_missing(rank - 1));
            signs.missing_names += ranks.clone().filter(starts_missing_name).count() as f32;
            signs.name_share += ranks.filter(|&rank| token(side, rank).is_name()).count() as f32 / uses.len() as f32;
        }
        // A word of a script without spaces has about two characters.
        let length = |&(_, side, rank): &(u32, usize, usize)| {
            if token(side, rank).flags & Token::UNSPACED == 0 { 1.0 } else { 0.5 }
        };
        signs.log_length = (uses.iter().map(length).sum::<f32>() / 2.0).min(MAX_LENGTH).ln();
        signs.log_ratio = (content[0].len() as f32 / content[1].len() as f32).ln().abs();
        (signs, same_words)
    }
}

fn best_chain_score(mut anchors: Vec<Anchor>) -> f32 {
    anchors.sort_unstable_by_key(|anchor| anchor.at);
    chains(&anchors, &ORDER_COSTS, 0.0).first().map_or(0.0, |chain| {
        let gaps = chain.windows(2).filter_map(|step| ORDER_COSTS.between(&step[0], &step[1]));
        chain.iter().map(|anchor| anchor.weight).sum::<f32>() - gaps.sum::<f32>()
    })
}

/// Whether the `content` words of the two sides are a rewording of each other. `bits` has the rarity of each shared
/// term.
pub(super) fn is_rewording(
    words: &[Words; 2],
    content: &[Vec<usize>; 2],
    bits: &[f32],
    rarity: &mut dyn TermRarity,
) -> Result<bool> {
    if content.iter().any(Vec::is_empty) {
        return Ok(false);
    }
    let (signs, same_words) = Signs::of(words, content, bits);
    let log_odds = signs.log_odds();
    // The topical share is costly, and can only lower the odds.
    if log_odds < 0.0 || signs.direct_evidence() < MIN_DIRECT_EVIDENCE || signs.name_share > MAX_NAME_SHARE {
        return Ok(false);
    }
    let reach = content.iter().map(|content| content[content.len() - 1] - content[0]).max().unwrap_or(0);
    let log_odds = log_odds - TOPICAL * (rarity.topical_share(&same_words, reach)? - USUAL_TOPICAL_SHARE).max(0.0);
    Ok(log_odds >= 0.0)
}
