//! From arguments to an exit code.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{Arg, ArgMatches};
use clap_complete::Shell;

use super::{CommonFlags, Output, messages, output};
use crate::error::{Error, Kind, Result};
use crate::jsonl::{FAILURE_FIELD, ObjectWriter};

/// A command's flags, and what it does with them.
pub(crate) trait Command: clap::Parser {
    /// Shell lines, each after a `#` line that explains it. They end `--help` and the man page,
    /// and a test runs those without a URL, in order, in a copy of `sample/`.
    const EXAMPLES: &str;
    /// Whether its output is JSON lines unless a flag says otherwise.
    const WRITES_JSON_LINES: bool;
    /// Whether `--format` concerns a side file, and not the output.
    const FORMATS_SIDE_FILE: bool = false;

    fn common(&self) -> &CommonFlags;

    fn run(self) -> Result<()>;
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
    C::command()
        .version(env!("CARGO_PKG_VERSION"))
        .args_override_self(true)
        .max_term_width(100)
        .arg(completions)
        .after_help(format!("Examples:{examples}"))
}

pub(crate) fn main<C: Command>() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let definition = definition::<C>();
    let name = definition.get_name().to_owned();
    messages::set_name(&name);
    let result = catch_unwind(AssertUnwindSafe(|| run::<C>(definition, &arguments)));
    messages::stop_progress();
    let error = match result.unwrap_or_else(|_| Err(Error::new("internal error; please report it"))) {
        Err(error) if error.kind() != Kind::ClosedPipe => error,
        _ => return ExitCode::SUCCESS,
    };
    messages::fail(&error);
    if C::WRITES_JSON_LINES && !redirects_or_reformats::<C>(&arguments) && output::stdout_is_pipe() {
        let message = error.to_string();
        let cause = if error.kind() == Kind::Usage { message.lines().next().unwrap_or_default() } else { &message };
        let mut line = Vec::new();
        ObjectWriter::new(&mut line).value(FAILURE_FIELD, &format!("{name}: {cause}")).end_line();
        let _ = io::stdout().write_all(&line);
    }
    ExitCode::from(if error.kind() == Kind::Usage { 2 } else { 1 })
}

fn run<C: Command>(mut definition: clap::Command, arguments: &[OsString]) -> Result<()> {
    let matches = match definition.try_get_matches_from_mut(arguments) {
        Ok(matches) => matches,
        Err(wrong) if wrong.use_stderr() => return Err(usage(&wrong)),
        Err(help) => return help.print().map_err(output::stdout_error),
    };
    if let Some(script) = completions(&mut definition, &matches) {
        return Output::open(None, &[])?.write(&script);
    }
    let command = C::from_arg_matches(&matches).map_err(|wrong| usage(&wrong))?;
    messages::start(command.common());
    command.run()
}

fn completions(definition: &mut clap::Command, matches: &ArgMatches) -> Option<Vec<u8>> {
    let (shell, name) = (matches.get_one::<Shell>("completions")?, definition.get_name().to_owned());
    let mut script = Vec::new();
    clap_complete::generate(*shell, definition, name, &mut script);
    Some(script)
}

fn usage(wrong: &clap::Error) -> Error {
    let text = wrong.to_string();
    Error::usage(text.strip_prefix("error: ").unwrap_or(&text).trim_end())
}

/// Whether the arguments send the output elsewhere or make it something other than JSON lines.
/// They are read by hand, since this must also work when they do not parse.
fn redirects_or_reformats<C: Command>(arguments: &[OsString]) -> bool {
    let words: Vec<_> = arguments.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    words.iter().take_while(|word| *word != "--").enumerate().any(|(at, word)| {
        let value_of = |rest: &str| match rest {
            "" => words.get(at + 1).map(ToString::to_string),
            attached => Some(attached.trim_start_matches('=').to_owned()),
        };
        let short_output = || word.strip_prefix('-')?.trim_start_matches(['q', 'v']).strip_prefix('o');
        let output = word.strip_prefix("--output").or_else(short_output).and_then(value_of);
        let format = word.strip_prefix("--format").and_then(value_of).filter(|_| !C::FORMATS_SIDE_FILE);
        output.is_some_and(|path| path != "-" && path != "/dev/stdout")
            || format.is_some_and(|format| format == "csv" || format == "tsv")
            || word == "--value"
            || word == "--plain"
    })
}
