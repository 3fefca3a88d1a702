//! The commands that build no dataset, for Python.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use kifuset_core::{Coordinates, Error, GameName, QueryOptions, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::caller::Caller;
use crate::commands::{self, NewColumn, RecordJob};
use crate::config::{RecordCommand, RecordConfig, choice, natural, parse_choice};
use crate::dataset::Dataset;
use crate::exec::ThreadPool;
use crate::games::parse_query;
use crate::load::parse_options;
use crate::summary::{Summary, list_counts};

/// The flags of the commands that read no records. Each Python function sends only those that it has.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Flags {
    dataset: PathBuf,
    /// What `report` describes.
    paths: Vec<PathBuf>,
    other: Option<PathBuf>,
    layer: String,
    labels: Option<String>,
    output: Option<PathBuf>,
    #[serde(deserialize_with = "choice")]
    game: Option<GameName>,
    split: Option<String>,
    #[serde(deserialize_with = "natural::count")]
    n: Option<NonZeroU64>,
    seed: u64,
    #[serde(deserialize_with = "natural::size")]
    memory: Option<u64>,
    threads: Option<NonZeroUsize>,
    force: bool,
}

/// The flags of `search`. The others are those of a [`RecordConfig`].
#[derive(Deserialize)]
struct SearchFlags {
    sfen: String,
    mirror: bool,
    same_turn: bool,
    #[serde(deserialize_with = "choice")]
    coordinates: Option<Coordinates>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// Runs a command. Returns its result as JSON, and the bytes that it would print besides.
pub fn command(name: &str, options: &str, mut caller: Caller) -> Result<(String, Vec<u8>)> {
    let caller = &mut caller;
    let mut printed = Vec::new();
    let config = |command| RecordConfig::new(command).with_keys(parse_options(options)?);
    let result = match parse_choice(name) {
        Ok(RecordCommand::Check) => check(config(RecordCommand::Check)?, caller)?,
        Ok(RecordCommand::Search) => search(parse_options(options)?, caller)?,
        Ok(command) => write_records(config(command)?, caller, &mut printed)?,
        Err(_) => other_command(name, parse_options(options)?, caller, &mut printed)?,
    };
    Ok((result.to_string(), printed))
}

fn other_command(
    name: &str,
    flags: Flags,
    caller: &mut Caller,
    printed: &mut Vec<u8>,
) -> Result<Value> {
    Ok(match name {
        "info" => json!(commands::info(&flags.dataset)?),
        "layers" => json!({ "layers": commands::list_layers(&Dataset::open(&flags.dataset)?) }),
        "remove_layer" => {
            commands::remove_layer(&flags.dataset, &flags.layer).map(|()| json!({}))?
        }
        "verify" => verify(&flags, caller)?,
        "report" => report(&flags, caller, printed)?,
        "count" => count(&flags, caller)?,
        _ => return Err(Error::usage(format!("there is no command {name}"))),
    })
}

/// `spec` is JSON with the type of the array and the shape of one entry.
pub fn add_column(options: &str, spec: &str, bytes: &[u8], mut caller: Caller) -> Result<()> {
    let flags: Flags = parse_options(options)?;
    let dataset = Dataset::open(&flags.dataset)?.with_split(flags.split.as_deref())?;
    let column = NewColumn { name: &flags.layer, spec: parse_options(spec)?, bytes };
    commands::add_column(&dataset, column, flags.force, &mut caller)
}

fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| Error::usage(format!("{name} must be given")))
}

fn open_records(config: RecordConfig, caller: &mut Caller) -> Result<RecordJob> {
    let mut job = RecordJob::open(config)?;
    job.records.inputs.feed = caller.take_feed(job.output(), job.config.shared.force);
    Ok(job)
}

/// Adds the warnings of a command that skips bad games.
fn with_warnings(summary: Summary, caller: &Caller) -> Summary {
    let mut summary = summary.with_omission_warnings();
    if let Some(first) = caller.rejects.first() {
        let causes = list_counts(&summary.rejected);
        summary.warnings.push(format!("games were skipped ({causes}), such as {first}"));
    }
    summary
}

fn check(config: RecordConfig, caller: &mut Caller) -> Result<Value> {
    caller.wanted_rejects = usize::MAX;
    let summary = commands::check(&open_records(config, caller)?, caller)?;
    Ok(json!({ "summary": summary.with_omission_warnings(), "items": caller.rejects }))
}

/// Runs `convert` or `augment`.
pub(super) fn write_records(
    config: RecordConfig,
    caller: &mut Caller,
    printed: &mut Vec<u8>,
) -> Result<Value> {
    let job = open_records(config, caller)?;
    if job.config.command == RecordCommand::Augment {
        required(job.output(), "a folder or an archive as the output")?;
        let (summary, files) = commands::augment(&job, printed, caller)?;
        return Ok(json!({ "summary": with_warnings(summary, caller), "files": files }));
    }
    let (mut summary, counts) = commands::convert(&job, printed, caller)?;
    summary.warnings.extend(commands::describe_skipped(&counts));
    summary.warnings.extend(commands::describe_unknown_evals(&counts));
    let is_binary = commands::target_of(&job)?.is_binary();
    Ok(json!({ "summary": with_warnings(summary, caller), "is_binary": is_binary }))
}

fn search(flags: SearchFlags, caller: &mut Caller) -> Result<Value> {
    let SearchFlags { sfen, mirror, same_turn, coordinates, others } = flags;
    let config = RecordConfig::new(RecordCommand::Search).with_keys(others)?;
    let options = QueryOptions {
        game: config.shared.game,
        size: config.shared.size,
        mirror,
        same_turn,
        coordinates: coordinates.unwrap_or_default(),
    };
    let query = parse_query(&sfen, options).map_err(Error::data)?;
    let job = open_records(config, caller)?;
    let mut hits = Vec::new();
    let summary = commands::search_once(&job, &*query, caller, |hit| {
        hits.push(json!(hit));
        Ok(())
    })?;
    Ok(json!({ "summary": with_warnings(summary, caller), "items": hits }))
}

fn verify(flags: &Flags, caller: &mut Caller) -> Result<Value> {
    let pool = ThreadPool::within_memory(flags.threads, flags.memory)?;
    let mut errors = Vec::new();
    let mut keep = |error: &commands::VerifyError| errors.push(error.clone());
    let mut verdict = json!(commands::verify(
        &flags.dataset,
        flags.other.as_deref(),
        &pool,
        flags.memory,
        caller,
        &mut keep
    )?);
    verdict["errors"] = json!(errors);
    Ok(verdict)
}

fn report(flags: &Flags, caller: &mut Caller, page: &mut Vec<u8>) -> Result<Value> {
    let pool = ThreadPool::new(flags.threads)?;
    let report = commands::Report::new(&flags.paths, flags.labels.as_deref(), &pool, caller)?;
    if let Some(path) = &flags.output {
        report.save(path, flags.force)?;
    }
    *page = report.page().into_bytes();
    Ok(json!(report))
}

fn count(flags: &Flags, caller: &mut Caller) -> Result<Value> {
    let game = required(flags.game, "game")?;
    let draws = required(flags.n, "n")?.get();
    Ok(json!(commands::count(game, draws, flags.seed, &ThreadPool::new(flags.threads)?, caller)?))
}
