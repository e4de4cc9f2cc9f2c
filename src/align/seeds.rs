//! Finds *seeds*: pairs of words, one in each text, that probably correspond.
//!
//! *Verbatim* seeds are the words of shared runs, which are found by greedy string tiling over hashed word n-grams.
//! *Loose* seeds are content words that have the same neighbour nearby in both texts, as in skip-gram matching. Limits
//! on repeated material keep the number of seeds linear in the length of the texts.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::tuning::{FORMULA_PLACES, FORMULA_WORDS, LONG_RUN, Limits, NEIGHBOURHOOD};
use super::words::Words;
use super::{MATCH, QUERY, SIDES};

/// The most places in the other text at which a repeated n-gram is extended to a run. The limit keeps repetitive texts
/// cheap.
const MAX_PLACES: usize = 16;
/// The most ways in which the occurrences of two neighbouring terms may pair up between the texts. Neighbours that pair
/// up in more ways say nothing about where a passage lies, and give no seeds.
const MAX_PAIRINGS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SeedOrigin {
    /// The word lies in a run of words that both texts have.
    Verbatim,
    /// The word has the same neighbour in both texts, before it or after it.
    Loose,
}

/// A word of each text, by its index there, and the reason to think that the two words correspond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seed {
    pub at: [u32; 2],
    pub kind: SeedOrigin,
}

impl Seed {
    pub fn at(&self, side: usize) -> usize {
        self.at[side] as usize
    }
}

/// A run of words that both texts have: its length, and its first word in each text. Longer runs sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SeedRun {
    length: Reverse<usize>,
    start: [usize; 2],
}

/// All seeds of the two texts, each once, in the order of the first text. `counts` tells how often each text has each
/// term.
pub(super) fn find(words: &[Words; 2], counts: &[[u32; 2]], limits: &Limits) -> Vec<Seed> {
    let is_shared = |term: u32| counts[term as usize][QUERY].min(counts[term as usize][MATCH]) > 0;
    let grams = words.each_ref().map(|words| shared_grams(words.terms, limits.run, is_shared));
    let mut runs = Vec::new();
    for side in SIDES {
        tile(words, &grams, side, limits, &mut runs);
    }
    runs.sort_unstable();
    runs.dedup();

    let mut seeds = Vec::with_capacity(2 * words[QUERY].len());
    let mut explained = words.each_ref().map(|words| vec![false; words.len()]);
    for SeedRun { length: Reverse(length), start } in runs {
        if length >= LONG_RUN {
            SIDES.into_iter().for_each(|side| explained[side][start[side]..][..length].fill(true));
        } else if SIDES.into_iter().any(|side| explained[side][start[side] + length / 2]) {
            continue;
        }
        seeds.extend(
            (0..length).map(|step| Seed { at: start.map(|at| (at + step) as u32), kind: SeedOrigin::Verbatim }),
        );
    }

    let neighbours = SIDES.map(|side| {
        let words = &words[side];
        neighbours(words, |at| is_shared(words.terms[at]) & !explained[side][at])
    });
    pair_up(neighbours, &mut seeds);
    seeds.sort_unstable_by_key(|seed| u128::from(seed.at[0]) << 40 | u128::from(seed.at[1]) << 8 | seed.kind as u128);
    seeds.dedup_by_key(|seed| seed.at);
    seeds
}

/// The hash and the index of the first word of every n-gram of `length` of a text's `terms`, leaving out the n-grams
/// with a term that the other text lacks (`is_shared` is false).
fn shared_grams(terms: &[u32], length: usize, is_shared: impl Fn(u32) -> bool) -> Vec<(u64, usize)> {
    let mix = |hash: u64, &term: &u32| (hash.rotate_left(23) ^ u64::from(term)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (mut grams, mut streak) = (Vec::with_capacity(terms.len()), 0);
    for (last, &term) in terms.iter().enumerate() {
        streak = if is_shared(term) { streak + 1 } else { 0 };
        if streak >= length {
            let start = last + 1 - length;
            grams.push((terms[start..=last].iter().fold(0, mix), start));
        }
    }
    grams
}

/// Greedy string tiling: goes through the text `side` from left to right, and adds to `runs` the longest run that the
/// other text has from each place on. `grams` are the [`shared_grams`] of both texts.
fn tile(words: &[Words; 2], grams: &[Vec<(u64, usize)>; 2], side: usize, limits: &Limits, runs: &mut Vec<SeedRun>) {
    let (ours, theirs, shortest) = (words[side].terms, words[1 - side].terms, limits.run);
    let mut places = grams[1 - side].clone();
    places.sort_unstable();
    let mut by_hash = FxHashMap::default();
    by_hash.extend(places.chunk_by(|a, b| a.0 == b.0).map(|places| (places[0].0, places)));

    let (mut resume, mut their_resume) = (0, 0);
    for &(hash, start) in &grams[side] {
        let Some(places) = (start >= resume).then(|| by_hash.get(&hash)).flatten() else { continue };
        // A copy most likely goes on near where the last run ended, so those places come first.
        let (passed, ahead) = places.split_at(places.partition_point(|place| place.1 < their_resume));
        let tried = ahead.iter().chain(passed).take(MAX_PLACES);
        let lengths = tried.map(|&(_, place)| (common_prefix(ours[start..].iter(), theirs[place..].iter()), place));
        let best = lengths.min_by_key(|(length, _)| Reverse(*length));
        let least = if places.len() > FORMULA_PLACES { FORMULA_WORDS } else { shortest };
        let Some((length, place)) = best.filter(|(length, _)| *length >= least) else { continue };
        let back = common_prefix(ours[..start].iter().rev().take(LONG_RUN), theirs[..place].iter().rev());
        let mut run = SeedRun { length: Reverse(back + length), start: [place - back; 2] };
        run.start[side] = start - back;
        runs.push(run);
        (resume, their_resume) = (start + length + 1 - shortest, place + length + 1 - shortest);
    }
}

fn common_prefix<'a>(a: impl Iterator<Item = &'a u32>, b: impl Iterator<Item = &'a u32>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// Two content words that stand near each other in one text: their two terms in one number, and their places. The word
/// with the lower term comes first in both.
struct Neighbours {
    terms: u64,
    places: [u32; 2],
}

/// Every two content words of a text that are at most [`NEIGHBOURHOOD`] content words apart, sorted by their terms.
/// Only the words whose index passes `is_wanted` are used.
fn neighbours(words: &Words, is_wanted: impl Fn(usize) -> bool) -> Vec<Neighbours> {
    // This collects each wanted word's rank among the content words, and its place. The loop has no branch, since the
    // processor could not predict which words are wanted.
    let (mut wanted, mut count, mut rank) = (vec![(0, 0); words.len()], 0, 0);
    for (at, &stop) in words.stop.iter().enumerate() {
        wanted[count] = (rank, at);
        count += usize::from(!stop & is_wanted(at));
        rank += usize::from(!stop);
    }
    wanted.truncate(count);
    let mut found = Vec::with_capacity(2 * count);
    for (index, &(rank, first)) in wanted.iter().enumerate() {
        for &(_, second) in wanted[index + 1..].iter().take_while(|next| next.0 - rank <= NEIGHBOURHOOD) {
            let places = if words.terms[first] < words.terms[second] { [first, second] } else { [second, first] };
            let [low, high] = places.map(|at| u64::from(words.terms[at]));
            if low != high {
                found.push(Neighbours { terms: low << 32 | high, places: places.map(|at| at as u32) });
            }
        }
    }
    found.sort_unstable_by_key(|neighbours| neighbours.terms);
    found
}

/// Merges the two texts' sorted lists of `neighbours`. Where both texts have the same two terms near each other, it
/// adds a loose seed to `seeds` for each of the two words.
fn pair_up(neighbours: [Vec<Neighbours>; 2], seeds: &mut Vec<Seed>) {
    let groups = |side: usize| neighbours[side].chunk_by(|a, b| a.terms == b.terms);
    let mut in_match = groups(MATCH).peekable();
    for ours in groups(QUERY) {
        while in_match.next_if(|theirs| theirs[0].terms < ours[0].terms).is_some() {}
        let Some(theirs) = in_match.next_if(|theirs| theirs[0].terms == ours[0].terms) else { continue };
        if ours.len() * theirs.len() <= MAX_PAIRINGS {
            for (a, b) in ours.iter().flat_map(|a| theirs.iter().map(move |b| (a.places, b.places))) {
                seeds.extend([0, 1].map(|word| Seed { at: [a[word], b[word]], kind: SeedOrigin::Loose }));
            }
        }
    }
}
