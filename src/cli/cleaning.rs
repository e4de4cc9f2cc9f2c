//! The flags of the commands that write the documents worth keeping.

use std::path::{Path, PathBuf};

use super::{CommonFlags, FormatFlags};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::io::input::{Input, files_in};
use crate::io::sink::{Destination, DocumentWriter, ShardSettings, ShardWriter};
use crate::record::InputFile;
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

/// An output of a cleaning command besides its documents, with the flag that names it.
pub(crate) type OtherOutput<'a> = (&'static str, Option<&'a Path>);

impl CleaningFlags {
    /// Opens the outputs for documents and reasons, and runs `job` with them.
    ///
    /// `files` are the operands of `input`, and `inputs` every file that the run reads. `own` is the command's own
    /// further output, which `job` opens.
    pub fn run(
        &self,
        common: &CommonFlags,
        (mut input, files): (Input, &[PathBuf]),
        inputs: &[PathBuf],
        own: OtherOutput,
        cx: &Context,
        job: impl FnOnce(Input, DocumentWriter<'static>) -> Result<()>,
    ) -> Result<()> {
        let others = [("--dropped", self.dropped.as_deref()), own];
        self.check_distinct(common, &others)?;
        let output = match &self.out_dir {
            Some(_) if input.options.name_fields.is_some() => {
                return Err(Error::usage("--out-dir gives shards back with their own fields; leave out --name-fields"));
            }
            Some(folder) => {
                let settings =
                    ShardSettings { annotate: self.annotate, may_repeat: own.0 == "--state" && own.1.is_some() };
                let writer = ShardWriter::new(folder, shards(files)?, &mut input.options, settings, cx)?;
                Destination::Folder(Box::new(writer.into()))
            }
            None => Destination::File(common.output(inputs)?),
        };
        let reasons = self.dropped.as_deref().map(|path| self.format.sink(Some(path), inputs)).transpose()?;
        job(input, DocumentWriter { output, annotate: self.annotate, reasons }).map_err(|error| {
            // With a second output to finish, a closed pipe is no longer a harmless early end.
            match others.iter().find(|(_, path)| path.is_some() && error.kind() == ErrorKind::ClosedPipe) {
                Some((flag, _)) => error.with_kind(ErrorKind::Io).at(format_args!("{flag} is unfinished")),
                None => error,
            }
        })
    }

    /// Fails if two outputs would end up in one place.
    fn check_distinct(&self, common: &CommonFlags, others: &[OtherOutput]) -> Result<()> {
        let main = match (&self.out_dir, &common.output) {
            (Some(_), Some(_)) => return Err(Error::usage("give -o or --out-dir, not both")),
            (folder, file) => folder.as_deref().or(file.as_deref()).unwrap_or("-".as_ref()),
        };
        let mut earlier = vec![("the output", main)];
        for (flag, path) in others.iter().filter_map(|&(flag, path)| Some((flag, path?))) {
            if let Some((other, _)) = earlier.iter().find(|(_, other)| sys::same_output(path, other)) {
                return Err(Error::usage(format!("{flag} and {other} are the same file; name two")));
            }
            if self.out_dir.is_some() && path.ancestors().any(|above| above == main || sys::same_output(above, main)) {
                return Err(Error::usage(format!("{flag} cannot be inside --out-dir, which appears only at the end")));
            }
            earlier.push((flag, path));
        }
        Ok(())
    }
}

fn shards(operands: &[PathBuf]) -> Result<Vec<InputFile>> {
    if let Some(other) = operands.iter().find(|path| sys::is_standard(path) || !path.is_dir() && !path.is_file()) {
        let name = sys::display_name(other);
        return Err(Error::usage(format!("--out-dir needs files or folders, and {name} is neither")));
    }
    // Reading reports what cannot be listed.
    Ok(operands.iter().flat_map(|operand| files_in(operand)).flatten().collect())
}
