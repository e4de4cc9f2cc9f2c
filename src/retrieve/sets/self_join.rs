//! Compares every document of a collection with the others.

use super::join::{Join, QUERIES_PER_TASK};
use super::pairs::SelectorBuffers;
use super::{Overlaps, PairSelector};
use crate::context::Context;
use crate::corpus::CorpusCursor;
use crate::error::Result;
use crate::index::Doc;
use crate::io::sink::PairSink;
use crate::parallel::{self, emit_if_full};

/// Searches a collection with each of its own documents in turn, and writes to `sink` the pairs that `selector` lets
/// through. `overlaps` has the collection's posting lists.
pub(crate) fn self_join(
    overlaps: &Overlaps,
    selector: &PairSelector,
    sink: &impl PairSink,
    cx: &Context,
) -> Result<()> {
    let (corpus, scoring, filter) = (selector.corpus, selector.scoring, &selector.judge.filter);
    let mut join = Join::new(overlaps, 0..overlaps.sizes.len() as Doc, scoring);
    (join.later_only, join.best) = (scoring.measure.gives_once(filter), filter.best_by_score());
    join.for_each_wave(cx, |wave| {
        parallel::ordered(
            cx,
            parallel::ranges(wave.turns.clone(), QUERIES_PER_TASK),
            || (join.searcher(wave, cx), CorpusCursor::default(), SelectorBuffers::default()),
            |(searcher, cursor, buffers), turns, emit| {
                cx.advance(turns.len())?;
                let mut batch = Default::default();
                for turn in turns {
                    let doc = join.queue[turn];
                    let found = searcher.search(turn, &|other| other != doc)?;
                    if !found.hits.is_empty() {
                        let query = corpus.side(doc, selector.needs_documents().then_some(cursor))?;
                        selector.select(query, found, buffers, |pair| {
                            sink.push(pair, &mut batch).and_then(|()| emit_if_full(&mut batch, emit))
                        })?;
                    }
                }
                emit(batch)
            },
            |batch| corpus.check_unchanged().and_then(|()| sink.write(batch)),
        )
    })
}
