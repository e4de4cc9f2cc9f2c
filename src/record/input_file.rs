//! What is known of an input file before it is read.

use std::path::PathBuf;

use super::Partition;

/// A file that an operand stands for.
pub(crate) struct InputFile {
    pub path: PathBuf,
    /// Its path within its operand, or the name of an operand that is a file.
    pub name: PathBuf,
    pub is_in_folder: bool,
    pub is_json: bool,
    pub partition: Partition,
}
