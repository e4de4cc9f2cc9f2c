//! Finds reworded passages: the same content in other sentences.
//!
//! A rewording drops its source's phrasing, but keeps the names, the numbers and many of the rare words. `scores` says
//! what each word counts for. Around a seed, `region` finds the edges with the greatest sum of those scores, and
//! `verdict` then tells a rewording from an independent text on the same subject. Words that are already in a copy
//! score nothing, so a copy never vouches for the text around it.
//!
//! The numbers in these modules were tuned on model-written rewordings of press releases, against independent
//! paragraphs on like subjects. `scripts/eval/rewording.py` runs that trial, and a held-out trial too.

mod region;
mod scores;
mod verdict;

use rustc_hash::FxHashSet;

use super::ranges::{Owners, distance, hull, length};
use super::rarity::TermRarity;
use super::seeds::Seed;
use super::words::Words;
use super::{FoundPassage, Ranges, SIDES};
use crate::error::Result;
use crate::record::PassageKind;
use region::RegionScorer;
pub(crate) use scores::WordScores;

/// The least [`region::Region::score`], a sum of word scores, of a rewording that has no other passage beside it.
const MIN_SCORE_ALONE: f32 = 12.0;
/// The fewest words, in each text, of a rewording that has no other passage beside it. Fewer words cannot tell a
/// rewording from a common subject.
const MIN_WORDS_ALONE: usize = 35;
/// The widest gap, in words of either text, at which a passage that was found earlier counts as standing beside a
/// possible rewording. Such a rewording needs less evidence.
const BESIDE_WORDS: usize = 12;
/// The distance, in words, below which two seeds would lead to the same region. Of two seeds that are nearer in both
/// texts, only the first starts a search.
const SAME_START: u32 = 30;

/// Finds the reworded passages of two texts, starting from their `seeds`, and adds them to the copies that were
/// `found`. A rewording absorbs the short or heavily edited copies beside it.
///
/// `counts` tells how often each text has each term. `owners` tells which words lie in a passage, and gains the
/// reworded words; afterwards its numbers are no longer indexes into `found`.
pub(super) fn add(
    words: &[Words; 2],
    seeds: &[Seed],
    counts: &[[u32; 2]],
    rarity: &mut dyn TermRarity,
    owners: &mut Owners,
    found: &mut Vec<FoundPassage>,
) -> Result<()> {
    let starts = starts(words, seeds, owners);
    if starts.is_empty() {
        return Ok(());
    }
    let mut scorer = RegionScorer::new(words, counts, rarity)?;
    let with_region = |start| Some((start, scorer.best_region(start, owners, found)?));
    let mut open: Vec<_> = starts.into_iter().filter_map(with_region).collect();
    open.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
    let (copies, mut judged) = (found.len(), FxHashSet::default());
    // A region that is too weak alone may stand beside a passage that is accepted later, so there is a second round.
    for _ in 0..2 {
        for (start, first_region) in std::mem::take(&mut open) {
            let is_current = found.len() == copies;
            let region = if is_current { Some(first_region) } else { scorer.best_region(start, owners, found) };
            let Some(region) = region else { continue };
            let beside = passages_beside(&region.ranges, owners, found);
            let is_enough_alone =
                region.score >= MIN_SCORE_ALONE && region.ranges.iter().all(|words| words.len() >= MIN_WORDS_ALONE);
            let content = || {
                let is_free_content = |side: usize, at: usize| owners.0[side][at].is_none() && !words[side].stop[at];
                SIDES.map(|side| region.ranges[side].clone().filter(|&at| is_free_content(side, at)).collect())
            };
            if (is_enough_alone || !beside.is_empty())
                && judged.insert(region.ranges.clone())
                && verdict::is_rewording(words, &content(), &scorer.bits, rarity)?
            {
                accept(region.ranges, &beside, owners, found);
            } else {
                open.push((start, region));
            }
        }
        if found.len() == copies {
            break;
        }
    }
    found.retain(|passage| !passage.ranges[0].is_empty());
    Ok(())
}

/// The pairs of words from which to search for rewordings: the `seeds` that lie in no passage, thinned out so that no
/// two are within [`SAME_START`] words in both texts.
fn starts(words: &[Words; 2], seeds: &[Seed], owners: &Owners) -> Vec<[u32; 2]> {
    let mut starts = Vec::new();
    // The latest start in each block of `SAME_START` words of the second text. Seeds come in the order of the first text,
    // so an earlier start in a block is too far behind. There is an empty block at each end.
    let mut latest: Vec<Option<[u32; 2]>> = vec![None; words[1].len() / SAME_START as usize + 3];
    for seed in seeds {
        let is_free = SIDES.iter().all(|&side| owners.0[side][seed.at(side)].is_none()) && !words[0].stop[seed.at(0)];
        let is_near = |start: &[u32; 2]| SIDES.iter().all(|&side| start[side].abs_diff(seed.at[side]) < SAME_START);
        let block = (seed.at[1] / SAME_START) as usize + 1;
        if is_free && !latest[block - 1..=block + 1].iter().flatten().any(is_near) {
            latest[block] = Some(seed.at);
            starts.push(seed.at);
        }
    }
    starts
}

/// The indexes into `found` of the passages that overlap `ranges`, or lie within [`BESIDE_WORDS`] words of them, in
/// both texts.
fn passages_beside(ranges: &Ranges, owners: &Owners, found: &[FoundPassage]) -> Vec<usize> {
    let (owners, reach) = (&owners.0[0], BESIDE_WORDS + 1);
    let near = &owners[ranges[0].start.saturating_sub(reach)..owners.len().min(ranges[0].end + reach)];
    let mut beside: Vec<_> = near.iter().flatten().map(|&index| index as usize).collect();
    beside.dedup();
    beside.retain(|&index| !found[index].ranges[0].is_empty() && distance(&found[index].ranges, ranges) < reach);
    beside
}

/// Adds a reworded passage at `ranges` to `found`. It absorbs the short or heavily edited passages among the indexes
/// `beside`, whose ranges are left empty. If most words of the result were found as copies, its kind is edited and not
/// reworded.
fn accept(ranges: Ranges, beside: &[usize], owners: &mut Owners, found: &mut Vec<FoundPassage>) {
    let mut whole = FoundPassage { kind: PassageKind::Reworded, copied_words: 0, ..FoundPassage::copy(ranges) };
    for &index in beside {
        if found[index].may_join_rewording() && !found[index].ranges[0].is_empty() {
            whole.ranges = hull(&whole.ranges, &std::mem::take(&mut found[index].ranges));
            whole.holds_run |= found[index].holds_run;
            whole.copied_words += found[index].copied_words;
        }
    }
    if 2 * whole.copied_words > length(&whole.ranges) {
        (whole.kind, whole.looseness) = (PassageKind::Edited, 1.0);
    }
    owners.claim(&whole.ranges, found.len());
    found.push(whole);
}
