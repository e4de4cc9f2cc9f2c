//! How much of one document was copied, and from where.

use std::cmp::Reverse;
use std::ops::Range;

use super::pair::{FieldVisitor, Visit};
use super::{merged, total_length, without};
use crate::error::Result;
use crate::jsonl::{ObjectWriter, Value};

/// Gives each character to the source that covers most. `copied` has each source's ranges of the
/// document. The result has the index and the characters of each source that is left with any, the most first.
pub(crate) fn apportion(copied: &[Vec<Range<usize>>]) -> Vec<(usize, usize)> {
    let mut order: Vec<usize> = (0..copied.len()).collect();
    order.sort_by_cached_key(|&source| Reverse(total_length(&copied[source])));
    let (mut taken, mut shares) = (Vec::new(), Vec::new());
    for source in order {
        let own = without(&copied[source], &taken);
        if !own.is_empty() {
            shares.push((source, total_length(&own)));
            taken = merged(taken.into_iter().chain(own));
        }
    }
    shares.sort_by_key(|&(_, chars)| Reverse(chars));
    shares
}

pub(crate) struct Total<'a> {
    pub query: Value<'a>,
    pub coverage: f64,
    /// Each source's id, and its part of the coverage.
    pub sources: &'a [(Value<'a>, f64)],
    /// Makes the first source flat fields, for a table.
    pub is_row: bool,
}

impl Total<'_> {
    pub const COLUMNS: [&'static str; 4] = ["query", "coverage", "match", "source_coverage"];
}

impl Visit for Total<'_> {
    fn visit(&self, visitor: &mut impl FieldVisitor) -> Result<()> {
        visitor.flat(Self::COLUMNS[0], self.query);
        visitor.flat(Self::COLUMNS[1], Value::Float(self.coverage));
        if self.is_row {
            visitor.flat(Self::COLUMNS[2], self.sources.first().map_or(Value::NULL, |source| source.0));
            visitor.flat(Self::COLUMNS[3], self.sources.first().map_or(Value::NULL, |source| Value::Float(source.1)));
        }
        visitor.nested("sources", |out| {
            out.push(b'[');
            for &(id, coverage) in self.sources {
                ObjectWriter::new(out).value("match", id).value("coverage", Value::Float(coverage)).end();
                out.push(b',');
            }
            out.pop_if(|last| *last == b',');
            out.push(b']');
            Ok(())
        })
    }
}
