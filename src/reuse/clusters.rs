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
use crate::record::{Ranges, merged};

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
    // Two parts of one text are not two texts, so a first round must tell which belong together.
    let first = graph.wholes(&ends, &vec![false; graph.members.len()]);
    let is_joint: Vec<bool> = (0..graph.appearances.len()).map(|at| graph.is_joint(at, &first)).collect();
    let is_compound: Vec<bool> = graph
        .members
        .iter()
        .map(|members| {
            members.iter().filter(|&&at| is_joint[at]).count() as f32 >= knob!(COMP, 0.5) * members.len() as f32
        })
        .collect();
    let mut wholes = graph.wholes(&ends, &is_compound);
    graph.add_rewritten(&mut wholes, &is_compound);

    let mut printings = vec![Vec::new(); graph.members.len()];
    for (at, &cluster) in graph.cluster_of.iter().enumerate().filter(|&(at, _)| !is_joint[at]) {
        printings[root(&wholes, cluster)].push((graph.appearances[at].clone(), wholes[cluster].is_some()));
    }
    let mut clusters: Vec<_> =
        printings.into_iter().map(mended).filter(|cluster| cluster.len() >= min_size.max(1)).collect();
    clusters.sort_by_key(|cluster| (Reverse(cluster.len()), cluster[0].doc, cluster[0].range.start));
    clusters
}

fn root(wholes: &[Option<usize>], cluster: usize) -> usize {
    std::iter::successors(Some(cluster), |&cluster| wholes[cluster]).last().unwrap_or(cluster)
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> f32 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start)) as f32
}

fn likeness(a: &Range<usize>, b: &Range<usize>) -> f32 {
    overlap(a, b) / a.len().max(b.len()) as f32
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
        let likeness = |group: usize| likeness(typical(group).1, range);
        let best = open.iter().copied().max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)));
        match best.filter(|&group| likeness(group) >= knob!(SIM, 0.8)) {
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
    typical_length: Vec<usize>,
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
        let median_length = |members: &Vec<usize>| {
            let mut lengths: Vec<_> = members.iter().map(|&at| appearances[at].range.len()).collect();
            *lengths.select_nth_unstable(members.len() / 2).1
        };
        let typical_length = members.iter().map(median_length).collect();
        Self { appearances, neighbours, cluster_of, members, typical_length }
    }

    fn rank(&self, cluster: usize) -> (usize, Reverse<usize>) {
        (self.members[cluster].len(), Reverse(cluster))
    }

    /// Joins a cluster to a larger one, whose parts make up much of its text in many of its appearances.
    fn add_rewritten(&self, wholes: &mut [Option<usize>], is_compound: &[bool]) {
        let before = wholes.to_vec();
        for (cluster, members) in
            self.members.iter().enumerate().filter(|&(cluster, _)| before[cluster].is_none() && !is_compound[cluster])
        {
            let mut votes = FxHashMap::<usize, usize>::default();
            for (whole, share) in
                members.iter().flat_map(|&at| self.shares(at, &before)).filter(|part| !is_compound[part.0])
            {
                *votes.entry(whole).or_default() += usize::from(share >= knob!(REW, 0.5));
            }
            let best = votes.into_iter().max_by_key(|&(whole, votes)| (votes, whole));
            wholes[cluster] =
                best.filter(|best| best.1 as f32 >= knob!(REWV, 0.33) * members.len() as f32).map(|best| best.0);
        }
    }

    /// Whether an appearance is little more than two or more texts side by side, which were each printed more often.
    fn is_joint(&self, at: usize, wholes: &[Option<usize>]) -> bool {
        // One printing is not much longer than the others, so a text that stands twice in a row counts as two.
        let one_printing = |cluster: usize| 1.2 * self.typical_length[cluster] as f32 / self.range(at).len() as f32;
        let largest =
            self.shares(at, wholes).into_iter().map(|part| part.1.min(one_printing(part.0))).fold(0.0, f32::max);
        let all = self.share(at, &self.parts(at, wholes));
        all >= knob!(JOINT, 0.7) && all - largest >= 0.1
    }

    /// What overlaps an appearance and belongs to a larger cluster, by that cluster.
    fn parts(&self, at: usize, wholes: &[Option<usize>]) -> Vec<(usize, Range<usize>)> {
        let (own, is_shorter) =
            (self.cluster_of[at], |other: &&usize| self.range(**other).len() < self.range(at).len());
        let shorter = self.neighbours[at].iter().filter(is_shorter);
        let mut parts: Vec<_> =
            shorter.map(|&other| (root(wholes, self.cluster_of[other]), self.range(other).clone())).collect();
        parts.retain(|part| self.rank(part.0) > self.rank(own));
        parts.sort_by_key(|part| part.0);
        parts
    }

    /// How much of an appearance each larger cluster covers.
    fn shares(&self, at: usize, wholes: &[Option<usize>]) -> Vec<(usize, f32)> {
        self.parts(at, wholes).chunk_by(|a, b| a.0 == b.0).map(|parts| (parts[0].0, self.share(at, parts))).collect()
    }

    fn share(&self, at: usize, parts: &[(usize, Range<usize>)]) -> f32 {
        let covered = merged(parts.iter().map(|part| part.1.clone()));
        covered.iter().map(|part| overlap(part, self.range(at))).sum::<f32>() / self.range(at).len() as f32
    }

    fn range(&self, at: usize) -> &Range<usize> {
        &self.appearances[at].range
    }

    /// For each cluster, the larger one of whose text it is a part, as most of its passages show.
    fn wholes(&self, ends: &[[usize; 2]], is_compound: &[bool]) -> Vec<Option<usize>> {
        let rank = |cluster: usize| self.rank(cluster);
        let may_join =
            |part: usize, whole: usize| !is_compound[part] && !is_compound[whole] && rank(whole) > rank(part);
        let container = |at: usize| {
            let own = &self.appearances[at].range;
            let holds =
                |&other: &usize| overlap(&self.appearances[other].range, own) >= knob!(INSIDE, 0.6) * own.len() as f32;
            let around = self.neighbours[at].iter().copied().filter(holds).map(|other| self.cluster_of[other]);
            around.filter(|&other| may_join(self.cluster_of[at], other)).max_by_key(|&other| rank(other))
        };
        let containers: Vec<_> = (0..self.appearances.len()).map(container).collect();
        let (mut votes, mut passages) = (FxHashMap::<[usize; 2], usize>::default(), vec![0; self.members.len()]);
        for &[a, b] in ends {
            passages[self.cluster_of[a]] += 1;
            for whole in containers[a].into_iter().chain(containers[b].filter(|_| containers[a] != containers[b])) {
                *votes.entry([self.cluster_of[a], whole]).or_default() += 1;
            }
        }
        // The likeness of a version outranks any vote.
        let mut best = vec![None; self.members.len()];
        for ([part, whole], votes) in votes {
            if votes as f32 >= knob!(VOTES, 0.5) * passages[part] as f32 {
                best[part] = best[part].max(Some((votes, whole)));
            }
        }
        for (at, neighbours) in self.neighbours.iter().enumerate() {
            for &other in neighbours {
                let (own, theirs) = (&self.appearances[at].range, &self.appearances[other].range);
                let (version, whole) = (self.cluster_of[at], self.cluster_of[other]);
                if likeness(own, theirs) >= knob!(VERSION, 0.55) && may_join(version, whole) {
                    best[version] = best[version].max(Some((usize::MAX, whole)));
                }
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
