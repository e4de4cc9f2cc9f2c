//! What both kinds of report need: work on many pairs at once, and figures as people read them.

use crate::align::{AlignOptions, Aligner};
use crate::context::Context;
use crate::error::Result;
use crate::parallel;

/// Does `work` for every index below `count`, in parallel, and gives `sink` the results in order.
pub(super) fn for_each<T: Send>(
    count: usize,
    options: &AlignOptions,
    cx: &Context,
    work: impl Fn(&mut Aligner, usize) -> Result<T> + Sync,
    sink: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let init = || Aligner::new(options);
    parallel::ordered(cx, 0..count, init, |aligner, index, emit| emit(work(aligner, index)?), sink)
}

/// What `work` makes of every index below `count`.
pub(super) fn collect<T: Send>(
    count: usize,
    options: &AlignOptions,
    cx: &Context,
    work: impl Fn(&mut Aligner, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::with_capacity(count);
    for_each(count, options, cx, work, |result| {
        results.push(result);
        Ok(())
    })?;
    Ok(results)
}

/// To two places, rounded down, so that only a full score reads 1.00.
pub(super) fn score_text(score: f64) -> String {
    format!("{:.2}", (score * 100.0 + 1e-9).floor() / 100.0)
}

/// `share` as a percentage. Only exactly 0 reads 0%, and only exactly 1 reads 100%.
pub(super) fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 if share > 0.0 => "<1%".into(),
        100.0 if share < 1.0 => ">99%".into(),
        rounded => format!("{rounded}%"),
    }
}

/// `number` with a comma between thousands.
pub(super) fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

pub(super) fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_never_round_to_all_or_nothing() {
        assert_eq!([0.0, 0.001, 0.456, 0.999, 1.0].map(percent), ["0%", "<1%", "46%", ">99%", "100%"]);
        assert_eq!([0.07, 0.29, 0.999, 1.0].map(score_text), ["0.07", "0.29", "0.99", "1.00"]);
        assert_eq!(counted(1_002_030, "pair"), "1,002,030 pairs");
    }
}
