//! The one thread pool: tasks run in any order, and their results arrive in the order of the tasks.
//!
//! Every thread takes a task, does it, and hands on whatever results are due. A thread that only
//! fed the others, or only collected, would have to wait for a core, and they for it.

mod delegate;
mod stopwatch;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::Duration;

use crossbeam_channel::{bounded, select};

pub(crate) use self::delegate::Delegated;
use self::stopwatch::Stopwatch;
use crate::backlog::Backlog;
use crate::context::Context;
use crate::error::{Error, Result};

/// The most tasks, for each thread, that may be started before the sink has taken the results of the earlier ones.
const TASKS_AHEAD: usize = 4;
/// The most outputs of one task that may wait for the sink. The task's thread then waits too, which bounds memory.
const OUTPUTS_AHEAD: usize = 3;

/// Hands a piece of a task's output on. It waits while earlier tasks are unfinished, so a task with
/// much to say holds little memory.
pub(crate) type Emit<'a, U> = &'a mut (dyn FnMut(U) -> Result<()> + Send);

/// Results that a worker gathers, to hand them on together.
pub trait Batch: Default + Send {
    /// Whether to hand the batch on before adding more.
    fn is_full(&self) -> bool {
        false
    }
}

impl<T: Send> Batch for Vec<T> {
    fn is_full(&self) -> bool {
        size_of_val(&self[..]) >= 1 << 20
    }
}

impl<A: Batch, B: Batch> Batch for (A, B) {
    fn is_full(&self) -> bool {
        self.0.is_full() || self.1.is_full()
    }
}

pub(crate) fn emit_if_full<B: Batch>(batch: &mut B, emit: Emit<B>) -> Result<()> {
    if batch.is_full() { emit(std::mem::take(batch)) } else { Ok(()) }
}

/// Runs `work` on every task, each thread with a state of its own from `init`, and gives what they
/// emit to `sink` in task order. The first error in that order ends the run, as does cancelling.
pub(crate) fn ordered<T, U: Send, S>(
    cx: &Context,
    tasks: impl Iterator<Item = T> + Send,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync,
    sink: impl FnMut(U) -> Result<()> + Send,
) -> Result<()> {
    run(cx, tasks, &|| (), init, work, sink)
}

/// Like [`ordered`], for tasks that may wait for ever, as on a pipe. A thread of their own reads
/// them, and is left behind after an error.
pub(crate) fn ordered_from_stream<T: Send + 'static, U: Send, S>(
    cx: &Context,
    mut tasks: impl Iterator<Item = T> + Send + 'static,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync,
    sink: impl FnMut(U) -> Result<()> + Send,
) -> Result<()> {
    if useful_threads(cx, &tasks) <= 1 {
        return ordered(cx, tasks, init, work, sink);
    }
    let ((feed, queue), (stop, stopped)) = (bounded(cx.threads), bounded(1));
    let feeder = move || tasks.try_for_each(|task| feed.send(task).ok());
    let feeder = thread::Builder::new().spawn(feeder).map_err(cannot_start)?;
    let fed = std::iter::from_fn(|| {
        while cx.check_cancelled().is_ok() {
            select! {
                recv(queue) -> task => return task.ok(),
                recv(stopped) -> _ => return None,
                default(Duration::from_millis(100)) => {}
            }
        }
        None
    });
    run(cx, fed, &|| _ = stop.try_send(()), init, work, sink)?;
    cx.check_cancelled()?;
    feeder.join().map(drop).map_err(|_| interrupted())
}

/// Cuts `all` into tasks of `step` items.
pub(crate) fn ranges(all: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> + Send {
    let (end, step) = (all.end, step.max(1));
    all.step_by(step).map(move |start| start..end.min(start + step))
}

pub(crate) fn cannot_start(error: std::io::Error) -> Error {
    Error::io("cannot start a thread (try a smaller -j)", error)
}

fn useful_threads(cx: &Context, tasks: &impl Iterator) -> usize {
    cx.threads.min(tasks.size_hint().1.unwrap_or(usize::MAX))
}

fn run<T, U: Send, S>(
    cx: &Context,
    mut tasks: impl Iterator<Item = T> + Send,
    interrupt_tasks: &(dyn Fn() + Sync),
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync,
    mut sink: impl FnMut(U) -> Result<()> + Send,
) -> Result<()> {
    let work = |state: &mut S, task, emit: Emit<U>| cx.check_cancelled().and_then(|()| work(state, task, emit));
    let mut sink = |output| cx.check_cancelled().and_then(|()| sink(output));
    let threads = useful_threads(cx, &tasks);
    if threads <= 1 {
        let mut state = init();
        return tasks.try_for_each(|task| work(&mut state, task, &mut sink));
    }
    let stopwatch = &Stopwatch::new(cx.is_timed);
    let mut sink = |output| stopwatch.time(&stopwatch.sink, || sink(output));
    let queue = Pending { tasks: VecDeque::new(), first: 0, sink: Some(&mut sink), failure: None };
    let buffer = ReorderBuffer { queue: Mutex::new(queue), moved: Condvar::new(), interrupt_tasks };
    let pool = Pool { threads, tasks: Mutex::new(tasks.fuse()), buffer, backlog: cx.backlog(), stopwatch };
    cx.with_pool(|| {
        thread::scope(|scope| pool.serve(scope, threads - 1, &init, &work));
        stopwatch.overlapped()
    });
    lock(&pool.buffer.queue).failure.take().map_or(Ok(()), Err)
}

struct Pool<'a, I, U> {
    threads: usize,
    tasks: Mutex<I>,
    buffer: ReorderBuffer<'a, U>,
    backlog: &'a Backlog,
    stopwatch: &'a Stopwatch,
}

impl<T, I: Iterator<Item = T> + Send, U: Send> Pool<'_, I, U> {
    /// A worker's loop. With its first task it starts the next worker, so a short run starts few.
    fn serve<'scope, S>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        helpers: usize,
        init: &'scope (impl Fn() -> S + Sync),
        work: &'scope (impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync),
    ) {
        let (_guard, stopwatch) = (FailOnPanic(&self.buffer), self.stopwatch);
        stopwatch.time(&stopwatch.all, || {
            let Some(first) = self.take_task() else { return };
            let helper = move || self.serve(scope, helpers - 1, init, work);
            if helpers > 0
                && let Err(error) = thread::Builder::new().spawn_scoped(scope, helper)
            {
                return self.buffer.fail(cannot_start(error));
            }
            let mut state = init();
            for (number, task) in [first].into_iter().chain(std::iter::from_fn(|| self.take_task())) {
                let end = stopwatch.time_task(|emitting| {
                    work(&mut state, task, &mut |output| stopwatch.time(emitting, || self.buffer.emit(number, output)))
                });
                drop(self.buffer.report(number, |task| task.end = Some(end)));
                while stopwatch.time_task(|_| self.backlog.run_one()) {}
            }
        });
    }

    fn take_task(&self) -> Option<(usize, T)> {
        // Guard to the end, so that tasks enter the buffer in their order.
        let mut tasks = self.tasks.lock().ok()?;
        drop(
            self.buffer
                .wait_for(lock(&self.buffer.queue), |queue| queue.tasks.len() < self.threads * TASKS_AHEAD)
                .ok()?,
        );
        let task = self.stopwatch.time(&self.stopwatch.reader, || tasks.next())?;
        let mut queue = lock(&self.buffer.queue);
        queue.tasks.push_back(TaskResults { outputs: VecDeque::new(), end: None });
        Some((queue.first + queue.tasks.len() - 1, task))
    }
}

/// Where results wait for their turn.
struct ReorderBuffer<'a, U> {
    queue: Mutex<Pending<'a, U>>,
    moved: Condvar,
    interrupt_tasks: &'a (dyn Fn() + Sync),
}

struct Pending<'a, U> {
    /// The tasks under way, from number `first` on.
    tasks: VecDeque<TaskResults<U>>,
    first: usize,
    /// Absent while some thread is using it, and after a failure.
    sink: Option<&'a mut (dyn FnMut(U) -> Result<()> + Send)>,
    failure: Option<Error>,
}

struct TaskResults<U> {
    outputs: VecDeque<U>,
    end: Option<Result<()>>,
}

type Guard<'g, 'a, U> = MutexGuard<'g, Pending<'a, U>>;

impl<'a, U> ReorderBuffer<'a, U> {
    fn emit(&self, number: usize, output: U) -> Result<()> {
        let queue = self.report(number, |task| task.outputs.push_back(output))?;
        self.wait_for(queue, |queue| queue.tasks[number - queue.first].outputs.len() < OUTPUTS_AHEAD).map(drop)
    }

    /// Updates a task's results, and gives the sink all that is due, unless another thread is doing so.
    fn report(&self, number: usize, update: impl FnOnce(&mut TaskResults<U>)) -> Result<Guard<'_, 'a, U>> {
        let mut queue = self.wait_for(lock(&self.queue), |_| true)?;
        let place = number - queue.first;
        update(&mut queue.tasks[place]);
        let Some(sink) = queue.sink.take() else { return Ok(queue) };
        while let Some(task) = queue.tasks.front_mut() {
            let outcome = if let Some(output) = task.outputs.pop_front() {
                drop(queue);
                let outcome = sink(output);
                queue = lock(&self.queue);
                outcome
            } else if let Some(end) = task.end.take() {
                queue.tasks.pop_front();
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
    fn wait_for<'g>(&self, queue: Guard<'g, 'a, U>, ready: impl Fn(&Pending<U>) -> bool) -> Result<Guard<'g, 'a, U>> {
        let woken = self.moved.wait_while(queue, |queue| queue.failure.is_none() && !ready(queue));
        woken.ok().filter(|queue| queue.failure.is_none()).ok_or_else(interrupted)
    }

    fn fail(&self, error: Error) {
        lock(&self.queue).failure.get_or_insert(error);
        self.moved.notify_all();
        (self.interrupt_tasks)();
    }
}

/// Keeps the other threads from waiting for one that has panicked.
struct FailOnPanic<'l, 'a, U>(&'l ReorderBuffer<'a, U>);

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

pub(crate) fn interrupted() -> Error {
    Error::new("a worker thread stopped")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(threads: usize) -> Context {
        Context::default().with_threads(threads)
    }

    #[test]
    fn output_keeps_task_order_up_to_the_first_error() {
        for (threads, streamed) in [(1, false), (2, false), (7, false), (1, true), (3, true)] {
            let mut seen = Vec::new();
            let work = |_: &mut (), task: usize, emit: Emit<usize>| {
                (0..task % 9).try_for_each(|_| emit(task))?;
                if task >= 400 { Err(Error::new(task.to_string())) } else { Ok(()) }
            };
            let sink = |output| {
                seen.push(output);
                Ok(())
            };
            let outcome = match streamed {
                true => ordered_from_stream(&with(threads), 0.., || (), work, sink),
                false => ordered(&with(threads), 0.., || (), work, sink),
            };
            let expected: Vec<_> = (0..=400).flat_map(|task| vec![task; task % 9]).collect();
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
        let outcome = ordered_from_stream(&with(4), (0..2).chain(silent), || (), |(), task, emit| emit(task), sink);
        assert_eq!((outcome.unwrap_err().to_string(), calls), ("full".to_owned(), 1));
    }

    #[test]
    fn a_panic_anywhere_reaches_the_caller() {
        for place in ["tasks", "work", "sink"] {
            let pass = |here: &str, task: usize| if (here, task) == (place, 50) { panic!("on purpose") } else { task };
            let sink = |task| {
                pass("sink", task);
                Ok(())
            };
            let tasks = (0..).map(|task| pass("tasks", task));
            let run = || ordered(&with(3), tasks, || (), |(), task, emit| emit(pass("work", task)), sink);
            assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_err(), "{place}");
        }
    }
}
