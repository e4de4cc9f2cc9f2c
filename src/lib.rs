//! retold finds copied text, exactly, and shows where it came from.

mod align;
mod cli;
#[doc(hidden)]
pub mod command;
mod compare;
mod error;
mod index;
mod jsonl;
mod parallel;
mod progress;
mod recipe;
mod record;
mod report;
mod search;
mod source;
mod sys;
mod text;

pub use error::{Error, Result};
