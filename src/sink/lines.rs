//! Writes pairs as JSON lines, or in the format that a flag chose.

use std::io::Write;

use super::csv::CsvBatch;
use super::{Csv, Output, PairSink, Sink};
use crate::context::Context;
use crate::error::Result;
use crate::jsonl::{Member, ObjectWriter, Value};
use crate::record::{FieldVisitor, Pair};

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

    fn finish(self, columns: &[&str], cx: &Context) -> Result<()> {
        match self {
            Self::JsonLines(output) | Self::Values(output) => output.finish(),
            Self::Csv(csv) => csv.finish(columns, cx),
        }
    }
}

impl PairSink for PairWriter<'_> {
    #[inline]
    fn push(&self, pair: &Pair, (lines, rows): &mut Self::Batch) -> Result<()> {
        match self {
            Self::JsonLines(_) => {
                let start = lines.len();
                let mut object = ObjectWriter::new(lines);
                pair.visit(&mut object).map(|()| object.end_line()).inspect_err(|_| lines.truncate(start))
            }
            Self::Values(_) => pair.measurement.map_or(Ok(()), |measured| Ok(writeln!(lines, "{}", measured.value)?)),
            Self::Csv(csv) => csv.push(pair, rows),
        }
    }
}

impl FieldVisitor for ObjectWriter<'_> {
    #[inline(always)]
    fn flat(&mut self, name: &'static str, value: Value) {
        value.write_json(self.plain_field(name));
    }

    fn passed(&mut self, member: &Member) {
        self.member(member);
    }

    fn nested(&mut self, name: &'static str, write_json: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        write_json(self.plain_field(name))
    }
}
