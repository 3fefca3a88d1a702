//! Sorting more entries than fit in memory.
//!
//! The keys are hashes, or are spread evenly in another way. They are divided into [`RANGES`] equal
//! ranges. A [`RunBuffer`] gathers entries, and groups them by range. That gives a [`Run`], which is
//! not sorted any further. A [`SortedReader`] collects a few ranges from all runs at a time, and
//! sorts them within the cache.
//!
//! So a task can read any span of ranges alone, and the order never depends on where the runs were cut.

mod arena;
mod buffer;
mod entry;
mod groups;
mod merge;
mod reader;
mod run;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use buffer::{RunBuffer, run_bytes};
pub(crate) use entry::{Entry, copy_short};
pub(crate) use groups::{GroupVisitor, group_equal_positions};
pub(crate) use reader::SortedReader;
pub(crate) use run::{RANGES, RUN_PREFIX, Run, entries_before_each_range, share_out_ranges};
