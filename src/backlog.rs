//! Work that a sink puts off, for whichever thread of the job has time.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct Backlog(Mutex<VecDeque<Weak<dyn Chore>>>);

/// The result of work that was put off. If it is dropped first, the work is not done.
pub(crate) struct Deferred<T>(Arc<Mutex<BacklogState<T>>>);

struct BacklogState<T> {
    work: Option<Box<dyn FnOnce() -> T + Send>>,
    result: Option<T>,
}

trait Chore: Send + Sync {
    fn run_unless_taken(&self);
}

impl<T: Send> Chore for Mutex<BacklogState<T>> {
    fn run_unless_taken(&self) {
        self.try_lock().iter_mut().for_each(|state| state.run());
    }
}

impl<T> BacklogState<T> {
    fn run(&mut self) {
        if let Some(work) = self.work.take() {
            self.result = Some(work());
        }
    }
}

impl Backlog {
    pub fn add<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Deferred<T> {
        let state = Arc::new(Mutex::new(BacklogState { work: Some(Box::new(work)), result: None }));
        let mut chores = self.0.lock();
        while chores.pop_front_if(|chore| chore.strong_count() == 0).is_some() {}
        chores.push_back(Arc::downgrade(&state) as _);
        Deferred(state)
    }

    pub fn len(&self) -> usize {
        self.0.lock().len()
    }

    /// Does the oldest piece of work. False if there is none.
    pub fn run_one(&self) -> bool {
        let chore = self.0.lock().pop_front();
        chore.map(|chore| chore.upgrade().inspect(|chore| chore.run_unless_taken())).is_some()
    }
}

impl<T> Deferred<T> {
    pub fn is_done(&self) -> bool {
        self.0.try_lock().is_some_and(|state| state.work.is_none())
    }

    /// Does the work now, or waits for the thread that is at it. None if that thread has panicked.
    pub fn finish(self) -> Option<T> {
        let mut state = self.0.lock();
        state.run();
        state.result.take()
    }
}
