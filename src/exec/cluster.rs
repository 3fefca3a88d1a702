//! Sending tasks to other machines. The Python package implements [`Cluster`] with Dask.

use std::io;
use std::path::{Path, PathBuf};

use kifuset_core::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Machines that share a file system with this one. Tasks and their results are JSON.
pub trait Cluster {
    /// Returns the number of threads there, or `None` if the job is to run on this machine.
    fn connect(&mut self, address: Option<&str>) -> Result<Option<usize>, String>;

    /// Has a worker call `bridge::perform` with these arguments.
    fn submit(&mut self, work: &Path, task: String) -> Result<(), String>;

    /// Waits for the oldest task whose result has not been taken.
    fn next_result(&mut self) -> Result<String, String>;
}

/// A connected cluster.
pub(crate) struct ClusterClient<'a> {
    cluster: &'a mut dyn Cluster,
    pub threads: usize,
    /// The absolute path of the job's work folder. It is set before the first task is submitted.
    pub work: PathBuf,
    /// How many results have not been taken yet.
    pending: usize,
}

impl<'a> ClusterClient<'a> {
    /// `None` if the job runs on this machine.
    pub(super) fn connect(
        cluster: Option<&'a mut dyn Cluster>,
        scheduler: Option<&str>,
    ) -> Result<Option<Self>> {
        let Some(cluster) = cluster else {
            if scheduler.is_some() {
                return Err(Error::usage(
                    "a job runs on a cluster only through the Python package: see kifuset.dask",
                ));
            }
            return Ok(None);
        };
        let Some(threads) = cluster.connect(scheduler).map_err(failure)? else { return Ok(None) };
        Ok(Some(Self { cluster, threads: threads.max(1), work: PathBuf::new(), pending: 0 }))
    }

    pub fn submit(&mut self, task: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(task).map_err(Error::usage)?;
        self.pending += 1;
        self.cluster.submit(&self.work, json).map_err(failure)
    }

    /// Waits for the oldest task. `None` if there is no task.
    pub fn pop<R: DeserializeOwned>(&mut self) -> Option<Result<R>> {
        self.pending = self.pending.checked_sub(1)?;
        let parse = |json: String| {
            serde_json::from_slice::<Result<R, String>>(json.as_bytes())
                .map_err(|why| why.to_string())?
        };
        Some(self.cluster.next_result().and_then(parse).map_err(failure))
    }
}

fn failure(why: String) -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::Other), format!("the cluster failed: {why}"))
}
