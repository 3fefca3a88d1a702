//! Counting what a command does, and telling whoever watches it.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::time::Instant;

use indicatif::HumanCount;
use kifuset_core::{Error, IoContext, RejectKind, Result, name_of, push_json_line};
use tempfile::SpooledTempFile;

use crate::input::{Note, ReadLog, Reject};
use crate::summary::{Summary, list_counts};

/// A longer log of rejects moves from memory to a temporary file.
const LOG_MEMORY: usize = 4 << 20;
/// The limits on the names that a summary takes from the inputs, such as extensions.
const MAX_NAMES: usize = 64;
const MAX_NAME_BYTES: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    /// What the command is doing. `None` while the source is read.
    pub stage: Option<&'static str>,
    /// Bytes of input, positions or tasks.
    pub done: u64,
    /// In the same unit as `done`.
    pub total: Option<u64>,
}

impl Progress {
    /// The stage, or else the counts so far.
    pub fn caption(&self, so_far: &Summary) -> String {
        let games = HumanCount(so_far.games);
        let rows = HumanCount(so_far.rows);
        self.stage.map_or_else(|| format!("{games} games, {rows} rows"), String::from)
    }
}

/// Watches a command as it runs. It is always called on the thread that started the command.
pub(crate) trait Observer {
    /// `stops` says whether the command ends because of this reject.
    fn rejected(&mut self, _reject: &Reject, _stops: bool) -> Result<()> {
        Ok(())
    }

    /// Something that the user should see at once. An urgent message is shown even with `--quiet`.
    fn message(&mut self, _text: &str, _is_urgent: bool) {}

    /// Returning an error stops the command.
    fn progress(&mut self, _progress: Progress, _so_far: &Summary) -> Result<()> {
        Ok(())
    }

    fn stage_progress(&mut self, stage: &'static str, done: u64, total: u64) -> Result<()> {
        let progress = Progress { stage: Some(stage), done, total: Some(total) };
        self.progress(progress, &Summary::default())
    }
}

impl Observer for () {}

/// The rejects that end a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopAt {
    Nothing,
    /// See [`Reject::fatal`].
    FatalReject,
    AnyReject,
}

impl StopAt {
    /// For the commands that skip bad games unless `--strict` is given.
    pub fn when_skipping(strict: bool) -> Self {
        if strict { Self::AnyReject } else { Self::FatalReject }
    }
}

pub(crate) struct Reporter<'a> {
    pub summary: Summary,
    /// Whether a record of another game than the first ends the command.
    pub requires_one_game: bool,
    /// The same for a record of another board size.
    pub requires_one_size: bool,
    observer: &'a mut dyn Observer,
    stop_at: StopAt,
    /// The lines for `rejected.jsonl`, which may come before there is a folder to write them to.
    log: Option<SpooledTempFile>,
    started: Instant,
}

impl<'a> Reporter<'a> {
    pub fn new(observer: &'a mut dyn Observer, stop_at: StopAt) -> Self {
        Self {
            summary: Summary::default(),
            requires_one_game: false,
            requires_one_size: false,
            observer,
            stop_at,
            log: None,
            started: Instant::now(),
        }
    }

    /// Also keeps the lines for `rejected.jsonl`.
    pub fn with_log(self) -> Self {
        Self { log: Some(SpooledTempFile::new(LOG_MEMORY)), ..self }
    }

    pub fn add_log(&mut self, log: &ReadLog) -> Result<()> {
        self.add_notes(log);
        for (_, reject) in &log.rejects {
            self.add_reject(reject)?;
        }
        Ok(())
    }

    pub fn add_notes(&mut self, log: &ReadLog) {
        let summary = &mut self.summary;
        for (_, note) in &log.notes {
            match note {
                Note::IgnoredFile(extension) => {
                    summary.ignored_files += 1;
                    count_name(&mut summary.ignored_extensions, extension);
                }
                Note::OtherVariant(variant) => count_name(&mut summary.other_variants, variant),
                Note::GameWithoutResult => summary.games_without_result += 1,
                Note::MovesWithEval(moves) => summary.moves_with_eval += moves,
                Note::Omitted { kind, count, example } => {
                    *summary.omitted.entry(name_of(kind)).or_default() += count;
                    if let Some(example) = example {
                        summary.examples.entry(name_of(kind)).or_insert_with(|| example.clone());
                    }
                }
            }
        }
    }

    /// Counts and logs a reject, or returns an error if it ends the command.
    pub fn add_reject(&mut self, reject: &Reject) -> Result<()> {
        let error = self.error_for(reject);
        self.observer.rejected(reject, error.is_some())?;
        if let Some(error) = error {
            return Err(error);
        }
        *self.summary.rejected.entry(name_of(&reject.cause)).or_default() += 1;
        if let Some(log) = &mut self.log {
            let mut line = Vec::new();
            push_json_line(reject, &mut line);
            log.write_all(&line).cannot("write to", &std::env::temp_dir())?;
        }
        Ok(())
    }

    fn error_for(&self, reject: &Reject) -> Option<Error> {
        let mixed = |what: &str| {
            Error::data(format!(
                "the inputs mix {what}s at {reject}; --{what} takes one and skips the rest"
            ))
        };
        match (reject.cause, self.stop_at) {
            (RejectKind::OtherGame, _) if self.requires_one_game => Some(mixed("game")),
            (RejectKind::OtherSize, _) if self.requires_one_size => Some(mixed("size")),
            (_, StopAt::Nothing) => None,
            (_, StopAt::FatalReject) => reject.fatal_error(),
            (_, StopAt::AnyReject) => {
                reject.fatal_error().or_else(|| Some(Error::data(format!("stopped at {reject}"))))
            }
        }
    }

    /// Takes the lines for `rejected.jsonl` that were logged since the last call, if there are any.
    pub fn take_log(&mut self) -> Result<Option<SpooledTempFile>> {
        let Some(log) = &mut self.log else { return Ok(None) };
        if log.stream_position().is_ok_and(|length| length == 0) {
            return Ok(None);
        }
        log.rewind().cannot("read from", &std::env::temp_dir())?;
        Ok(Some(std::mem::replace(log, SpooledTempFile::new(LOG_MEMORY))))
    }

    /// See [`Observer::message`].
    pub fn tell(&mut self, text: &str, is_urgent: bool) {
        self.observer.message(text, is_urgent);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.summary.warnings.push(warning.into());
    }

    pub fn progress(&mut self, done: u64, total: Option<u64>) -> Result<()> {
        self.observer.progress(Progress { stage: None, done, total }, &self.summary)
    }

    pub fn stage_progress(&mut self, stage: &'static str, done: u64, total: u64) -> Result<()> {
        self.observer.stage_progress(stage, done, total)
    }

    /// Fails if no game was good.
    pub fn require_game(&self) -> Result<()> {
        if self.summary.games == 0 { Err(self.nothing_usable()) } else { Ok(()) }
    }

    /// Fails if no game was found, whether good or bad.
    pub fn require_record(&self) -> Result<()> {
        if self.summary.rejected.is_empty() { self.require_game() } else { Ok(()) }
    }

    /// The error of a command that found nothing to work on.
    pub fn nothing_usable(&self) -> Error {
        let Summary { games, ignored_files, other_variants, rejected, removed, skipped, .. } =
            &self.summary;
        let rejected: u64 = rejected.values().sum();
        let removed = removed.iter().filter(|(_, count)| **count > 0);
        let removed: Vec<String> =
            removed.map(|(why, count)| format!("{count} by {why}")).collect();
        let skipped: Vec<String> =
            skipped.iter().map(|(why, count)| format!("{count} {why}")).collect();
        let removed_games = self.summary.list_removed_games().filter(|_| *games == 0);
        Error::data(if !skipped.is_empty() {
            format!("the format can hold none of the rows: {}", skipped.join(", "))
        } else if !removed.is_empty() {
            let games = removed_games.map(|list| format!("; games removed: {list}"));
            format!(
                "no position is left: removed {}{}",
                removed.join(", "),
                games.unwrap_or_default()
            )
        } else if let Some(list) = removed_games {
            format!("no game is left; games removed: {list}")
        } else if *games > 0 {
            "no usable game: none of the records has a move".into()
        } else if rejected > 0 {
            format!("no usable game: {rejected} rejected")
        } else if !other_variants.is_empty() {
            format!("no usable game: all are of other variants: {}", list_counts(other_variants))
        } else if *ignored_files > 0 {
            let extensions = list_counts(&self.summary.ignored_extensions);
            format!("no usable game: none of the {ignored_files} files is a record ({extensions})")
        } else {
            "no usable game: the input is empty".into()
        })
    }

    pub fn finish(self) -> Summary {
        Summary { seconds: self.started.elapsed().as_secs_f64(), ..self.summary }
    }
}

/// Counts a name from the inputs. Past the limit, new names are counted together.
fn count_name(counts: &mut BTreeMap<String, u64>, name: &str) {
    let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    let has_room = counts.len() < MAX_NAMES || counts.contains_key(name);
    *counts.entry(if has_room { name } else { "(other)" }.into()).or_default() += 1;
}
