//! What the pairs show together: the spread of their scores, and groups of documents.

use std::cmp::Reverse;

use crate::align::DisjointSets;

/// The number of bars in the histogram of scores.
const BARS: usize = 20;
/// Two documents are a pair, which the table shows already.
const SMALLEST_GROUP: usize = 3;

pub(super) struct Histogram {
    pub from: f64,
    pub to: f64,
    pub bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub from: f64,
    pub to: f64,
    pub pairs: usize,
    /// In percent of the highest.
    pub height: usize,
}

impl Histogram {
    /// It starts at a multiple of 0.2, so that every bar ends at a step of the slider.
    pub fn new(scores: &[f64]) -> Self {
        let from = (scores.iter().copied().fold(0.8, f64::min) * 5.0).floor() / 5.0;
        let to = scores.iter().copied().fold(1.0, f64::max).ceil();
        let edge = |bar: usize| ((from + (to - from) * bar as f64 / BARS as f64) * 100.0).round() / 100.0;
        let mut counts = [0; BARS];
        for &score in scores {
            counts[(1..BARS).take_while(|&bar| edge(bar) <= score).count()] += 1;
        }
        let highest = counts.into_iter().max().unwrap_or(0).max(1);
        let bar = |(index, pairs)| Bar { from: edge(index), to: edge(index + 1), pairs, height: pairs * 100 / highest };
        Self { from, to, bars: counts.into_iter().enumerate().map(bar).collect() }
    }
}

/// Documents that are linked by a chain of pairs.
#[derive(serde::Serialize)]
pub(super) struct Group {
    pub documents: Vec<usize>,
    pub pairs: usize,
}

/// The groups, largest first, and the number of each pair's group, from 1.
pub(super) fn groups(documents: usize, pairs: &[[usize; 2]]) -> (Vec<Group>, Vec<Option<usize>>) {
    let mut sets = DisjointSets::new(documents);
    pairs.iter().for_each(|&[query, matched]| sets.join(query, matched));
    let mut groups: Vec<_> =
        sets.groups(SMALLEST_GROUP).into_iter().map(|documents| Group { documents, pairs: 0 }).collect();
    groups.sort_by_key(|group| Reverse(group.documents.len()));
    let mut numbers = vec![None; documents];
    for (group, number) in groups.iter().zip(1..) {
        group.documents.iter().for_each(|&document| numbers[document] = Some(number));
    }
    let of_pairs: Vec<_> = pairs.iter().map(|pair| numbers[pair[0]]).collect();
    of_pairs.iter().flatten().for_each(|number| groups[number - 1].pairs += 1);
    (groups, of_pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_on_an_edge_counts_in_the_bar_above() {
        let histogram = Histogram::new(&[0.4, 0.43, 0.429, 1.0]);
        let filled = histogram.bars.iter().filter(|bar| bar.pairs > 0).map(|bar| (bar.from, bar.to, bar.pairs));
        assert_eq!(filled.collect::<Vec<_>>(), [(0.4, 0.43, 2), (0.43, 0.46, 1), (0.97, 1.0, 1)]);
    }

    #[test]
    fn chains_of_pairs_make_groups() {
        let (groups, of_pairs) = groups(9, &[[0, 1], [2, 3], [3, 4], [8, 7], [5, 6], [6, 7]]);
        let found: Vec<_> = groups.iter().map(|group| (&group.documents[..], group.pairs)).collect();
        assert_eq!(found, [(&[5, 6, 7, 8][..], 3), (&[2, 3, 4][..], 2)]);
        assert_eq!(of_pairs, [None, Some(2), Some(2), Some(1), Some(1), Some(1)]);
    }
}
