//! A sorted job: one that gathers all its rows before it writes shards.
//!
//! 1. While the source is read, [`Spill`] puts the positions into runs, under their symmetric hashes.
//! 2. *Exclude* tasks do the same with the positions of the datasets of `--exclude`, and with
//!    those that the dataset had before an append.
//! 3. *Dedup* tasks each sort a span of hashes, in which equal positions meet. They drop excluded
//!    positions, leaks and duplicates, and finish the other rows. They put those into new runs, under
//!    their final places.
//! 4. *Write* tasks each sort a span of those places, and write it as whole shards.
//!
//! In a job that only shuffles, [`Spill`] uses the final places at once, and step 4 follows.
//!
//! A task reads and writes only files. So it can run on any machine, and it can be run again. The
//! exception is a job that fits in memory. Its runs have no files, and `--resume` makes them again.

mod averager;
mod cluster;
mod dedup;
mod exclude;
mod position_filter;
mod row;
mod runner;
mod spill;
mod stages;
mod task;
mod task_context;
mod write;

pub(super) use cluster::{JobSpec, absolute, fetch_chunk, load_spec, make_engine_absolute};
pub(super) use runner::run_sorting_task;
pub(super) use spill::Spill;
pub(super) use stages::Stages;
pub(super) use task::Task;
