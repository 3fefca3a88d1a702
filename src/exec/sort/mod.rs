//! Sorting more entries than fit in memory.
//!
//! Entries are gathered in a [`RunBuffer`], sorted, and written as a file that is called a [`Run`].
//! A [`Merge`] reads many runs back in one order, which never depends on where the runs were cut.
//!
//! The keys are divided into [`RANGES`] equal ranges, and each run has an index of them. So a task
//! can merge any span of ranges from all runs, without reading the other ranges.

mod buffer;
mod entry;
mod groups;
mod merge;
mod run;
#[cfg(test)]
mod tests;

pub(crate) use buffer::{RunBuffer, run_bytes};
pub(crate) use entry::Entry;
pub(crate) use groups::{GroupVisitor, group_equal_positions};
pub(crate) use merge::Merge;
pub(crate) use run::{RANGES, RUN_PREFIX, Run, entries_before_each_range, share_out_ranges};
