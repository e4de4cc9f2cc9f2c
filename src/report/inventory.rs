//! All the documents and pairs of a report. Their texts wait in a spool until it is known which of them are shown.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::clusters::Cluster;
use super::document::{DocumentFacts, ReadDocument, tell_files_apart};
use super::intake::{Entry, ReadPair};
use super::totals::DocumentTotal;
use super::wording::ReportKind;
use crate::analysis::has_look_alikes;
use crate::analysis::recipe::Recipe;
use crate::error::Result;
use crate::record::{Alignment, Provenance, Reason};
use crate::sys::{Budget, Spool, Unmapped};

/// A setting lists this many different values at most.
const MAX_VALUES: usize = 8;
/// The texts stay in memory while they fit this part of the default budget: 64 MiB.
const BUDGET_SHARE: usize = 16;

#[derive(Clone)]
pub(super) struct ListedDocument {
    pub facts: DocumentFacts,
    /// Stands for the document in addresses. It is unique in a report, and the same in any report.
    pub key: u64,
    /// Present once the report is known to hold it.
    pub text: Option<String>,
    pub has_look_alikes: bool,
    /// Whether a total has named the document as its query.
    pub has_total: bool,
    /// That of the first search that found the document.
    pub recipe: Option<Recipe>,
    spooled: Range<usize>,
}

#[derive(Clone)]
pub(super) struct ListedPair {
    /// The numbers of the query and the match.
    pub documents: [usize; 2],
    /// Finite, and absent if nothing was measured.
    pub score: Option<f64>,
    pub alignment: Alignment,
    /// For each side, whether the pair counts in that document's total.
    pub is_query: [bool; 2],
    /// See [`Provenance::given`].
    pub is_given: bool,
    pub reason: Option<Reason>,
    pub benchmark: Option<String>,
    pub shared_words: usize,
    /// Whether the report holds the pair's texts and passages.
    pub is_held: bool,
}

impl ListedPair {
    pub fn new(documents: [usize; 2], alignment: Alignment) -> Self {
        Self {
            documents,
            score: Some(alignment.coverage[0]),
            alignment,
            is_query: [false; 2],
            is_given: false,
            reason: None,
            benchmark: None,
            shared_words: 0,
            is_held: false,
        }
    }

    /// The characters of the longest copy, on its shorter side.
    pub fn longest(&self) -> usize {
        let copies = self.alignment.passages.iter().filter(|passage| passage.is_copy());
        copies.filter_map(|passage| passage.ranges().iter().map(Range::len).min()).max().unwrap_or(0)
    }

    /// Whether `other`, which has the same documents the other way round, says the same of them.
    fn mirrors(&self, other: &Self) -> bool {
        let copies = |pair: &Self, is_turned: bool| {
            let mut alignment = pair.alignment.clone();
            alignment.passages.retain(|passage| passage.is_copy());
            is_turned.then(|| alignment.reverse());
            alignment.passages.sort_by_key(|passage| passage.ranges().map(|range| (range.start, range.end)));
            alignment
        };
        let is_plain = |pair: &Self| !pair.is_query[1] && pair.reason.is_none();
        is_plain(self)
            && is_plain(other)
            && self.is_given == other.is_given
            && copies(self, false) == copies(other, true)
    }
}

/// What a report shows.
#[derive(Default)]
pub(super) struct Contents {
    pub settings: Vec<(&'static str, Vec<String>)>,
    pub documents: Vec<ListedDocument>,
    /// By falling score, or for reprints by cluster.
    pub pairs: Vec<ListedPair>,
    pub totals: Vec<DocumentTotal>,
    pub clusters: Vec<Cluster>,
    /// Whether the report is about its first document alone, and has only excerpts of the others.
    pub is_evidence: bool,
}

impl Contents {
    /// Lists a setting at the foot of the report. One name may have several values.
    pub fn add_setting(&mut self, name: &'static str, value: String) {
        match self.settings.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) if values.contains(&value) || values.len() > MAX_VALUES => {}
            Some((_, values)) => values.push(if values.len() == MAX_VALUES { "…".into() } else { value }),
            None => self.settings.push((name, vec![value])),
        }
    }

    pub fn kind(&self) -> ReportKind {
        let mut kinds = self.pairs.iter().map(|pair| ReportKind::of(pair.reason));
        let first = kinds.next().filter(|&first| kinds.all(|kind| kind == first));
        if self.clusters.is_empty() { first.unwrap_or(ReportKind::Shared) } else { ReportKind::Reprints }
    }

    /// Whether the input was totals, so that the documents which share nothing are known too.
    pub fn lists_all_queries(&self) -> bool {
        self.documents.iter().any(|document| document.has_total)
    }

    pub fn pairs_without_texts(&self) -> usize {
        self.pairs.iter().filter(|pair| !pair.is_held).count()
    }

    /// The texts of a pair that is held.
    pub fn texts(&self, pair: &ListedPair) -> [&str; 2] {
        pair.documents.map(|document| self.documents[document].text.as_deref().unwrap_or_default())
    }

    /// The side of `pair` that came first, if the dates tell.
    pub fn earlier_side(&self, pair: &ListedPair) -> Option<usize> {
        let periods = pair.documents.map(|document| self.documents[document].facts.period);
        let periods = [periods[0]?, periods[1]?];
        [0, 1].into_iter().find(|&side| periods[side].is_before(periods[1 - side]))
    }

    /// The side of `pair` that the other may have taken from: the earlier, or else a match that was given as a source.
    pub fn source_side(&self, pair: &ListedPair) -> Option<usize> {
        self.earlier_side(pair).or((pair.is_given && pair.is_query != [true; 2]).then_some(1))
    }

    /// The side of `pair` from which its word diff runs: the source, the kept document or the item, and else the query.
    pub fn diff_start(&self, pair: &ListedPair) -> usize {
        self.source_side(pair).unwrap_or(usize::from(pair.reason.is_some() || !self.clusters.is_empty()))
    }
}

/// The texts of all documents.
pub(super) struct SpooledTexts(Option<Unmapped>);

impl SpooledTexts {
    pub fn of(&self, document: &ListedDocument) -> Result<String> {
        let (Some(spool), mut buffer) = (&self.0, Vec::new()) else { return Ok(String::new()) };
        Ok(String::from_utf8_lossy(spool.read(document.spooled.clone(), &mut buffer)?).into_owned())
    }
}

#[derive(Default)]
pub(super) struct Inventory {
    pub contents: Contents,
    /// The number of each document, by the hashes of its id and text, and of its other facts.
    numbers: FxHashMap<[u64; 2], usize>,
    keys: FxHashSet<u64>,
    spool: Option<Spool>,
}

impl Inventory {
    pub fn add(&mut self, entry: Entry) -> Result<()> {
        match entry {
            Entry::Query(document, provenance) => {
                let number = self.number_of(*document, &provenance)?;
                self.contents.documents[number].has_total = true;
                self.add_settings(provenance);
            }
            Entry::Pair(pair) => {
                let ReadPair { documents: [query, matched], listed, provenance } = *pair;
                let documents = [self.number_of(query, &provenance)?, self.number_of(matched, &provenance)?];
                self.contents.pairs.push(ListedPair { documents, ..listed });
                self.add_settings(provenance);
            }
        }
        Ok(())
    }

    fn add_settings(&mut self, Provenance { recipe, measure, threshold, .. }: Provenance) {
        for (name, value) in
            [("Score", measure), ("Threshold", threshold.map(|least| least.to_string())), ("Recipe", recipe)]
        {
            value.into_iter().for_each(|value| self.contents.add_setting(name, value));
        }
    }

    fn number_of(&mut self, document: ReadDocument, provenance: &Provenance) -> Result<usize> {
        let identity = [document.key, FxBuildHasher.hash_one(&document.facts)];
        if let Some(&known) = self.numbers.get(&identity) {
            return Ok(known);
        }
        let number = self.add_document(document, provenance.recipe.as_deref().map(str::parse).transpose()?)?;
        self.numbers.insert(identity, number);
        Ok(number)
    }

    /// Gives the document's number.
    pub fn add_document(
        &mut self,
        ReadDocument { facts, key, text }: ReadDocument,
        recipe: Option<Recipe>,
    ) -> Result<usize> {
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert(Spool::new(Budget::default().share(BUDGET_SHARE))?),
        };
        let spooled = spool.len()..spool.len() + text.len();
        spool.append(text.as_bytes())?;
        let (key, has_look_alikes) = (unused_key(key, &mut self.keys), has_look_alikes(&text));
        self.contents.documents.push(ListedDocument {
            facts,
            key,
            text: None,
            has_look_alikes,
            has_total: false,
            recipe,
            spooled,
        });
        Ok(self.contents.documents.len() - 1)
    }

    /// Sorts the pairs, and makes one of two that mirror each other.
    pub fn finish(self) -> Result<(Contents, SpooledTexts)> {
        let Self { mut contents, spool, .. } = self;
        tell_files_apart(contents.documents.iter_mut().map(|document| &mut document.facts).collect());
        if contents.clusters.is_empty() {
            contents.pairs.sort_by(|a, b| b.score.unwrap_or(1.0).total_cmp(&a.score.unwrap_or(1.0)));
            let (mut places, mut kept) = (FxHashMap::<_, usize>::default(), Vec::<ListedPair>::new());
            for pair in contents.pairs {
                let [query, matched] = pair.documents;
                match places.get(&[matched, query]).filter(|&&at| query != matched && kept[at].mirrors(&pair)) {
                    Some(&at) => kept[at].is_query[1] = true,
                    None => {
                        places.insert(pair.documents, kept.len());
                        kept.push(pair);
                    }
                }
            }
            contents.pairs = kept;
        }
        Ok((contents, SpooledTexts(spool.map(Spool::finish_unmapped).transpose()?)))
    }
}

/// The low bits of a key, which its address leaves out.
const UNSHOWN_BITS: u32 = 16;

/// `key`, or the next key whose address is not among those `taken`.
pub(super) fn unused_key(mut key: u64, taken: &mut FxHashSet<u64>) -> u64 {
    while !taken.insert(key >> UNSHOWN_BITS) {
        key = xxhash_rust::xxh3::xxh3_64_with_seed(&key.to_le_bytes(), taken.len() as u64);
    }
    key
}

/// A key as addresses have it.
pub(super) fn key_text(key: u64) -> String {
    format!("x{:012x}", key >> UNSHOWN_BITS)
}
