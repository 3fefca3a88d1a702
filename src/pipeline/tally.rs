//! Counting what a job does, and telling whoever watches it.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::time::Instant;

use serde::Serialize;
use tempfile::SpooledTempFile;

use crate::config::Config;
use crate::error::{Error, IoContext, Result};
use crate::format::{Cause, Fault, RawRecord, Reject, push_json_line};
use crate::input::{Batch, Item};

/// What a job did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Games used, real or generated.
    pub games: u64,
    /// Games and files skipped, by cause.
    pub rejected: BTreeMap<String, u64>,
    /// Files in folders and archives that are not records.
    pub ignored_files: u64,
    /// What samplers and engines ran into, by kind.
    pub notes: BTreeMap<String, u64>,
    /// Rows written, after augmentation.
    pub rows: u64,
    /// Rows that have a move.
    pub rows_with_policy: u64,
    /// Rows that have a result.
    pub rows_with_value: u64,
    /// Rows that have a score.
    pub rows_with_eval: u64,
    /// Shards written.
    pub shards: u64,
    /// The size of the dataset.
    pub bytes: u64,
    /// Wall-clock time.
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    /// Bytes of input or positions, as `total` is.
    pub done: u64,
    pub total: Option<u64>,
}

/// Hears of a job as it runs, always on the thread that started it.
pub(crate) trait Observer {
    /// `stops` if the job ends because of it.
    fn rejected(&mut self, _reject: &Reject, _stops: bool) -> Result<()> {
        Ok(())
    }

    /// An error stops the job.
    fn progress(&mut self, _progress: Progress, _so_far: &Summary) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {}

/// All in a batch that was not a good record.
#[derive(Default)]
pub(crate) struct Findings {
    /// Each with how much output came before it.
    pub rejects: Vec<(usize, Reject)>,
    pub ignored_files: u64,
}

impl Findings {
    /// `read` uses a record and says how much output there now is.
    pub fn gather(batch: &Batch, mut read: impl FnMut(&RawRecord) -> Result<usize, Fault>) -> Self {
        let (mut findings, mut output) = (Self::default(), 0);
        batch.for_each(|item| match item {
            Item::Record(raw) => match read(raw) {
                Ok(so_far) => output = so_far,
                Err(fault) => findings.rejects.push((output, fault.locate(raw))),
            },
            Item::Reject(reject) => findings.rejects.push((output, reject)),
            Item::Ignored => findings.ignored_files += 1,
        });
        findings
    }
}

pub(crate) struct Tally<'a> {
    pub summary: Summary,
    observer: &'a mut dyn Observer,
    stops_at: Box<dyn Fn(Cause) -> bool>,
    is_of_one_game: bool,
    is_of_one_size: bool,
    /// Lines for `rejected.jsonl`, which may come before there is a folder to write to.
    log: Option<SpooledTempFile>,
    started: Instant,
}

impl<'a> Tally<'a> {
    /// `stops_at` picks the rejects that end the job.
    pub fn new(observer: &'a mut dyn Observer, stops_at: impl Fn(Cause) -> bool + 'static) -> Self {
        Self {
            summary: Summary::default(),
            observer,
            stops_at: Box::new(stops_at),
            is_of_one_game: false,
            is_of_one_size: false,
            log: None,
            started: Instant::now(),
        }
    }

    /// Skips bad games unless `strict`. A damaged archive always stops the job: how many games it
    /// held, and whether those before the damage are sound, is unknown.
    pub fn skipping(observer: &'a mut dyn Observer, strict: bool) -> Self {
        Self::new(observer, move |cause| strict || cause == Cause::DamagedArchive)
    }

    /// Also stops at a record of another game or size than the first, unless the user chose one.
    pub fn of_one_edition(self, config: &Config) -> Self {
        let is_of_one_size = config.size.is_none();
        Self { is_of_one_game: is_of_one_size && config.game.is_none(), is_of_one_size, ..self }
    }

    pub fn keeping_a_log(self) -> Self {
        Self { log: Some(SpooledTempFile::new(4 << 20)), ..self }
    }

    pub fn add(&mut self, findings: &Findings) -> Result<()> {
        self.summary.ignored_files += findings.ignored_files;
        findings.rejects.iter().try_for_each(|(_, reject)| self.reject(reject))
    }

    pub fn reject(&mut self, reject: &Reject) -> Result<()> {
        let mix = match reject.cause {
            Cause::OtherGame if self.is_of_one_game => Some("game"),
            Cause::OtherSize if self.is_of_one_size => Some("size"),
            _ => None,
        };
        let stops = mix.is_some() || (self.stops_at)(reject.cause);
        self.observer.rejected(reject, stops)?;
        if stops {
            return Err(Error::data(match mix {
                Some(what) => format!(
                    "the inputs mix {what}s at {reject}; --{what} takes one and skips the rest"
                ),
                None => format!("stopped at {reject}"),
            }));
        }
        *self.summary.rejected.entry(reject.cause.name().into()).or_default() += 1;
        let Some(log) = &mut self.log else { return Ok(()) };
        let mut line = Vec::new();
        push_json_line(reject, &mut line);
        log.write_all(&line).cannot("write to", &std::env::temp_dir())
    }

    pub fn progress(&mut self, done: u64, total: Option<u64>) -> Result<()> {
        self.observer.progress(Progress { done, total }, &self.summary)
    }

    /// The lines of `rejected.jsonl`.
    pub fn log(&mut self) -> Result<Option<&mut SpooledTempFile>> {
        self.log
            .as_mut()
            .map(|log| log.rewind().cannot("read from", &std::env::temp_dir()).map(|()| log))
            .transpose()
    }

    /// The error of a job that found nothing to work on.
    pub fn nothing_usable(&self) -> Error {
        let Summary { games, ignored_files, .. } = self.summary;
        Error::data(match self.summary.rejected.values().sum::<u64>() {
            _ if games > 0 => "no usable game: none of the records has a move".into(),
            0 if ignored_files > 0 => {
                format!("no usable game: none of the {ignored_files} files is a record")
            }
            0 => "no usable game: the input is empty".into(),
            rejected => format!("no usable game: {rejected} rejected"),
        })
    }

    pub fn finish(self) -> Summary {
        Summary { seconds: self.started.elapsed().as_secs_f64(), ..self.summary }
    }
}
