//! The output of `reprints`, as a report shows it: each printing against the earliest printing that has its text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::inventory::{Inventory, ListedPair};
use super::{ReadDocument, ShownFields, comparison};
use crate::align::{AlignOptions, Aligner};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::jsonl::Object;
use crate::record::{Alignment, Document, Provenance};

/// The characters of a text's opening that the list of texts shows.
const OPENING_CHARS: usize = 160;
/// A printing may be compared with if it is this many times as long as the last such printing. So a cluster has few of
/// them, and a scrap is followed by the first fuller printing.
const LONGER: f64 = 1.2;
/// A printing has the text of another if it covers this share of what the best of the earlier printings covers.
const NEARLY_ALL: f64 = 0.8;
/// Two printings on a page are neighbours if at most this many characters lie between them: a line or two.
const NEIGHBOUR_GAP: usize = 100;
/// Two clusters are related if they are neighbours on one in this many of the smaller cluster's printings. Texts that
/// are neighbours by chance are so on one page or two.
const RELATED_SHARE: usize = 4;

pub(crate) fn is_appearance(object: &Object) -> bool {
    ["cluster", "size", "start", "end"].iter().all(|name| object.get(name).is_some_and(|value| value.is_number()))
}

pub(crate) struct ShownAppearance {
    cluster: usize,
    /// The code points of its page.
    place: Range<usize>,
    document: ReadDocument,
}

impl ShownAppearance {
    pub fn new(document: &Document, fields: &ShownFields) -> Result<Self> {
        let number = |name| {
            let number = document.field(name).and_then(|number| number.parse().ok());
            number.ok_or_else(|| Error::bad_record(format!("\"{name}\" is not a number, as reprints writes it")))
        };
        Ok(Self {
            cluster: number("cluster")?,
            place: number("start")?..number("end")?,
            document: ReadDocument::new(document.id_value(), document, fields, &Provenance::default()),
        })
    }
}

pub(super) struct Cluster {
    pub number: usize,
    /// By date, and then those without a date, the longest first.
    pub printings: Vec<Printing>,
    /// The document that most printings are compared with, and the start of its text.
    pub reference: usize,
    pub opening: String,
    /// The places of other clusters among all, each with the number of pages on which the two are neighbours.
    pub related: Vec<[usize; 2]>,
}

pub(super) struct Printing {
    pub document: usize,
    /// Absent for the first printing.
    pub pair: Option<usize>,
}

impl Cluster {
    pub fn pairs(&self) -> impl Iterator<Item = usize> {
        self.printings.iter().filter_map(|printing| printing.pair)
    }
}

/// Adds the clusters to `inventory`, the largest first, with their printings and pairs.
pub(super) fn add_all(
    appearances: Vec<ShownAppearance>,
    inventory: &mut Inventory,
    options: &AlignOptions,
    cx: &Context,
) -> Result<()> {
    let mut by_number = BTreeMap::<_, Vec<_>>::new();
    appearances.into_iter().for_each(|appearance| by_number.entry(appearance.cluster).or_default().push(appearance));
    let mut all: Vec<_> = by_number.into_values().collect();
    all.sort_by_key(|members| Reverse(members.len()));
    for members in &mut all {
        members.sort_by_key(|ShownAppearance { document, .. }| {
            document.facts.period.map_or((true, -(document.text.len() as i64)), |period| (false, period.start))
        });
    }
    let (related, bases): (_, Vec<_>) = (related(&all), all.iter().map(|members| bases(members)).collect());
    let later: Vec<_> =
        all.iter().enumerate().flat_map(|(cluster, members)| (1..members.len()).map(move |at| (cluster, at))).collect();
    let compare = |aligner: &mut Aligner, index: usize| {
        let (cluster, at) = later[index];
        earliest_with_text(&all[cluster], at, &bases[cluster], aligner)
    };
    let mut compared = comparison::collect(later.len(), options, cx, compare)?.into_iter();

    for (members, related) in all.into_iter().zip(related) {
        let (first, mut uses) = (inventory.contents.documents.len(), vec![0; members.len()]);
        let mut printings = vec![Printing { document: first, pair: None }];
        for (document, (base, alignment)) in (first + 1..first + members.len()).zip(compared.by_ref()) {
            uses[base] += 1;
            printings.push(Printing { document, pair: Some(inventory.contents.pairs.len()) });
            inventory.contents.pairs.push(ListedPair::new([document, first + base], alignment));
        }
        let reference = (0..members.len()).min_by_key(|&at| Reverse(uses[at])).unwrap_or(0);
        let words = members[reference].document.text.split_whitespace();
        let opening: String = words.flat_map(|word| word.chars().chain([' '])).take(OPENING_CHARS).collect();
        let (number, reference) = (members[0].cluster, first + reference);
        inventory.contents.clusters.push(Cluster {
            number,
            printings,
            reference,
            opening: opening.trim_end().into(),
            related,
        });
        members.into_iter().try_for_each(|member| inventory.add_document(member.document, None).map(drop))?;
    }
    Ok(())
}

/// The places of the printings that later ones may be compared with.
fn bases(members: &[ShownAppearance]) -> Vec<usize> {
    let mut longest = -1.0;
    let is_longer = |&at: &usize| {
        let length = members[at].document.text.len() as f64;
        (length > LONGER * longest).then(|| longest = length).is_some()
    };
    (0..members.len()).filter(is_longer).collect()
}

/// Which of the `bases` the printing `at` is compared with, and their alignment.
fn earliest_with_text(
    members: &[ShownAppearance],
    at: usize,
    bases: &[usize],
    aligner: &mut Aligner,
) -> Result<(usize, Alignment)> {
    let mut tried = Vec::<(usize, Alignment)>::new();
    for &base in bases.iter().take_while(|&&base| base < at) {
        tried.push((base, aligner.align([at, base].map(|at| &*members[at].document.text), None)?));
        if tried.last().is_some_and(|(_, alignment)| alignment.coverage[0] >= NEARLY_ALL) {
            break;
        }
    }
    let best = tried.iter().map(|(_, alignment)| alignment.coverage[0]).fold(0.0, f64::max);
    Ok(tried
        .swap_remove(tried.iter().position(|(_, alignment)| alignment.coverage[0] >= NEARLY_ALL * best).unwrap_or(0)))
}

/// For each cluster, those whose printings overlap or adjoin its own, as the parts and versions of one story do.
fn related(all: &[Vec<ShownAppearance>]) -> Vec<Vec<[usize; 2]>> {
    let mut by_page = BTreeMap::<&str, Vec<_>>::new();
    for (cluster, members) in all.iter().enumerate() {
        members
            .iter()
            .for_each(|member| by_page.entry(&member.document.facts.id).or_default().push((cluster, &member.place)));
    }
    let mut pages = BTreeMap::<[usize; 2], usize>::new();
    for mut on_page in by_page.into_values() {
        on_page.sort_by_key(|(_, place)| place.start);
        let mut neighbours = BTreeSet::new();
        for (at, &(ours, place)) in on_page.iter().enumerate() {
            let near =
                on_page[at + 1..].iter().take_while(|(_, next)| next.start <= place.end.saturating_add(NEIGHBOUR_GAP));
            neighbours
                .extend(near.filter(|next| next.0 != ours).flat_map(|&(theirs, _)| [[ours, theirs], [theirs, ours]]));
        }
        neighbours.into_iter().for_each(|clusters| *pages.entry(clusters).or_default() += 1);
    }
    let mut related = vec![Vec::new(); all.len()];
    for ([ours, theirs], pages) in pages {
        related[ours]
            .extend((pages * RELATED_SHARE >= all[ours].len().min(all[theirs].len())).then_some([theirs, pages]));
    }
    related
}
