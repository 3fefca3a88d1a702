//! Running work: threads, a cluster, sorting on disk, and reporting progress.
//! Imports `config`, `games`, `summary`, `dataset` and `input`.

mod background;
mod batch_stats;
mod budget;
mod cluster;
mod executor;
mod pages;
mod pool;
mod queue;
mod reporter;
mod scan;
pub(crate) mod sort;

pub(crate) use background::{BackgroundThreads, Pending};
pub(crate) use batch_stats::BatchStats;
pub(crate) use budget::Budget;
pub use cluster::Cluster;
pub(crate) use executor::{Executor, TaskRunner};
pub(crate) use pages::{MIN_BYTES_IN_HUGE_PAGES, map_pages};
pub(crate) use pool::ThreadPool;
pub(crate) use queue::OrderedQueue;
pub(crate) use reporter::{Observer, Progress, Reporter, StopAt};
pub(crate) use scan::{ReadResult, RecordScan};
