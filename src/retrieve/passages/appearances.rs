//! Groups the passages of each document into *appearances*: ranges of its text that other documents have too.
//!
//! A document that shares one story with four others has four passages with nearly the same edges. One sweep along the
//! document merges such passages, and the appearance gets their median edges.

use std::ops::Range;

use crate::index::Doc;
use crate::record::Ranges;

/// Two passages of one document count as the same piece of reprinted text if they overlap by at least this share of the
/// longer passage.
const SAME_EDGES: f32 = 0.8;

/// A passage that two documents share, with its range of code points in each.
pub(crate) struct SharedPassage {
    pub docs: [Doc; 2],
    pub ranges: Ranges,
}

/// A range of one document that other documents have too.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Appearance {
    pub doc: Doc,
    /// The range of the document's text, in code points.
    pub range: Range<usize>,
}

/// The number of code points that two ranges have in common.
pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> f32 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start)) as f32
}

/// The overlap of two ranges as a share of the longer range, from 0 to 1.
pub(super) fn likeness(a: &Range<usize>, b: &Range<usize>) -> f32 {
    overlap(a, b) / a.len().max(b.len()) as f32
}

/// The appearances, sorted by document and start. Also returns, for each passage of `shared`, the indexes of the
/// appearances that it belongs to in its two documents.
pub(super) fn appearances(shared: &[SharedPassage]) -> (Vec<Appearance>, Vec<[usize; 2]>) {
    let place = |end: usize| (shared[end / 2].docs[end % 2], &shared[end / 2].ranges[end % 2]);
    let mut ends: Vec<usize> = (0..2 * shared.len()).collect();
    ends.sort_unstable_by_key(|&end| (place(end).0, place(end).1.start, place(end).1.end, end));

    let (mut groups, mut open): (Vec<Vec<usize>>, Vec<usize>) = Default::default();
    for end in ends {
        let (doc, range) = place(end);
        // A group is compared by its middle member, so that it cannot creep along a text.
        let typical = |group: usize| place(groups[group][groups[group].len() / 2]);
        open.retain(|&group| typical(group).0 == doc && typical(group).1.end > range.start);
        let likeness = |group: usize| likeness(typical(group).1, range);
        let best = open.iter().copied().max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)));
        match best.filter(|&group| likeness(group) >= SAME_EDGES) {
            Some(group) => groups[group].push(end),
            None => {
                open.push(groups.len());
                groups.push(vec![end]);
            }
        }
    }

    let with_edges = |group: Vec<usize>| {
        let mut last: Vec<_> = group.iter().map(|&end| place(end).1.end).collect();
        last.sort_unstable();
        let (doc, first) = place(group[(group.len() - 1) / 2]);
        (Appearance { doc, range: first.start..last[last.len() / 2] }, group)
    };
    let mut groups: Vec<_> = groups.into_iter().map(with_edges).collect();
    groups.sort_by_key(|(appearance, _)| (appearance.doc, appearance.range.start));
    let mut ends = vec![[0; 2]; shared.len()];
    for (index, (_, group)) in groups.iter().enumerate() {
        group.iter().for_each(|end| ends[end / 2][end % 2] = index);
    }
    (groups.into_iter().map(|group| group.0).collect(), ends)
}
