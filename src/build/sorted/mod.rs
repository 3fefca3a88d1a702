//! A sorted job: one that writes its rows to disk before it writes shards.
//!
//! 1. While the source is read, [`Spill`] writes the positions as runs that are sorted by their
//!    symmetric hash.
//! 2. *Exclude* tasks write the positions of the datasets of `--exclude` in the same way.
//! 3. *Dedup* tasks each merge a span of hashes, in which equal positions meet. They drop excluded
//!    positions, leaks and duplicates, and finish the other rows. They write new runs that are sorted
//!    by each row's final place.
//! 4. *Write* tasks each merge a span of those places into whole shards.
//!
//! A task reads and writes only files. So it can run on any machine, and it can be run again.

mod averager;
mod cluster;
mod dedup;
mod engine_keeper;
mod exclude;
mod row;
mod runner;
mod spill;
mod stages;
mod task;
mod task_context;
mod write;

pub(super) use cluster::{JobSpec, fetch_chunk};
pub(crate) use runner::run_cluster_task;
pub(super) use spill::Spill;
pub(super) use stages::Stages;
pub(super) use task::Task;
