//! Running one task of a sorted job, on a thread or on a cluster's worker.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use kifuset_core::{Error, Result};

use super::task::{Task, TaskResult};
use super::task_context::TaskContext;
use super::{cluster, dedup, exclude, write};
use crate::dataset::WorkDir;
use crate::exec::TaskRunner;
use crate::model::Model;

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

/// On a worker: runs a task of the job whose work folder this is. The task is JSON.
pub(in crate::build) fn run_sorting_task(
    work: WorkDir,
    task: &str,
    model: Option<Arc<dyn Model>>,
) -> Result<String> {
    let context = cluster::worker_context(work, model)?;
    let result = context.run(serde_json::from_str(task).map_err(Error::usage)?)?;
    serde_json::to_string(&result).map_err(Error::data)
}
