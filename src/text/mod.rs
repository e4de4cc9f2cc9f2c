//! The one analyser: from text to words, stems and n-grams.

mod analyser;
mod cache;
mod dehyphenate;
mod fold;
mod journal;
mod key;
mod meaning;
mod ngram;
mod printable;
mod rules;
mod runs;
mod stem;
mod stop_list;

pub(crate) use analyser::{Analyser, Word};
pub(crate) use ngram::{Distinct, Tokens, chain_in_place, hash_joined, hash_text};
pub(crate) use printable::push_printable;
pub(crate) use stop_list::StopList;
