//! The output of `reprints`, as a report shows it: each appearance of a text against the earliest.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ShownDocument, ShownFields, ShownPair};
use crate::error::{Error, Result};
use crate::jsonl::Object;
use crate::record::{Document, Moment, Provenance};

/// One cluster takes at most this part of the limit, so that others are shown too.
const LIMIT_SHARE: usize = 4;

pub(crate) fn is_appearance(object: &Object) -> bool {
    ["cluster", "size", "start", "end"].iter().all(|name| object.get(name).is_some_and(|value| value.is_number()))
}

pub(crate) struct ShownAppearance {
    cluster: u64,
    document: Arc<ShownDocument>,
}

impl ShownAppearance {
    pub fn new(document: &Document, fields: &ShownFields) -> Result<Self> {
        let cluster = document.field("cluster").and_then(|number| number.parse().ok());
        let cluster = cluster.ok_or_else(|| Error::bad_record("\"cluster\" is not a number, as reprints writes it"))?;
        Ok(Self { cluster, document: ShownDocument::new(document.id_value(), document, fields).into() })
    }
}

pub(super) struct ShownCluster {
    pub number: u64,
    /// The first is the earliest, and the others are the queries of consecutive pairs.
    pub shown: Vec<Arc<ShownDocument>>,
    /// Of all appearances, shown or not.
    pub size: usize,
    pub moments: Vec<Moment>,
    pub latest: Option<Arc<ShownDocument>>,
}

impl ShownCluster {
    pub fn pairs(&self) -> impl Iterator<Item = ShownPair> {
        self.shown[1..].iter().map(|later| ShownPair {
            documents: [later.clone(), self.shown[0].clone()],
            score: 0.0,
            alignment: None,
            recipe: None,
            both_ways: false,
            provenance: Provenance::default(),
        })
    }
}

/// The largest clusters, with up to `limit` pairs between them, and how many appearances are left out.
pub(super) fn largest(appearances: Vec<ShownAppearance>, limit: usize) -> (Vec<ShownCluster>, usize) {
    let (mut by_number, mut left_out) = (BTreeMap::<u64, Vec<_>>::new(), appearances.len());
    appearances.into_iter().for_each(|one| by_number.entry(one.cluster).or_default().push(one.document));
    let mut all: Vec<_> = by_number.into_iter().collect();
    all.sort_by_key(|(_, members)| Reverse(members.len()));

    let (mut room, most) =
        (limit, if all.len() < LIMIT_SHARE { limit / all.len().max(1) } else { limit / LIMIT_SHARE });
    let mut clusters = Vec::new();
    for (number, mut shown) in all {
        if room == 0 {
            break;
        }
        shown.sort_by_key(|document| (document.moment.is_none(), document.moment));
        let (size, moments) = (shown.len(), shown.iter().filter_map(|document| document.moment).collect());
        let latest = shown.iter().rfind(|document| document.moment.is_some()).cloned();
        shown.truncate(room.min(most.max(1)).saturating_add(1));
        (room, left_out) = (room - (shown.len() - 1), left_out - shown.len());
        clusters.push(ShownCluster { number, shown, size, moments, latest });
    }
    (clusters, left_out)
}
