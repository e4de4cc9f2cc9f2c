//! From clusters of seeds to the passages worth reporting.

use std::ops::Range;

use super::cluster::{clusters, extent};
use super::evidence::{Evidence, Scales, lies_in};
use super::seeds::{self, Seed};
use super::tuning::{GAP, Limits, MARGIN, MIN_FOUND, WORD_COST, summary};
use super::words::Words;
use super::{MATCH, QUERY, Ranges, SIDES};

/// Two pairs of neighbours, or a verbatim run.
const LEAST_SEEDS: usize = 4;
/// Three times that, before a summary is worth weighing.
const LEAST_SUMMARY_SEEDS: usize = 3 * LEAST_SEEDS;
/// How often the seeds that a passage leaves out are clustered again.
const MAX_ROUNDS: usize = 8;
/// A candidate with this share of the evidence needed may yet be joined to another.
const PROMISING: f32 = 1.0 / 3.0;
/// With this share of a side inside a stronger passage, that side is taken.
const TAKEN: f32 = 0.4;

struct CandidatePassage {
    ranges: Ranges,
    seeds: Vec<Seed>,
    measures: [Evidence; 2],
}

impl CandidatePassage {
    fn new(ranges: Ranges, seeds: Vec<Seed>, scales: &mut Scales, word_cost: f32) -> Self {
        Self { measures: SIDES.map(|side| scales.measure(&ranges, &seeds, side, word_cost)), ranges, seeds }
    }

    fn evidence(&self) -> f32 {
        (self.measures[QUERY].evidence + self.measures[MATCH].evidence) / 2.0
    }

    fn is_close(&self) -> bool {
        self.measures.iter().all(Evidence::is_close)
    }

    fn is_convincing(&self, min_evidence: f32) -> bool {
        self.is_close() || self.evidence() >= min_evidence && self.measures.iter().all(|side| side.found >= MIN_FOUND)
    }
}

/// The passages, as ranges of words.
pub(super) fn passages(words: &[Words; 2], limits: &Limits) -> Vec<Ranges> {
    let mut scales = Scales::new(words);
    let seeds = seeds::find(words, &scales.counts, limits.run);
    let mut candidates = Vec::new();
    propose(&seeds, MAX_ROUNDS, limits, &mut scales, &mut candidates);

    let joined = without_rivals(candidates, words).into_iter();
    let finished = joined.map(|CandidatePassage { ranges, seeds, .. }| trimmed(ranges, seeds, limits, &mut scales));
    let mut passages: Vec<_> = finished.filter(|passage| passage.is_convincing(limits.min_evidence)).collect();
    passages.sort_by_key(|passage| passage.ranges[QUERY].start);
    let wide = clusters(&seeds, [GAP, summary::GAP], LEAST_SUMMARY_SEEDS);
    let summaries = wide.into_iter().filter_map(|seeds| as_summary(seeds, &mut scales)).collect();
    with_summaries(passages, summaries, words[QUERY].len())
}

fn propose(
    seeds: &[Seed],
    rounds: usize,
    limits: &Limits,
    scales: &mut Scales,
    candidates: &mut Vec<CandidatePassage>,
) {
    for seeds in clusters(seeds, [GAP; 2], LEAST_SEEDS.min(limits.run)) {
        let mut ranges = extents(&seeds);
        // Each side's edges depend on the other's, so a second round follows if any moved.
        for _ in 0..2 {
            let before = ranges.clone();
            SIDES.into_iter().for_each(|side| scales.fit(&mut ranges, &seeds, side, MARGIN, WORD_COST));
            if ranges == before {
                break;
            }
        }
        let mut candidate = trimmed(ranges, seeds, limits, scales);
        if candidate.is_convincing(limits.min_evidence * PROMISING) {
            let outside: Vec<_> = candidate.seeds.extract_if(.., |seed| !lies_in(seed, &candidate.ranges)).collect();
            candidates.push(candidate);
            // Stray seeds can chain two passages into one cluster, of which one is found so far.
            if rounds > 1 {
                propose(&outside, rounds - 1, limits, scales, candidates);
            }
        }
    }
}

/// Takes candidates from the strongest down. One that continues a stronger one is joined to it.
/// One that lies on a stronger one is dropped, unless it is a second, close copy of the same text.
fn without_rivals(mut candidates: Vec<CandidatePassage>, words: &[Words; 2]) -> Vec<CandidatePassage> {
    candidates.sort_by(|a, b| b.evidence().total_cmp(&a.evidence()));
    let mut kept: Vec<CandidatePassage> = Vec::new();
    let mut owners = words.each_ref().map(|words| vec![None::<u32>; words.len()]);
    for mut candidate in candidates {
        let taken = SIDES.map(|side| {
            let owners = &owners[side][candidate.ranges[side].clone()];
            owners.iter().flatten().count() as f32 > TAKEN * owners.len() as f32
        });
        if taken == [true; 2] || taken.contains(&true) && !candidate.is_close() {
            continue;
        }
        let reach = GAP as usize + MARGIN / 2;
        let continues = |other: &CandidatePassage| {
            !(candidate.is_close() && other.is_close())
                && SIDES.into_iter().all(|side| distance(&candidate.ranges[side], &other.ranges[side]) < reach)
        };
        let Range { start, end } = candidate.ranges[QUERY];
        let nearby = &owners[QUERY][start.saturating_sub(reach)..words[QUERY].len().min(end + reach)];
        let joined = nearby.iter().flatten().copied().find(|&index| continues(&kept[index as usize]));
        for side in SIDES {
            owners[side][candidate.ranges[side].clone()].fill(joined.or(Some(kept.len() as u32)));
        }
        match joined.map(|index| &mut kept[index as usize]) {
            Some(stronger) => {
                stronger.ranges = SIDES.map(|side| hull(&stronger.ranges[side], &candidate.ranges[side]));
                stronger.seeds.append(&mut candidate.seeds);
            }
            None => kept.push(candidate),
        }
    }
    kept
}

/// Measures a candidate, and trims it if it is a close copy on either side.
fn trimmed(ranges: Ranges, seeds: Vec<Seed>, limits: &Limits, scales: &mut Scales) -> CandidatePassage {
    let candidate = CandidatePassage::new(ranges, seeds, scales, WORD_COST);
    if !candidate.measures.iter().any(Evidence::is_close) {
        return candidate;
    }
    let CandidatePassage { mut ranges, seeds, .. } = candidate;
    SIDES.into_iter().for_each(|side| scales.trim(&mut ranges, &seeds, side, limits.run));
    CandidatePassage::new(ranges, seeds, scales, WORD_COST)
}

fn as_summary(mut seeds: Vec<Seed>, scales: &mut Scales) -> Option<CandidatePassage> {
    let mut ranges = extents(&seeds);
    if ranges[MATCH].len() < ranges[QUERY].len() * summary::MIN_RATIO / 2 {
        return None;
    }
    scales.fit(&mut ranges, &seeds, QUERY, MARGIN, summary::WORD_COST);
    seeds.retain(|seed| lies_in(seed, &ranges));
    ranges[MATCH] = extent(&seeds, MATCH).filter(|_| seeds.len() >= LEAST_SUMMARY_SEEDS)?;
    scales.fit(&mut ranges, &seeds, QUERY, MARGIN, summary::WORD_COST);
    // Most of a source is missing from its summary, so missing words cost nothing there.
    scales.fit(&mut ranges, &seeds, MATCH, summary::GAP as usize, 0.0);
    let candidate = CandidatePassage::new(ranges, seeds, scales, summary::WORD_COST);
    let (measure, [short, long]) = (candidate.measures[QUERY], candidate.ranges.each_ref().map(Range::len));
    let condensed = short >= summary::MIN_WORDS && long >= short * summary::MIN_RATIO && !measure.is_close();
    let convincing = measure.found >= summary::MIN_FOUND && measure.evidence >= summary::MIN_EVIDENCE * short as f32;
    (condensed && convincing).then_some(candidate)
}

/// Lets each summary replace the passages inside it, unless they tell the story better.
fn with_summaries(
    passages: Vec<CandidatePassage>,
    mut summaries: Vec<CandidatePassage>,
    query_words: usize,
) -> Vec<Ranges> {
    #[derive(Clone, Copy, PartialEq)]
    enum Use {
        Free,
        Passage(usize),
        Summary,
    }
    let mut uses = vec![Use::Free; query_words];
    for (index, passage) in passages.iter().enumerate() {
        uses[passage.ranges[QUERY].clone()].fill(Use::Passage(index));
    }
    summaries.sort_by(|a, b| b.measures[QUERY].evidence.total_cmp(&a.measures[QUERY].evidence));
    let mut result = Vec::new();
    for CandidatePassage { ranges, .. } in summaries {
        let here = &mut uses[ranges[QUERY].clone()];
        let (mut replaced, mut longest, mut close) = (0, 0, 0);
        for stretch in here.chunk_by(PartialEq::eq) {
            if let Use::Passage(index) = stretch[0] {
                replaced += stretch.len();
                longest = longest.max(passages[index].ranges[QUERY].len());
                close += if passages[index].is_close() { stretch.len() } else { 0 };
            }
        }
        let explained = longest.max(close) as f32 / here.len() as f32;
        if replaced <= summary::MAX_REPLACED && explained <= summary::MAX_EXPLAINED && !here.contains(&Use::Summary) {
            here.fill(Use::Summary);
            result.push(ranges);
        }
    }
    let remaining = passages.into_iter().map(|passage| passage.ranges);
    result.extend(remaining.filter(|ranges| uses[ranges[QUERY].start.midpoint(ranges[QUERY].end)] != Use::Summary));
    result
}

fn extents(seeds: &[Seed]) -> Ranges {
    SIDES.map(|side| extent(seeds, side).unwrap_or_default())
}

fn distance(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.start.max(b.start).saturating_sub(a.end.min(b.end))
}

fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}
