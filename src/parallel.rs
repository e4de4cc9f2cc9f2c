//! The one thread pool: jobs run in any order, and their results arrive in the order of the jobs.
//!
//! Every thread takes a job, does it, and hands on whatever results are due. A thread that only
//! fed the others, or only collected, would have to wait for a core, and they for it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use crossbeam_channel::{bounded, select};

use crate::error::{Error, Result};

/// How far work may run ahead of the sink: in jobs for each thread, and in outputs of one job.
const JOBS_AHEAD: usize = 4;
const OUTPUTS_AHEAD: usize = 3;

/// Hands a piece of a job's output on. It waits while earlier jobs are unfinished, so a job with
/// much to say holds little memory.
pub(crate) type Emit<'a, U> = &'a mut (dyn FnMut(U) -> Result<()> + Send);

/// Runs `work` on every job, each thread with a state of its own from `init`, and gives what they
/// emit to `sink` in job order. The first error in that order ends the run.
pub(crate) fn ordered<T, U: Send, S>(
    threads: usize,
    jobs: impl Iterator<Item = T> + Send,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync,
    sink: impl FnMut(U) -> Result<()> + Send,
) -> Result<()> {
    run(threads, (jobs, &|| ()), init, work, sink)
}

/// Like [`ordered`], for jobs that may wait for ever, as on a pipe. A thread of their own reads
/// them, and is left behind after an error.
pub(crate) fn ordered_from_stream<T: Send + 'static, U: Send, S>(
    threads: usize,
    mut jobs: impl Iterator<Item = T> + Send + 'static,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync,
    sink: impl FnMut(U) -> Result<()> + Send,
) -> Result<()> {
    if useful_threads(threads, &jobs) <= 1 {
        return ordered(1, jobs, init, work, sink);
    }
    let ((feed, queue), (stop, stopped)) = (bounded(threads), bounded(1));
    let feeder = move || jobs.try_for_each(|job| feed.send(job).ok());
    let feeder = thread::Builder::new().spawn(feeder).map_err(cannot_start)?;
    let fed = std::iter::from_fn(|| {
        select! {
            recv(queue) -> job => job.ok(),
            recv(stopped) -> _ => None,
        }
    });
    run(threads, (fed, &|| _ = stop.try_send(())), init, work, sink)?;
    feeder.join().map(drop).map_err(|_| interrupted())
}

/// Cuts `all` into jobs of `step` items.
pub(crate) fn ranges(all: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> + Send {
    let (end, step) = (all.end, step.max(1));
    all.step_by(step).map(move |start| start..end.min(start + step))
}

fn cannot_start(error: std::io::Error) -> Error {
    Error::io("cannot start a thread (try a smaller -j)", error)
}

fn useful_threads(threads: usize, jobs: &impl Iterator) -> usize {
    threads.min(jobs.size_hint().1.unwrap_or(usize::MAX))
}

fn run<T, U: Send, S>(
    threads: usize,
    (mut jobs, interrupt_jobs): (impl Iterator<Item = T> + Send, &(dyn Fn() + Sync)),
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync,
    mut sink: impl FnMut(U) -> Result<()> + Send,
) -> Result<()> {
    let threads = useful_threads(threads, &jobs);
    if threads <= 1 {
        let mut state = init();
        return jobs.try_for_each(|job| work(&mut state, job, &mut sink));
    }
    let queue = Queue { jobs: VecDeque::new(), first: 0, sink: Some(&mut sink), failure: None };
    let line = Line { queue: Mutex::new(queue), moved: Condvar::new(), interrupt_jobs };
    let pool = Pool { threads, jobs: Mutex::new(jobs.fuse()), line };
    thread::scope(|scope| pool.serve(scope, threads - 1, &init, &work));
    lock(&pool.line.queue).failure.take().map_or(Ok(()), Err)
}

struct Pool<'a, I, U> {
    threads: usize,
    jobs: Mutex<I>,
    line: Line<'a, U>,
}

impl<T, I: Iterator<Item = T> + Send, U: Send> Pool<'_, I, U> {
    /// One thread's life. With its first job it starts the next, so a short run starts few.
    fn serve<'scope, S>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        helpers: usize,
        init: &'scope (impl Fn() -> S + Sync),
        work: &'scope (impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync),
    ) {
        let _guard = FailOnPanic(&self.line);
        let Some(first) = self.take_job() else { return };
        let helper = move || self.serve(scope, helpers - 1, init, work);
        if helpers > 0
            && let Err(error) = thread::Builder::new().spawn_scoped(scope, helper)
        {
            return self.line.fail(cannot_start(error));
        }
        let mut state = init();
        for (number, job) in [first].into_iter().chain(std::iter::from_fn(|| self.take_job())) {
            let end = work(&mut state, job, &mut |output| self.line.emit(number, output));
            drop(self.line.report(number, |job| job.end = Some(end)));
        }
    }

    fn take_job(&self) -> Option<(usize, T)> {
        // Held to the end, so that jobs join the line in their order.
        let mut jobs = self.jobs.lock().ok()?;
        drop(self.line.wait_for(lock(&self.line.queue), |queue| queue.jobs.len() < self.threads * JOBS_AHEAD).ok()?);
        let job = jobs.next()?;
        let mut queue = lock(&self.line.queue);
        queue.jobs.push_back(Results { outputs: VecDeque::new(), end: None });
        Some((queue.first + queue.jobs.len() - 1, job))
    }
}

/// Where results wait for their turn.
struct Line<'a, U> {
    queue: Mutex<Queue<'a, U>>,
    moved: Condvar,
    interrupt_jobs: &'a (dyn Fn() + Sync),
}

struct Queue<'a, U> {
    /// The jobs under way, from number `first` on.
    jobs: VecDeque<Results<U>>,
    first: usize,
    /// Absent while some thread is using it, and after a failure.
    sink: Option<&'a mut (dyn FnMut(U) -> Result<()> + Send)>,
    failure: Option<Error>,
}

struct Results<U> {
    outputs: VecDeque<U>,
    end: Option<Result<()>>,
}

type Held<'g, 'a, U> = MutexGuard<'g, Queue<'a, U>>;

impl<'a, U> Line<'a, U> {
    fn emit(&self, number: usize, output: U) -> Result<()> {
        let queue = self.report(number, |job| job.outputs.push_back(output))?;
        self.wait_for(queue, |queue| queue.jobs[number - queue.first].outputs.len() < OUTPUTS_AHEAD).map(drop)
    }

    /// Notes news of a job, and gives the sink all that is due, unless another thread is doing so.
    fn report(&self, number: usize, news: impl FnOnce(&mut Results<U>)) -> Result<Held<'_, 'a, U>> {
        let mut queue = self.wait_for(lock(&self.queue), |_| true)?;
        let place = number - queue.first;
        news(&mut queue.jobs[place]);
        let Some(sink) = queue.sink.take() else { return Ok(queue) };
        while let Some(job) = queue.jobs.front_mut() {
            let outcome = if let Some(output) = job.outputs.pop_front() {
                drop(queue);
                let outcome = sink(output);
                queue = lock(&self.queue);
                outcome
            } else if let Some(end) = job.end.take() {
                queue.jobs.pop_front();
                queue.first += 1;
                end
            } else {
                break;
            };
            if let Err(error) = outcome {
                drop(queue);
                self.fail(error);
                return Err(interrupted());
            }
            self.moved.notify_all();
        }
        queue.sink = Some(sink);
        Ok(queue)
    }

    /// Fails as soon as the run does.
    fn wait_for<'g>(&self, queue: Held<'g, 'a, U>, ready: impl Fn(&Queue<U>) -> bool) -> Result<Held<'g, 'a, U>> {
        let woken = self.moved.wait_while(queue, |queue| queue.failure.is_none() && !ready(queue));
        woken.ok().filter(|queue| queue.failure.is_none()).ok_or_else(interrupted)
    }

    fn fail(&self, error: Error) {
        lock(&self.queue).failure.get_or_insert(error);
        self.moved.notify_all();
        (self.interrupt_jobs)();
    }
}

/// Keeps the other threads from waiting for one that has panicked.
struct FailOnPanic<'l, 'a, U>(&'l Line<'a, U>);

impl<U> Drop for FailOnPanic<'_, '_, U> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.fail(interrupted());
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn interrupted() -> Error {
    Error::new("a worker thread stopped")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_keeps_job_order_up_to_the_first_error() {
        for (threads, streamed) in [(1, false), (2, false), (7, false), (1, true), (3, true)] {
            let mut seen = Vec::new();
            let work = |_: &mut (), job: usize, emit: Emit<usize>| {
                (0..job % 9).try_for_each(|_| emit(job))?;
                if job >= 400 { Err(Error::new(job.to_string())) } else { Ok(()) }
            };
            let sink = |output| {
                seen.push(output);
                Ok(())
            };
            let outcome = match streamed {
                true => ordered_from_stream(threads, 0.., || (), work, sink),
                false => ordered(threads, 0.., || (), work, sink),
            };
            let expected: Vec<_> = (0..=400).flat_map(|job| vec![job; job % 9]).collect();
            assert_eq!((seen, outcome.unwrap_err().to_string()), (expected, "400".to_owned()));
        }
    }

    #[test]
    fn a_failing_sink_is_not_called_again_nor_held_up_by_a_silent_stream() {
        let (_open, silent) = bounded::<usize>(0);
        let mut calls = 0;
        let sink = |_| {
            calls += 1;
            Err(Error::new("full"))
        };
        let outcome = ordered_from_stream(4, (0..2).chain(silent), || (), |(), job, emit| emit(job), sink);
        assert_eq!((outcome.unwrap_err().to_string(), calls), ("full".to_owned(), 1));
    }

    #[test]
    fn a_panic_anywhere_reaches_the_caller() {
        for place in ["jobs", "work", "sink"] {
            let pass = |here: &str, job: usize| if (here, job) == (place, 50) { panic!("on purpose") } else { job };
            let sink = |job| {
                pass("sink", job);
                Ok(())
            };
            let jobs = (0..).map(|job| pass("jobs", job));
            let run = || ordered(3, jobs, || (), |(), job, emit| emit(pass("work", job)), sink);
            assert!(std::panic::catch_unwind(run).is_err(), "{place}");
        }
    }
}
