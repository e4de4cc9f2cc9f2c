//! What `dedup` is asked to do, and what came of it.

use std::path::PathBuf;

use super::identity::Identity;
use super::order::{Keep, KeepBy};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::io::input::Input;
use crate::job::AnalysisSettings;
use crate::retrieve::sets::{MaxDf, Measure, Scoring};

/// The settings of [`dedup`](super::dedup).
#[non_exhaustive]
pub struct DedupSettings {
    /// How text becomes n-grams. The default is 5-grams of plain words and operators.
    pub analysis: AnalysisSettings,
    /// How a pair is scored. [`Measure::Reverse`] needs `against`.
    pub measure: Measure,
    /// The lowest score that makes a duplicate, from 0 to 1.
    pub threshold: f64,
    /// Which of several copies to keep.
    pub keep: Keep,
    /// Indexes or documents. What matches them is a duplicate, and the input is not compared with itself.
    pub against: Option<Input>,
    /// Documents whose n-grams count on neither side of a score.
    pub ignore: Option<Input>,
    /// A field whose highest or lowest value decides which copy is kept. It takes precedence over `keep`.
    pub(crate) keep_by: Option<KeepBy>,
    /// If present, two documents are duplicates only if their texts, or the named fields, are identical.
    pub(crate) identity: Option<Identity>,
    /// An index of the documents that earlier runs have kept.
    pub(crate) state: Option<PathBuf>,
    pub(crate) max_df: Option<MaxDf>,
    pub(crate) min_shared: u32,
    pub(crate) with_docs: bool,
    /// Whether the closing note calls duplicates marked, and not dropped.
    pub(crate) annotate: bool,
}

impl Default for DedupSettings {
    fn default() -> Self {
        Self {
            analysis: AnalysisSettings::default(),
            measure: Measure::Jaccard,
            threshold: 0.8,
            keep: Keep::First,
            against: None,
            ignore: None,
            keep_by: None,
            identity: None,
            state: None,
            max_df: None,
            min_shared: 1,
            with_docs: false,
            annotate: false,
        }
    }
}

/// How many records were read, and what became of those that were documents.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Outcome {
    pub read: u64,
    pub kept: u64,
    pub duplicates: u64,
}

impl Outcome {
    pub fn report(&self, annotate: bool, cx: &Context) {
        let (Self { read, kept, duplicates }, fate) = (self, if annotate { "marked" } else { "dropped" });
        cx.note(format_args!("read {read} = kept {kept} + {fate} {duplicates} + skipped {}", read - kept - duplicates));
    }
}

impl DedupSettings {
    pub(crate) fn scoring(&self) -> Result<Scoring> {
        if self.measure == Measure::Reverse && self.against.is_none() {
            return Err(Error::usage(
                "--measure reverse needs --against; to drop what is inside a kept document, use containment",
            ));
        }
        Scoring::new(self.measure, self.threshold, self.min_shared)
    }
}
