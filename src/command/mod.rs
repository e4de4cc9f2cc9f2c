//! The commands, a file each: flags, and how they map to a job.

pub(crate) mod align;
mod cosine;
pub(crate) mod decontaminate;
pub(crate) mod dedup;
#[cfg(feature = "sources")]
mod extract_links;
pub(crate) mod index_build;
mod index_info;
#[cfg(feature = "sources")]
mod ingest;
#[cfg(test)]
mod keywords;
mod ncd;
mod ngrams;
mod normalise;
pub(crate) mod passages;
pub(crate) mod phrases;
pub(crate) mod query;
pub(crate) mod render_diff;
pub(crate) mod reprints;
#[cfg(feature = "sources")]
mod steno_similar;

use std::ffi::OsString;
use std::process::ExitCode;

use crate::cli::CommandEntry;

macro_rules! commands {
    ($($job:literal: [$($(#[$condition:meta])* $name:ident,)*],)*) => {
        const COMMANDS: &[CommandEntry] = &[$($($(#[$condition])* CommandEntry::of::<$name::Args>(stringify!($name), $job),)*)*];

        #[cfg(test)]
        mod man_page {
            $($(
                $(#[$condition])*
                #[test]
                fn $name() {
                    crate::cli::manual::check::<super::$name::Args>();
                }
            )*)*
        }
    };
}

commands! {
    "Find copied passages": [passages, reprints, phrases, align,],
    "Clean a dataset": [dedup, decontaminate,],
    "Compare whole documents": [query, index_build, index_info, cosine, ncd,],
    "Show what was found": [render_diff, #[cfg(feature = "sources")] steno_similar,],
    "Prepare documents": [
        #[cfg(feature = "sources")] ingest,
        #[cfg(feature = "sources")] extract_links,
        normalise,
        ngrams,
    ],
}

/// Runs the `retold` program. This is no stable interface.
pub fn retold() -> ExitCode {
    run(std::env::args_os().collect(), installed()).into()
}

/// The same, for a program that the words of `itself` start again.
pub(crate) fn run(arguments: Vec<OsString>, itself: Vec<OsString>) -> u8 {
    crate::cli::dispatch(COMMANDS, arguments, itself)
}

/// Not the program's own path: that may be a link, whose name would choose a command.
fn installed() -> Vec<OsString> {
    vec![std::env::current_exe().unwrap_or_default().with_file_name("retold").into()]
}
