//! The order in which documents get the chance to be kept.

use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::record::{Document, read_date};

/// Which of several copies to keep.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Keep {
    /// The first in the input.
    First,
    /// The one with the most characters of text, and of those the first.
    Longest,
}

#[derive(Debug, Clone)]
pub(crate) struct KeepBy {
    pub field: String,
    pub is_max: bool,
    pub date_format: Option<String>,
}

/// A document's value, read both ways: `1850` is a year among dates, and else a number.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Merit {
    number: Option<f64>,
    date: Option<f64>,
}

impl Merit {
    /// The value by which `--keep` ranks `document`, which has `ngrams` n-grams. None if the input's order decides.
    pub fn of(
        document: &Document,
        ngrams: usize,
        keep: Keep,
        by: Option<&KeepBy>,
        buffer: &mut String,
    ) -> Result<Option<Self>> {
        if let Some(by) = by {
            return Self::of_field(document, by).map(Some);
        }
        let length = (keep == Keep::Longest).then(|| match document.text_value().text(buffer) {
            "" if document.recipe().is_some() => ngrams,
            text => text.chars().count(),
        });
        Ok(length.map(|length| Self { number: Some(length as f64), date: None }))
    }

    fn of_field(document: &Document, by: &KeepBy) -> Result<Self> {
        let Some(value) = document.record.object.find(&by.field) else { return Ok(Self::default()) };
        let number = value.to_text().trim().parse().ok().filter(|number: &f64| !number.is_nan());
        let date = read_date(value, by.date_format.as_deref())?.map(|period| period.start as f64);
        // A format says that the values are dates, even those that are all digits.
        Ok(Self { number: number.filter(|_| by.date_format.is_none()), date })
    }

    /// One such value makes dates of all.
    pub fn is_only_a_date(&self) -> bool {
        self.date.is_some() && self.number.is_none()
    }

    fn value(&self, are_dates: bool) -> Option<f64> {
        if are_dates { self.date } else { self.number }
    }

    /// The lower goes first. It is never NaN.
    pub fn rank(&self, are_dates: bool, by: Option<&KeepBy>) -> (bool, f64) {
        let sign = if by.is_none_or(|by| by.is_max) { -1.0 } else { 1.0 };
        self.value(are_dates).map_or((true, 0.0), |value| (false, sign * value))
    }
}

/// `merits` are empty if the input's order stands, and without `by` they are lengths.
pub(super) fn order(documents: usize, merits: &[Merit], by: Option<&KeepBy>, cx: &Context) -> Vec<Doc> {
    let are_dates = merits.iter().any(Merit::is_only_a_date);
    if let Some(by) = by.filter(|_| documents > 0 && merits.iter().all(|merit| merit.value(are_dates).is_none())) {
        cx.warn(format_args!("no document has a number or a date in \"{}\", so the first copy is kept", by.field));
    }
    let mut order: Vec<Doc> = (0..documents as Doc).collect();
    if !merits.is_empty() {
        let key = |doc: Doc| merits[doc as usize].rank(are_dates, by);
        order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).expect("no value is NaN"));
    }
    order
}
