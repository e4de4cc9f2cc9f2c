//! Groups passages into texts that were printed more than once.
//!
//! Passages with about the same edges in one document are one appearance, and a passage joins the
//! two appearances at its ends. Since edges must agree, two texts on one page stay apart. Then a
//! cluster that is just other clusters side by side goes, and partial printings join their whole.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::align::{DisjointSets, knob};
use crate::index::Doc;
use crate::record::{Ranges, merged, total_length, without};

/// A passage of two documents.
pub(crate) struct Shared {
    pub docs: [Doc; 2],
    pub ranges: Ranges,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Appearance {
    pub doc: Doc,
    /// In code points.
    pub range: Range<usize>,
}

/// The clusters of `min_size` appearances or more, the largest first, each in the order of the documents.
pub(crate) fn clusters(shared: &[Shared], min_size: usize) -> Vec<Vec<Appearance>> {
    let (appearances, ends) = appearances(shared);
    let mut sets = DisjointSets::new(appearances.len());
    ends.iter().for_each(|&[a, b]| sets.join(a, b));
    let graph = Graph::new(appearances, sets.groups(1));
    let is_compound: Vec<bool> =
        graph.members.iter().map(|members| members.iter().all(|&at| graph.is_explained(at))).collect();
    let wholes = graph.wholes(&ends, &is_compound);

    let mut printings = vec![Vec::new(); graph.members.len()];
    for (at, &cluster) in graph.cluster_of.iter().enumerate().filter(|(_, cluster)| !is_compound[**cluster]) {
        let whole = std::iter::successors(Some(cluster), |&cluster| wholes[cluster]).last().unwrap_or(cluster);
        printings[whole].push((graph.appearances[at].clone(), whole != cluster));
    }
    let mut clusters: Vec<_> =
        printings.into_iter().map(mended).filter(|cluster| cluster.len() >= min_size.max(1)).collect();
    clusters.sort_by_key(|cluster| (Reverse(cluster.len()), cluster[0].doc, cluster[0].range.start));
    clusters
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> f32 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start)) as f32
}

/// The appearances in the order of the text, and for each passage those at its two ends.
fn appearances(shared: &[Shared]) -> (Vec<Appearance>, Vec<[usize; 2]>) {
    let place = |end: usize| (shared[end / 2].docs[end % 2], &shared[end / 2].ranges[end % 2]);
    let mut ends: Vec<usize> = (0..2 * shared.len()).collect();
    ends.sort_unstable_by_key(|&end| (place(end).0, place(end).1.start, place(end).1.end, end));

    let (mut groups, mut open): (Vec<Vec<usize>>, Vec<usize>) = Default::default();
    for end in ends {
        let (doc, range) = place(end);
        // A group is compared by its middle member, so that it cannot creep along a text.
        let typical = |group: usize| place(groups[group][groups[group].len() / 2]);
        open.retain(|&group| typical(group).0 == doc && typical(group).1.end > range.start);
        let likeness = |group: usize| overlap(typical(group).1, range) / typical(group).1.len().max(range.len()) as f32;
        let best = open.iter().copied().max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)));
        match best.filter(|&group| likeness(group) >= knob!(SIM, 0.75)) {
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

struct Graph {
    appearances: Vec<Appearance>,
    /// For each appearance, those that overlap it.
    neighbours: Vec<Vec<usize>>,
    cluster_of: Vec<usize>,
    members: Vec<Vec<usize>>,
}

impl Graph {
    fn new(appearances: Vec<Appearance>, members: Vec<Vec<usize>>) -> Self {
        let (mut neighbours, mut cluster_of) = (vec![Vec::new(); appearances.len()], vec![0; appearances.len()]);
        for (at, Appearance { doc, range }) in appearances.iter().enumerate() {
            let later =
                appearances[at + 1..].iter().take_while(|next| next.doc == *doc && next.range.start < range.end);
            for other in (at + 1..).take(later.count()) {
                neighbours[at].push(other);
                neighbours[other].push(at);
            }
        }
        for (cluster, members) in members.iter().enumerate() {
            members.iter().for_each(|&at| cluster_of[at] = cluster);
        }
        Self { appearances, neighbours, cluster_of, members }
    }

    fn size(&self, appearance: usize) -> usize {
        self.members[self.cluster_of[appearance]].len()
    }

    /// Whether an appearance is little more than shorter texts that were printed more often.
    fn is_explained(&self, at: usize) -> bool {
        let own = &self.appearances[at].range;
        let commoner = self.neighbours[at].iter().filter(|&&other| self.size(other) > self.size(at));
        let parts = commoner.map(|&other| self.appearances[other].range.clone()).filter(|part| part.len() < own.len());
        total_length(&without(std::slice::from_ref(own), &merged(parts))) as f32 <= knob!(REST, 0.25) * own.len() as f32
    }

    /// For each cluster, the larger one of whose text it is a part, as most of its passages show.
    fn wholes(&self, ends: &[[usize; 2]], is_compound: &[bool]) -> Vec<Option<usize>> {
        let container = |at: usize| {
            let own = &self.appearances[at].range;
            let holds =
                |&other: &usize| overlap(&self.appearances[other].range, own) >= knob!(INSIDE, 0.6) * own.len() as f32;
            let around = self.neighbours[at].iter().copied().filter(holds).map(|other| self.cluster_of[other]);
            let rank = |cluster: usize| (self.members[cluster].len(), Reverse(cluster));
            around
                .filter(|&other| !is_compound[other] && rank(other) > rank(self.cluster_of[at]))
                .max_by_key(|&other| rank(other))
        };
        let containers: Vec<_> = (0..self.appearances.len()).map(container).collect();
        let (mut votes, mut passages) = (FxHashMap::<[usize; 2], usize>::default(), vec![0; self.members.len()]);
        for &[a, b] in ends {
            passages[self.cluster_of[a]] += 1;
            for whole in containers[a].into_iter().chain(containers[b].filter(|_| containers[a] != containers[b])) {
                *votes.entry([self.cluster_of[a], whole]).or_default() += 1;
            }
        }
        let mut best = vec![None; self.members.len()];
        for ([part, whole], votes) in votes {
            if votes as f32 >= knob!(VOTES, 0.5) * passages[part] as f32 {
                best[part] = best[part].max(Some((votes, whole)));
            }
        }
        best.into_iter().map(|best| best.map(|(_, whole)| whole)).collect()
    }
}

/// Makes one appearance of the pieces of one printing. Each comes with whether it is only a part of the text.
fn mended(mut pieces: Vec<(Appearance, bool)>) -> Vec<Appearance> {
    pieces.dedup_by(|(next, next_is_part), (last, last_is_part)| {
        let shorter = next.range.len().min(last.range.len());
        let is_near =
            (*next_is_part || *last_is_part) && next.range.start <= last.range.end + knob!(MEND, 300.0) as usize;
        let is_one = next.doc == last.doc && (is_near || 2.0 * overlap(&next.range, &last.range) > shorter as f32);
        if is_one {
            last.range.end = last.range.end.max(next.range.end);
            *last_is_part &= *next_is_part;
        }
        is_one
    });
    pieces.into_iter().map(|piece| piece.0).collect()
}
