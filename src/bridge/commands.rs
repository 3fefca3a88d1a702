//! The commands that build no dataset, for Python.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use kifuset_core::{Error, ExportOptions, Format, GameName, Result, SymmetryChoice, Target};
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::Caller;
use crate::commands::{self, AugmentOptions, ConvertOptions, NewColumn};
use crate::config::{choice, natural};
use crate::dataset::Dataset;
use crate::exec::{RecordScan, ThreadPool};
use crate::games::parse_query;
use crate::input::Inputs;
use crate::load::parse_options;
use crate::summary::{Summary, list_counts};

/// The flags of all these commands. Each Python function sends only those that it has.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Flags {
    inputs: Vec<PathBuf>,
    dataset: PathBuf,
    /// What `report` describes.
    paths: Vec<PathBuf>,
    other: Option<PathBuf>,
    layer: String,
    labels: Option<String>,
    output: Option<PathBuf>,
    #[serde(deserialize_with = "choice")]
    game: Option<GameName>,
    #[serde(deserialize_with = "choice")]
    from: Option<Format>,
    #[serde(deserialize_with = "choice")]
    to: Option<Target>,
    #[serde(deserialize_with = "choice")]
    symmetry: Option<SymmetryChoice>,
    split: Option<String>,
    all_results: bool,
    has_eval: bool,
    sfen: String,
    mirror: bool,
    same_turn: bool,
    #[serde(deserialize_with = "natural::count")]
    n: Option<NonZeroU64>,
    seed: u64,
    #[serde(deserialize_with = "natural::size")]
    memory: Option<u64>,
    threads: Option<NonZeroUsize>,
    strict: bool,
    force: bool,
}

/// Runs a command. Returns its result as JSON, and the bytes that it would print besides.
pub fn command(name: &str, options: &str, mut caller: Caller) -> Result<(String, Vec<u8>)> {
    let flags: Flags = parse_options(options)?;
    let caller = &mut caller;
    let mut printed = Vec::new();
    let result = match name {
        "check" => check(&flags, caller)?,
        "convert" => convert(&flags, caller, &mut printed)?,
        "augment" => augment(&flags, caller)?,
        "search" => search(&flags, caller)?,
        "info" => json!(commands::info(&flags.dataset)?),
        "layers" => json!({ "layers": commands::list_layers(&Dataset::open(&flags.dataset)?) }),
        "remove_layer" => {
            commands::remove_layer(&flags.dataset, &flags.layer).map(|()| json!({}))?
        }
        "verify" => verify(&flags, caller)?,
        "report" => report(&flags, caller, &mut printed)?,
        "count" => count(&flags, caller)?,
        _ => return Err(Error::usage(format!("there is no command {name}"))),
    };
    Ok((result.to_string(), printed))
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

fn open_records(flags: &Flags, caller: &mut Caller) -> Result<RecordScan> {
    let split = flags.split.as_deref();
    let mut inputs = Inputs::of_split(&flags.inputs, split, flags.from, flags.output.as_slice())?
        .with_labels(flags.labels.as_deref())?;
    inputs.feed = caller.take_feed(flags.output.as_deref(), flags.force);
    Ok(RecordScan { inputs, game: flags.game, pool: ThreadPool::new(flags.threads)? })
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

fn check(flags: &Flags, caller: &mut Caller) -> Result<Value> {
    caller.wanted_rejects = usize::MAX;
    let summary = commands::check(&open_records(flags, caller)?, flags.strict, caller)?;
    Ok(json!({ "summary": summary.with_omission_warnings(), "items": caller.rejects }))
}

fn convert(flags: &Flags, caller: &mut Caller, printed: &mut Vec<u8>) -> Result<Value> {
    let &Flags { all_results, has_eval, strict, force, .. } = flags;
    let export = ExportOptions { target: required(flags.to, "to")?, all_results, has_eval };
    let options = ConvertOptions { export, path: flags.output.as_deref(), strict, force };
    let records = open_records(flags, caller)?;
    let (mut summary, counts) = commands::convert(&records, &options, printed, caller)?;
    summary.warnings.extend(commands::describe_skipped(&counts));
    summary.warnings.extend(commands::describe_unknown_evals(&counts));
    Ok(json!({ "summary": with_warnings(summary, caller), "is_binary": export.target.is_binary() }))
}

fn augment(flags: &Flags, caller: &mut Caller) -> Result<Value> {
    let options = AugmentOptions {
        folder: required(flags.output.as_deref(), "output")?,
        symmetry: required(flags.symmetry, "symmetry")?,
        strict: flags.strict,
        force: flags.force,
    };
    let (summary, files) = commands::augment(&open_records(flags, caller)?, &options, caller)?;
    Ok(json!({ "summary": with_warnings(summary, caller), "files": files }))
}

fn search(flags: &Flags, caller: &mut Caller) -> Result<Value> {
    let query = parse_query(&flags.sfen, flags.game, flags.mirror, flags.same_turn);
    let query = query.map_err(Error::data)?;
    let records = open_records(flags, caller)?;
    let mut hits = Vec::new();
    let summary = commands::search_once(&records, &*query, flags.strict, caller, |hit| {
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
