//! What every command shares: flags, messages, output and exit codes.

mod flags;
#[cfg(test)]
pub(crate) mod manual;
mod messages;
mod output;
mod run;
mod table;

pub(crate) use flags::{
    AnalysisFlags, CommonFlags, FormatFlags, MemoryFlags, ReadFlags, ShapeFlags, inputs_or_stdin, parse_threshold,
};
pub(crate) use messages::{count, figure, note, printable, report_documents, report_records, warn};
pub(crate) use output::Output;
pub(crate) use run::{Command, main};
