//! `sample`, `replay`, `run` and `label` for Python.

use std::path::Path;
use std::sync::Arc;

use clap::{Arg, Args, Command};
use kifuset_core::{Error, Result};
use serde_json::{Map, Value, json};

use super::caller::Caller;
use super::commands::write_records;
use super::summary_json;
use crate::build::{self, BuildContext, JobKind};
use crate::cli::PythonHost;
use crate::config::{Config, RecordCommand, RecordConfig};
use crate::input::is_stdin;
use crate::model::Model;

/// Runs a job, with `options` over the keys of `file`. Returns JSON with the `summary`, and with
/// `wrote_rows` unless the job was `convert` or `augment`.
pub fn job(
    command: &str,
    file: Option<&Path>,
    options: &str,
    mut caller: Caller,
    python: PythonHost,
) -> Result<String> {
    let mut options = serde_json::from_str(options).map_err(Error::usage)?;
    if command == "run"
        && let Some(config) = record_config(file, &mut options)?
    {
        let config = config.with_keys(options)?;
        if config.shared.output.as_deref().is_none_or(is_stdin) {
            return Err(Error::usage("run needs an output; kifuset.convert can return the text"));
        }
        return Ok(write_records(config, &mut caller, &mut Vec::new())?.to_string());
    }
    let config = file.map_or(Ok(Config::default()), Config::from_file)?.with_keys(options)?;
    let kind = match command {
        "sample" => JobKind::Sample,
        "replay" => JobKind::Replay,
        _ => JobKind::of(&config),
    };
    let feed = caller.take_feed(config.output.as_deref(), config.force);
    let mut context = BuildContext::new(&config, &mut caller, Some(python.cluster))?;
    context.feed = feed;
    context.models = Some(python.models);
    Ok(json!({ "summary": build::build(kind, context)?, "wrote_rows": true }).to_string())
}

/// The config of `convert` or `augment`, if the file or `options` have the key `command`.
fn record_config(
    file: Option<&Path>,
    options: &mut Map<String, Value>,
) -> Result<Option<RecordConfig>> {
    if let Some(file) = file {
        return RecordConfig::from_file(file);
    }
    let command = options.remove("command").map(|name| RecordCommand::of_config(&name));
    Ok(command.transpose().map_err(Error::usage)?.map(RecordConfig::new))
}

/// Runs `label`, and returns the summary.
pub fn label(
    path: &Path,
    name: &str,
    options: &str,
    mut caller: Caller,
    python: PythonHost,
) -> Result<String> {
    let config =
        Config::default().with_keys(serde_json::from_str(options).map_err(Error::usage)?)?;
    let mut context = BuildContext::new(&config, &mut caller, Some(python.cluster))?;
    context.models = Some(python.models);
    Ok(summary_json(&build::label(path, name, context)?))
}

/// The name, the help and the choices of each option of a job.
pub fn job_flags() -> Vec<(String, String, Vec<String>)> {
    let describe = |flag: &Arg| {
        let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
        let choices = flag.get_possible_values();
        let choices = choices.iter().filter(|_| flag.get_action().takes_values());
        (flag.get_id().to_string(), help, choices.map(|choice| choice.get_name().into()).collect())
    };
    Config::augment_args(Command::new("job")).get_arguments().map(describe).collect()
}

/// Runs a task that a [`Cluster`](super::Cluster) was given. An error is a part of the result.
pub fn perform(work: &Path, task: &str, model: Option<Arc<dyn Model>>) -> String {
    build::run_cluster_task(work, task, model)
}
