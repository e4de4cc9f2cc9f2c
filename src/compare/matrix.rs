//! The cosine of every fingerprint with every other.
//!
//! A bit that many documents have is cheapest to count with a popcount, and a rare one from a list
//! of the documents that have it. So each vector is split in two, and the two counts are added.
//! The documents lie in tiles that fit the cache, each sorted by bit count, so that those which
//! could reach a score are one range of it.

use std::cmp::Reverse;
use std::ops::Range;

use super::fingerprint::{Fingerprint, cosine};
use super::popcount::{CacheLine, Counts, Kernel, LANES};
use super::ranking::{Neighbour, NeighbourFilter, Ranking};

/// A bit counts as common, and is counted by popcount and not through a list, if at least one document in this many has
/// it. A list costs about two cycles for each pair that shares the bit, and a popcount about 1/100 of a cycle for every
/// pair.
const COMMON_ONE_IN: usize = 16;
/// The most bytes of vectors in a tile, the documents that a query is compared with in one pass, so that a tile stays
/// in the second-level cache.
const TILE_BYTES: usize = 256 << 10;
/// The most documents in a tile, however short their vectors are.
const MAX_IN_TILE: usize = 4096;
/// Queries that use a tile while it is in the cache.
const MAX_QUERIES: usize = 64;
/// Keeps rounding in the quick tests from losing a pair; the exact test follows.
const SLACK: f64 = 1.0 - 1e-5;
/// Ends each list, and marks a bit that needs none.
const NONE: u32 = u32::MAX;

/// A document's *place* is its position once the tiles are sorted.
pub(crate) struct Matrix {
    kernel: Kernel,
    tile: usize,
    place_of: Vec<u32>,
    document_at: Vec<u32>,
    /// By place.
    ones: Vec<u32>,
    /// One over the root of `ones`, by place and in whole blocks.
    weights: Vec<[f32; LANES]>,
    /// The common bits: `words` lines for each block of places.
    common: Vec<CacheLine>,
    words: usize,
    /// For each rare bit that two documents have, their places, rising, and then [`NONE`].
    lists: Vec<u32>,
    list_starts: Vec<usize>,
    /// By document: the lists that it is in.
    lists_of: Vec<Vec<u32>>,
}

/// One document's way through the tiles.
struct MatrixQuery {
    document: usize,
    ones: u32,
    common: Vec<u64>,
    /// How far it has come in each of its lists.
    cursors: Vec<usize>,
    ranking: Ranking,
}

impl Matrix {
    pub fn new(fingerprints: Vec<Fingerprint>, bits: u32, kernel: Kernel) -> Self {
        Self::with_tiles_of(MAX_IN_TILE, fingerprints, bits, kernel)
    }

    fn with_tiles_of(most: usize, fingerprints: Vec<Fingerprint>, bits: u32, kernel: Kernel) -> Self {
        let mut lists_of: Vec<Vec<u32>> = fingerprints.into_iter().map(|fingerprint| fingerprint.ones).collect();
        let documents = lists_of.len();
        let (column_of, frequencies) = columns(&lists_of, bits);
        let words = frequencies.partition_point(|&frequency| frequency * COMMON_ONE_IN > documents).div_ceil(64).max(1);
        let tile = (TILE_BYTES / (words * 8)).clamp(1, most).next_multiple_of(LANES);

        let mut document_at: Vec<u32> = (0..documents as u32).collect();
        document_at.chunks_mut(tile).for_each(|tile| tile.sort_by_key(|&document| lists_of[document as usize].len()));
        let mut list_starts = vec![0];
        for frequency in frequencies.iter().skip(words * 64) {
            list_starts.push(list_starts[list_starts.len() - 1] + frequency + 1);
        }
        let mut lists = vec![NONE; list_starts[list_starts.len() - 1]];
        let mut list_ends = list_starts.clone();
        let blocks = documents.div_ceil(LANES);
        let (mut common, mut weights) = (vec![CacheLine::default(); blocks * words], vec![[0.0; LANES]; blocks]);
        let (mut place_of, mut ones) = (vec![0; documents], Vec::with_capacity(documents));
        for (place, &document) in document_at.iter().enumerate() {
            let (own, block, lane) = (&mut lists_of[document as usize], place / LANES, place % LANES);
            place_of[document as usize] = place as u32;
            ones.push(own.len() as u32);
            weights[block][lane] = (own.len().max(1) as f32).sqrt().recip();
            own.retain_mut(|bit| {
                let column = column_of[*bit as usize];
                if column == NONE {
                    return false;
                }
                let Some(list) = (column as usize).checked_sub(words * 64) else {
                    common[block * words + column as usize / 64].0[lane] |= 1 << (column % 64);
                    return false;
                };
                lists[list_ends[list]] = place as u32;
                list_ends[list] += 1;
                *bit = list as u32;
                true
            });
            own.shrink_to_fit();
        }
        Self { kernel, tile, place_of, document_at, ones, weights, common, words, lists, list_starts, lists_of }
    }

    /// How many queries to give [`matches`](Self::matches) at once, so that their results stay small.
    pub fn queries_at_once(&self, filter: NeighbourFilter) -> usize {
        let most_each = filter.best.unwrap_or(usize::MAX).min(self.ones.len()).max(1);
        // Without a threshold every match is written, and that takes longer than finding it.
        let held = if filter.threshold > 0.0 { 1 << 22 } else { 1 << 14 };
        (held / most_each).clamp(1, MAX_QUERIES)
    }

    /// The matches of each of the documents `queries`.
    pub fn matches(&self, queries: Range<usize>, filter: NeighbourFilter) -> Vec<Vec<Neighbour>> {
        let first = filter.first_other(queries.start) / self.tile * self.tile;
        let mut queries: Vec<_> = queries.map(|document| self.query(document, first, filter)).collect();
        let mut counts = vec![[0; LANES]; self.tile.min(self.ones.len()).div_ceil(LANES)];
        for start in (first..self.ones.len()).step_by(self.tile) {
            let tile = start..self.ones.len().min(start + self.tile);
            for query in &mut queries {
                let blocks = self.blocks_in_reach(query, tile.clone());
                let within = blocks.start - start / LANES..blocks.end - start / LANES;
                let lines = &self.common[blocks.start * self.words..blocks.end * self.words];
                self.kernel.shared_bits(&query.common, lines, &mut counts[within.clone()]);
                self.add_rare_bits(query, start, &mut counts.as_flattened_mut()[..tile.len()]);
                self.rank(query, blocks, &counts[within], filter);
            }
        }
        queries.into_iter().map(|query| query.ranking.finish()).collect()
    }

    fn query(&self, document: usize, first_place: usize, filter: NeighbourFilter) -> MatrixQuery {
        let place = self.place_of[document] as usize;
        let block = &self.common[place / LANES * self.words..][..self.words];
        let cursor = |&list: &u32| {
            let (start, end) = (self.list_starts[list as usize], self.list_starts[list as usize + 1]);
            start + self.lists[start..end].partition_point(|&other| (other as usize) < first_place)
        };
        MatrixQuery {
            document,
            ones: self.ones[place],
            common: block.iter().map(|line| line.0[place % LANES]).collect(),
            cursors: self.lists_of[document].iter().map(cursor).collect(),
            ranking: Ranking::new(filter),
        }
    }

    /// Vectors with a and b bits, a ≤ b, have a cosine of at most √(a / b).
    fn blocks_in_reach(&self, query: &MatrixQuery, tile: Range<usize>) -> Range<usize> {
        let (ratio, own) = (query.ranking.floor().powi(2) * SLACK, f64::from(query.ones));
        let ones = &self.ones[tile.clone()];
        let start = tile.start + ones.partition_point(|&other| f64::from(other) < own * ratio);
        let end = tile.start + ones.partition_point(|&other| f64::from(other) * ratio <= own);
        start / LANES..end.div_ceil(LANES)
    }

    /// Counts out of reach are stale, and are never read.
    fn add_rare_bits(&self, query: &mut MatrixQuery, first_place: usize, counts: &mut [u32]) {
        for cursor in &mut query.cursors {
            let mut passed = 0;
            for &place in &self.lists[*cursor..] {
                let Some(count) = counts.get_mut(place as usize - first_place) else { break };
                *count = count.wrapping_add(1);
                passed += 1;
            }
            *cursor += passed;
        }
    }

    fn rank(&self, query: &mut MatrixQuery, blocks: Range<usize>, counts: &[Counts], filter: NeighbourFilter) {
        let (root, first_other) = (f64::from(query.ones).sqrt() * SLACK, filter.first_other(query.document));
        let mut needed = (query.ranking.floor() * root) as f32;
        for ((block, counts), weights) in blocks.clone().zip(counts).zip(&self.weights[blocks]) {
            let promising = |lane: usize| counts[lane] as i32 as f32 * weights[lane] >= needed;
            // Without an early exit, this is a few vector instructions.
            if !(0..LANES).fold(false, |any, lane| any | promising(lane)) {
                continue;
            }
            for lane in (0..LANES).filter(|&lane| promising(lane)) {
                let place = block * LANES + lane;
                let other = self.document_at.get(place).map(|&other| other as usize);
                if let Some(other) = other.filter(|&other| other >= first_other && other != query.document) {
                    let score = cosine(counts[lane], query.ones, self.ones[place]);
                    query.ranking.offer(Neighbour { other, score, value: score });
                }
            }
            needed = (query.ranking.floor() * root) as f32;
        }
    }
}

/// Numbers the bits that two or more documents have, commonest first. Gives each bit's number, and
/// for each number how many have it.
fn columns(documents: &[Vec<u32>], bits: u32) -> (Vec<u32>, Vec<usize>) {
    let mut by_bit = vec![0_u32; bits as usize];
    documents.iter().flatten().for_each(|&bit| by_bit[bit as usize] += 1);
    let mut shared: Vec<u32> = (0..bits).filter(|&bit| by_bit[bit as usize] > 1).collect();
    shared.sort_by_key(|&bit| Reverse(by_bit[bit as usize]));
    let frequencies = shared.iter().map(|&bit| by_bit[bit as usize] as usize).collect();
    by_bit.fill(NONE);
    shared.iter().zip(0..).for_each(|(&bit, column)| by_bit[bit as usize] = column);
    (by_bit, frequencies)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::parallel::ranges;

    /// Sets of every size, with common and rare bits, and with copies for the sake of ties.
    fn random_sets(random: &mut fastrand::Rng, bits: u32) -> Vec<BTreeSet<u32>> {
        let mut sets: Vec<BTreeSet<u32>> = Vec::new();
        for _ in 0..random.usize(..90) {
            let mut set = if random.bool() { random.choice(&sets).cloned() } else { None }.unwrap_or_default();
            let more = [0, 1, 4, 25, 120][random.usize(..5)];
            set.extend((0..more).map(|_| f64::from(bits + 1).powf(random.f64()) as u32 - 1));
            sets.push(set);
        }
        sets
    }

    fn naive(sets: &[BTreeSet<u32>], query: usize, filter: NeighbourFilter) -> Vec<Neighbour> {
        let others = (0..sets.len()).filter(|&other| other > query || other < query && filter.best.is_some());
        let scored = others.map(|other| {
            let (a, b) = (&sets[query], &sets[other]);
            let score = a.intersection(b).count() as f64 / ((a.len() * b.len()).max(1) as f64).sqrt();
            Neighbour { other, score, value: score }
        });
        let mut matches: Vec<_> = scored.filter(|found| found.score >= filter.threshold).collect();
        matches.sort_by(|a, b| b.score.total_cmp(&a.score));
        matches.truncate(filter.best.unwrap_or(usize::MAX));
        matches
    }

    #[test]
    fn all_pairs_equal_the_naive_loop_for_any_width_tile_and_kernel() {
        let mut random = fastrand::Rng::with_seed(5);
        let (mut compared, mut with_lists) = (0, 0);
        for round in 0..60 {
            let bits = [1, 63, 64, 65, 8192].get(round).copied().unwrap_or_else(|| random.u32(1..3000));
            let sets = random_sets(&mut random, bits);
            let threshold = [0.0, 0.0, 0.2, 0.5, random.f64(), 1.0][random.usize(..6)];
            let filter =
                NeighbourFilter { threshold, best: random.bool().then(|| random.usize(1..7)), input_order: false };
            let expected: Vec<_> = (0..sets.len()).map(|query| naive(&sets, query, filter)).collect();
            for kernel in Kernel::supported() {
                let prints = sets.iter().map(|set| Fingerprint::of_bits(set.iter().copied().collect())).collect();
                let matrix = Matrix::with_tiles_of(random.usize(1..100), prints, bits, kernel);
                let batches = ranges(0..sets.len(), random.usize(1..20));
                let found: Vec<_> = batches.flat_map(|queries| matrix.matches(queries, filter)).collect();
                assert!(found == expected, "{} on {bits} bits, {filter:?}", kernel.name);
                with_lists += usize::from(!matrix.lists.is_empty());
            }
            compared += expected.iter().flatten().count();
        }
        assert!(compared > 5000 && with_lists > 20, "{compared} {with_lists}");
    }
}
