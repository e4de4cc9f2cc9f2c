//! The order in which documents get the chance to be kept.

use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::record::{Document, read_date};

#[derive(Debug, Clone)]
pub(crate) struct KeepBy {
    pub field: String,
    pub is_max: bool,
}

/// A document's value, read both ways: `1850` is a year among dates, and else a number.
#[derive(Clone, Copy, Default)]
pub(super) struct Merit {
    number: Option<f64>,
    date: Option<f64>,
}

impl Merit {
    pub fn of_length(length: usize) -> Self {
        Self { number: Some(length as f64), date: None }
    }

    pub fn of_field(document: &Document, name: &str) -> Result<Self> {
        let Some(value) = document.record.object.find(name) else { return Ok(Self::default()) };
        let number = value.to_text().trim().parse().ok().filter(|number: &f64| !number.is_nan());
        Ok(Self { number, date: read_date(value, None)?.map(|moment| moment as f64) })
    }
}

/// `merits` are empty if the input's order stands, and without `by` they are lengths.
pub(super) fn order(documents: usize, merits: &[Merit], by: Option<&KeepBy>, cx: &Context) -> Vec<Doc> {
    let are_dates = merits.iter().any(|merit| merit.date.is_some() && merit.number.is_none());
    let sign = if by.is_none_or(|by| by.is_max) { -1.0 } else { 1.0 };
    let value = |merit: &Merit| if are_dates { merit.date } else { merit.number };
    if let Some(by) = by.filter(|_| documents > 0 && merits.iter().all(|merit| value(merit).is_none())) {
        cx.warn(format_args!("no document has a number or a date in \"{}\", so the first copy is kept", by.field));
    }
    let mut order: Vec<Doc> = (0..documents as Doc).collect();
    if !merits.is_empty() {
        let key = |doc: Doc| value(&merits[doc as usize]).map_or((true, 0.0), |value| (false, sign * value));
        order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).expect("no value is NaN"));
    }
    order
}
