//! Clusters the appearances of passages into texts that were printed more than once.
//!
//! Each passage links the two appearances at its ends, and a connected component of those links is a *version* of a
//! text. Since the edges of linked appearances must agree, two texts on one page stay apart.
//!
//! Then each version may join one version of higher rank, its *parent*, of which it is a part or a longer form. The
//! rank is the number of appearances. A version has only one parent, so it cannot bridge two texts, as it would under
//! single linkage. The roots of these trees are the clusters.
//!
//! An appearance that is only several texts side by side is called *joint*, and is in no cluster. `scripts/eval/ocr.py`
//! scores the clusters against those of real newspaper reprints.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::appearances::{Appearance, SharedPassage, appearances, likeness, overlap};
use crate::align::DisjointSets;
use crate::record::merged;

/// An appearance (a reprinted range of a document) lies *inside* another if the other covers at least this share of it.
const INSIDE: f32 = 0.6;
/// An appearance (a reprinted range of a document) counts as a variant of a reprinted text if that text covers at least
/// this share of it.
const MOSTLY: f32 = 0.55;
/// A version, a group of appearances with the same edges, joins the cluster of a commoner text if at least this share
/// of its appearances are [variants](MOSTLY) of that text.
const MANY: f32 = 0.25;
/// An appearance is *joint*, that is, only several reprinted texts side by side, only if texts with more printings
/// together cover at least this share of it.
const JOINT: f32 = 0.7;
/// An appearance is *joint*, that is, several reprinted texts side by side, only if texts other than the one that
/// covers most of it cover at least this share.
const SECOND_TEXT: f32 = 0.1;
/// The greatest length of one printing of a text, as a multiple of the text's median length. What a text covers beyond
/// that counts as a second printing.
const LONGEST: f32 = 1.2;
/// The greatest distance, in code points, at which two parts of a text in one document are one printing with an
/// illegible patch.
const MAX_GAP: usize = 300;

/// A forest over the versions, the groups of appearances with the same edges. For each version it has the commoner
/// version that it is a part or a variant of, or None for the root of a cluster.
type Parents = Vec<Option<usize>>;

/// Groups the passages in `shared` into clusters of appearances. Returns the clusters of at least `min_size`
/// appearances, the largest first, each in the order of the documents.
pub(crate) fn clusters(shared: &[SharedPassage], min_size: usize) -> Vec<Vec<Appearance>> {
    let (appearances, ends) = appearances(shared);
    let mut versions = Versions::new(appearances, &ends);
    // Two parts of one text are not two texts, so a first round must tell which belong together.
    let first = versions.parents(&ends);
    let alone = versions.count_outermost();
    let is_joint: Vec<bool> = (0..versions.appearances.len()).map(|at| versions.is_joint(at, &first, &alone)).collect();
    let is_mostly_joint =
        |members: &Vec<usize>| 2 * members.iter().filter(|&&at| is_joint[at]).count() >= members.len();
    versions.stays_apart = versions.members.iter().map(is_mostly_joint).collect();
    // A part that one page has printed by itself is also found inside every printing of the whole, and those
    // appearances must not raise its rank.
    let outermost = versions.count_outermost();
    versions.sizes.iter_mut().zip(outermost).for_each(|(size, alone)| *size = (*size).min(3 * alone));
    let parents = versions.with_rewritten(versions.parents(&ends));

    let mut printings = vec![Vec::new(); parents.len()];
    for (at, &version) in versions.version_of.iter().enumerate().filter(|&(at, _)| !is_joint[at]) {
        printings[root(&parents, version)].push((versions.appearances[at].clone(), parents[version].is_some()));
    }
    let mut clusters: Vec<_> =
        printings.into_iter().map(mended).filter(|cluster| cluster.len() >= min_size.max(1)).collect();
    clusters.sort_by_key(|cluster| (Reverse(cluster.len()), cluster[0].doc, cluster[0].range.start));
    clusters
}

fn root(parents: &Parents, version: usize) -> usize {
    std::iter::successors(Some(version), |&version| parents[version]).last().unwrap_or(version)
}

fn is_inside(own: &Range<usize>, other: &Range<usize>) -> bool {
    overlap(own, other) >= INSIDE * own.len() as f32
}

/// The appearances of a corpus (the ranges of documents that are reprinted), grouped into *versions*: sets of
/// appearances that shared passages link with the same edges.
struct Versions {
    appearances: Vec<Appearance>,
    /// For each appearance, the other appearances in its document that overlap it.
    neighbours: Vec<Vec<usize>>,
    /// For each appearance, the index of the version that it belongs to.
    version_of: Vec<usize>,
    /// For each version, the indexes of its appearances.
    members: Vec<Vec<usize>>,
    /// For each version, the median length of its appearances, in code points.
    typical_length: Vec<usize>,
    /// For each version, whether most of its appearances are just several other texts side by side. Such a version may
    /// neither join another version nor be joined.
    stays_apart: Vec<bool>,
    /// For each version, its number of appearances, which is its *rank*: a version may join only a version of higher
    /// rank. It is lowered for a version that mostly appears inside longer texts.
    sizes: Vec<usize>,
}

impl Versions {
    fn new(appearances: Vec<Appearance>, ends: &[[usize; 2]]) -> Self {
        let mut neighbours = vec![Vec::new(); appearances.len()];
        for (at, Appearance { doc, range }) in appearances.iter().enumerate() {
            let overlaps = |next: &&Appearance| next.doc == *doc && next.range.start < range.end;
            for other in (at + 1..).take(appearances[at + 1..].iter().take_while(overlaps).count()) {
                neighbours[at].push(other);
                neighbours[other].push(at);
            }
        }
        let (mut sets, mut version_of) = (DisjointSets::new(appearances.len()), vec![0; appearances.len()]);
        ends.iter().for_each(|&[a, b]| sets.join(a, b));
        let members = sets.groups(1);
        for (version, members) in members.iter().enumerate() {
            members.iter().for_each(|&at| version_of[at] = version);
        }
        let median_length = |members: &Vec<usize>| {
            let mut lengths: Vec<_> = members.iter().map(|&at| appearances[at].range.len()).collect();
            *lengths.select_nth_unstable(members.len() / 2).1
        };
        let (typical_length, stays_apart) = (members.iter().map(median_length).collect(), vec![false; members.len()]);
        let sizes = members.iter().map(Vec::len).collect();
        Self { appearances, neighbours, version_of, members, typical_length, stays_apart, sizes }
    }

    fn range(&self, at: usize) -> &Range<usize> {
        &self.appearances[at].range
    }

    fn rank(&self, version: usize) -> (usize, Reverse<usize>) {
        (self.sizes[version], Reverse(version))
    }

    /// For each version, the number of its appearances that do not lie inside a longer appearance.
    fn count_outermost(&self) -> Vec<usize> {
        let is_outermost = |&&at: &&usize| {
            let mut others = self.neighbours[at].iter().filter(|&&other| !self.stays_apart[self.version_of[other]]);
            let own = self.range(at);
            !others.any(|&other| self.range(other).len() > own.len() && is_inside(own, self.range(other)))
        };
        self.members.iter().map(|members| members.iter().filter(is_outermost).count()).collect()
    }

    fn may_join(&self, version: usize, parent: usize) -> bool {
        !self.stays_apart[version] && !self.stays_apart[parent] && self.rank(parent) > self.rank(version)
    }

    /// Looks at the appearances that overlap the appearance `at` in its document, and for which `fit(range of at, range
    /// of the other)` holds. Returns the version with most printings among theirs, if the version of `at` may join it.
    fn neighbour(&self, at: usize, fit: impl Fn(&Range<usize>, &Range<usize>) -> bool) -> Option<usize> {
        let fitting = self.neighbours[at].iter().filter(|&&other| fit(self.range(at), self.range(other)));
        let versions = fitting.map(|&other| self.version_of[other]);
        versions.filter(|&other| self.may_join(self.version_of[at], other)).max_by_key(|&other| self.rank(other))
    }

    /// Chooses for each version the commoner version, if any, whose cluster it joins. That is a version whose
    /// appearances mostly coincide with many of its own, or else a version inside which most of its passages lie.
    /// `ends` has the two appearances of each passage.
    fn parents(&self, ends: &[[usize; 2]]) -> Parents {
        let holders: Vec<_> = (0..self.appearances.len()).map(|at| self.neighbour(at, is_inside)).collect();
        let mut passages = vec![Vec::new(); self.members.len()];
        ends.iter().for_each(|&[a, b]| {
            passages[self.version_of[a]]
                .push([holders[a], holders[b]].into_iter().flatten().max_by_key(|&holder| self.rank(holder)))
        });
        let parent = |(members, passages): (&Vec<usize>, Vec<_>)| {
            let alike =
                members.iter().filter_map(|&at| self.neighbour(at, |own, other| likeness(own, other) >= MOSTLY));
            let half = passages.len() as f32 / 2.0;
            elected(alike, MANY * members.len() as f32).or_else(|| elected(passages.into_iter().flatten(), half))
        };
        self.members.iter().zip(passages).map(parent).collect()
    }

    /// Completes `parents`, for reprints that were partly rewritten. A version (a group of reprinted ranges of
    /// documents) that has no parent joins a commoner text if, in many of those ranges, pieces of the commoner text
    /// together cover most of the range.
    fn with_rewritten(&self, parents: Parents) -> Parents {
        let parent = |(version, members): (usize, &Vec<usize>)| {
            let shares = members.iter().flat_map(|&at| self.shares(at, &parents));
            let texts = shares.filter(|&(text, share)| share >= MOSTLY && self.may_join(version, text));
            parents[version].or_else(|| elected(texts.map(|part| part.0), MANY * members.len() as f32))
        };
        self.members.iter().enumerate().map(parent).collect()
    }

    /// Whether the appearance `at` is little more than several texts side by side, each of which was also printed by
    /// itself. `alone` has, for each version, the number of its printings by itself.
    fn is_joint(&self, at: usize, parents: &Parents, alone: &[usize]) -> bool {
        // One text's share is capped at the length of one printing, so that a text that stands twice in a row counts as
        // two.
        let one_printing = |text: usize| LONGEST * self.typical_length[text] as f32 / self.range(at).len() as f32;
        let shares = self.shares(at, parents).into_iter().map(|(text, share)| share.min(one_printing(text)));
        let mut parts = self.parts(at, parents);
        parts.retain(|&(text, _)| alone[text] as f32 >= MANY * self.sizes[self.version_of[at]] as f32);
        let all = self.share(at, &parts);
        all >= JOINT && all - shares.fold(0.0, f32::max) >= SECOND_TEXT
    }

    /// The pieces of commoner texts within the appearance `at`: the shorter appearances that overlap it in its
    /// document, and whose cluster has more printings than its own version. Each piece comes as the root version of its
    /// cluster and the index of its appearance, in sorted order.
    fn parts(&self, at: usize, parents: &Parents) -> Vec<(usize, usize)> {
        let shorter = self.neighbours[at].iter().filter(|&&other| self.range(other).len() < self.range(at).len());
        let mut parts: Vec<_> = shorter.map(|&other| (root(parents, self.version_of[other]), other)).collect();
        parts.retain(|&(text, _)| self.rank(text) > self.rank(self.version_of[at]));
        parts.sort_unstable();
        parts
    }

    /// For each cluster that has more printings than the appearance `at` and overlaps it: the cluster's root version,
    /// and the share of the appearance that the cluster covers.
    fn shares(&self, at: usize, parents: &Parents) -> Vec<(usize, f32)> {
        self.parts(at, parents).chunk_by(|a, b| a.0 == b.0).map(|parts| (parts[0].0, self.share(at, parts))).collect()
    }

    fn share(&self, at: usize, parts: &[(usize, usize)]) -> f32 {
        let covered = merged(parts.iter().map(|part| self.range(part.1).clone()));
        covered.iter().map(|part| overlap(part, self.range(at))).sum::<f32>() / self.range(at).len() as f32
    }
}

/// The version that occurs most often in `votes`, if it occurs at least `least` times.
fn elected(votes: impl Iterator<Item = usize>, least: f32) -> Option<usize> {
    let mut counts = FxHashMap::<usize, usize>::default();
    votes.for_each(|version| *counts.entry(version).or_default() += 1);
    let best = counts.into_iter().max_by_key(|&(version, count)| (count, version));
    best.filter(|&(_, count)| count as f32 >= least).map(|(version, _)| version)
}

/// Merges those appearances of one cluster that are fragments of a single copy in one document. Two are merged if they
/// overlap by over half of the shorter, or if they are at most [`MAX_GAP`] code points apart and either is only a part
/// of the cluster's text. `pieces` is sorted by document and start, and its flag marks such parts.
fn mended(mut pieces: Vec<(Appearance, bool)>) -> Vec<Appearance> {
    pieces.dedup_by(|(next, next_is_part), (last, last_is_part)| {
        let shorter = next.range.len().min(last.range.len());
        let is_near = (*next_is_part || *last_is_part) && next.range.start <= last.range.end + MAX_GAP;
        let is_one = next.doc == last.doc && (is_near || 2.0 * overlap(&next.range, &last.range) > shorter as f32);
        if is_one {
            last.range.end = last.range.end.max(next.range.end);
            *last_is_part &= *next_is_part;
        }
        is_one
    });
    pieces.into_iter().map(|piece| piece.0).collect()
}
