//! The worker threads of a command.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;

use kifuset_core::{Error, Result};
use rayon::prelude::*;

use super::budget::Budget;
use super::queue::OrderedQueue;

const MAX_THREADS: usize = 1024;

/// Each command has its own pool, because a forked process cannot use rayon's global one.
/// With `--threads 1` there is no pool, and the calling thread does the work.
#[derive(Clone)]
pub(crate) struct ThreadPool(Option<Arc<rayon::ThreadPool>>);

impl ThreadPool {
    /// `None` uses all cores.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Self::within_memory(threads, None)
    }

    /// The same, but with no more threads than have room in `--memory`.
    pub fn within_memory(threads: Option<NonZeroUsize>, memory: Option<u64>) -> Result<Self> {
        keep_freed_chunks();
        match Budget::threads_within(memory, Self::wanted(threads)) {
            NonZeroUsize::MIN => Ok(Self(None)),
            threads => Ok(Self(Some(Arc::new(start_threads(threads)?)))),
        }
    }

    /// The number of threads that `--threads` stands for.
    pub fn wanted(threads: Option<NonZeroUsize>) -> NonZeroUsize {
        threads.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    pub fn threads(&self) -> usize {
        self.0.as_ref().map_or(1, |pool| pool.current_num_threads())
    }

    /// A queue that holds `depth` tasks for each thread.
    pub fn queue<T: Send + 'static>(&self, depth: usize) -> OrderedQueue<T> {
        OrderedQueue::new(self.0.clone(), depth)
    }

    /// Runs the tasks in parallel, and hands their results to `take` in order.
    pub fn in_order<T: Send + 'static>(
        &self,
        tasks: impl Iterator<Item = impl FnOnce() -> T + Send + 'static>,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut queue = self.queue(2);
        for task in tasks {
            if let Some(result) = queue.push(task) {
                take(result)?;
            }
        }
        while let Some(result) = queue.pop() {
            take(result)?;
        }
        Ok(())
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

pub(super) fn start_threads(threads: NonZeroUsize) -> Result<rayon::ThreadPool> {
    if threads.get() > MAX_THREADS {
        return Err(Error::usage(format!("--threads may be {MAX_THREADS} at most")));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build();
    pool.map_err(|why| Error::usage(format!("cannot start {threads} threads: {why}")))
}

/// glibc gives freed memory back to the system as soon as there is twice as much as the largest
/// block that was ever freed. Each chunk would then start with fresh pages, which can cost a fifth
/// of a job's time. Freeing one larger block prevents that.
fn keep_freed_chunks() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
}
