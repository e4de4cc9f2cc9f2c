//! The documents of each publisher or author, and how often they came first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::inventory::Contents;
use super::views::visible;

/// When a document appeared, beside the documents of other publishers that share text with it. The greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Arrival {
    First,
    SameDate,
    Later,
}

#[derive(Default, Serialize)]
pub(super) struct Publisher {
    pub name: String,
    pub documents: Vec<usize>,
    /// The totals of those documents that are queries.
    #[serde(skip)]
    pub coverages: Vec<f64>,
    #[serde(skip)]
    pub pairs: usize,
    /// How many of its documents were first, of the same date, and later.
    #[serde(skip)]
    pub arrivals: [usize; 3],
}

/// The publisher with most documents first. Names that differ only in case or spacing are one.
pub(super) fn publishers(contents: &Contents) -> Vec<Publisher> {
    let (mut all, mut numbers, mut of_document) = (Vec::<Publisher>::new(), FxHashMap::default(), Vec::new());
    for (document, listed) in contents.documents.iter().enumerate() {
        let name = &listed.facts.source;
        let number = (!name.is_empty()).then(|| *numbers.entry(name.to_lowercase()).or_insert(all.len()));
        all.extend((number == Some(all.len())).then(|| Publisher { name: visible(name, ""), ..Publisher::default() }));
        number.into_iter().for_each(|number| all[number].documents.push(document));
        of_document.push(number);
    }
    for total in &contents.totals {
        of_document[total.document].into_iter().for_each(|number| all[number].coverages.push(total.coverage()));
    }
    for pair in &contents.pairs {
        let [ours, theirs] = pair.documents.map(|document| of_document[document]);
        ours.into_iter().chain(theirs.filter(|_| theirs != ours)).for_each(|number| all[number].pairs += 1);
    }
    for (number, arrival) in of_document.iter().zip(arrivals(contents, &of_document)) {
        number.zip(arrival).into_iter().for_each(|(number, arrival)| all[number].arrivals[arrival as usize] += 1);
    }
    all.sort_by_key(|publisher| Reverse((publisher.coverages.len(), publisher.documents.len())));
    all
}

/// For each document. `publishers` has the number of each document's publisher.
fn arrivals(contents: &Contents, publishers: &[Option<usize>]) -> Vec<Option<Arrival>> {
    let mut arrivals = vec![None; publishers.len()];
    let mut compare = |documents: [usize; 2]| {
        let periods = documents.map(|document| contents.documents[document].facts.period);
        let [Some(ours), Some(theirs)] = periods else { return };
        if publishers[documents[0]] != publishers[documents[1]] {
            let of_both = match (ours.is_before(theirs), theirs.is_before(ours)) {
                (true, _) => [Arrival::First, Arrival::Later],
                (_, true) => [Arrival::Later, Arrival::First],
                _ => [Arrival::SameDate; 2],
            };
            documents.into_iter().zip(of_both).for_each(|(at, arrival)| arrivals[at] = arrivals[at].max(Some(arrival)));
        }
    };
    if contents.clusters.is_empty() {
        contents.pairs.iter().filter(|pair| pair.longest() > 0).for_each(|pair| compare(pair.documents));
    }
    for cluster in &contents.clusters {
        // The earliest printing by another publisher is the first printing, or else the first by a second publisher.
        let documents = || cluster.printings.iter().map(|printing| printing.document);
        let first = cluster.printings[0].document;
        let earliest = [Some(first), documents().find(|&document| publishers[document] != publishers[first])];
        documents().for_each(|document| earliest.into_iter().flatten().for_each(|other| compare([document, other])));
    }
    arrivals
}
