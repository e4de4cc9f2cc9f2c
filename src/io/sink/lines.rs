//! Writes pairs as JSON lines, or in the format that a flag chose.

use std::io::Write;

use super::csv::CsvBatch;
use super::{Csv, Output, PairSink, Sink};
use crate::context::Context;
use crate::error::Result;
use crate::jsonl::{Member, ObjectWriter, Value};
use crate::record::{FieldVisitor, Pair, Total, Visit};
use crate::sys::Publication;

/// Writes each pair as a line of JSON, as the commands do.
pub fn json_lines(output: Output<'_>) -> impl PairSink {
    PairWriter::JsonLines(output)
}

pub(crate) enum PairWriter<'a> {
    JsonLines(Output<'a>),
    /// A line for each pair, with only its cosine or distance.
    Values(Output<'a>),
    Csv(Csv<'a>),
}

impl Sink for PairWriter<'_> {
    type Batch = (Vec<u8>, CsvBatch);

    fn write(&self, (lines, rows): Self::Batch) -> Result<()> {
        match self {
            Self::JsonLines(output) | Self::Values(output) => output.write(&lines),
            Self::Csv(csv) => csv.write(rows),
        }
    }

    fn prepare(self, columns: &[&str], cx: &Context) -> Result<Publication> {
        match self {
            Self::JsonLines(output) | Self::Values(output) => output.with_columns(columns).prepare(),
            Self::Csv(csv) => csv.prepare(columns, cx),
        }
    }
}

impl PairWriter<'_> {
    #[inline]
    pub fn push_fields(&self, result: &impl Visit, (lines, rows): &mut <Self as Sink>::Batch) -> Result<()> {
        if self.is_table() {
            return rows.push(result);
        }
        let start = lines.len();
        let mut object = ObjectWriter::new(lines);
        result.visit(&mut object).map(|()| object.end_line()).inspect_err(|_| lines.truncate(start))
    }
}

impl PairSink for PairWriter<'_> {
    fn is_table(&self) -> bool {
        matches!(self, Self::Csv(_))
    }

    fn push_total(&self, total: &Total, batch: &mut Self::Batch) -> Result<()> {
        self.push_fields(total, batch)
    }

    #[inline]
    fn push(&self, pair: &Pair, batch: &mut Self::Batch) -> Result<()> {
        match self {
            Self::Values(_) => pair.measurement.map_or(Ok(()), |measured| Ok(writeln!(batch.0, "{}", measured.value)?)),
            _ => self.push_fields(pair, batch),
        }
    }
}

impl FieldVisitor for ObjectWriter<'_> {
    #[inline(always)]
    fn flat(&mut self, name: &'static str, value: Value) {
        value.write_json(self.plain_field(name));
    }

    fn named(&mut self, name: &str, value: Value) {
        self.value(name, value);
    }

    fn passed(&mut self, member: &Member) {
        self.member(member);
    }

    fn nested(&mut self, name: &'static str, write_json: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        write_json(self.plain_field(name))
    }
}
