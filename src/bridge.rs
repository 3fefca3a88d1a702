//! What the Python binding calls. Options and results cross as JSON, so the binding has no logic.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use kifuset_core::{Error, ErrorKind, Result};

pub use crate::build::MoveChooser;
use crate::build::{self, BuildContext, JobKind};
use crate::config::Config;
pub use crate::exec::Cluster;
use crate::exec::{Observer, Progress};
pub use crate::load::{ArrayMemory, Epoch, NamedArray, Sampling, SplitReader, encode, legal_moves};
use crate::summary::Summary;

/// How often Python is asked about Ctrl-C. Asking takes the interpreter's lock.
pub const POLL: Duration = Duration::from_millis(50);

/// Stops a job when the user presses Ctrl-C.
struct Interruptible<F> {
    is_interrupted: F,
    last_asked: Instant,
}

impl<F: FnMut() -> bool> Observer for Interruptible<F> {
    fn progress(&mut self, _: Progress, _: &Summary) -> Result<()> {
        if self.last_asked.elapsed() > POLL {
            self.last_asked = Instant::now();
            if (self.is_interrupted)() {
                return Err(Error::new(ErrorKind::Io(io::ErrorKind::Interrupted), "interrupted"));
            }
        }
        Ok(())
    }
}

/// Runs `sample`, `replay` or `run`, with `options` over the keys of `file`. Returns the summary.
pub fn job(
    command: &str,
    file: Option<&Path>,
    options: &str,
    is_interrupted: impl FnMut() -> bool,
    cluster: &mut dyn Cluster,
) -> Result<String, Error> {
    let options = serde_json::from_str(options).map_err(Error::usage)?;
    let config = file.map_or(Ok(Config::default()), Config::from_file)?.with_keys(options)?;
    let kind = match command {
        "sample" => JobKind::Sample,
        "replay" => JobKind::Replay,
        _ => JobKind::of(&config),
    };
    let mut observer = Interruptible { is_interrupted, last_asked: Instant::now() };
    let summary = build::build(kind, BuildContext::new(&config, &mut observer, Some(cluster))?)?;
    serde_json::to_string(&summary).map_err(Error::data)
}

/// Runs a task that a [`Cluster`] was given. An error is a part of the result.
pub fn perform(work: &Path, task: &str) -> String {
    build::run_cluster_task(work, task)
}
