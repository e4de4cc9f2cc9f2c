//! Keeps the promise of `--min-run`: every run of that number of identical words lies in a passage, whatever the other
//! steps have found. Runs are compared by rolling hashes, and then word by word.

use rustc_hash::FxHashMap;

use super::ranges::{Owners, distance, hull};
use super::words::Words;
use super::{FoundPassage, SIDES, Token};
use crate::analysis::run_hashes;

/// The first word and the hash of every run of `length` words in which no word is ignored.
fn hashed_runs(tokens: &[Token], length: usize) -> Vec<(usize, u64)> {
    let (words, mut runs, mut start) = (Vec::from_iter(tokens.iter().map(|token| token.word)), Vec::new(), 0);
    for stretch in tokens.split(|token| token.is_ignored()) {
        runs.extend((start..).zip(run_hashes(&words[start..start + stretch.len()], length)));
        start += stretch.len() + 1;
    }
    runs
}

/// A quick test with a Bloom filter of words. If it is false, the two texts have no `length` words in a row in common.
pub(super) fn may_share_run(words: &[Words; 2], length: usize) -> bool {
    let mut bits = [0_u64; 64];
    let bit = |token: &Token| (token.word as usize / 64 % 64, 1 << (token.word % 64));
    words[1].tokens.iter().map(bit).for_each(|(at, bit)| bits[at] |= bit);
    let mut streak = 0;
    words[0].tokens.iter().map(bit).any(|(at, bit)| {
        streak = if bits[at] & bit != 0 { streak + 1 } else { 0 };
        streak >= length
    })
}

/// Adds passages to `found`, or widens them, until every run of `length` words that both texts have lies in a copied
/// passage in both texts.
pub(super) fn cover(texts: [&[Token]; 2], length: usize, found: &mut Vec<FoundPassage>) {
    let mut owners = Owners::new(texts.map(<[Token]>::len));
    for (index, copy) in found.iter().enumerate().filter(|(_, found)| !found.is_summary()) {
        owners.claim(&copy.ranges, index);
    }
    let runs = texts.map(|tokens| hashed_runs(tokens, length));
    for side in SIDES {
        let (ours, theirs) = (texts[side], texts[1 - side]);
        let open = open_runs(&runs[side], &runs[1 - side], &owners.0[side], length);
        let mut resume = 0;
        for (start, place) in open {
            if start < resume || !owners.0[side][start..start + length].contains(&None) {
                continue;
            }
            let same = ours[start..].iter().zip(&theirs[place..]).take_while(|(a, b)| a.is_same_word(**b)).count();
            if same < length {
                continue;
            }
            let mut ranges = [place..place + same, place..place + same];
            ranges[side] = start..start + same;
            let at_ends = [start, start + same - 1].map(|at| owners.0[side][at].map(|index| index as usize));
            let met = at_ends.into_iter().flatten().find(|&index| distance(&found[index].ranges, &ranges) == 0);
            owners.claim(&ranges, met.unwrap_or(found.len()));
            match met {
                Some(index) => found[index].ranges = hull(&found[index].ranges, &ranges),
                None => found.push(FoundPassage::copy(ranges)),
            }
            resume = start + same + 1 - length;
        }
    }
}

/// The runs of `ours` that `theirs` has too, and that have a word outside all passages. Each comes as its first word in
/// our text and in their text. `owners` tells which of our words lie in a passage.
fn open_runs(
    ours: &[(usize, u64)],
    theirs: &[(usize, u64)],
    owners: &[Option<u32>],
    length: usize,
) -> Vec<(usize, usize)> {
    // Few runs are shared, and a bit for each hash rules out most of the others.
    let bits = (theirs.len() * 64).next_power_of_two().clamp(64, 1 << 28);
    let (mut filter, bit) = (vec![0_u64; bits / 64], |hash: u64| (hash >> 36) as usize % bits);
    theirs.iter().for_each(|&(_, hash)| filter[bit(hash) / 64] |= 1 << (bit(hash) % 64));
    let may_be_shared = ours.iter().filter(|&&(_, hash)| filter[bit(hash) / 64] >> (bit(hash) % 64) & 1 == 1);
    let open: Vec<_> = may_be_shared.filter(|&&(start, _)| owners[start..start + length].contains(&None)).collect();

    let mut places: FxHashMap<u64, Option<usize>> = open.iter().map(|&&(_, hash)| (hash, None)).collect();
    for (place, hash) in theirs {
        if let Some(first) = places.get_mut(hash) {
            first.get_or_insert(*place);
        }
    }
    open.into_iter().filter_map(|(start, hash)| Some((*start, places[hash]?))).collect()
}
