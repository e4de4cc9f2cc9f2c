//! The `retold` program, which runs any of the commands.

use std::ffi::OsString;
use std::path::Path;

use super::run::{self, Command, Invocation};

const ABOUT: &str = "Find copied text, exactly, and show where it came from";
const EXAMPLE: &str = "
Each has --help. For example:
  retold passages --self essays/ --with-docs | retold render-diff > report.html
  retold dedup -l none docs.jsonl > unique.jsonl";

pub(crate) struct CommandEntry {
    module: &'static str,
    /// Its heading in the help.
    job: &'static str,
    definition: fn() -> clap::Command,
    main: fn(Invocation) -> u8,
}

impl CommandEntry {
    pub const fn of<C: Command>(module: &'static str, job: &'static str) -> Self {
        Self { module, job, definition: run::definition::<C>, main: run::main::<C> }
    }

    pub fn run(&self, arguments: Vec<OsString>, itself: Vec<OsString>) -> u8 {
        (self.main)(Invocation { arguments, itself })
    }
}

/// The command is the name that the program was started by, or else its first argument.
pub(crate) fn dispatch(commands: &[CommandEntry], mut arguments: Vec<OsString>, itself: Vec<OsString>) -> u8 {
    let named = |word: &OsString| {
        let name = Path::new(word).file_name()?;
        commands.iter().find(|entry| *entry.module.replace('_', "-") == *name)
    };
    if let Some(entry) = arguments.first().and_then(named) {
        return entry.run(arguments, itself);
    }
    match arguments.get(1).filter(|word| !word.as_encoded_bytes().contains(&b'/')).and_then(named) {
        Some(entry) => {
            // The help then shows the command as it was typed.
            arguments.splice(..2, [format!("retold {}", arguments[1].display()).into()]);
            entry.run(arguments, itself)
        }
        None => run::describe(definition(commands), arguments),
    }
}

fn definition(commands: &[CommandEntry]) -> clap::Command {
    let (mut suite, mut listing) = (clap::Command::new("retold"), String::new());
    for job in commands.chunk_by(|a, b| a.job == b.job) {
        listing += &format!("\n{}:\n", job[0].job);
        for command in job.iter().map(|entry| (entry.definition)()) {
            listing += &format!("  {:15}{}\n", command.get_name(), command.get_about().unwrap_or_default());
            suite = suite.subcommand(command);
        }
    }
    suite.version(env!("CARGO_PKG_VERSION")).arg(run::completions_flag()).arg_required_else_help(true).help_template(
        format!("{ABOUT}\n\nUsage: retold COMMAND [ARGUMENT]...\n{listing}\nOptions:\n{{options}}\n{EXAMPLE}"),
    )
}
