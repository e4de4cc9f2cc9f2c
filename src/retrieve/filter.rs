//! Which matches become pairs, by the fields of their documents, and which fields the pairs repeat.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::context::{Context, count};
use crate::error::Result;
use crate::index::id_key;
use crate::jsonl::Value;
use crate::record::{CopiedFields, Document, Moment, Period, read_date};

/// The settings of `-k` and of the flags for fields and dates.
#[derive(Debug, Clone, Default)]
pub(crate) struct PairFilter {
    pub best: Option<usize>,
    pub skip_same_id: bool,
    /// Pairs that agree on any of these fields are skipped.
    pub different: Vec<String>,
    /// The field of `--earlier`: a pair is kept only if the match's date in this field is before the query's.
    pub earlier: Option<String>,
    /// The greatest time, in milliseconds, by which the match may come before the query.
    pub within: Option<Moment>,
    pub date_format: Option<String>,
    /// The fields of both documents that are copied into each pair.
    pub fields: Vec<String>,
}

impl PairFilter {
    /// The value of `-k`, unless another filter may refuse some of the best hits. A search may stop once it has that
    /// number of best hits.
    pub fn best_by_score(&self) -> Option<usize> {
        self.best.filter(|_| !self.skip_same_id && self.different.is_empty() && self.earlier.is_none())
    }

    /// Whether a pair of one collection must be tried both ways round, even if it scores the same.
    pub fn is_directed(&self) -> bool {
        self.best.is_some() || self.earlier.is_some()
    }

    /// A flag that needs more of the documents than their ids and texts, if one is given.
    pub fn flag_with_documents(&self, with_docs: bool) -> Option<&'static str> {
        with_docs.then_some("--with-docs").or(self.flag_with_fields())
    }

    /// A flag that needs the documents' fields, if one is given.
    pub fn flag_with_fields(&self) -> Option<&'static str> {
        let given = [!self.different.is_empty(), self.earlier.is_some(), !self.fields.is_empty()];
        given.into_iter().zip(["--different", "--earlier", "--fields"]).find_map(|(given, flag)| given.then_some(flag))
    }
}

/// What a [`PairFilter`] needs to know of one document.
#[derive(Default)]
pub(crate) struct FieldValues {
    /// A hash of each field of [`PairFilter::different`], in which `1` equals `"1"`. None stands for a field that is
    /// missing or null, which agrees with nothing.
    different: Vec<Option<u128>>,
    pub date: Option<Period>,
    /// The JSON of each field of [`PairFilter::fields`].
    pub copied: Vec<String>,
}

/// The flag that has caused a pair to be left out. A search that ends without pairs names such flags to the user.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    Different,
    Within,
    SameId,
    MinScore,
    MinRarity,
    Threshold,
    Earlier,
}

impl Refusal {
    const FLAGS: [&str; 7] =
        ["--different", "--within", "--skip-same-id", "--min-score", "--min-rarity", "-m", "--earlier"];

    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// Applies a [`PairFilter`] on any number of threads, and keeps the counts for its closing messages.
pub(crate) struct PairJudge {
    pub filter: PairFilter,
    names: Vec<[String; 2]>,
    /// For each field of [`PairFilter::different`] and then of [`PairFilter::fields`], whether a document had it.
    had_field: Vec<AtomicBool>,
    undated: Mutex<FxHashSet<u128>>,
    /// The number of pairs that `--skip-same-id` skipped although their texts differ and their ids are plain numbers.
    /// Such ids may be mere positions in two files, which deserves a warning.
    skipped_by_number: AtomicU64,
    /// A bit for each [`Refusal`] that has been noted.
    refusals: AtomicU8,
}

impl PairJudge {
    pub fn new(filter: PairFilter) -> Self {
        Self {
            names: filter.fields.iter().map(|field| ["query", "match"].map(|side| format!("{side}_{field}"))).collect(),
            had_field: filter.different.iter().chain(&filter.fields).map(|_| AtomicBool::new(false)).collect(),
            undated: Mutex::default(),
            skipped_by_number: AtomicU64::new(0),
            refusals: AtomicU8::new(0),
            filter,
        }
    }

    pub fn values(&self, id: Value, document: &Document) -> Result<FieldValues> {
        let PairFilter { different, earlier, date_format, fields, .. } = &self.filter;
        let find = |name: &String| document.record.object.find(name).filter(|value| !value.is_null());
        for (_, had) in different.iter().chain(fields).zip(&self.had_field).filter(|(name, _)| find(name).is_some()) {
            had.store(true, Relaxed);
        }
        let date = earlier.as_ref().and_then(find).map_or(Ok(None), |date| read_date(date, date_format.as_deref()));
        let date = date.map_err(|error| error.at(format_args!("document {}", id.json())))?;
        if earlier.is_some() && date.is_none() {
            self.undated.lock().insert(id_key(id) ^ id_key(document.text_value()));
        }
        Ok(FieldValues {
            different: different.iter().map(|name| find(name).map(id_key)).collect(),
            date,
            copied: fields.iter().map(|name| find(name).unwrap_or(Value::NULL).json().into_owned()).collect(),
        })
    }

    /// The flag that leaves out a pair with these fields, if any does.
    pub fn refusal(&self, [query, matched]: [&FieldValues; 2]) -> Option<Refusal> {
        if query.different.iter().zip(&matched.different).any(|(own, theirs)| own.is_some() && own == theirs) {
            return Some(Refusal::Different);
        }
        self.filter.earlier.as_ref()?;
        match query.date.zip(matched.date).filter(|&(later, earlier)| earlier.may_be_before(later)) {
            Some((later, earlier)) => (later.start - earlier.start > self.filter.within?).then_some(Refusal::Within),
            None => Some(Refusal::Earlier),
        }
    }

    /// Notes that a flag has left out a pair which the search would otherwise have given.
    pub fn note(&self, refusal: Refusal) {
        if !self.has_noted(refusal) {
            self.refusals.fetch_or(refusal.bit(), Relaxed);
        }
    }

    pub fn has_noted(&self, refusal: Refusal) -> bool {
        self.refusals.load(Relaxed) & refusal.bit() != 0
    }

    /// What to tell the user of a search without a pair, if its filters are the cause.
    pub fn why_empty(&self) -> Option<String> {
        let noted = self.refusals.load(Relaxed);
        // In one collection `--earlier` leaves out every pair one way round, so it is named only if it acted alone.
        let noted = if noted == Refusal::Earlier.bit() { noted } else { noted & !Refusal::Earlier.bit() };
        let flags = Refusal::FLAGS.iter().enumerate().filter(|(bit, _)| noted >> bit & 1 == 1).map(|(_, flag)| *flag);
        let flags = flags.collect::<Vec<_>>().join(" and ");
        (noted != 0).then(|| format!("some documents share text, but {flags} left out every pair"))
    }

    /// Whether `--skip-same-id` skips the pair of these two ids. `is_unlike` tells that the texts differ, so that equal
    /// ids are probably a coincidence, which is counted for a warning.
    pub fn skips(&self, [query, matched]: [Value; 2], is_unlike: bool) -> bool {
        let skips = self.filter.skip_same_id && id_key(query) == id_key(matched);
        if skips {
            self.note(Refusal::SameId);
            self.skipped_by_number.fetch_add((query.is_number() && is_unlike).into(), Relaxed);
        }
        skips
    }

    pub fn copied<'a>(&'a self, values: [&'a FieldValues; 2]) -> Option<CopiedFields<'a>> {
        (!self.names.is_empty())
            .then(|| CopiedFields { names: &self.names, values: values.map(|side| &side.copied[..]) })
    }

    /// The names of the fields that pairs repeat.
    pub fn columns(&self) -> Vec<&str> {
        self.names.iter().flatten().map(String::as_str).collect()
    }

    pub fn report(&self, found_any: bool, cx: &Context) {
        let PairFilter { different, fields, earlier, .. } = &self.filter;
        let flags = different.iter().map(|field| ("--different", field, "skipped"));
        let flags = flags.chain(fields.iter().map(|field| ("--fields", field, "copied")));
        for ((flag, field, done), _) in flags.zip(&self.had_field).filter(|(_, had)| found_any && !had.load(Relaxed)) {
            cx.warn(format_args!("{flag} {field} {done} nothing: no document with a match has that field"));
        }
        if let (undated @ 1.., Some(field)) = (self.undated.lock().len(), earlier) {
            cx.warn(format_args!(
                "{} had no readable date in \"{field}\", and paired with none; --date-format says how dates are written",
                count(undated as u64, "document")
            ));
        }
        if let skipped @ 1.. = self.skipped_by_number.load(Relaxed) {
            cx.warn(format_args!(
                "--skip-same-id skipped {} of unlike documents with the same number; is it only their position?",
                count(skipped, "pair")
            ));
        }
    }
}
