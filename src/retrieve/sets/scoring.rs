//! Scores, and the bounds that let a search pass over what cannot reach the threshold.

use std::cmp::Ordering;

use crate::analysis::recipe::Recipe;
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::record::{Pair, Provenance, Side};
use crate::retrieve::filter::PairFilter;

/// How the shared n-grams of two documents become a score from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// How much of the query is in the match.
    Containment,
    /// How much of the match is in the query.
    Reverse,
    /// The shared n-grams among all that either has.
    Jaccard,
    /// The shared n-grams over the geometric mean of the two sizes.
    Cosine,
}

impl Measure {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Containment => "containment",
            Self::Reverse => "reverse",
            Self::Jaccard => "jaccard",
            Self::Cosine => "cosine",
        }
    }

    /// The measure that gives the same score when the query and the match change places.
    pub(crate) fn turned(self) -> Self {
        match self {
            Self::Containment => Self::Reverse,
            Self::Reverse => Self::Containment,
            symmetric => symmetric,
        }
    }

    pub(crate) fn is_symmetric(self) -> bool {
        self == self.turned()
    }

    /// Whether a self-join reports two documents as one pair, with the earlier document as the query, and not as a pair
    /// in each direction.
    pub(crate) fn gives_once(self, filter: &PairFilter) -> bool {
        self.is_symmetric() && !filter.is_directed()
    }
}

/// A document that matches a query: the n-grams that the two share, the n-grams that each has, and the score.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Hit {
    pub doc: Doc,
    pub shared: u32,
    pub query_size: u32,
    pub match_size: u32,
    pub score: f64,
}

impl Hit {
    /// Orders hits by falling score, and hits of equal score by their documents' numbers.
    pub fn best_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.doc.cmp(&other.doc))
    }

    /// Of the hits of two parts of one record, the hit with the lower score. On a tie it is the hit of the earlier
    /// part.
    pub fn weaker(self, other: Self) -> Self {
        std::cmp::min_by(self, other, |a, b| a.score.total_cmp(&b.score).then(a.doc.cmp(&b.doc)))
    }

    #[inline]
    pub fn pair<'a>(&self, sides: [Side<'a>; 2], provenance: Option<&'a Provenance>) -> Pair<'a> {
        let ngrams = Some([self.shared, self.query_size, self.match_size]);
        Pair { ngrams, provenance, ..Pair::new(sides, Some(self.score)) }
    }
}

/// The prefix filter is used only if the threshold makes a match share at least this part of each document's n-grams.
/// Below it, prefixes hold over a third of all n-grams, and save less than verifying their candidates costs.
const MIN_SHARE_FOR_PREFIXES: f64 = 0.7;
/// The share of a document's n-grams that its prefix, the n-grams that the prefix filter indexes, holds beyond the
/// minimum that exactness needs. Two prefixes must then have as many more n-grams in common, so that a few common
/// phrases make no candidate.
const EXTRA_PREFIX_SHARE: f64 = 0.04;
/// The number of n-grams that the prefix filter indexes for each document on top of [`EXTRA_PREFIX_SHARE`]. It matters
/// for short documents.
const EXTRA_PREFIX_NGRAMS: u32 = 3;

/// A measure with its threshold, and the least number of n-grams that a match must share.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scoring {
    pub measure: Measure,
    pub threshold: f64,
    pub min_shared: u32,
    /// Whether this scoring is given only the n-grams that two documents share within their prefixes, and so accepts
    /// every pair that might match. See [`on_prefixes`](Self::on_prefixes).
    pub is_on_prefixes: bool,
}

impl Scoring {
    pub fn new(measure: Measure, threshold: f64, min_shared: u32) -> Result<Self> {
        match (0.0..=1.0).contains(&threshold) {
            true => Ok(Self { measure, threshold, min_shared: min_shared.max(1), is_on_prefixes: false }),
            false => Err(Error::usage("a threshold runs from 0 to 1")),
        }
    }

    pub fn provenance(&self, recipe: Recipe) -> Provenance {
        Provenance::new(Some(recipe), self.measure.name(), self.threshold)
    }

    /// The scoring that counts only the n-grams in two documents' [prefixes](super::prefixes), and whose hits include
    /// every hit of this scoring. Its sizes are still those of whole documents. None if the threshold is too low.
    pub fn on_prefixes(self) -> Option<Self> {
        (self.least_share() >= MIN_SHARE_FOR_PREFIXES).then_some(Self { is_on_prefixes: true, ..self })
    }

    /// The least share of either document's n-grams that a match has in common.
    fn least_share(&self) -> f64 {
        match self.measure {
            Measure::Containment | Measure::Reverse => 0.0,
            Measure::Jaccard => self.threshold,
            Measure::Cosine => self.threshold * self.threshold,
        }
    }

    /// The most n-grams that the prefix filter may leave unindexed of a document with `size` n-grams. It never falls as
    /// `size` grows.
    #[inline]
    pub(super) fn left_out(&self, size: u32) -> u32 {
        (((self.least_share() - EXTRA_PREFIX_SHARE) * f64::from(size)) as u32).saturating_sub(EXTRA_PREFIX_NGRAMS)
    }

    /// The hit for `doc`, if the score of `shared` n-grams between sets of these sizes meets the threshold. This method
    /// alone decides what matches, and the bounds below only prune.
    ///
    /// The score is one correctly rounded division, so that 7 / 100 equals the number that "0.07" is parsed to.
    pub fn judge(&self, doc: Doc, shared: u32, query_size: u32, match_size: u32) -> Option<Hit> {
        if self.is_on_prefixes {
            let hit = Hit { doc, shared, query_size, match_size, score: 1.0 };
            return (shared >= self.needed(query_size, match_size)).then_some(hit);
        }
        let (both, query, matched) = (f64::from(shared), f64::from(query_size), f64::from(match_size));
        let score = both
            / match self.measure {
                Measure::Containment => query,
                Measure::Reverse => matched,
                Measure::Jaccard => query + matched - both,
                Measure::Cosine => (query * matched).sqrt(),
            };
        (score >= self.threshold && shared >= self.min_shared).then_some(Hit {
            doc,
            shared,
            query_size,
            match_size,
            score,
        })
    }

    /// A lower bound on the n-grams that any match shares with a query of `query_size` n-grams, given that no document
    /// has fewer than `least_size` n-grams.
    pub fn least_shared(&self, query_size: u32, least_size: u32) -> u32 {
        let whatever_the_size = self.round_up(self.least_share() * f64::from(query_size));
        if self.is_on_prefixes {
            // A larger match leaves more out of its prefix, but must share more by at least as much, rounding aside.
            return whatever_the_size
                .saturating_sub(self.left_out(query_size))
                .min((EXTRA_PREFIX_SHARE * f64::from(query_size)) as u32 + EXTRA_PREFIX_NGRAMS)
                .max(1);
        }
        whatever_the_size.max(self.needed(query_size, least_size))
    }

    /// A lower bound on the n-grams that two documents of these sizes share if they match.
    #[inline]
    pub fn needed(&self, query_size: u32, match_size: u32) -> u32 {
        let (threshold, query, matched) = (self.threshold, f64::from(query_size), f64::from(match_size));
        let needed = self.round_up(match self.measure {
            Measure::Containment => threshold * query,
            Measure::Reverse => threshold * matched,
            Measure::Jaccard => threshold * (query + matched) / (1.0 + threshold),
            Measure::Cosine => threshold * (query * matched).sqrt(),
        });
        match self.is_on_prefixes {
            false => needed,
            true if needed > query_size.min(match_size) => u32::MAX,
            true => needed - self.left_out(query_size.max(match_size)),
        }
    }

    /// Rounds `bound` up to a whole number that is at least `min_shared`. It allows for floating-point error downwards,
    /// so that rounding never prunes a match.
    #[inline]
    fn round_up(&self, bound: f64) -> u32 {
        ((bound * (1.0 - 1e-12)) as u32).saturating_add(1).max(self.min_shared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_bound_excludes_a_match() {
        for measure in [Measure::Containment, Measure::Reverse, Measure::Jaccard, Measure::Cosine] {
            for percent in 0..=100 {
                let scoring = Scoring::new(measure, f64::from(percent) / 100.0, 1).unwrap();
                for (query, matched) in
                    (1..=25).chain([100]).flat_map(|query| (1..=25).chain([100]).map(move |m| (query, m)))
                {
                    let least =
                        (1..=query.min(matched)).find(|&shared| scoring.judge(0, shared, query, matched).is_some());
                    let bound = scoring.needed(query, matched).max(scoring.least_shared(query, matched));
                    assert!(least.is_none_or(|least| least == bound), "{scoring:?} {query} {matched}");
                }
            }
        }
    }
}
