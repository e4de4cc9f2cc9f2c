//! The one analyser: from text to words, stems and n-grams.

mod analyser;
mod arena;
mod cache;
mod dehyphenate;
mod fold;
mod key;
mod language;
mod look_alike;
mod markup;
mod ngram;
mod offsets;
mod operators;
mod printable;
pub(crate) mod recipe;
mod rewrite;
mod rolling;
mod rules;
mod runs;
mod sentence;
mod spelling;
mod stem;
mod stem_log;
mod stop_list;
mod tokens;

pub(crate) use analyser::{Analyser, Word};
pub(crate) use language::LanguageSample;
pub(crate) use look_alike::has_look_alikes;
pub(crate) use markup::WithoutMarkup;
pub(crate) use ngram::{Distinct, Tokens, chain_in_place, hash_joined, hash_text};
pub(crate) use offsets::Offsets;
pub(crate) use printable::{printable_line, push_printable};
pub(crate) use rolling::{extended_run_hash, run_hash, run_hashes};
pub(crate) use sentence::{SENTENCE_MARKS, SentenceBreak, is_abbreviation};
pub(crate) use stem_log::StemLogs;
pub(crate) use stop_list::StopList;
pub(crate) use tokens::{Letters, Token, TokenText, Tokeniser};
