//! Tells files of JSON lines, which are read in place, from whatever else `ingest` reads.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Operand, RowSource};
use crate::io::source::{Part, SourceList};
use crate::jsonl;
use crate::sys::{self, Stream};

const HEAD_BYTES: u64 = 4096;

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

/// JSON lines under any name are read as such, but a text in a folder may start with a brace too.
pub(super) fn is_json_lines(path: &Path, in_folder: bool) -> bool {
    let says_json = SourceList::names_json(path);
    if says_json == Some(true) || says_json == Some(false) && in_folder {
        return says_json == Some(true);
    }
    let mut head = Vec::new();
    if let Ok(Ok(input)) = Stream::open(path).map(jsonl::decoded) {
        // What is wrong with a file is for its reader to say.
        let _ = input.take(HEAD_BYTES).read_to_end(&mut head);
    }
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    let marks: Vec<u8> = head.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(2).collect();
    match marks[..] {
        [b'{', b'"'] | [b'[', b'{'] => true,
        _ if in_folder => false,
        [b'{', b'\\'] => false,
        [] | [b'{', ..] | [b'[', b']'] => true,
        // Its first line may be a bad record, for `--skip-bad`.
        _ => jsonl::has_advice_for(head) || says_json.is_none() && memchr::memmem::find(head, b"\n{\"").is_some(),
    }
}
