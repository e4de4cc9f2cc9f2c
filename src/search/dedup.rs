//! Keeps each document unless it matches one that is kept already.
//!
//! Only kept documents enter the lists that are searched, so similarity never chains, and a flood
//! of copies leaves the lists short.

use super::counter::{CountQuery, OverlapCounter, WeightedList};
use super::forward::{Link, for_each_wave};
use super::lists::StoredList;
use super::{Hit, Hits, Overlaps, Scoring};
use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::sys::simd::prefetch;

/// Goes through the documents in `order`, and returns those dropped, in rising order, each with
/// the best of the kept documents that it matched.
pub(crate) fn drop_duplicates(
    overlaps: &Overlaps,
    order: impl Iterator<Item = Doc>,
    scoring: &Scoring,
    cx: &Context,
) -> Result<Vec<(Doc, Hit)>> {
    let (sizes, least_size) = (&overlaps.sizes, overlaps.least_size());
    // Under containment, a document that can match nothing may still be matched.
    let matters = |&doc: &Doc| {
        let least =
            if scoring.measure.is_symmetric() { scoring.least_shared(sizes[doc as usize], least_size) } else { 1 };
        overlaps.shared[doc as usize] >= least
    };
    let queue: Vec<Doc> = order.filter(matters).collect();
    cx.begin("comparing", Some(queue.len() as u64));

    // In each list's place: a count, then the turns of that many kept documents. The list's last
    // document finds no room, and needs none, since no later one will look.
    let mut kept = cx.budget.share(4).slab::<u32>(overlaps.lists.docs().len())?;
    let (mut counter, mut found, mut dropped) = (OverlapCounter::new(queue.len()), Hits::default(), Vec::new());
    let linker = |list: StoredList| {
        let link = Link::new(list.start, list.docs.len(), list.weight);
        move |_| link
    };
    for_each_wave(overlaps, &queue, cx, linker, |wave| {
        let kept = &mut kept[..];
        for turn in wave.turns.clone() {
            let (doc, links) = (queue[turn], wave.links(turn).flatten());
            links.clone().for_each(|link| prefetch(&kept[link.range().start]));
            let mut lists = Vec::with_capacity(overlaps.memberships(doc));
            let kept_in = |start: usize| &kept[start + 1..][..kept[start] as usize];
            links
                .clone()
                .map(|link| WeightedList { docs: kept_in(link.range().start), weight: link.weight })
                .filter(|list| !list.docs.is_empty())
                .for_each(|list| lists.push(list));
            found.clear();
            let query = CountQuery { scoring, size: sizes[doc as usize], least_size };
            counter.search(query, &mut lists, |other| Ok(sizes[queue[other as usize] as usize]), &mut found)?;
            match found.hits.iter().map(|&hit| Hit { doc: queue[hit.doc as usize], ..hit }).min_by(Hit::best_first) {
                Some(best) => dropped.push((doc, best)),
                None => links.for_each(|link| join(&mut kept[link.range()], turn as u32)),
            }
            cx.advance(1)?;
        }
        Ok(())
    })?;
    dropped.sort_unstable_by_key(|(doc, _)| *doc);
    Ok(dropped)
}

fn join(list: &mut [u32], turn: u32) {
    if let Some(slot) = list.get_mut(list[0] as usize + 1) {
        *slot = turn;
        list[0] += 1;
    }
}
