//! The commands, a file each: flags, and how they map to a job. The files in `bin/` call these entry points.

mod align;
mod cosine;
mod decontaminate;
mod dedup;
#[cfg(feature = "sources")]
mod extract_links;
mod index_build;
mod index_info;
#[cfg(feature = "sources")]
mod ingest;
mod ncd;
mod ngrams;
mod normalise;
mod passages;
mod query;
mod render_diff;
mod reprints;
#[cfg(feature = "sources")]
mod steno_similar;

macro_rules! commands {
    ($($(#[$condition:meta])* $name:ident,)*) => {
        $(
            $(#[$condition])*
            #[doc = concat!("Runs `", stringify!($name), "`. This is no stable interface.")]
            pub fn $name() -> std::process::ExitCode {
                crate::cli::main::<$name::Args>()
            }
        )*

        #[cfg(test)]
        mod man_page {
            $(
                $(#[$condition])*
                #[test]
                fn $name() {
                    crate::cli::manual::check::<super::$name::Args>();
                }
            )*
        }
    };
}

commands! {
    align,
    cosine,
    decontaminate,
    dedup,
    #[cfg(feature = "sources")]
    extract_links,
    index_build,
    index_info,
    #[cfg(feature = "sources")]
    ingest,
    ncd,
    ngrams,
    normalise,
    passages,
    query,
    render_diff,
    reprints,
    #[cfg(feature = "sources")]
    steno_similar,
}
