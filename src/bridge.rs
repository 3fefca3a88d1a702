//! What the Python binding calls. Options and results cross as JSON, so the binding has no logic.

use std::time::{Duration, Instant};

pub use crate::load::{Buffer, Epoch, NamedArray, Reader, encode, legal_moves};

pub use crate::pipeline::Cluster;

use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::ops;
use crate::pipeline::{Observer, Progress, Source, Summary};

/// Asking takes the interpreter's lock, so it is not done for every batch.
const POLL: Duration = Duration::from_millis(50);

struct Interruptible<F> {
    is_interrupted: F,
    last_asked: Instant,
}

impl<F: FnMut() -> bool> Observer for Interruptible<F> {
    fn progress(&mut self, _: Progress, _: &Summary) -> Result<()> {
        if self.last_asked.elapsed() > POLL {
            self.last_asked = Instant::now();
            if (self.is_interrupted)() {
                return Err(Error::new(
                    ErrorKind::Io(std::io::ErrorKind::Interrupted),
                    "interrupted",
                ));
            }
        }
        Ok(())
    }
}

/// Runs `sample`, `replay` or `run`, with `options` over the keys of `file`. Returns the summary.
pub fn job(
    command: &str,
    file: Option<&std::path::Path>,
    options: &str,
    is_interrupted: impl FnMut() -> bool,
    cluster: &mut dyn Cluster,
) -> Result<String, Error> {
    let options: Config =
        serde_json::from_str(options).and_then(serde_json::from_value).map_err(Error::usage)?;
    let config = file.map_or(Ok(Config::default()), Config::from_file)?.overridden_by(&options)?;
    let source = match command {
        "sample" => Source::Sample,
        "replay" => Source::Replay,
        _ => ops::source_of(&config),
    };
    let summary = ops::build(
        &config,
        source,
        &mut Interruptible { is_interrupted, last_asked: Instant::now() },
        Some(cluster),
    )?;
    serde_json::to_string(&summary).map_err(Error::data)
}

/// Performs a task that a [`Cluster`] was given. An error is part of the result.
pub fn perform(work: &std::path::Path, task: &str) -> String {
    let result = ops::perform(work, task).map_err(|error| error.to_string());
    serde_json::to_string(&result).unwrap_or_default()
}
