//! A command's short name is a tiny program that becomes the `retold` beside it, so the code is installed once.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

const NAME: &str = env!("CARGO_BIN_NAME");

pub fn run() -> ExitCode {
    let error = match std::env::current_exe() {
        Ok(own) => Command::new(own.with_file_name("retold")).arg0(NAME).args(std::env::args_os().skip(1)).exec(),
        Err(error) => error,
    };
    let _ = writeln!(io::stderr(), "{NAME}: cannot run `retold`, which must be in the same folder: {error}");
    ExitCode::FAILURE
}
