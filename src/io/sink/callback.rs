//! Gives results to a caller's own functions.

use parking_lot::Mutex;

use super::{PairSink, Sink, VerdictSink};
use crate::context::Context;
use crate::error::Result;
use crate::parallel::Batch;
use crate::record::{Pair, Verdict};
use crate::sys::Publication;

/// A pair borrows from the job's buffers, so `convert` takes what you want of it, on any thread.
/// `consume` then gets those values one at a time, in the job's order. Its error ends the job.
pub fn for_each_pair<T: Send>(
    convert: impl Fn(&Pair) -> T + Sync,
    consume: impl FnMut(T) -> Result<()> + Send,
) -> impl PairSink {
    Callback { convert, consume: Mutex::new(consume), value: std::marker::PhantomData }
}

/// Like [`for_each_pair`], for verdicts.
pub fn for_each_verdict<T: Send>(
    convert: impl Fn(&Verdict) -> T + Sync,
    consume: impl FnMut(T) -> Result<()> + Send,
) -> impl VerdictSink {
    Callback { convert, consume: Mutex::new(consume), value: std::marker::PhantomData }
}

struct Callback<T, F, G> {
    convert: F,
    consume: Mutex<G>,
    value: std::marker::PhantomData<fn(T)>,
}

/// Few at a time, since each may hold a copy of a large document.
struct Converted<T>(Vec<T>);

impl<T> Default for Converted<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Send> Batch for Converted<T> {
    fn is_full(&self) -> bool {
        self.0.len() >= 64
    }
}

impl<T: Send, F: Sync, G: FnMut(T) -> Result<()> + Send> Sink for Callback<T, F, G> {
    type Batch = Converted<T>;

    fn write(&self, batch: Converted<T>) -> Result<()> {
        batch.0.into_iter().try_for_each(&mut *self.consume.lock())
    }

    fn prepare(self, _: &[&str], _: &Context) -> Result<Publication> {
        Ok(Publication::default())
    }
}

impl<T: Send, F: Fn(&Pair) -> T + Sync, G: FnMut(T) -> Result<()> + Send> PairSink for Callback<T, F, G> {
    fn push(&self, pair: &Pair, batch: &mut Converted<T>) -> Result<()> {
        batch.0.push((self.convert)(pair));
        Ok(())
    }
}

impl<T: Send, F: Fn(&Verdict) -> T + Sync, G: FnMut(T) -> Result<()> + Send> VerdictSink for Callback<T, F, G> {
    fn push(&self, verdict: &Verdict, batch: &mut Converted<T>) -> Result<()> {
        batch.0.push((self.convert)(verdict));
        Ok(())
    }
}
