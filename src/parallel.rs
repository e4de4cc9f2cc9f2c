//! The one thread pool: jobs run in any order, and their results arrive in the order of the jobs.

use std::ops::Range;
use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded, select};

use crate::error::{Error, Result};

/// Hands a piece of a job's output on. It waits while earlier jobs are unfinished, so a job with
/// much to say holds little memory.
pub(crate) type Emit<'a, U> = &'a mut dyn FnMut(U) -> Result<()>;

enum Message<U> {
    Output(U),
    End(Result<()>),
}

/// Runs `work` on every job, each thread with a state of its own from `init`, and gives what they
/// emit to `sink` in job order. The first error in that order ends the run.
///
/// `jobs` may block on input: its thread is not waited for after an error, hence `'static`.
pub(crate) fn ordered<T: Send + 'static, U: Send + 'static, S>(
    threads: usize,
    jobs: impl Iterator<Item = T> + Send + 'static,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<U>) -> Result<()> + Sync,
    mut sink: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    let threads = threads.min(jobs.size_hint().1.unwrap_or(usize::MAX));
    if threads <= 1 {
        let mut state = init();
        return jobs.into_iter().try_for_each(|job| work(&mut state, job, &mut sink));
    }
    let (queue_in, queue) = bounded::<(T, Sender<Message<U>>)>(threads * 2);
    let (order_in, order) = bounded(threads * 3);
    let feeder = thread::Builder::new()
        .spawn(move || {
            for job in jobs {
                let (sender, receiver) = bounded(3);
                if order_in.send(receiver).is_err() || queue_in.send((job, sender)).is_err() {
                    break;
                }
            }
        })
        .map_err(cannot_start)?;
    thread::scope(|scope| {
        // Dropping this on the way out wakes the workers that wait for a job.
        let (_running, stopped) = bounded::<()>(0);
        for _ in 0..threads {
            let (queue, stopped, init, work) = (queue.clone(), stopped.clone(), &init, &work);
            let worker = move || {
                let mut state = init();
                while let Some((job, results)) = next_job(&queue, &stopped) {
                    let send = |message| {
                        select! {
                            send(results, message) -> sent => sent.map_err(|_| interrupted()),
                            recv(stopped) -> _ => Err(interrupted()),
                        }
                    };
                    let end = work(&mut state, job, &mut |output| send(Message::Output(output)));
                    if send(Message::End(end)).is_err() {
                        break;
                    }
                }
            };
            thread::Builder::new().spawn_scoped(scope, worker).map_err(cannot_start)?;
        }
        for results in order {
            loop {
                match results.recv().map_err(|_| interrupted())? {
                    Message::Output(output) => sink(output)?,
                    Message::End(end) => break end?,
                }
            }
        }
        feeder.join().map_err(|_| interrupted())
    })
}

/// Cuts `all` into jobs of `step` items.
pub(crate) fn ranges(all: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> + Send {
    let (end, step) = (all.end, step.max(1));
    all.step_by(step).map(move |start| start..end.min(start + step))
}

fn next_job<T>(queue: &Receiver<T>, stopped: &Receiver<()>) -> Option<T> {
    select! {
        recv(queue) -> job => job.ok(),
        recv(stopped) -> _ => None,
    }
}

fn interrupted() -> Error {
    Error::new("a worker thread stopped")
}

fn cannot_start(error: std::io::Error) -> Error {
    Error::io("cannot start a thread (try a smaller -j)", error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_keeps_job_order_up_to_the_first_error() {
        for threads in [1, 2, 7] {
            let mut seen = Vec::new();
            let work = |_: &mut (), job: usize, emit: Emit<usize>| {
                (0..job % 9).try_for_each(|_| emit(job))?;
                if job >= 400 { Err(Error::new(job.to_string())) } else { Ok(()) }
            };
            let sink = |output| {
                seen.push(output);
                Ok(())
            };
            let error = ordered(threads, 0.., || (), work, sink).unwrap_err();
            let expected: Vec<_> = (0..=400).flat_map(|job| vec![job; job % 9]).collect();
            assert_eq!((seen, error.to_string()), (expected, "400".to_owned()));
        }
    }
}
