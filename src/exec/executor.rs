//! [`Executor`]: runs a job's tasks on this machine's threads, or on a cluster.

use std::sync::Arc;

use kifuset_core::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::budget::Budget;
use super::cluster::{Cluster, ClusterClient};
use super::pool::ThreadPool;
use crate::config::Config;

/// Performs tasks on this machine. Each worker of a cluster makes its own.
pub(crate) trait TaskRunner: Send + Sync + 'static {
    type Task: Serialize + Send + 'static;
    type Output: DeserializeOwned + Send + 'static;

    fn run(&self, task: Self::Task) -> Result<Self::Output>;

    /// Makes the tasks that are running or waiting fail soon.
    fn cancel(&self);
}

pub(crate) struct Executor<'a> {
    /// These threads read the records and spill their rows, even when there is a cluster.
    pub pool: ThreadPool,
    pub cluster: Option<ClusterClient<'a>>,
    pub budget: Budget,
}

impl<'a> Executor<'a> {
    pub fn new(config: &Config, cluster: Option<&'a mut dyn Cluster>) -> Result<Self> {
        let cluster = ClusterClient::connect(cluster, config.scheduler.as_deref())?;
        let pool = ThreadPool::within_memory(config.threads, config.memory)?;
        Ok(Self { budget: Budget::new(config.memory, pool.threads()), pool, cluster })
    }

    /// Runs the tasks in parallel, and hands their results to `take` in order.
    pub fn run<R: TaskRunner>(
        &mut self,
        runner: &Arc<R>,
        tasks: Vec<R::Task>,
        take: &mut dyn FnMut(R::Output) -> Result<()>,
    ) -> Result<()> {
        if let Some(cluster) = &mut self.cluster {
            for task in &tasks {
                cluster.submit(task)?;
            }
            while let Some(result) = cluster.pop() {
                take(result?)?;
            }
            return Ok(());
        }
        let tasks = tasks.into_iter().map(|task| {
            let runner = runner.clone();
            move || runner.run(task)
        });
        // The queue waits for the running tasks. After an error they are of no use, so they are cancelled.
        self.pool
            .in_order(tasks, |result| result.and_then(&mut *take).inspect_err(|_| runner.cancel()))
    }
}
