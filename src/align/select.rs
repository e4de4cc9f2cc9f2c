//! Decides what was copied, and what only has the same subject.

use super::evidence::Scales;
use super::ranges::{Owners, hull, length, middle};
use super::seeds::{self, Seed};
use super::stretches::{self, Stretch};
use super::tuning::Limits;
use super::words::Words;
use super::{Found, Ranges, SIDES, regions};

/// The passages that words alone show, and their seeds. Summaries are looked for on side `query`.
pub(super) fn passages(words: &[Words; 2], query: usize, limits: &Limits) -> (Vec<Found>, Vec<Seed>) {
    let mut scales = Scales::new(words);
    let seeds = seeds::find(words, &scales.counts, limits);
    let stretches = stretches::find(words, &seeds, limits, &scales);
    let mut by_place: Vec<&Stretch> = stretches.iter().collect();
    by_place.sort_by_key(|stretch| middle(&stretch.ranges[0]));

    let (mut found, mut similar) = (Vec::new(), Vec::new());
    let mut copied = Owners::new(words.each_ref().map(Words::len));
    for region in regions::similar(words, &seeds, limits, &mut scales) {
        match edited_throughout(&region, &by_place, limits).filter(|ranges| limits.admits(words, ranges)) {
            Some(ranges) => {
                copied.claim(&ranges, found.len());
                found.push(Found::copy(ranges));
            }
            None => similar.push(region),
        }
    }
    for stretch in &stretches {
        let is_run = stretch.longest_run >= limits.min_run;
        let convinces = stretch.is_close() || stretch.score >= limits.min_order * knob!(ALONE, 1.0);
        if (is_run || convinces && limits.admits(words, &stretch.ranges))
            && copied.has_room(&stretch.ranges, stretch.is_close())
        {
            copied.claim(&stretch.ranges, found.len());
            found.push(Found { holds_run: is_run, ..Found::copy(stretch.ranges.clone()) });
        }
    }

    let mut summarised = Owners::new(words.each_ref().map(Words::len));
    let condensed = regions::condensed(&seeds, query, &mut scales);
    let wide = condensed.len();
    for (at, region) in condensed.into_iter().chain(similar).enumerate() {
        let most = if at < wide { knob!(MAXC, 0.7) } else { knob!(MAXS, 0.3) };
        if copied.share(&region, query) <= most && summarised.share(&region, query) < 0.4 {
            summarised.claim(&region, found.len());
            found.push(Found::summary(region));
        }
    }
    (found, seeds)
}

/// A region is one edited passage if words keep their order all through it, and not only in a close
/// copy that lies inside. It ends where that order does.
fn edited_throughout(region: &Ranges, by_place: &[&Stretch], limits: &Limits) -> Option<Ranges> {
    let first_from = |at: usize| by_place.partition_point(|stretch| middle(&stretch.ranges[0]) < at);
    let inside = by_place[first_from(region[0].start)..first_from(region[0].end)]
        .iter()
        .filter(|stretch| region[1].contains(&middle(&stretch.ranges[1])));
    let (mut total, mut loose_score, mut loose_words) = (0.0, 0.0, (region[0].len() + region[1].len()) as f32 / 2.0);
    for stretch in inside.clone() {
        total += stretch.score;
        if stretch.is_close() && stretch.longest_run >= knob!(LONG, 14.0) as usize {
            loose_words -= length(&stretch.ranges) as f32;
        } else {
            loose_score += stretch.score;
        }
    }
    if total < limits.min_order || loose_score < knob!(LOOSE, 10.0) || loose_score < knob!(DENSE, 0.4) * loose_words {
        return None;
    }
    let ordered = inside.map(|stretch| stretch.ranges.clone()).reduce(|a, b| hull(&a, &b))?;
    Some(SIDES.map(|side| {
        let edge = |of_region: usize, of_order: usize| {
            if of_region.abs_diff(of_order) <= knob!(SNAP, 20.0) as usize { of_region } else { of_order }
        };
        edge(region[side].start, ordered[side].start)..edge(region[side].end, ordered[side].end)
    }))
}
