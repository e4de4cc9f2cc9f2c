//! N-grams that count on neither side of a score.

use rustc_hash::FxHashSet;

/// The value of `--max-df`: the most documents that may have an n-gram before it counts as boilerplate. A value below 1
/// is a share of all documents.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MaxDf(pub f64);

impl MaxDf {
    /// The limit as a number of documents, in a collection of `documents` documents.
    pub fn of(self, documents: usize) -> usize {
        if self.0 >= 1.0 || documents == 0 {
            return self.0 as usize;
        }
        // 0.29 × 100 falls just short of 29, but 29 / 100 is 0.29.
        let near = (self.0 * documents as f64).round() as usize;
        near - usize::from(near as f64 / documents as f64 > self.0)
    }
}

/// The n-grams that no score counts: the hashes from `--ignore`, and those that exceed `--max-df`.
#[derive(Debug, Default, Clone)]
pub(crate) struct Boilerplate {
    pub ignored: FxHashSet<u64>,
    pub max_df: Option<MaxDf>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_is_not_lost_to_rounding() {
        assert_eq!([0.29, 0.295, 0.001, 1.0, 7.0].map(|limit| MaxDf(limit).of(100)), [29, 29, 0, 1, 7]);
    }
}
