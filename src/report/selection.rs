//! Chooses the texts that a report holds.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::inventory::{Contents, SpooledTexts};
use crate::error::Result;

/// One cluster takes at most this part of the limit, so that other clusters are shown too.
const CLUSTER_SHARE: usize = 4;

/// Gives `contents` the texts of `limit` pairs, or of all if it is 0. Queries without a pair get the room that is left.
pub(super) fn hold_texts(contents: &mut Contents, texts: &SpooledTexts, limit: usize) -> Result<()> {
    let limit = if limit == 0 { usize::MAX } else { limit };
    let mut wanted = Vec::new();
    let best = if contents.clusters.is_empty() { best_pairs(contents) } else { earliest_printings(contents, limit) };
    for pair in best.into_iter().take(limit) {
        contents.pairs[pair].is_held = true;
        wanted.extend(contents.pairs[pair].documents);
    }
    let unpaired = contents.totals.iter().filter(|total| total.matches.is_empty()).map(|total| total.document);
    wanted.extend(unpaired.take(limit - wanted.len() / 2));
    let shown_clusters = contents
        .clusters
        .iter()
        .filter(|cluster| cluster.printings.len() == 1 || cluster.pairs().any(|pair| contents.pairs[pair].is_held));
    wanted.extend(shown_clusters.take(limit).map(|cluster| cluster.reference));
    for document in wanted {
        let document = &mut contents.documents[document];
        if document.text.is_none() {
            document.text = Some(texts.of(document)?);
        }
    }
    Ok(())
}

/// All pairs, those that deserve their texts most first.
///
/// The pairs are dealt in rounds: first that of each document's main match, then that of its second, and so on. Within a
/// round, the pairs with most shared words come first. Benchmarks then take turns in the same way.
fn best_pairs(contents: &Contents) -> Vec<usize> {
    let mut rounds = vec![usize::MAX; contents.pairs.len()];
    for (round, matched) in contents.totals.iter().flat_map(|total| total.matches.iter().enumerate()) {
        rounds[matched.pair] = rounds[matched.pair].min(round);
    }
    let mut order = Vec::from_iter(0..contents.pairs.len());
    order.sort_by_key(|&pair| (rounds[pair], Reverse(contents.pairs[pair].shared_words)));
    let mut turns = FxHashMap::<_, usize>::default();
    for &pair in &order {
        let turn = turns.entry(&contents.pairs[pair].benchmark).or_default();
        rounds[pair] = std::mem::replace(turn, *turn + 1);
    }
    order.sort_by_key(|&pair| rounds[pair]);
    order
}

/// The pairs of the earliest printings of each cluster, the largest cluster first.
fn earliest_printings(contents: &Contents, limit: usize) -> Vec<usize> {
    let most = (limit / contents.clusters.len().min(CLUSTER_SHARE)).max(1);
    let earliest = contents.clusters.iter().flat_map(|cluster| cluster.pairs().take(most));
    earliest.chain(contents.clusters.iter().flat_map(|cluster| cluster.pairs().skip(most))).collect()
}
