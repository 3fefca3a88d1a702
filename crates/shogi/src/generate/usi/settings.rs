//! [`EngineSettings`]: how the user wants an engine to be run.

use std::path::PathBuf;
use std::time::Duration;

use kifuset_core::{Error, LabelOptions, Result};

use super::usi_option::is_same_option;

const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;
/// Twice what most engines store for a node, so that the hash table stays half empty.
const HASH_BYTES_PER_NODE: u64 = 32;
const MAX_HASH_MEGABYTES: u64 = 256;

/// The options of a job that concern its engine, parsed and checked.
pub(crate) struct EngineSettings {
    pub(super) program: PathBuf,
    /// The name and value of each `--engine-option`, in the order given.
    pub(super) options: Vec<(String, String)>,
    /// The command that starts a search.
    pub(super) go: String,
    pub(super) timeout: Duration,
    /// A size of the hash table that suits the search.
    pub(super) hash_megabytes: u64,
    /// The number of moves that the engine is asked to score.
    pub multi_pv: usize,
}

impl EngineSettings {
    /// Reads the settings from the options of a job. `None` if the job has no engine.
    pub fn new(job: &LabelOptions) -> Result<Option<Self>> {
        let Some(program) = job.engine.clone() else { return Ok(None) };
        let mut options = Vec::new();
        for text in &job.engine_option {
            options.push(parse_option(text)?);
        }
        let timeout = parse_timeout(job.engine_timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS))?;
        let multi_pv = match last_option(&options, "MultiPV") {
            Some((_, value)) => parse_multi_pv(value)?,
            None => 1,
        };
        let mut go = String::from("go");
        if let Some(depth) = job.depth {
            go += &format!(" depth {depth}");
        }
        if let Some(nodes) = job.nodes {
            go += &format!(" nodes {nodes}");
        }
        Ok(Some(Self {
            program,
            options,
            go,
            timeout,
            hash_megabytes: hash_megabytes(job),
            multi_pv,
        }))
    }

    /// The name and value of an option, if the user gave it.
    pub fn given(&self, name: &str) -> Option<&(String, String)> {
        last_option(&self.options, name)
    }
}

/// A table that is too large is slow to clear, and each thread of a job has its own engine.
fn hash_megabytes(job: &LabelOptions) -> u64 {
    // This is a rough estimate, in which each ply doubles the search.
    let nodes_within_depth =
        job.depth.map_or(u64::MAX, |depth| 2_u64.saturating_pow(u32::from(depth) + 6));
    let nodes = job.nodes.unwrap_or(u64::MAX).min(nodes_within_depth);
    let megabytes = nodes.saturating_mul(HASH_BYTES_PER_NODE) >> 20;
    megabytes.min(MAX_HASH_MEGABYTES).next_power_of_two()
}

/// The last option with this name.
fn last_option<'a>(options: &'a [(String, String)], wanted: &str) -> Option<&'a (String, String)> {
    options.iter().rfind(|(name, _)| is_same_option(name, wanted))
}

/// Parses `NAME=VALUE`.
fn parse_option(text: &str) -> Result<(String, String)> {
    // A line break would start a new USI command.
    if text.contains(char::is_control) {
        return Err(Error::usage(format!("--engine-option {text:?} holds a control character")));
    }
    if let Some((name, value)) = text.split_once('=')
        && !name.trim().is_empty()
    {
        return Ok((name.trim().into(), value.trim().into()));
    }
    Err(Error::usage(format!("--engine-option takes NAME=VALUE, not {text:?}")))
}

fn parse_timeout(seconds: f64) -> Result<Duration> {
    match Duration::try_from_secs_f64(seconds) {
        Ok(timeout) if !timeout.is_zero() => Ok(timeout),
        _ => Err(Error::usage("--engine-timeout takes seconds, more than 0")),
    }
}

fn parse_multi_pv(value: &str) -> Result<usize> {
    match value.parse() {
        Ok(count @ 1..=1024) => Ok(count),
        _ => Err(Error::usage("MultiPV takes a number from 1 to 1024")),
    }
}
