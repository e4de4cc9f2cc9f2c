//! Greedy deduplication: goes through the documents in order, and keeps each document unless it matches a document that
//! is kept already.
//!
//! Each kept document searches for its later copies, and a dropped document searches for nothing. So similarity never
//! chains, and a flood of copies costs one search. To run in parallel, threads search speculatively and skip the
//! documents that seem to be dropped. The verdicts are then made in order, and a wrongly skipped search is made up for
//! there.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::join::{Join, JoinSearcher, QUERIES_PER_TASK};
use super::{Hit, Overlaps, Scoring};
use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::parallel::{self, emit_if_full};

/// How a record matches another: the number of the matched record's lowest-scoring part (field or message), and the
/// number of n-grams that this part shares with its counterpart. A plain text is one part.
type PartOverlap = (Doc, u32);

/// The result of one thread's task in `dedup`. The first list has, for each document that was to search, its place in
/// the queue and the number of copies that it found, or None if its search was skipped. The second list has all those
/// copies, end to end.
type SearchedTurns = (Vec<(usize, Option<usize>)>, Vec<PartOverlap>);

/// Greedy deduplication: goes through the records in `order`, and drops each that matches a record that is kept
/// already. Returns the dropped records in rising order, each with the best of the kept records that it matches.
pub(crate) fn drop_duplicates(
    overlaps: &Overlaps,
    order: &[Doc],
    scoring: &Scoring,
    cx: &Context,
) -> Result<Vec<(Doc, Hit)>> {
    let (sizes, parts) = (&overlaps.sizes, &overlaps.parts);
    let counterpart_in = |record: Doc, part: Doc| parts.of(record).start + part - parts.of(parts.record_of(part)).start;
    let mut join =
        Join::new(overlaps, order.iter().copied(), Scoring { measure: scoring.measure.turned(), ..*scoring });
    join.later_only = order.is_sorted();
    let mut ranks = vec![0_u32; parts.records()];
    order.iter().zip(1..).for_each(|(&doc, rank)| ranks[doc as usize] = rank);
    let record_in = |turn: usize| parts.record_of(join.queue[turn]);
    let find_copies = |searcher: &mut JoinSearcher, turn: usize, copies: &mut Vec<PartOverlap>| {
        let rank = ranks[record_in(turn) as usize];
        let found = searcher.search(turn, &|other| ranks[other as usize] > rank)?;
        copies.extend(found.hits.iter().map(|hit| (hit.doc, hit.shared)));
        Ok::<_, crate::Error>(found.hits.len())
    };
    let judge = |copy: Doc, (kept, shared): PartOverlap| {
        scoring.judge(kept, shared, sizes[counterpart_in(copy, kept) as usize], sizes[kept as usize])
    };

    let seems_dropped: Vec<_> = ranks.iter().map(|_| AtomicBool::new(false)).collect();
    let mut originals: Vec<Option<PartOverlap>> = vec![None; parts.records()];
    join.for_each_wave(cx, |wave| {
        let (mut late_searcher, mut late_copies) = (None, Vec::new());
        parallel::ordered(
            cx,
            parallel::ranges(wave.turns.clone(), QUERIES_PER_TASK),
            || join.searcher(wave, cx),
            |searcher, turns, emit| {
                cx.advance(turns.len())?;
                let mut batch = SearchedTurns::default();
                for turn in turns.filter(|&turn| parts.starts_record(join.queue[turn])) {
                    let (is_skipped, before) = (seems_dropped[record_in(turn) as usize].load(Relaxed), batch.1.len());
                    batch.0.push((turn, (!is_skipped).then(|| find_copies(searcher, turn, &mut batch.1)).transpose()?));
                    for &(part, _) in &batch.1[before..] {
                        seems_dropped[parts.record_of(part) as usize].store(true, Relaxed);
                    }
                    emit_if_full(&mut batch, emit)?;
                }
                emit(batch)
            },
            |(turns, copies): SearchedTurns| {
                let mut rest = &copies[..];
                for (turn, count) in turns {
                    let (doc, mut copies) = (record_in(turn), rest.split_off(..count.unwrap_or(0)).unwrap_or_default());
                    let is_kept = originals[doc as usize].is_none();
                    if is_kept && count.is_none() {
                        late_copies.clear();
                        let searcher = late_searcher.get_or_insert_with(|| join.searcher(wave, cx));
                        find_copies(searcher, turn, &mut late_copies)?;
                        copies = &late_copies;
                    }
                    for &(part, shared) in copies {
                        let (copy, own) = (parts.record_of(part), counterpart_in(doc, part));
                        let original = &mut originals[copy as usize];
                        if is_kept {
                            let hits =
                                original.iter().copied().chain([(own, shared)]).filter_map(|kept| judge(copy, kept));
                            *original = hits.min_by(Hit::best_first).map(|best| (best.doc, best.shared));
                        }
                        seems_dropped[copy as usize].store(original.is_some(), Relaxed);
                    }
                }
                Ok(())
            },
        )
    })?;
    let hits = originals.into_iter().zip(0..).filter_map(|(original, copy)| Some((copy, judge(copy, original?)?)));
    Ok(hits.map(|(copy, hit)| (copy, Hit { doc: parts.record_of(hit.doc), ..hit })).collect())
}
