//! A command's flags, for a caller that runs the job itself.

use std::ffi::OsString;

use clap::ArgMatches;

use super::run::{definition, flags_of};
use super::{Command, CommonFlags};
use crate::error::{Error, Result};

pub(crate) fn parse<C: Command>(words: impl IntoIterator<Item = OsString>) -> Result<(C, CommonFlags)> {
    matches::<C>(words).and_then(|matches| flags_of(&matches).map_err(usage_error))
}

/// The flags that `words` give, by their long names, with their values. Operands have the name "".
pub(crate) fn given_flags<C: Command>(words: Vec<OsString>) -> Result<Vec<(String, Vec<OsString>)>> {
    let (matches, mut definition) = (matches::<C>(words)?, definition::<C>());
    definition.build();
    let given = definition.get_arguments().filter_map(|flag| {
        let id = flag.get_id().as_str();
        let values = matches.try_get_raw(id).ok()??.map(Into::into).filter(|_| flag.get_action().takes_values());
        let is_given = matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine);
        is_given.then(|| (flag.get_long().unwrap_or_default().to_owned(), values.collect()))
    });
    Ok(given.collect())
}

fn matches<C: Command>(words: impl IntoIterator<Item = OsString>) -> Result<ArgMatches> {
    definition::<C>().no_binary_name(true).try_get_matches_from(words).map_err(usage_error)
}

/// The first paragraph of clap's message, on one line.
fn usage_error(wrong: clap::Error) -> Error {
    let text = wrong.to_string();
    let cause = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    Error::usage(cause.map(str::trim).collect::<Vec<_>>().join(" "))
}
