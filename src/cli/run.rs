//! From arguments to an exit code.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};

use clap::{Arg, ArgMatches, Args, FromArgMatches};
use clap_complete::Shell;
use parking_lot::Mutex;

use super::messages::Console;
use super::{CommonFlags, OutputContent, open_output, output};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::{FAILURE_FIELD, ObjectWriter};
use crate::sys::{self, CrashMessage};

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;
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

/// How a command was started.
pub(super) struct Invocation {
    pub arguments: Vec<OsString>,
    /// The words that start `retold` again.
    pub itself: Vec<OsString>,
}

pub(super) fn completions_flag() -> Arg {
    Arg::new("completions")
        .long("completions")
        .value_name("SHELL")
        .value_parser(clap::value_parser!(Shell))
        .exclusive(true)
        .help_heading(super::flags::GENERAL)
        .help("Print the completion script for a shell")
}

/// All of a command's flags.
pub(crate) fn definition<C: Command>() -> clap::Command {
    let examples: String = C::EXAMPLES.trim().lines().map(|line| format!("\n  {line}")).collect();
    CommonFlags::augment_args(C::command())
        .version(env!("CARGO_PKG_VERSION"))
        .mut_args(may_repeat_switch)
        .max_term_width(100)
        .arg(completions_flag())
        .after_help(format!("Examples:{examples}"))
}

/// A switch that is given twice means the same. A second value of any other flag is refused, or the first would be lost.
fn may_repeat_switch(flag: Arg) -> Arg {
    let id = flag.get_id().clone();
    if flag.get_action().takes_values() { flag } else { flag.overrides_with(id) }
}

pub(super) fn main<C: Command>(Invocation { arguments, itself }: Invocation) -> u8 {
    let in_pipeline = C::WRITES_JSON_LINES && output::stdout_is_pipe();
    parse_and_run(
        definition::<C>(),
        arguments,
        in_pipeline,
        flags_of::<C>,
        |(command, common), console, in_pipeline| {
            *in_pipeline &= common.output.as_deref().is_none_or(sys::is_stdout) && !command.is_reformatted();
            run(command, &common, console, itself, *in_pipeline)
        },
    )
}

pub(super) fn flags_of<C: Command>(matches: &ArgMatches) -> Result<(C, CommonFlags), clap::Error> {
    let mut common = CommonFlags::from_arg_matches(matches)?;
    common.scratch_folder = matches.try_get_one("temp_dir").ok().flatten().cloned();
    Ok((C::from_arg_matches(matches)?, common))
}

/// For a program that has only help and completions to give.
pub(super) fn describe(definition: clap::Command, arguments: Vec<OsString>) -> u8 {
    parse_and_run(definition, arguments, false, |_| Ok(()), |(), _, _| Err(Error::usage("name a command; see --help")))
}

fn parse_and_run<T>(
    mut definition: clap::Command,
    arguments: Vec<OsString>,
    mut in_pipeline: bool,
    parse: impl FnOnce(&ArgMatches) -> Result<T, clap::Error>,
    run: impl FnOnce(T, &Console, &mut bool) -> Result<()>,
) -> u8 {
    let console = Console::new(definition.get_name());
    let parsed = definition.try_get_matches_from_mut(arguments).and_then(|matches| {
        Ok(match matches.get_one::<Shell>("completions") {
            Some(&shell) => Err(shell),
            None => Ok(parse(&matches)?),
        })
    });
    let outcome = match parsed {
        Ok(Ok(flags)) => run(flags, &console, &mut in_pipeline),
        Ok(Err(shell)) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition, &console.command, &mut script);
            open_output(None, OutputContent::Lines, &[]).and_then(|output| output.write(&script))
        }
        Err(bare) if bare.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            let _ = bare.print();
            return WRONG_USAGE;
        }
        Err(wrong) if wrong.use_stderr() => {
            let text = wrong.to_string();
            let text = text.strip_prefix("error: ").unwrap_or(&text);
            console.say_lines(text);
            let _ =
                io::stdout().write_all(&failure_line(&console, text.lines().next().unwrap_or_default(), in_pipeline));
            return WRONG_USAGE;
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
            if error.kind() == ErrorKind::Usage { WRONG_USAGE } else { FAILURE }
        }
        _ => 0,
    }
}

/// Runs a command so that a panic, a lack of memory or a lost mapping ends as any other failure does.
fn run(
    command: impl Command,
    common: &CommonFlags,
    console: &Console,
    itself: Vec<OsString>,
    in_pipeline: bool,
) -> Result<()> {
    let [abort, bus_error] = [OUT_OF_MEMORY, &format!("an index: {}", sys::CHANGED_IN_USE)].map(|cause| CrashMessage {
        stderr: format!("{}: {cause}\n", console.command).into_bytes(),
        stdout: failure_line(console, cause, in_pipeline),
    });
    sys::exit_on_crash(abort, bus_error);
    sys::remove_temp_names_on_signal();
    // Tables and readers make their temporary files without a `Context`. A process runs one command, so this is set once.
    let _ = common.scratch_folder.as_deref().map(tempfile::env::override_temp_dir);
    // A panic in the reader of a damaged file is caught and reported there, so the hook prints nothing.
    static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    panic::set_hook(Box::new(|panic| PANICS.lock().push(panic.to_string())));

    let mut cx = console.attach(common.context().with_program(itself), common);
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
