//! How much of each query was copied and from where, and the same by who published it.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use super::views::{DocumentView, PairView, Utf16Range, span};
use super::{Shortlist, ShownDocument};
use crate::align::Offsets;
use crate::record::{Moment, apportion, merged, total_length};

#[derive(Serialize)]
pub(super) struct TotalView {
    pub document: usize,
    #[serde(skip)]
    pub coverage: f64,
    /// The source that covers most, and its share.
    #[serde(skip)]
    pub main: Option<(usize, f64)>,
    /// The code points that count.
    counted: usize,
    pub sources: Vec<Source>,
    /// How many more pairs it has beyond the report's limit, and all that its pairs are known to cover.
    pub unshown: usize,
    copied: Vec<Utf16Range>,
}

#[derive(Serialize)]
pub(super) struct Source {
    pair: usize,
    /// That of the query.
    side: usize,
    copied: Vec<Utf16Range>,
}

/// One for each query, the most copied first.
pub(super) fn totals(report: &Shortlist, pairs: &[PairView], documents: &[&ShownDocument]) -> Vec<TotalView> {
    let mut of_document = vec![Vec::new(); documents.len()];
    for (index, pair) in report.pairs.iter().enumerate() {
        pair.queries().for_each(|side| of_document[pairs[index].documents[side]].push((index, side)));
    }
    // Ties go by id, as they do in `passages --totals`.
    for own in &mut of_document {
        own.sort_by_key(|&(pair, side): &(usize, usize)| &report.pairs[pair].documents[1 - side].id);
    }
    let total = |(document, own): (usize, &Vec<(usize, usize)>)| {
        let (&(first, side), text) = (own.first()?, &documents[document].text);
        let (alignment, sum) = (&pairs[first].alignment, report.sums.get(&documents[document].key));
        let copied: Vec<_> = own.iter().map(|&(pair, side)| pairs[pair].alignment.copied(side)).collect();
        let all = merged(copied.iter().chain(sum.map(|sum| &sum.copied)).flatten().cloned());
        let (code_points, utf16) = (Offsets::code_points(text), Offsets::utf16(text));
        let in_utf16 =
            |ranges: &[Range<usize>]| ranges.iter().map(|range| span(&utf16, &code_points.to_bytes(range))).collect();
        let main = apportion(&copied)
            .first()
            .map(|&(source, chars)| (pairs[own[source].0].documents[1 - own[source].1], alignment.share(chars, side)));
        Some(TotalView {
            document,
            coverage: alignment.share(total_length(&all), side),
            main,
            counted: alignment.counted[side],
            sources: own
                .iter()
                .zip(&copied)
                .map(|(&(pair, side), copied)| Source { pair, side, copied: in_utf16(copied) })
                .collect(),
            unshown: sum.map_or(0, |sum| sum.pairs.saturating_sub(own.len())),
            copied: in_utf16(&all),
        })
    };
    let mut totals: Vec<_> = of_document.iter().enumerate().filter_map(total).collect();
    totals.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
    totals
}

/// The documents of one publisher or author.
#[derive(Default, Serialize)]
pub(super) struct PublisherView {
    #[serde(skip)]
    pub name: String,
    pub documents: Vec<usize>,
    /// The totals of those that are queries.
    #[serde(skip)]
    pub coverages: Vec<f64>,
    /// The pairs with another publisher in which its document is the earlier, and the later.
    #[serde(skip)]
    pub order: [usize; 2],
    pub moments: Vec<Moment>,
}

/// The one with the most documents first. There are none unless some documents have both a source and a date.
pub(super) fn publishers(documents: &[DocumentView], pairs: &[PairView], totals: &[TotalView]) -> Vec<PublisherView> {
    let mut by_name = BTreeMap::<&str, PublisherView>::new();
    let name = |document: usize| &*documents[document].shown.source;
    for (index, document) in documents.iter().enumerate() {
        let publisher = by_name.entry(name(index)).or_default();
        publisher.documents.push(index);
        publisher.moments.extend(document.moment);
    }
    for total in totals {
        by_name.entry(name(total.document)).or_default().coverages.push(total.coverage);
    }
    for pair in pairs.iter().filter(|pair| pair.longest() > 0) {
        let (names, [ours, theirs]) = (pair.documents.map(name), pair.documents.map(|at| documents[at].moment));
        if let Some((ours, theirs)) = ours.zip(theirs).filter(|(ours, theirs)| ours != theirs && names[0] != names[1]) {
            by_name.entry(names[0]).or_default().order[usize::from(ours > theirs)] += 1;
            by_name.entry(names[1]).or_default().order[usize::from(ours < theirs)] += 1;
        }
    }
    by_name.remove("");
    if by_name.values().all(|publisher| publisher.moments.is_empty()) {
        return Vec::new();
    }
    let mut all: Vec<_> =
        by_name.into_iter().map(|(name, publisher)| PublisherView { name: name.into(), ..publisher }).collect();
    all.sort_by_key(|publisher| std::cmp::Reverse(publisher.documents.len()));
    all
}
