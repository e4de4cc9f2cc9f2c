//! Compares documents without an index: all against all, or pair by pair.

mod cosine;
mod listing;
mod ncd;

pub(crate) use cosine::fingerprints;
pub(crate) use ncd::compare_bytes;

use super::{Context, Input, Pair};
use crate::compare::{Compressor, NeighbourFilter};
use crate::error::{Error, ErrorKind, Result};
use crate::io::input::RecordReader;
use crate::io::sink::PairSink;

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

/// The settings of [`compare`].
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
    fn filter(&self) -> NeighbourFilter {
        NeighbourFilter { threshold: self.threshold.unwrap_or(0.0), best: self.best, input_order: self.input_order }
    }

    fn columns(&self) -> Vec<&'static str> {
        let added: &[_] =
            if self.comparison == Comparison::Ncd { &[ncd::FIELD, "compressor"] } else { &[cosine::FIELD] };
        [&Pair::COLUMNS, added].concat()
    }
}

/// Gives `sink` a pair for each two documents, as `cosine` and `ncd` do. If the input is pairs that
/// carry their documents, each gets the measure added, and its score stays.
pub fn compare(settings: CompareSettings, input: Input, sink: impl PairSink, cx: &Context) -> Result<()> {
    if settings.best == Some(0) || !(0.0..=1.0).contains(&settings.filter().threshold) {
        return Err(Error::usage("a threshold runs from 0 to 1, and the best are at least 1"));
    }
    let mut records = input.open_as_given(cx)?;
    let is_pairs = is_pairs(&mut records)?;
    if is_pairs && (settings.threshold.is_some() || settings.best.is_some()) {
        return Err(Error::usage(
            "-m and -k choose among documents, but the input is pairs, which all come out with a field added; \
             give those flags to the command that wrote them",
        ));
    }
    match (settings.comparison, is_pairs) {
        (Comparison::BitCosine, true) => cosine::of_pairs(&settings, records, &sink, cx),
        (Comparison::BitCosine, false) => cosine::of_all(&settings, records, &sink, cx),
        (Comparison::Ncd, true) => ncd::of_pairs(&settings, records, &sink, cx),
        (Comparison::Ncd, false) => ncd::of_all(&settings, records, &sink, cx),
    }?;
    sink.finish(&settings.columns(), cx)
}

fn is_pairs(records: &mut RecordReader) -> Result<bool> {
    records.starts_with_pair().map_err(|error| match error.kind() {
        ErrorKind::BadRecord => Error::bad_record(format!("{error} (to compare whole files, name two or more)")),
        _ => error,
    })
}
