//! [`Caller`]: the Python code that has started a command, and waits for it.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use kifuset_core::{Error, ErrorKind, Result};

use crate::exec::{Observer, Progress};
use crate::input::{Feed, Reject};
use crate::summary::Summary;

/// How often Python is told of the progress, and asked about Ctrl-C. That takes its lock.
pub const POLL: Duration = Duration::from_millis(50);

/// The error with which a command ends when Python raises an exception in the middle of it.
pub fn interruption() -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::Interrupted), "interrupted")
}

pub struct Caller<'a> {
    /// Is told the progress as a line of text. An error stops the command.
    show_progress: &'a mut dyn FnMut(&str) -> Result<()>,
    last_shown: Instant,
    feed: Option<Feed>,
    /// The records that were skipped, as far as they are wanted.
    pub(super) rejects: Vec<Reject>,
    pub(super) wanted_rejects: usize,
}

impl<'a> Caller<'a> {
    pub fn new(show_progress: &'a mut dyn FnMut(&str) -> Result<()>, feed: Option<Feed>) -> Self {
        Self {
            show_progress,
            last_shown: Instant::now(),
            feed,
            rejects: Vec::new(),
            wanted_rejects: 1,
        }
    }

    /// The records that Python supplies, for a command that may replace its `output`.
    pub(super) fn take_feed(&mut self, output: Option<&Path>, force: bool) -> Option<Feed> {
        self.feed.take().map(|feed| feed.protecting(output.filter(|_| force)))
    }
}

impl Observer for Caller<'_> {
    fn rejected(&mut self, reject: &Reject, _: bool) -> Result<()> {
        if self.rejects.len() < self.wanted_rejects {
            self.rejects.push(reject.clone());
        }
        Ok(())
    }

    fn progress(&mut self, progress: Progress, so_far: &Summary) -> Result<()> {
        if self.last_shown.elapsed() < POLL {
            return Ok(());
        }
        self.last_shown = Instant::now();
        let share =
            |total: u64| (100 * u128::from(progress.done) / u128::from(total.max(1))).min(100);
        let percent = progress.total.map(|total| format!("{}% ", share(total))).unwrap_or_default();
        (self.show_progress)(&(percent + &progress.caption(so_far)))
    }
}
