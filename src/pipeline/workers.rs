//! Running tasks in parallel and taking their results in order.

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use rayon::prelude::*;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::store::sort::run_bytes;

const MAX_THREADS: usize = 1024;
const DEFAULT_MEMORY: u64 = 1 << 30;
const MIN_SHARE: u64 = 256 << 10;

/// A pool of our own, because a forked process cannot use rayon's global one.
/// With one thread there is no pool, and the caller does the work.
#[derive(Clone)]
pub(crate) struct Workers(Option<Arc<rayon::ThreadPool>>);

impl Workers {
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        match threads.or_else(|| thread::available_parallelism().ok()) {
            None | Some(NonZeroUsize::MIN) => Ok(Self(None)),
            Some(threads) => Self::in_background(threads),
        }
    }

    /// Has a pool even for one thread, so that the caller is free to do other work.
    pub fn in_background(threads: NonZeroUsize) -> Result<Self> {
        match threads.get() {
            threads if threads > MAX_THREADS => {
                Err(Error::usage(format!("--threads may be {MAX_THREADS} at most")))
            }
            threads => match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
                Ok(pool) => Ok(Self(Some(Arc::new(pool)))),
                Err(why) => Err(Error::usage(format!("cannot start {threads} threads: {why}"))),
            },
        }
    }

    pub fn threads(&self) -> usize {
        self.0.as_ref().map_or(1, |pool| pool.current_num_threads())
    }

    /// The bytes of rows that one task may hold.
    pub fn memory_share(&self, config: &Config) -> usize {
        // Each thread holds a share, one is queued and one is filling. The rest is for reading.
        let share = config.memory.unwrap_or(DEFAULT_MEMORY) / 3 * 2 / (self.threads() as u64 + 2);
        run_bytes(share.max(MIN_SHARE).try_into().unwrap_or(usize::MAX), 0)
    }

    /// A queue that keeps `depth` tasks in flight for each thread.
    pub fn queue<T>(&self, depth: usize) -> Queue<T> {
        let window = if self.0.is_some() { depth * self.threads() } else { 0 };
        let (done, pending, burst) =
            (VecDeque::new(), VecDeque::new(), window / 2 * usize::from(depth > 1));
        Queue(AnyQueue { workers: self.clone(), done, pending, window, burst }, PhantomData)
    }

    /// Hands `take` the result of each task, in order.
    pub fn in_order<T: Send + 'static>(
        &self,
        tasks: impl Iterator<Item = impl FnOnce() -> T + Send + 'static>,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut queue = self.queue(2);
        for task in tasks {
            queue.push(task).map_or(Ok(()), &mut take)?;
        }
        std::iter::from_fn(|| queue.pop()).try_for_each(take)
    }

    pub fn sort(&self, items: &mut [u64]) {
        match &self.0 {
            Some(pool) => pool.install(|| items.par_sort_unstable()),
            None => items.sort_unstable(),
        }
    }

    /// The sum of `term` over `items`.
    pub fn sum<T: Sync>(&self, items: &[T], term: impl Fn(&T) -> u64 + Sync + Send) -> u64 {
        match &self.0 {
            Some(pool) => pool.install(|| items.par_iter().map(term).sum()),
            None => items.iter().map(term).sum(),
        }
    }
}

/// Tasks in flight. Their number is bounded, and so is the memory that they hold.
pub(crate) struct Queue<T>(AnyQueue, PhantomData<fn() -> T>);

impl<T: Send + 'static> Queue<T> {
    /// Starts a task. If that overfills the queue, waits for the oldest and returns its result.
    #[must_use]
    pub fn push(&mut self, task: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        Self::typed(self.0.push(Box::new(move || Box::new(task()))))
    }

    /// Waits for the oldest task.
    pub fn pop(&mut self) -> Option<T> {
        Self::typed(self.0.pop())
    }

    fn typed(result: Option<AnyResult>) -> Option<T> {
        result.map(|result| *result.downcast().expect("all tasks of a queue have its type"))
    }
}

type AnyResult = Box<dyn Any + Send>;

/// Without the type, so that the channels are compiled once and not for every game and task.
struct AnyQueue {
    workers: Workers,
    /// Older than all that are pending.
    done: VecDeque<AnyResult>,
    pending: VecDeque<Receiver<thread::Result<AnyResult>>>,
    window: usize,
    /// How many more results are awaited in one sleep. Waking for each would take a worker's core.
    burst: usize,
}

impl AnyQueue {
    fn push(&mut self, task: Box<dyn FnOnce() -> AnyResult + Send>) -> Option<AnyResult> {
        let Some(pool) = &self.workers.0 else { return Some(task()) };
        let (sender, receiver) = sync_channel(1);
        pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(task))));
        self.pending.push_back(receiver);
        if self.done.len() + self.pending.len() > self.window { self.pop() } else { None }
    }

    fn pop(&mut self) -> Option<AnyResult> {
        if self.done.is_empty() {
            // The youngest is awaited first, and by then the others are nearly always done.
            let count = self.pending.len().min(1 + self.burst);
            let results: Vec<_> =
                self.pending.drain(..count).rev().map(|task| task.recv()).collect();
            for result in results {
                self.done.push_front(
                    result
                        .expect("every task sends a result")
                        .unwrap_or_else(|panic| resume_unwind(panic)),
                );
            }
        }
        self.done.pop_front()
    }
}

/// No task may touch a file after its job has ended.
impl Drop for AnyQueue {
    fn drop(&mut self) {
        self.pending.iter().for_each(|result| _ = result.recv());
    }
}
