//! The exit statuses.

pub(super) const DONE: u8 = 0;
pub(super) const FAILED: u8 = 1;
pub(super) const BAD_USAGE: u8 = 2;
