//! From arguments to an exit code.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::{Arg, Args, FromArgMatches};
use clap_complete::Shell;
use parking_lot::Mutex;

use super::messages::Console;
use super::{CommonFlags, open_output, output};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::{FAILURE_FIELD, ObjectWriter};
use crate::sys::{self, CrashMessage};

const OUT_OF_MEMORY: &str = "aborted, most likely for lack of memory; try a smaller --memory, --max-record or -j";

/// A command's flags, and what it does with them.
pub(crate) trait Command: clap::Parser {
    /// Shell lines, each after a `#` line that explains it. They end `--help` and the man page,
    /// and a test runs those without a URL, in order, in a copy of `sample/`.
    const EXAMPLES: &str;
    /// Whether its output is JSON lines unless a flag says otherwise.
    const WRITES_JSON_LINES: bool;

    /// Whether a flag makes the output something other than JSON lines.
    fn is_reformatted(&self) -> bool {
        false
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()>;
}

/// All of a command's flags.
pub(super) fn definition<C: Command>() -> clap::Command {
    let completions = Arg::new("completions")
        .long("completions")
        .value_name("SHELL")
        .value_parser(clap::value_parser!(Shell))
        .exclusive(true)
        .help_heading(super::flags::GENERAL)
        .help("Print the completion script for a shell");
    let examples: String = C::EXAMPLES.trim().lines().map(|line| format!("\n  {line}")).collect();
    CommonFlags::augment_args(C::command())
        .version(env!("CARGO_PKG_VERSION"))
        .args_override_self(true)
        .max_term_width(100)
        .arg(completions)
        .after_help(format!("Examples:{examples}"))
}

pub(crate) fn main<C: Command>() -> ExitCode {
    let mut definition = definition::<C>();
    let console = Console::new(definition.get_name());
    let mut in_pipeline = C::WRITES_JSON_LINES && output::stdout_is_pipe();
    let parsed = definition.try_get_matches_from_mut(std::env::args_os()).and_then(|matches| {
        Ok(match matches.get_one::<Shell>("completions") {
            Some(&shell) => Err(shell),
            None => Ok((C::from_arg_matches(&matches)?, CommonFlags::from_arg_matches(&matches)?)),
        })
    });
    let outcome = match parsed {
        Ok(Ok((command, common))) => {
            in_pipeline &= common.output.as_deref().is_none_or(sys::is_stdout) && !command.is_reformatted();
            run(command, &common, &console, in_pipeline)
        }
        Ok(Err(shell)) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition, &console.command, &mut script);
            open_output(None, &[]).and_then(|output| output.write(&script))
        }
        Err(wrong) if wrong.use_stderr() => {
            let text = wrong.to_string();
            let text = text.strip_prefix("error: ").unwrap_or(&text);
            console.say_lines(text);
            let _ =
                io::stdout().write_all(&failure_line(&console, text.lines().next().unwrap_or_default(), in_pipeline));
            return ExitCode::from(2);
        }
        Err(help) => help.print().or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Ok(()),
            _ => Err(Error::io("cannot write standard output", error)),
        }),
    };
    match outcome {
        Err(error) if error.kind() != ErrorKind::ClosedPipe => {
            console.say(&error.to_string());
            let _ = io::stdout().write_all(&failure_line(&console, &error.to_string(), in_pipeline));
            ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Runs a command so that a panic, a lack of memory or a lost mapping ends as any other failure does.
fn run(command: impl Command, common: &CommonFlags, console: &Console, in_pipeline: bool) -> Result<()> {
    let [abort, bus_error] = [OUT_OF_MEMORY, &format!("an index: {}", sys::CHANGED_IN_USE)].map(|cause| CrashMessage {
        stderr: format!("{}: {cause}\n", console.command).into_bytes(),
        stdout: failure_line(console, cause, in_pipeline),
    });
    sys::exit_on_crash(abort, bus_error);
    // A panic in the reader of a damaged file is caught and reported there, so the hook prints nothing.
    static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    panic::set_hook(Box::new(|panic| PANICS.lock().push(panic.to_string())));

    let mut cx = console.attach(common.context(), common);
    cx.pdf_reader = std::env::current_exe().map_or(cx.pdf_reader, |program| program.with_file_name("ingest"));
    cx.is_timed = common.verbose;
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| command.run(common, cx.clone())));
    console.stop_progress();
    if cx.overlapped_time() > 0 {
        let [all, overlapped] = [sys::process_time(), cx.overlapped_time()].map(|time| time as f64 / 1e9);
        cx.verbose(format_args!("took {all:.3} CPU seconds, {:.3} of them serial", (all - overlapped).max(0.0)));
    }
    outcome.unwrap_or_else(|_| {
        let panics = PANICS.lock().join("; ").replace('\n', " ");
        Err(Error::new(format!("internal error; please report it ({panics})")))
    })
}

/// The line that makes the next command of a pipeline fail too. Outside of one it is empty.
fn failure_line(console: &Console, cause: &str, in_pipeline: bool) -> Vec<u8> {
    let mut line = Vec::new();
    if in_pipeline {
        ObjectWriter::new(&mut line).serialize(FAILURE_FIELD, &format!("{}: {cause}", console.command)).end_line();
    }
    line
}
