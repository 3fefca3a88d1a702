//! A job that cannot stream: it spills its positions, and finishes them in stages of tasks.
//!
//! 1. The scan spills positions, sorted by twin key if the job compares them.
//! 2. *Exclude* tasks spill the positions of other datasets in the same way.
//! 3. *Refine* tasks each merge a stretch of keys, in which equal positions meet. They remove leaks
//!    and duplicates, label, augment, and spill the rows again, sorted by their final place.
//! 4. *Write* tasks each merge a stretch of places into whole shards.
//!
//! A task reads and writes only files, so it can run on any machine, and be run again.

mod crew;
mod merger;
mod refine;
mod row;
mod spill;
mod stages;
mod task;
mod write;

pub use crew::Cluster;
pub(super) use crew::Crew;
pub(crate) use crew::Remote;
pub(super) use spill::Spill;
pub(super) use stages::{Stages, check_exclusions, forget_stages};
pub(super) use task::TasksOf;
pub(crate) use task::{Brief, Receipt, Task, fetch_chunk, perform};
