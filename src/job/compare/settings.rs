//! What `cosine` and `ncd` are asked to do.

use crate::compare::{Compressor, NeighbourFilter};
use crate::record::Pair;

/// The field that `cosine` adds to a pair.
pub(super) const COSINE_FIELD: &str = "bit_cosine";
/// The field that `ncd` adds to a pair.
pub(super) const NCD_FIELD: &str = "ncd";

/// A measure that needs no index.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum Comparison {
    /// The cosine of hashed bit vectors, as in `cosine`.
    #[default]
    BitCosine,
    /// The normalised compression distance, as in `ncd`. The score is 1 less the distance.
    Ncd,
}

/// The settings of [`compare`](super::compare).
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CompareSettings {
    /// The measure.
    pub comparison: Comparison,
    /// The lowest score to report.
    pub threshold: Option<f64>,
    /// Gives each document its best so many of all the others. Without it, each pair comes once.
    pub best: Option<usize>,
    /// Makes pairs carry their documents.
    pub with_docs: bool,
    pub(crate) bits: Option<u32>,
    /// By default, one that sees all of both texts.
    pub(crate) compressor: Option<Compressor>,
    pub(crate) input_order: bool,
}

impl CompareSettings {
    pub(super) fn filter(&self) -> NeighbourFilter {
        NeighbourFilter { threshold: self.threshold.unwrap_or(0.0), best: self.best, input_order: self.input_order }
    }

    pub(super) fn columns(&self) -> Vec<&'static str> {
        let added: &[_] = if self.comparison == Comparison::Ncd { &[NCD_FIELD, "compressor"] } else { &[COSINE_FIELD] };
        [&Pair::COLUMNS, added].concat()
    }
}
