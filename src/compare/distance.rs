//! The normalised compression distance, for one pair or for all.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::compressor::{Compressor, Sizer};
use super::ranking::{Neighbour, NeighbourFilter, Ranking};
use crate::context::Context;
use crate::error::Result;
use crate::parallel::{self, Emit};

/// About how much text one task compresses.
const TASK_BYTES: usize = 1 << 20;
/// The most compressed sizes of single texts that are cached. The cache is emptied when it is full.
const SIZES_REMEMBERED: usize = 1 << 16;

/// The distance and the score, from the compressed sizes of x, y and xy.
fn formula(x: usize, y: usize, both: usize) -> (f64, f64) {
    let (added, larger) = (both.saturating_sub(x.min(y)), x.max(y));
    // One division each, so that 9/10 apart meets a threshold of 0.1.
    (added as f64 / larger as f64, larger.saturating_sub(added) as f64 / larger as f64)
}

/// Measures pairs that come one by one. Each thread has its own.
#[derive(Default)]
pub(crate) struct DistanceMeter {
    sizer: Sizer,
    /// The compressed sizes of recent texts, by the compressor and the text's hash. In a stream of pairs, the same
    /// documents come again and again.
    sizes: FxHashMap<(Compressor, u128), usize>,
}

impl DistanceMeter {
    pub fn distance(&mut self, compressor: Compressor, x: &[u8], y: &[u8]) -> Result<f64> {
        // x comes last, since zlib carries its work on x over to xy.
        let (y_size, x_size) = (self.size(compressor, y)?, self.size(compressor, x)?);
        Ok(formula(x_size, y_size, self.sizer.size(compressor, x, y)?).0)
    }

    fn size(&mut self, compressor: Compressor, text: &[u8]) -> Result<usize> {
        let key = (compressor, xxhash_rust::xxh3::xxh3_128(text));
        if let Some(&size) = self.sizes.get(&key) {
            return Ok(size);
        }
        if self.sizes.len() >= SIZES_REMEMBERED {
            self.sizes.clear();
        }
        Ok(*self.sizes.entry(key).or_insert(self.sizer.size(compressor, text, &[])?))
    }
}

/// The two longest of `lengths`, together.
pub(crate) fn longest_pair(lengths: impl Iterator<Item = usize>) -> usize {
    let (first, second) = lengths.fold((0, 0), |(first, second), len| (len.max(first), len.min(first).max(second)));
    first.saturating_add(second)
}

/// Gives `sink` the matches of each text in turn. The query is the x of xy.
pub(crate) fn all_distances(
    texts: &[Vec<u8>],
    compressor: Compressor,
    filter: NeighbourFilter,
    cx: &Context,
    mut sink: impl FnMut(usize, &[Neighbour]) -> Result<()> + Send,
) -> Result<()> {
    let count = texts.len();
    if count < 2 {
        return Ok(());
    }
    let sizes = single_sizes(texts, compressor, cx)?;
    let pairs = count as u64 * (count as u64 - 1);
    cx.begin("comparing", Some(if filter.best.is_some() { pairs } else { pairs / 2 }));
    let tasks = (0..count).flat_map(|query| {
        runs(texts, filter.first_other(query), texts[query].len()).map(move |others| (query, others))
    });
    let work =
        |sizer: &mut Sizer, (query, others): (usize, Range<usize>), emit: Emit<(usize, Vec<Neighbour>, bool)>| {
            let mut matches = Vec::with_capacity(others.len());
            for other in others.clone().filter(|&other| other != query) {
                let both = sizer.size(compressor, &texts[query], &texts[other])?;
                let (value, score) = formula(sizes[query], sizes[other], both);
                matches.push(Neighbour { other, score, value });
            }
            cx.advance(matches.len())?;
            emit((query, matches, others.end == count))
        };
    let mut ranking = Ranking::new(filter);
    parallel::ordered(cx, tasks, Sizer::default, work, |(query, matches, last)| {
        matches.into_iter().for_each(|found| ranking.offer(found));
        if last { sink(query, &std::mem::replace(&mut ranking, Ranking::new(filter)).finish()) } else { Ok(()) }
    })
}

fn single_sizes(texts: &[Vec<u8>], compressor: Compressor, cx: &Context) -> Result<Vec<usize>> {
    cx.begin("compressing", Some(texts.len() as u64));
    let work = |sizer: &mut Sizer, run: Range<usize>, emit: Emit<Vec<usize>>| {
        emit(texts[run].iter().map(|text| sizer.size(compressor, text, &[])).collect::<Result<_>>()?)
    };
    let mut sizes = Vec::with_capacity(texts.len());
    parallel::ordered(cx, runs(texts, 0, 0), Sizer::default, work, |run| {
        cx.advance(run.len())?;
        sizes.extend(run);
        Ok(())
    })?;
    Ok(sizes)
}

/// Cuts the texts from `next` on into tasks, where each text comes with `extra` bytes more.
fn runs(texts: &[Vec<u8>], mut next: usize, extra: usize) -> impl Iterator<Item = Range<usize>> + Send {
    std::iter::from_fn(move || {
        let (start, mut bytes) = (next, 0);
        while next < texts.len() && bytes < TASK_BYTES {
            bytes += texts[next].len() + extra + 1;
            next += 1;
        }
        (next > start).then_some(start..next)
    })
}
