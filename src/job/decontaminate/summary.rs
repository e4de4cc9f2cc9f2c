//! How much of each benchmark was found.

use std::collections::BTreeSet;

use crate::context::Context;
use crate::error::Result;
use crate::io::sink::{PairWriter, Sink};
use crate::jsonl::Value;
use crate::record::{FieldVisitor, Visit};
use crate::retrieve::leaks::Item;
use crate::sys::Publication;

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Findings {
    /// The numbers of items, perhaps more than once.
    pub found: Vec<usize>,
    /// For each benchmark, the documents that hold any of its items.
    pub documents: Vec<u64>,
}

impl Findings {
    pub fn write(self, names: &[String], items: &[Item], writer: PairWriter, cx: &Context) -> Result<Publication> {
        let mut counts: Vec<_> = self.documents.into_iter().map(|documents| [0, 0, documents]).collect();
        items.iter().for_each(|item| counts[item.benchmark][0] += 1);
        BTreeSet::from_iter(self.found).into_iter().for_each(|item| counts[items[item].benchmark][1] += 1);
        let mut batch = Default::default();
        names
            .iter()
            .zip(counts)
            .try_for_each(|(name, counts)| writer.push_fields(&Summary(name, counts), &mut batch))?;
        writer.write(batch).and_then(|()| writer.prepare(&Summary::COLUMNS, cx))
    }
}

/// One benchmark's row of the summary.
struct Summary<'a>(&'a str, [u64; 3]);

impl Summary<'_> {
    const COLUMNS: [&'static str; 4] = ["benchmark", "items", "items_found", "documents"];
}

impl Visit for Summary<'_> {
    fn visit(&self, visitor: &mut impl FieldVisitor) -> Result<()> {
        let values = [Value::Text(self.0)].into_iter().chain(self.1.map(Value::Integer));
        Self::COLUMNS.into_iter().zip(values).for_each(|(name, value)| visitor.flat(name, value));
        Ok(())
    }
}
