//! Decides for every document whether it repeats one that is kept, or one in an index.

mod against;
mod among;
mod candidates;
mod cutter;
mod hold;
mod identity;
mod known;
mod order;
mod settings;
mod span_sources;
mod spans;
mod state;

use super::{Context, Input, Pair};
use crate::error::Result;
use crate::io::sink::VerdictSink;
pub(crate) use among::sweep;
pub use cutter::CutUnit;
pub(crate) use identity::Identity;
pub use order::Keep;
pub(crate) use order::KeepBy;
pub use settings::DedupSettings;
pub(crate) use settings::Outcome;
pub(crate) use spans::{Earlier, cut_spans_after};
pub use spans::{SpanSettings, cut_spans};
use state::State;
#[cfg(feature = "python")]
pub(crate) use {
    identity::{Reasons, identical},
    order::Merit,
    spans::RunReader,
};

/// Gives `sink` a verdict on every document, in input order, as `dedup` decides them.
pub fn dedup(mut settings: DedupSettings, mut input: Input, sink: impl VerdictSink, cx: &Context) -> Result<()> {
    settings.analysis.is_for_dedup = true;
    let (scoring, annotate) = (settings.scoring()?, settings.annotate);
    let open_state = |path| State::open(path, &settings.analysis, false, &mut input, cx);
    let mut state = settings.state.as_deref().map(open_state).transpose()?;
    let outcome = match settings.against.take() {
        Some(against) => against::indexes(settings, scoring, against, input, &sink, cx)?,
        None => among::themselves(settings, scoring, state.as_mut(), input, &sink, &cx.within_budget())?,
    };
    State::publish_with(state, sink.prepare([Pair::COLUMNS, Pair::NGRAM_COLUMNS].as_flattened(), cx)?)?;
    outcome.report(annotate, cx);
    Ok(())
}
