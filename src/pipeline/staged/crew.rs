//! Whoever performs the tasks: this process's threads, or a cluster.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::task::{Brief, Receipt, Task, Tasks};
use crate::config::Config;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::game::Edition;
use crate::pipeline::{Recipe, Workers};
use crate::store::Work;

/// Machines that share a file system with this one. Tasks and their results are JSON.
pub trait Cluster {
    /// The number of threads there, or `None` if the job is to run here.
    fn connect(&mut self, address: Option<&str>) -> Result<Option<usize>, String>;

    /// Has a worker call [`perform`](crate::bridge::perform).
    fn submit(&mut self, work: &Path, task: String) -> Result<(), String>;

    /// Waits for the oldest task whose result has not been taken.
    fn next_result(&mut self) -> Result<String, String>;
}

pub(crate) struct Remote<'a> {
    cluster: &'a mut dyn Cluster,
    pub threads: usize,
    work: PathBuf,
    pending: usize,
}

fn failed(why: String) -> Error {
    Error::new(ErrorKind::Io(std::io::ErrorKind::Other), format!("the cluster failed: {why}"))
}

impl<'a> Remote<'a> {
    /// `None` if the job runs here.
    pub fn connect(cluster: Option<&'a mut dyn Cluster>, config: &Config) -> Result<Option<Self>> {
        let Some(cluster) = cluster else {
            let why = "a job runs on a cluster only through the Python package: see kifuset.dask";
            return config.scheduler.as_ref().map_or(Ok(None), |_| Err(Error::usage(why)));
        };
        let threads = cluster.connect(config.scheduler.as_deref()).map_err(failed)?;
        Ok(threads.map(|threads| Self {
            cluster,
            threads: threads.max(1),
            work: PathBuf::new(),
            pending: 0,
        }))
    }

    /// Tells the workers of the job. They have other working folders.
    pub fn brief(
        &mut self,
        work: &Work,
        config: &Config,
        recipe: &Recipe,
        edition: Edition,
        workers: &Workers,
    ) -> Result<()> {
        let absolute = |path: &Path| std::path::absolute(path).cannot("find", path);
        let mut config =
            Config { memory: Some(workers.memory_share(config) as u64), ..config.clone() };
        // A bare name is looked for on the worker's PATH.
        let engine = config
            .engine
            .iter_mut()
            .filter(|engine| engine.components().count() > 1 || engine.is_file());
        for path in config.output.iter_mut().chain(engine) {
            *path = absolute(path)?;
        }
        self.work = absolute(work.path())?;
        let (version, carried) = (env!("CARGO_PKG_VERSION").into(), recipe.carried.clone());
        work.save(Brief::FILE, &Brief { version, edition, source: recipe.source, config, carried })
    }

    pub fn submit(&mut self, task: &Task) -> Result<()> {
        self.pending += 1;
        self.cluster
            .submit(&self.work, serde_json::to_string(task).map_err(Error::usage)?)
            .map_err(failed)
    }

    /// Waits for the oldest task.
    pub fn pop(&mut self) -> Option<Result<Receipt>> {
        self.pending = self.pending.checked_sub(1)?;
        let parse = |json: String| {
            serde_json::from_str::<Result<Receipt, String>>(&json).map_err(|why| why.to_string())?
        };
        Some(self.cluster.next_result().and_then(parse).map_err(failed))
    }
}

pub(crate) enum Crew<'a> {
    Here(Arc<dyn Tasks>, Workers),
    Remote(Remote<'a>),
}

impl<'a> Crew<'a> {
    pub fn new(remote: Option<Remote<'a>>, tasks: Arc<dyn Tasks>, workers: &Workers) -> Self {
        remote.map_or_else(|| Self::Here(tasks, workers.clone()), Self::Remote)
    }

    /// Hands `take` each task's index and receipt, in order.
    pub fn run(
        &mut self,
        tasks: Vec<Task>,
        mut take: impl FnMut(usize, Receipt) -> Result<()>,
    ) -> Result<()> {
        let mut indices = 0..;
        let mut take = |receipt: Result<Receipt>| take(indices.next().unwrap_or(0), receipt?);
        match self {
            Self::Here(performer, workers) => {
                let tasks = tasks.into_iter().map(|task| {
                    let performer = performer.clone();
                    move || performer.perform(task)
                });
                // The tasks in flight are waited for, and after an error they are of no use.
                workers.in_order(tasks, |receipt| take(receipt).inspect_err(|_| performer.cancel()))
            }
            Self::Remote(remote) => {
                tasks.iter().try_for_each(|task| remote.submit(task))?;
                std::iter::from_fn(|| remote.pop()).try_for_each(take)
            }
        }
    }
}
