//! [`BackgroundThreads`]: threads for tasks that only read, so that nobody has to wait for their end.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;
use std::time::Duration;

use kifuset_core::Result;

use super::pool::start_threads;

/// Tasks start in the order in which they were given. The threads end after the last task.
pub(crate) struct BackgroundThreads(rayon::ThreadPool);

/// The result of a task. Dropping this does not wait for the task.
pub(crate) struct Pending<T>(Receiver<thread::Result<T>>);

impl BackgroundThreads {
    pub fn new(threads: NonZeroUsize) -> Result<Self> {
        start_threads(threads).map(Self)
    }

    pub fn spawn<T: Send + 'static>(
        &self,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Pending<T> {
        let (sender, receiver) = sync_channel(1);
        self.0.spawn_fifo(move || _ = sender.send(catch_unwind(AssertUnwindSafe(task))));
        Pending(receiver)
    }
}

impl<T> Pending<T> {
    /// The result, if it comes within `patience`. It can be taken only once.
    pub fn wait(&self, patience: Duration) -> Option<T> {
        let result = self.0.recv_timeout(patience).ok()?;
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
