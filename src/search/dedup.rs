//! Keeps each document unless it matches one that is kept already.
//!
//! Each kept document looks for its later copies, and a dropped one looks for nothing. So
//! similarity never chains, and a flood of copies costs one search. Threads go ahead on a guess
//! of what is dropped, and the verdicts are then made in order.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::join::{Join, JoinSearcher, QUERIES_PER_TASK};
use super::{Hit, Overlaps, Scoring};
use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::parallel::{self, emit_if_full};

/// Another document, and how many n-grams it shares with some first one.
type Shared = (Doc, u32);

/// Turns, each with its number of copies if it was searched; and those copies.
type Searched = (Vec<(usize, Option<usize>)>, Vec<Shared>);

/// Goes through the documents in `order`, and returns those dropped, in rising order, each with
/// the best of the kept documents that it matched.
pub(crate) fn drop_duplicates(
    overlaps: &Overlaps,
    order: &[Doc],
    scoring: &Scoring,
    cx: &Context,
) -> Result<Vec<(Doc, Hit)>> {
    let sizes = &overlaps.sizes;
    let mut join =
        Join::new(overlaps, order.iter().copied(), Scoring { measure: scoring.measure.turned(), ..*scoring });
    join.later_only = order.is_sorted();
    let mut ranks = vec![0_u32; sizes.len()];
    order.iter().zip(1..).for_each(|(&doc, rank)| ranks[doc as usize] = rank);
    let find_copies = |searcher: &mut JoinSearcher, turn: usize, copies: &mut Vec<Shared>| {
        let rank = ranks[join.queue[turn] as usize];
        let found = searcher.search(turn, &|other| ranks[other as usize] > rank)?;
        copies.extend(found.hits.iter().map(|hit| (hit.doc, hit.shared)));
        Ok::<_, crate::Error>(found.hits.len())
    };
    let judge =
        |copy: Doc, (kept, shared): Shared| scoring.judge(kept, shared, sizes[copy as usize], sizes[kept as usize]);

    let seems_dropped: Vec<_> = sizes.iter().map(|_| AtomicBool::new(false)).collect();
    let mut originals: Vec<Option<Shared>> = vec![None; sizes.len()];
    join.for_each_wave(cx, |wave| {
        let (mut late_searcher, mut late_copies) = (None, Vec::new());
        parallel::ordered(
            cx,
            parallel::ranges(wave.turns.clone(), QUERIES_PER_TASK),
            || join.searcher(wave, cx),
            |searcher, turns, emit| {
                cx.advance(turns.len())?;
                let mut batch = Searched::default();
                for turn in turns {
                    let (is_skipped, before) = (seems_dropped[join.queue[turn] as usize].load(Relaxed), batch.1.len());
                    batch.0.push((turn, (!is_skipped).then(|| find_copies(searcher, turn, &mut batch.1)).transpose()?));
                    batch.1[before..].iter().for_each(|&(copy, _)| seems_dropped[copy as usize].store(true, Relaxed));
                    emit_if_full(&mut batch, emit)?;
                }
                emit(batch)
            },
            |(turns, copies): Searched| {
                let mut rest = &copies[..];
                for (turn, count) in turns {
                    let (doc, mut copies) =
                        (join.queue[turn], rest.split_off(..count.unwrap_or(0)).unwrap_or_default());
                    let is_kept = originals[doc as usize].is_none();
                    if is_kept && count.is_none() {
                        late_copies.clear();
                        let searcher = late_searcher.get_or_insert_with(|| join.searcher(wave, cx));
                        find_copies(searcher, turn, &mut late_copies)?;
                        copies = &late_copies;
                    }
                    for &(copy, shared) in copies {
                        let original = &mut originals[copy as usize];
                        if is_kept {
                            let hits =
                                original.iter().copied().chain([(doc, shared)]).filter_map(|kept| judge(copy, kept));
                            *original = hits.min_by(Hit::best_first).map(|best| (best.doc, best.shared));
                        }
                        seems_dropped[copy as usize].store(original.is_some(), Relaxed);
                    }
                }
                Ok(())
            },
        )
    })?;
    Ok(originals.into_iter().zip(0..).filter_map(|(original, copy)| Some((copy, judge(copy, original?)?))).collect())
}
