//! A queue of running tasks whose results are taken in the order in which the tasks were started.

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

/// The number of tasks in the queue is bounded, and so is the memory that they hold.
pub(crate) struct OrderedQueue<T> {
    untyped: UntypedQueue,
    result: PhantomData<fn() -> T>,
}

impl<T: Send + 'static> OrderedQueue<T> {
    /// Holds `depth` tasks for each thread. Without threads, each task runs when it is pushed.
    pub(super) fn new(threads: Option<Arc<rayon::ThreadPool>>, depth: usize) -> Self {
        let capacity = threads.as_ref().map_or(0, |threads| depth * threads.current_num_threads());
        let untyped = UntypedQueue {
            threads,
            done: VecDeque::new(),
            running: VecDeque::new(),
            capacity,
            results_per_wait: if depth > 1 { 1 + capacity / 2 } else { 1 },
        };
        Self { untyped, result: PhantomData }
    }

    /// Starts a task. If the queue is then too full, waits for the oldest task and returns its result.
    #[must_use]
    pub fn push(&mut self, task: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        self.untyped.push(Box::new(move || Box::new(task()))).map(Self::typed)
    }

    /// Waits for the oldest task. `None` if the queue is empty.
    pub fn pop(&mut self) -> Option<T> {
        self.untyped.pop().map(Self::typed)
    }

    /// Waits for the oldest task, but no longer than `patience`. Returns whether [`Self::pop`] would
    /// now return at once.
    pub fn has_result_within(&mut self, patience: Duration) -> bool {
        self.untyped.has_result_within(patience)
    }

    fn typed(result: AnyResult) -> T {
        *result.downcast().expect("all tasks of a queue return its type")
    }
}

type AnyResult = Box<dyn Any + Send>;

/// The queue without its type, so that the channels are compiled only once.
struct UntypedQueue {
    threads: Option<Arc<rayon::ThreadPool>>,
    /// These results are older than all running tasks.
    done: VecDeque<AnyResult>,
    running: VecDeque<Receiver<thread::Result<AnyResult>>>,
    capacity: usize,
    /// A caller that woke up for each single result would take a core from the workers.
    results_per_wait: usize,
}

impl UntypedQueue {
    fn push(&mut self, task: Box<dyn FnOnce() -> AnyResult + Send>) -> Option<AnyResult> {
        let Some(threads) = &self.threads else { return Some(task()) };
        let (sender, receiver) = sync_channel(1);
        threads.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(task))));
        self.running.push_back(receiver);
        if self.done.len() + self.running.len() > self.capacity { self.pop() } else { None }
    }

    fn pop(&mut self) -> Option<AnyResult> {
        if self.done.is_empty() {
            // The newest task is awaited first. By then the older ones are nearly always done.
            let count = self.running.len().min(self.results_per_wait);
            let results: Vec<_> =
                self.running.drain(..count).rev().map(|task| task.recv()).collect();
            for result in results {
                match result.expect("every task sends a result") {
                    Ok(result) => self.done.push_front(result),
                    Err(panic) => resume_unwind(panic),
                }
            }
        }
        self.done.pop_front()
    }

    fn has_result_within(&mut self, patience: Duration) -> bool {
        let Some(oldest) = self.running.front().filter(|_| self.done.is_empty()) else {
            return true;
        };
        match oldest.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => return false,
            result => {
                self.running.pop_front();
                let result = result.expect("every task sends a result");
                self.done.push_back(result.unwrap_or_else(|panic| resume_unwind(panic)));
            }
        }
        true
    }
}

/// Waits for the running tasks, because none may touch a file after its job has ended.
impl Drop for UntypedQueue {
    fn drop(&mut self) {
        for task in &self.running {
            _ = task.recv();
        }
    }
}
