//! Opens a command's output: standard output, or the file of `-o`.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::sink::Output;
use crate::sys;

/// Opens `path`, or else standard output, unless it is one of `inputs`.
pub(crate) fn open_output(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Output<'static>> {
    if let Some(path) = path.filter(|path| !sys::is_stdout(path)) {
        return refuse_inputs(path.metadata().ok(), inputs).and_then(|()| Output::file(path));
    }
    let file = stdout().map_err(|error| Error::io("cannot write standard output", error))?;
    sys::widen_pipe(&file);
    refuse_inputs(file.metadata().ok(), inputs)?;
    Ok(Output::named("standard output", UnbufferedStdout(file)))
}

struct UnbufferedStdout(File);

impl Write for UnbufferedStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A crash on another thread waits for this lock, so that it cuts no line in two.
        let _lock = io::stdout().lock();
        self.0.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn refuse_inputs(output: Option<Metadata>, inputs: &[PathBuf]) -> Result<()> {
    let Some(output) = output.filter(Metadata::is_file) else { return Ok(()) };
    let same = |input: Metadata| (input.dev(), input.ino()) == (output.dev(), output.ino());
    #[cfg(feature = "sources")]
    let inputs = crate::source::SourceList::new(inputs).files();
    match inputs.iter().find(|input| sys::metadata(input).is_ok_and(same)) {
        Some(input) => Err(Error::usage(format!(
            "{} is both an input and the output; write to another file",
            sys::display_name(input)
        ))),
        None => Ok(()),
    }
}

fn stdout() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

pub(super) fn stdout_is_pipe() -> bool {
    stdout().and_then(|file| file.metadata()).is_ok_and(|metadata| sys::is_pipe(&metadata))
}
