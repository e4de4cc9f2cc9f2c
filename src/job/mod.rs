//! What the commands do, as functions.
//!
//! Each job takes its settings, an [`Input`], a place for its results, and a [`Context`]. Jobs share
//! no state, so any number can run at once. Settings start from `default()`, which is what the
//! command does without flags.
//!
//! ```
//! use retold::job::{self, Context, Input, SearchSettings, sink};
//!
//! # fn main() -> retold::Result<()> {
//! let collection = Input::texts([
//!     ("release", "The electric ferry enters service on the northern crossing in April."),
//!     ("story", "An electric ferry enters service on the northern crossing, the council says."),
//!     ("other", "Wild bees visit rooftop gardens as often as parks."),
//! ]);
//! let mut settings = SearchSettings::default();
//! settings.measure = retold::Measure::Jaccard;
//!
//! let mut found = Vec::new();
//! let pairs = sink::for_each_pair(|pair| pair.ids().join(" ~ "), |ids| Ok(found.push(ids)));
//! job::search(settings, collection, None, pairs, &Context::default())?;
//! assert_eq!(found, ["release ~ story"]);
//! # Ok(())
//! # }
//! ```

mod align;
mod analysis;
mod build;
mod collection;
pub(crate) mod compare;
pub(crate) mod decontaminate;
pub(crate) mod dedup;
pub(crate) mod inspect;
#[cfg(feature = "sources")]
pub(crate) mod links;
mod positions;
mod report;
mod search;
pub(crate) mod stages;
#[cfg(feature = "sources")]
pub(crate) mod steno;

pub use align::{AlignSettings, align};
pub use analysis::AnalysisSettings;
pub use build::{BuildSettings, build};
pub use compare::{CompareSettings, Comparison, compare};
pub use decontaminate::{DecontaminateSettings, decontaminate};
pub use dedup::{CutUnit, DedupSettings, Keep, SpanSettings, cut_spans, dedup};
pub use positions::{PassageSettings, PhraseSettings, ReprintSettings, ReuseSettings, passages, phrases, reprints};
pub use report::{ReportSettings, report};
pub use search::{SearchSettings, search};
#[cfg(feature = "python")]
pub(crate) use {
    collection::Collection,
    positions::{passages_in, phrases_in},
    search::search_in,
};

pub use crate::analysis::recipe::Language;
pub use crate::context::{Context, Level, Progress};
pub use crate::io::input::Input;
pub use crate::io::sink::Output;
pub use crate::record::{Document, Pair, Passage, PassageKind, Verdict};

/// Where a job's pairs or verdicts go. The job finishes its sink if it succeeds.
pub mod sink {
    pub use crate::io::sink::{csv, for_each_pair, for_each_verdict, json_lines, kept_documents};
    pub use crate::report::html_report;
}
