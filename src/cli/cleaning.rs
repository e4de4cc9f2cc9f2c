//! The flags of the commands that write the documents worth keeping.

use std::path::{Path, PathBuf};

use super::{CommonFlags, FormatFlags, open_output};
use crate::error::{Error, Result};
use crate::input::{Input, files_in};
use crate::sink::{Destination, DocumentWriter, Shard, ShardWriter};
use crate::sys;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct CleaningFlags {
    /// Write a file in DIR for each input file, of the same name and format; DIR appears only if the run succeeds
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,

    /// Write the reason for each removal to FILE: a pair, with the document as its query
    #[arg(long, value_name = "FILE")]
    pub dropped: Option<PathBuf>,

    /// Put both original records in each pair of --dropped, as align and render-diff need
    #[arg(long, requires = "dropped")]
    pub with_docs: bool,

    /// Drop nothing; add "duplicate_of", the match's id or null, and "cluster", the kept document's position
    #[arg(long)]
    pub annotate: bool,

    #[command(flatten)]
    format: FormatFlags,
}

impl CleaningFlags {
    /// `files` are the operands of `input`, and `inputs` every file that the run reads.
    pub fn writer(
        &self,
        common: &CommonFlags,
        files: &[PathBuf],
        input: &mut Input,
        inputs: &[PathBuf],
    ) -> Result<DocumentWriter<'static>> {
        let output = match &self.out_dir {
            Some(_) if common.output.is_some() => return Err(Error::usage("give -o or --out-dir, not both")),
            Some(folder) => {
                let writer = ShardWriter::new(folder, shards(files)?, &mut input.options, self.annotate)?;
                Destination::Folder(Box::new(writer.into()))
            }
            None => Destination::File(common.output(inputs)?),
        };
        let reasons =
            self.dropped.as_ref().map(|path| self.second_output("--dropped", path, common, inputs)).transpose()?;
        Ok(DocumentWriter { output, annotate: self.annotate, reasons: reasons.map(|output| self.format.sink(output)) })
    }

    pub fn second_output(
        &self,
        flag: &str,
        path: &Path,
        common: &CommonFlags,
        inputs: &[PathBuf],
    ) -> Result<crate::sink::Output<'static>> {
        if self.out_dir.as_ref().is_some_and(|folder| path.starts_with(folder)) {
            return Err(Error::usage(format!("{flag} cannot be inside --out-dir, which appears only at the end")));
        }
        if self.out_dir.is_none() && sys::same_output(path, common.output.as_deref().unwrap_or("-".as_ref())) {
            return Err(Error::usage(format!("{flag} and the output are the same file; name two")));
        }
        open_output(Some(path), inputs)
    }
}

fn shards(operands: &[PathBuf]) -> Result<Vec<Shard>> {
    let mut shards = Vec::new();
    for operand in operands {
        if sys::is_standard(operand) || !operand.is_dir() && !operand.is_file() {
            return Err(Error::usage(format!(
                "--out-dir needs files or folders, and {} is neither",
                sys::display_name(operand)
            )));
        }
        let base = if operand.is_dir() { operand } else { operand.parent().unwrap_or(operand) };
        let shard = |(path, is_json): (PathBuf, bool)| Shard {
            name: path.strip_prefix(base).unwrap_or(&path).to_owned(),
            path,
            is_json,
        };
        shards.extend(files_in(operand).into_iter().map(shard));
    }
    Ok(shards)
}
