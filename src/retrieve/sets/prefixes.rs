//! Prefix filtering: finds the few documents that may be duplicates from about a quarter of their n-grams.
//!
//! All n-grams are put in one fixed order, by their hashes, and a document's *prefix* is its first n-grams in that
//! order. Suppose that two documents share S n-grams, and that neither leaves more than L out of its prefix. The prefix
//! that ends earlier in the order holds at least S - L of the shared n-grams, and the other prefix holds those too. So
//! the usual join of the prefixes, which asks for S - L, misses no match. See [`Scoring::on_prefixes`].
//!
//! That join gives candidates, which are grouped by who may match whom. The caller decides each group exactly.

use super::join::{Join, QUERIES_PER_TASK};
use super::{Overlaps, Scoring};
use crate::align::DisjointSets;
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, Posting};
use crate::parallel;
use crate::sys::simd::for_each_passing;

/// The most records in a group of possible duplicates that is verified by comparing each record with the others. For 16
/// records, that costs about as much as joining all their n-grams.
const MAX_GROUP_RECORDS: usize = 16;
/// The prefix filter gives a record up as *crowded*, to be joined by all its n-grams instead, if its search would read
/// more entries of posting lists than this for each of its n-grams. That is about what it costs to analyse the record
/// again and to sort all of its n-grams.
const MAX_STEPS_PER_NGRAM: usize = 8;
/// The most n-grams in a group of possible duplicates that one thread verifies in memory: 8 MiB of hashes.
const MAX_GROUP_NGRAMS: usize = 1 << 20;

/// Appends to `postings` the *prefix* of the document `doc`: those of its distinct n-gram `hashes` that come first in a
/// fixed order. It takes at least as many as `scoring` needs for no match to be missed.
pub(crate) fn push_prefix(hashes: &[u64], doc: Doc, scoring: &Scoring, postings: &mut Vec<Posting>) {
    // The order is that of the low half of the hashes, since their high bits must stay even for the sort.
    let (start, wanted) = (postings.len(), hashes.len() - scoring.left_out(hashes.len() as u32) as usize);
    // A longer prefix does no harm, so nothing is sorted: a limit is raised until enough hashes are under it. Each step
    // adds one standard deviation of the number of hashes under the limit. In that, 0.87 is the root of 3/4, the usual
    // share of hashes above the limit.
    let (step, mut expected) = ((wanted as f64).sqrt() * 0.87, wanted as f64);
    while postings.len() - start < wanted {
        expected += step;
        let limit = (expected / hashes.len() as f64 * f64::from(u32::MAX)) as u32;
        postings.truncate(start);
        for_each_passing(hashes, |&hash| hash as u32 <= limit, |at| postings.push(Posting { hash: hashes[at], doc }));
    }
}

/// The records that the prefix filter could not rule out as duplicates. Two records that match are in the same small
/// group, or are both in `crowded`.
pub(crate) struct CandidateGroups {
    /// Small groups of records that may match each other, to be compared directly. No record here has several parts.
    /// Each group is sorted with the record that is preferred for keeping first.
    pub groups: Vec<Vec<Doc>>,
    /// The records with too many possible matches to compare directly, such as those of a flood of copies or of a
    /// template, sorted with the record that is preferred for keeping first.
    pub crowded: Vec<Doc>,
}

/// Joins the records of `order` by the `prefixes` of their n-gram sets, and groups those that may match each other.
/// `order` has the records that take part, the one that is preferred for keeping first.
pub(crate) fn candidate_groups(
    prefixes: &Overlaps,
    order: &[Doc],
    scoring: &Scoring,
    cx: &Context,
) -> Result<CandidateGroups> {
    let (parts, records) = (&prefixes.parts, prefixes.parts.records());
    let mut ranks = vec![0_u32; records];
    order.iter().zip(1..).for_each(|(&record, rank)| ranks[record as usize] = rank);
    let mut is_crowded = vec![false; records];
    let (join, mut sets) = (Join::new(prefixes, order.iter().copied(), *scoring), DisjointSets::new(records));
    join.for_each_wave(cx, |wave| {
        parallel::ordered(
            cx,
            parallel::ranges(wave.turns.clone(), QUERIES_PER_TASK),
            || join.searcher(wave, cx),
            |searcher, turns, emit| {
                cx.advance(turns.len())?;
                let (mut edges, mut crowded) = (Vec::new(), Vec::new());
                for turn in turns.filter(|&turn| parts.starts_record(join.queue[turn])) {
                    // A crowded record need not search, since each of its candidates finds it or is crowded too.
                    let record = parts.record_of(join.queue[turn]);
                    let is_wanted = |other| other != record && ranks[other as usize] > 0;
                    let found = searcher.search_if_cheap(turn, MAX_STEPS_PER_NGRAM, &is_wanted)?;
                    match found.filter(|found| found.hits.len() < MAX_GROUP_RECORDS) {
                        Some(found) => edges.extend(found.hits.iter().map(|hit| [record, parts.record_of(hit.doc)])),
                        None => crowded.push(record),
                    }
                }
                emit((edges, crowded))
            },
            |(edges, crowded): (Vec<[Doc; 2]>, Vec<Doc>)| {
                crowded.into_iter().for_each(|record| is_crowded[record as usize] = true);
                edges.into_iter().for_each(|[record, other]| sets.join(record as usize, other as usize));
                Ok(())
            },
        )
    })?;
    let mut groups = Vec::new();
    for mut group in sets.groups(2) {
        let own_parts = || group.iter().map(|&record| parts.of(record as Doc));
        let ngrams: usize = own_parts().flatten().map(|part| prefixes.sizes[part as usize] as usize).sum();
        let is_simple = own_parts().all(|own| own.len() == 1) && group.iter().all(|&record| !is_crowded[record]);
        if is_simple && group.len() <= MAX_GROUP_RECORDS && ngrams <= MAX_GROUP_NGRAMS {
            group.sort_by_key(|&record| ranks[record]);
            groups.push(group.into_iter().map(|record| record as Doc).collect());
        } else {
            group.into_iter().for_each(|record| is_crowded[record] = true);
        }
    }
    Ok(CandidateGroups {
        groups,
        crowded: order.iter().copied().filter(|&record| is_crowded[record as usize]).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::retrieve::sets::Measure;

    #[test]
    fn the_prefixes_of_a_match_share_enough_even_if_all_differences_come_first() {
        let mut random = fastrand::Rng::with_seed(21);
        let mut matches = 0;
        for round in 0..6_000 {
            let measure = [Measure::Jaccard, Measure::Cosine][round % 2];
            let exact = Scoring::new(measure, f64::from(random.u8(85..=100)) / 100.0, random.u32(1..4)).unwrap();
            let scoring = exact.on_prefixes().unwrap();
            let (shared, is_worst) = (random.u32(1..300), random.bool());
            let mut draw = |count: u32, is_shared: bool| -> Vec<u64> {
                let low_half =
                    if is_worst { if is_shared { 1 << 31..1 << 32 } else { 0..1 << 31 } } else { 0..1 << 32 };
                (0..count).map(|_| u64::from(random.u32(..)) << 32 | random.u64(low_half.clone())).collect()
            };
            let own = [round as u32 % 7 * shared / 40, round as u32 % 5 * shared / 40];
            let common = draw(shared, true);
            let [a, b] = own.map(|count| {
                let mut prefix = Vec::new();
                push_prefix(&[&common[..], &draw(count, false)].concat(), 0, &scoring, &mut prefix);
                prefix
            });
            let [size_a, size_b] = own.map(|count| shared + count);
            if exact.judge(0, shared, size_a, size_b).is_some() {
                let in_both = a.iter().filter(|posting| b.contains(posting)).count() as u32;
                assert!(
                    scoring.judge(0, in_both, size_a, size_b).is_some()
                        && in_both >= scoring.least_shared(size_a, size_b)
                );
                matches += 1;
            }
        }
        assert!(matches > 1_000);
    }
}
