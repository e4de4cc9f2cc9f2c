//! Finds *regions*: parts of the two texts that have many of the same words, in whatever order.
//!
//! The seeds are clustered by single linkage. Each cluster then gets the edges that maximise its evidence (see
//! `evidence`). Regions give heavily edited copies their edges, and show summaries.

use std::ops::Range;

use super::cluster::clusters;
use super::evidence::{Evidence, TermWeights, lies_in};
use super::ranges::{Owners, distance, extents, hull};
use super::seeds::Seed;
use super::tuning::{GAP, Limits, MARGIN, MIN_FOUND, WORD_COST, summary};
use super::words::Words;
use super::{Ranges, SIDES};

/// The fewest seeds (pairs of corresponding words) that must lie close together for that part of the two texts to be
/// scored as a possible region. Two shared pairs of neighbouring words give this number.
const LEAST_SEEDS: usize = 4;
/// The fewest seeds (pairs of corresponding words) that must lie close together for that part of the two texts to be
/// scored as a possible summary.
const LEAST_SUMMARY_SEEDS: usize = 3 * LEAST_SEEDS;
/// The most rounds of clustering seeds. A round cuts a region out of each cluster, and the seeds that lie outside those
/// regions are the input of a further round.
const MAX_ROUNDS: usize = 8;
/// A candidate region is kept for the time being if it has this share of the evidence that a final region needs, since
/// it may yet be joined to another candidate.
const PROMISING: f32 = 1.0 / 3.0;

/// A part of each text that may become a region: its ranges of words, its seeds, and how much each text's part looks
/// copied from the other's.
struct RegionCandidate {
    ranges: Ranges,
    seeds: Vec<Seed>,
    measures: [Evidence; 2],
}

impl RegionCandidate {
    fn new(ranges: Ranges, seeds: Vec<Seed>, weights: &mut TermWeights, word_cost: f32) -> Self {
        Self { measures: SIDES.map(|side| weights.measure(&ranges, &seeds, side, word_cost)), ranges, seeds }
    }

    fn evidence(&self) -> f32 {
        (self.measures[0].evidence + self.measures[1].evidence) / 2.0
    }

    fn is_close(&self) -> bool {
        self.measures.iter().all(Evidence::is_close)
    }

    fn is_convincing(&self, min_evidence: f32) -> bool {
        self.is_close() || self.evidence() >= min_evidence && self.measures.iter().all(|side| side.found >= MIN_FOUND)
    }
}

/// The *regions*, parts of the two texts with many of the same words in any order, that are about equally long in both
/// texts. The region with most evidence of copying comes first.
pub(super) fn similar(words: &[Words; 2], seeds: &[Seed], limits: &Limits, weights: &mut TermWeights) -> Vec<Ranges> {
    let mut candidates = Vec::new();
    propose(seeds, MAX_ROUNDS, limits, weights, &mut candidates);
    let joined = without_rivals(candidates, words).into_iter();
    let finished = joined.map(|RegionCandidate { ranges, seeds, .. }| trimmed(ranges, seeds, limits, weights));
    finished.filter(|region| region.is_convincing(limits.min_evidence)).map(|region| region.ranges).collect()
}

/// The ranges of words in which the text with the index `short` (0 or 1) summarises a far longer part of the other
/// text. The summary with most evidence comes first.
pub(super) fn condensed(seeds: &[Seed], short: usize, weights: &mut TermWeights) -> Vec<Ranges> {
    let gaps = SIDES.map(|side| if side == short { GAP } else { summary::GAP });
    let wide = clusters(seeds, gaps, LEAST_SUMMARY_SEEDS).into_iter();
    let mut found: Vec<_> = wide.filter_map(|seeds| as_summary(seeds, short, weights)).collect();
    found.sort_by(|a, b| b.measures[short].evidence.total_cmp(&a.measures[short].evidence));
    found.into_iter().map(|region| region.ranges).collect()
}

/// Clusters the `seeds`, fits a region to each cluster, and adds the regions with some evidence of copying to
/// `candidates`. The seeds that a region leaves outside are clustered again, up to `rounds` times in all.
fn propose(
    seeds: &[Seed],
    rounds: usize,
    limits: &Limits,
    weights: &mut TermWeights,
    candidates: &mut Vec<RegionCandidate>,
) {
    for seeds in clusters(seeds, [GAP; 2], LEAST_SEEDS.min(limits.run)) {
        let Some(mut ranges) = extents(seeds.iter().map(|seed| seed.at)) else { continue };
        // Each side's edges depend on the other's, so a second round follows if any moved.
        for _ in 0..2 {
            let before = ranges.clone();
            SIDES.into_iter().for_each(|side| weights.fit(&mut ranges, &seeds, side, MARGIN, WORD_COST));
            if ranges == before {
                break;
            }
        }
        let mut candidate = trimmed(ranges, seeds, limits, weights);
        if candidate.is_convincing(limits.min_evidence * PROMISING) {
            let outside: Vec<_> = candidate.seeds.extract_if(.., |seed| !lies_in(seed, &candidate.ranges)).collect();
            candidates.push(candidate);
            // Stray seeds can link two regions into one cluster, and the fitted edges enclose only the better region.
            if rounds > 1 {
                propose(&outside, rounds - 1, limits, weights, candidates);
            }
        }
    }
}

/// Goes through the candidates from the strongest down. Drops a candidate whose words a stronger candidate has taken,
/// and joins a candidate to a stronger one that it continues.
fn without_rivals(mut candidates: Vec<RegionCandidate>, words: &[Words; 2]) -> Vec<RegionCandidate> {
    candidates.sort_by(|a, b| b.evidence().total_cmp(&a.evidence()));
    let mut kept: Vec<RegionCandidate> = Vec::new();
    let mut owners = Owners::new(words.each_ref().map(Words::len));
    for mut candidate in candidates {
        if !owners.has_room(&candidate.ranges, candidate.is_close()) {
            continue;
        }
        let reach = GAP as usize + MARGIN / 2;
        let continues = |other: &RegionCandidate| {
            !(candidate.is_close() && other.is_close()) && distance(&candidate.ranges, &other.ranges) < reach
        };
        let Range { start, end } = candidate.ranges[0];
        let nearby = &owners.0[0][start.saturating_sub(reach)..words[0].len().min(end + reach)];
        let joined = nearby.iter().flatten().map(|&index| index as usize).find(|&index| continues(&kept[index]));
        owners.claim(&candidate.ranges, joined.unwrap_or(kept.len()));
        match joined.map(|index| &mut kept[index]) {
            Some(stronger) => {
                stronger.ranges = hull(&stronger.ranges, &candidate.ranges);
                stronger.seeds.append(&mut candidate.seeds);
            }
            None => kept.push(candidate),
        }
    }
    kept
}

/// Makes a candidate region of `ranges` and measures its evidence. If it is nearly verbatim in either text, badly
/// matching words are first cut from its ends.
fn trimmed(ranges: Ranges, seeds: Vec<Seed>, limits: &Limits, weights: &mut TermWeights) -> RegionCandidate {
    let candidate = RegionCandidate::new(ranges, seeds, weights, WORD_COST);
    if !candidate.measures.iter().any(Evidence::is_close) {
        return candidate;
    }
    let RegionCandidate { mut ranges, seeds, .. } = candidate;
    SIDES.into_iter().for_each(|side| weights.trim(&mut ranges, &seeds, side, limits.run));
    RegionCandidate::new(ranges, seeds, weights, WORD_COST)
}

/// Fits a summary in the text with the index `short` (0 or 1), and its source in the other text, to one cluster of
/// `seeds`. None if the result misses the thresholds in `tuning::summary`.
fn as_summary(mut seeds: Vec<Seed>, short: usize, weights: &mut TermWeights) -> Option<RegionCandidate> {
    let (long, mut ranges) = (1 - short, extents(seeds.iter().map(|seed| seed.at))?);
    if ranges[long].len() < ranges[short].len() * summary::MIN_RATIO / 2 {
        return None;
    }
    weights.fit(&mut ranges, &seeds, short, MARGIN, summary::WORD_COST);
    seeds.retain(|seed| lies_in(seed, &ranges));
    let left = extents(seeds.iter().map(|seed| seed.at)).filter(|_| seeds.len() >= LEAST_SUMMARY_SEEDS)?;
    ranges[long] = left[long].clone();
    weights.fit(&mut ranges, &seeds, short, MARGIN, summary::WORD_COST);
    // Most of a source is missing from its summary, so missing words cost nothing there.
    weights.fit(&mut ranges, &seeds, long, summary::GAP as usize, 0.0);
    let candidate = RegionCandidate::new(ranges, seeds, weights, summary::WORD_COST);
    let (measure, words) = (candidate.measures[short], candidate.ranges[short].len());
    let condensed = words >= summary::MIN_WORDS && candidate.ranges[long].len() >= words * summary::MIN_RATIO;
    let convincing = measure.found >= summary::MIN_FOUND && measure.evidence >= summary::MIN_EVIDENCE * words as f32;
    (condensed && convincing && !measure.is_close()).then_some(candidate)
}
