//! On a cluster's worker: keeping a job's engines alive from one task to the next.
//!
//! An engine with a large network can take minutes to start. The engines belong to the job's
//! [`Pipeline`], so the tasks of one job share that.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::build::pipeline::Pipeline;
use crate::dataset::WorkDir;

const POLL: Duration = Duration::from_millis(250);
/// A job that was stopped leaves its work folder behind. Its engines end after this time without a task.
const MAX_IDLE_TIME: Duration = Duration::from_secs(300);

static PIPELINES: Mutex<BTreeMap<String, Arc<Pipeline>>> = Mutex::new(BTreeMap::new());

/// The pipeline that an earlier task of this attempt has left, or else `new`.
pub(super) fn share(attempt: &str, work: &WorkDir, new: Arc<Pipeline>) -> Arc<Pipeline> {
    let mut pipelines = pipelines();
    if let Some(kept) = pipelines.get(attempt) {
        return kept.clone();
    }
    let key = attempt.to_owned();
    let work = work.clone();
    // Without a thread that ends the engines, they are not kept.
    if thread::Builder::new().spawn(move || keep_until_job_ends(&key, &work)).is_ok() {
        pipelines.insert(attempt.to_owned(), new.clone());
    }
    new
}

/// A worker is not told when a job ends, but the job's work folder then disappears.
fn keep_until_job_ends(attempt: &str, work: &WorkDir) {
    let mut last_used = Instant::now();
    while work.path().exists() && last_used.elapsed() < MAX_IDLE_TIME {
        thread::sleep(POLL);
        if pipelines().get(attempt).is_some_and(|pipeline| Arc::strong_count(pipeline) > 1) {
            last_used = Instant::now();
        }
    }
    // Ending the engines takes a moment, so it is done after the lock has been released.
    let pipeline = pipelines().remove(attempt);
    drop(pipeline);
}

fn pipelines() -> MutexGuard<'static, BTreeMap<String, Arc<Pipeline>>> {
    PIPELINES.lock().unwrap_or_else(PoisonError::into_inner)
}
