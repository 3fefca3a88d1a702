//! Counting dropped positions by their reason.

use kifuset_core::name_of;

use crate::select::DropReason;
use crate::summary::Summary;

/// A job has only a few reasons, so a short list is quicker than the summary's map of names.
#[derive(Default)]
pub(super) struct DropCounts(Vec<(DropReason, u64)>);

impl DropCounts {
    #[inline]
    pub fn add(&mut self, reason: DropReason) {
        match self.0.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, count)) => *count += 1,
            None => self.0.push((reason, 1)),
        }
    }

    pub fn add_to(self, summary: &mut Summary) {
        for (reason, count) in self.0 {
            *summary.removed.entry(name_of(&reason)).or_default() += count;
        }
    }
}
