//! Finds benchmark items in documents.
//!
//! `question` takes shared instructions and embedded choices off each question. `patterns` turns each item into the
//! texts that would give it away, and puts runs of their words into a `table`. `scan` looks every run of a document
//! up there, and `verify` and `support` decide whether a pattern stands at the places that were hit. `reworded`
//! finds the questions that a document has in other words.

mod item;
mod patterns;
mod question;
mod reworded;
mod runs;
mod scan;
mod support;
mod table;
mod templates;
mod verify;

pub(crate) use item::Item;
pub(crate) use patterns::Items;
pub(crate) use scan::{Leak, LeakedPart, Scanner};
