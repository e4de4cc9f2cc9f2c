//! Compares documents without an index: all against all, or pair by pair.

mod cosine;
mod listing;
mod ncd;
mod settings;

pub(crate) use cosine::fingerprints;
pub(crate) use ncd::compare_bytes;
pub use settings::{CompareSettings, Comparison};

use super::{Context, Input};
use crate::error::{Error, ErrorKind, Result};
use crate::io::input::RecordReader;
use crate::io::sink::PairSink;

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
