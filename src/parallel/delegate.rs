//! Lets a sink hand heavy work back to the pool, when only the sink knows what that work is.

use std::collections::VecDeque;

use super::{Emit, interrupted, ordered};
use crate::backlog::Deferred;
use crate::context::Context;
use crate::error::Result;

/// Pieces of work that any thread may do, and whose results come back in their order.
pub(crate) struct Delegated<T> {
    cx: Context,
    waiting: VecDeque<Deferred<Result<T>>>,
    most_waiting: usize,
}

impl<T: Send + 'static> Delegated<T> {
    /// `per_thread` is the number of pieces of work that may wait for each of the job's threads.
    pub fn new(per_thread: usize, cx: &Context) -> Self {
        let most_waiting = if cx.threads > 1 { per_thread * cx.threads } else { 0 };
        Self { cx: cx.clone(), waiting: VecDeque::new(), most_waiting }
    }

    /// Adds a piece, and gives `each` the results that are due.
    pub fn add(
        &mut self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        mut each: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.waiting.push_back(self.cx.backlog().add(work));
        let mut is_full = self.waiting.len() > self.most_waiting;
        if is_full {
            self.get_help()?;
        }
        while let Some(first) = self.waiting.pop_front_if(|first| std::mem::take(&mut is_full) || first.is_done()) {
            each(first.finish().ok_or_else(interrupted)??)?;
        }
        Ok(())
    }

    /// Gives `each` all results that are left.
    pub fn finish(&mut self, mut each: impl FnMut(T) -> Result<()>) -> Result<()> {
        self.get_help()?;
        self.waiting.drain(..).try_for_each(|piece| each(piece.finish().ok_or_else(interrupted)??))
    }

    /// Starts a pool, unless one is there to do the work.
    fn get_help(&self) -> Result<()> {
        let backlog = self.cx.backlog();
        if self.waiting.len() < 2 || self.cx.has_pool() {
            return Ok(());
        }
        let help = |_: &mut (), _, _: Emit<()>| {
            backlog.run_one();
            Ok(())
        };
        ordered(&self.cx, 0..backlog.len(), || (), help, Ok)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn results_keep_their_order_up_to_the_first_error_in_a_pool_and_outside() {
        for (threads, pool_threads) in [(1, 1), (3, 1), (3, 3)] {
            let cx = Context::default().with_threads(threads);
            let (mut delegated, mut seen) = (Delegated::new(2, &cx), Vec::new());
            let mut see = |result| {
                seen.push(result);
                Ok(())
            };
            let sink = |task: usize| {
                delegated.add(move || if task < 298 { Ok(task) } else { Err(Error::new("late")) }, &mut see)
            };
            let outcome = ordered(&cx.clone().with_threads(pool_threads), 0..300, || (), |(), at, emit| emit(at), sink);
            assert_eq!(outcome.and_then(|()| delegated.finish(&mut see)).unwrap_err().to_string(), "late");
            assert!(seen.into_iter().eq(0..298));
        }
    }
}
