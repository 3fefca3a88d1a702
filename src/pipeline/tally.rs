//! Counting what a job does, and telling whoever watches it.

use std::io::{Seek, Write};
use std::time::Instant;

use tempfile::SpooledTempFile;

use super::Summary;
use crate::config::Config;
use crate::error::{Error, IoContext, Result};
use crate::format::{Cause, Fault, RawRecord, Reject, push_json_line};
use crate::input::{Batch, Item};

const SPOOLED_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    /// `None` while the source is read.
    pub stage: Option<&'static str>,
    /// Bytes of input, positions or tasks, as `total` is.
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
        Self { log: Some(SpooledTempFile::new(SPOOLED_BYTES)), ..self }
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
        self.observer.progress(Progress { stage: None, done, total }, &self.summary)
    }

    pub(super) fn stage_progress(
        &mut self,
        stage: &'static str,
        done: u64,
        total: u64,
    ) -> Result<()> {
        self.observer
            .progress(Progress { stage: Some(stage), done, total: Some(total) }, &self.summary)
    }

    /// Hands `take` the lines of `rejected.jsonl` since the last call, if there are any.
    pub(super) fn drain_log(
        &mut self,
        take: impl FnOnce(&mut SpooledTempFile) -> Result<()>,
    ) -> Result<()> {
        if self.log.as_mut().is_some_and(|log| log.stream_position().is_ok_and(|at| at == 0)) {
            return Ok(());
        }
        self.log()?.map_or(Ok(()), take)?;
        self.log = self.log.take().map(|_| SpooledTempFile::new(SPOOLED_BYTES));
        Ok(())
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
        let removed = self.summary.removed.iter().filter(|(_, count)| **count > 0);
        let removed: Vec<String> =
            removed.map(|(why, count)| format!("{count} by {why}")).collect();
        Error::data(match self.summary.rejected.values().sum::<u64>() {
            _ if !removed.is_empty() => {
                format!("no position is left: removed {}", removed.join(", "))
            }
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
