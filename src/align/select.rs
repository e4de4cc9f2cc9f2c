//! Decides which stretches and regions were copied, and which only have the same subject.
//!
//! Stretches are taken greedily, the highest score first. A stretch becomes a passage if it holds a long run, is a
//! close copy or scores enough, and if its shared words are neither a form nor stock phrases. Rewordings and then
//! summaries are looked for in the text that is left.

use super::evidence::TermWeights;
use super::ranges::{Owners, TAKEN, length, middle};
use super::rarity::{SharedTerms, TermRarity};
use super::seeds::{self, Seed};
use super::stretches::{self, Stretch};
use super::tuning::{Limits, order, summary};
use super::words::Words;
use super::{FoundPassage, Ranges, SIDES, regions, reworded};
use crate::error::Result;

/// The kinds of passage that a caller wants. Fewer kinds cost less time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    /// Copies, rewordings and summaries.
    All,
    /// Copies and rewordings.
    Copies,
    /// Only copies, with rough edges: those of their chains of seeds, without the costly search for regions. This takes
    /// half the time of `Copies`.
    RoughCopies,
}

/// Aligns two texts word by word. Returns their passages, and also all their seeds (pairs of corresponding words).
/// Summaries are looked for only in the text with the index `query`, 0 or 1.
pub(super) fn passages(
    words: &[Words; 2],
    query: usize,
    limits: &Limits,
    wanted: Wanted,
    rarity: &mut dyn TermRarity,
) -> Result<(Vec<FoundPassage>, Vec<Seed>)> {
    let mut weights = TermWeights::new(words);
    let seeds = seeds::find(words, &weights.counts, limits);
    let lengths = words.each_ref().map(Words::len);
    let mut stretches = stretches::find(words, &seeds, limits, &weights);
    // Most pairs of texts end here, before the costly search for regions.
    stretches.retain(|stretch| {
        stretch.longest_run >= limits.min_run
            || stretch.is_nearly_a_run(limits)
            || stretch.is_close()
            || stretch.score >= least_score(stretch, limits)
    });
    let needs_regions = wanted == Wanted::All
        || wanted == Wanted::Copies && stretches.iter().any(|stretch| !is_settled(stretch, limits));
    let similar = if needs_regions { regions::similar(words, &seeds, limits, &mut weights) } else { Vec::new() };
    let mut in_similar = Owners::new(lengths);
    similar.iter().enumerate().rev().for_each(|(index, region)| in_similar.claim(region, index));

    let (mut found, mut copied) = (Vec::new(), Owners::new(lengths));
    for stretch in stretches {
        let [ours, theirs] = SIDES.map(|side| in_similar.0[side][middle(&stretch.ranges[side])]);
        let region = ours.filter(|_| ours == theirs).map(|index| &similar[index as usize]);
        let ranges = region.map_or_else(|| stretch.ranges.clone(), |region| with_edges_of(region, &stretch));
        let least = least_score(&stretch, limits) * if region.is_some() { 1.0 } else { order::ALONE_FACTOR };
        let holds_run = stretch.longest_run >= limits.min_run;
        let convinces = holds_run || (stretch.is_close() || stretch.score >= least) && limits.admits(words, &ranges);
        if !(convinces || stretch.is_nearly_a_run(limits)) || !copied.has_room(&ranges, stretch.is_close()) {
            continue;
        }
        let is_copy = convinces && stretch.longest_run == length(&ranges) || {
            let shared = SharedTerms::of(SIDES.map(|side| &words[side].tokens[ranges[side].clone()]), rarity)?;
            // A long and close copy counts even if all its words are common.
            !shared.is_form() && (convinces && stretch.is_close() || !shared.is_commonplace(length(&ranges), limits))
        };
        if is_copy {
            copied.claim(&ranges, found.len());
            let holds_run = holds_run || stretch.is_nearly_a_run(limits);
            found.push(FoundPassage { holds_run, looseness: stretch.looseness(), ..FoundPassage::copy(ranges) });
        }
    }

    if wanted != Wanted::RoughCopies {
        reworded::add(words, &seeds, &weights.counts, rarity, &mut copied, &mut found)?;
    }
    if wanted != Wanted::All {
        return Ok((found, seeds));
    }
    let mut summarised = Owners::new(lengths);
    let adds_to_similar = |region: &Ranges| {
        in_similar.share(region, query) <= summary::MAX_SIMILAR && copied.share(region, query) <= summary::MAX_COPIED
    };
    let condensed = regions::condensed(&seeds, query, &mut weights).into_iter().filter(adds_to_similar);
    let adds_to_copies = |region: &&Ranges| {
        copied.share(region, query) <= summary::MAX_COPIED && region[query].len() >= summary::MIN_SIMILAR_WORDS
    };
    for region in condensed.chain(similar.iter().filter(adds_to_copies).cloned()) {
        if summarised.share(&region, query) < TAKEN {
            summarised.claim(&region, found.len());
            found.push(FoundPassage::summary(region));
        }
    }
    Ok((found, seeds))
}

/// The chain score that `stretch` needs to become a passage, unless it is nearly verbatim. The score grows with the
/// stretch's share of edited words. The caller raises it further for a stretch that lies in no region.
fn least_score(stretch: &Stretch, limits: &Limits) -> f32 {
    limits.min_order * (1.0 + order::LOOSE_FACTOR * stretch.looseness())
}

/// The most words by which an edge of `stretch` may move to the edge of the region around it. The reach is 0 for an
/// exact copy, and grows with the share of edited words.
fn edge_reach(stretch: &Stretch) -> usize {
    (order::EDGE_REACH * (stretch.looseness() - order::EXACT)) as usize
}

/// Whether `stretch` is so exact that it becomes a passage with its own edges in any case. If all stretches are
/// settled, the costly search for regions is skipped.
fn is_settled(stretch: &Stretch, limits: &Limits) -> bool {
    edge_reach(stretch) == 0 && (stretch.longest_run >= limits.min_run || stretch.is_close())
}

/// The ranges of `stretch`, with each edge moved to that of `region` if the two edges are close enough. Word order
/// shows only roughly where heavily edited text ends, and the region also goes by shared words and sentence ends.
fn with_edges_of(region: &Ranges, stretch: &Stretch) -> Ranges {
    let reach = edge_reach(stretch);
    let edge = |of_region: usize, own: usize| if of_region.abs_diff(own) <= reach { of_region } else { own };
    SIDES.map(|side| {
        let (region, own) = (&region[side], &stretch.ranges[side]);
        edge(region.start, own.start)..edge(region.end, own.end)
    })
}
