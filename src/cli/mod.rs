//! What every command shares: flags, messages, output and exit codes.

mod alignment;
mod cleaning;
mod comparison;
#[cfg(feature = "python")]
pub(crate) mod embedded;
mod flags;
#[cfg(test)]
pub(crate) mod manual;
mod matching;
mod messages;
mod output;
mod reuse;
mod run;
#[cfg(feature = "sources")]
mod sources;
mod suite;

pub(crate) use alignment::AlignFlags;
pub(crate) use cleaning::CleaningFlags;
pub(crate) use comparison::ComparisonFlags;
pub(crate) use flags::*;
pub(crate) use matching::{BoilerplateFlags, FilterFlags, MeasureFlag, query_files};
pub(crate) use output::{OutputContent, open_output};
pub(crate) use reuse::ReuseFlags;
pub(crate) use run::Command;
#[cfg(feature = "sources")]
pub(crate) use sources::SourceFlags;
pub(crate) use suite::{CommandEntry, dispatch};
#[cfg(test)]
pub(crate) use {manual::check_generated, run::definition};
