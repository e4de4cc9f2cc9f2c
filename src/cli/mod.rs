//! What every command shares: flags, messages, output and exit codes.

mod flags;
#[cfg(test)]
pub(crate) mod manual;
mod matching;
mod messages;
mod operands;
mod output;
mod run;
mod table;

pub(crate) use flags::{
    AnalysisFlags, CommonFlags, FormatFlags, MemoryFlags, ReadFlags, ShapeFlags, check_inputs, inputs_or_stdin,
    parse_threshold, read_stop_list, stdin_at_most_once,
};
pub(crate) use matching::{BoilerplateFlags, MeasureFlag, warn_of_short_items};
pub(crate) use messages::{count, figure, note, report_documents, report_records, warn};
pub(crate) use operands::{Loader, Operand, open_index};
pub(crate) use output::Output;
pub(crate) use run::{Command, main};
