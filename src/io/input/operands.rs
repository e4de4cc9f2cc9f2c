//! Tells files of JSON lines, which are read in place, from whatever else `ingest` reads.

use std::path::PathBuf;

use super::{Operand, RowSource};
use crate::io::source::{Part, SourceList, is_json_lines};
use crate::sys;

/// The same operands, with folders opened and each stretch of other formats as one source of rows.
pub(super) fn in_any_format(operands: Vec<Operand>) -> Vec<Operand> {
    let (mut all, mut paths) = (Vec::new(), Vec::<PathBuf>::new());
    for operand in operands.into_iter().map(Some).chain([None]) {
        match operand {
            Some(Operand::Path(path)) if !sys::is_standard(&path) && (path.is_file() || path.is_dir()) => {
                paths.push(path)
            }
            other => {
                let parts = SourceList::new(&std::mem::take(&mut paths)).split(is_json_lines);
                all.extend(parts.into_iter().map(|part| match part {
                    Part::Taken(path, partition) if partition.0.is_empty() => Operand::Path(path),
                    Part::Taken(path, partition) => Operand::InPartition(path, partition),
                    Part::Rest(sources) => Operand::Rows(RowSource::of(*sources)),
                }));
                all.extend(other);
            }
        }
    }
    all
}
