//! Running one task of a sorted job, on a thread or on a cluster's worker.

use std::path::Path;
use std::sync::atomic::Ordering;

use kifuset_core::{Error, Result};

use super::task::{Task, TaskResult};
use super::task_context::TaskContext;
use super::{cluster, dedup, exclude, write};
use crate::dataset::WorkDir;
use crate::exec::TaskRunner;

impl TaskRunner for TaskContext {
    type Task = Task;
    type Output = TaskResult;

    fn run(&self, task: Task) -> Result<TaskResult> {
        self.check_cancelled()?;
        match task {
            Task::Draw(numbers) => cluster::draw_to_file(self, numbers),
            Task::Exclude(task) => exclude::exclude(self, task),
            Task::Dedup(ranges) => dedup::dedup_and_label(self, ranges),
            Task::Write(task) => write::write_shards(self, task),
        }
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

/// Runs a task of the job whose work folder this is. The task and its result are JSON, and an error
/// is a part of the result.
pub(crate) fn run_cluster_task(work: &Path, task: &str) -> String {
    let run = || {
        let context = cluster::worker_context(WorkDir::at(work.into()))?;
        context.run(serde_json::from_str(task).map_err(Error::usage)?)
    };
    serde_json::to_string(&run().map_err(|error| error.to_string())).unwrap_or_default()
}
