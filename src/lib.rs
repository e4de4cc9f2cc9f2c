//! retold finds copied text, exactly, and shows where it came from.
//!
//! Most people use it as commands for the shell: see the README. In a program, [`job`] runs what
//! those commands do. [`IndexBuilder`] and [`Index`] work a document at a time, on the same index files.
//!
//! ```
//! use retold::{Index, IndexBuilder, Measure};
//!
//! # fn main() -> retold::Result<()> {
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("docs.idx");
//! let mut builder = IndexBuilder::new("en", 3)?;
//! builder.add("ferry", "The electric ferry enters service on the northern crossing in April.")?;
//! builder.add("bees", "Wild bees visit rooftop gardens as often as parks.")?;
//! builder.write(&path)?;
//!
//! let mut index = Index::open(&path)?;
//! let matches = index.query("Electric ferries entered service today", Measure::Containment, 0.4)?;
//! assert_eq!(matches.len(), 1);
//! assert_eq!((matches[0].id.as_str(), matches[0].shared), ("ferry", 2));
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod align;
mod analysis;
mod backlog;
mod cli;
#[cfg(feature = "python")]
mod cluster;
#[doc(hidden)]
pub mod command;
mod compare;
mod context;
mod corpus;
mod error;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod index;
mod io;
pub mod job;
mod jsonl;
mod library;
mod parallel;
#[cfg(feature = "python")]
mod python;
mod record;
mod report;
mod retrieve;
mod sys;

pub use error::{Error, ErrorKind, Result};
pub use library::{Index, IndexBuilder, Match};
pub use retrieve::sets::Measure;
