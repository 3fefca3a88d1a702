//! What a job on a cluster passes through files: the description of the job, and chunks of draws.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kifuset_core::{ArrayName, Error, GameId, IoContext, Result, Rows};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::row::{most_bytes, read_row, write_row};
use super::task::TaskResult;
use super::task_context::TaskContext;
use crate::build::chunk::Chunk;
use crate::build::options::{BuildOptions, JobKind};
use crate::build::pipeline::Pipeline;
use crate::build::source::load_starts;
use crate::build::{engine_keeper, scan};
use crate::config::Config;
use crate::dataset::{ShardTarget, WorkDir, damaged_work_file, unique_name};
use crate::exec::sort::Entry;
use crate::model::Model;

const JOB_SPEC: &str = "job.json";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// All that a worker needs to know of a job.
#[derive(Serialize, Deserialize)]
pub(in crate::build) struct JobSpec {
    version: String,
    /// This is new each time the job is started or resumed.
    attempt: String,
    kind: JobKind,
    game: GameId,
    /// The config's keys. Its paths are absolute, because the workers have other working folders.
    config: Map<String, Value>,
    input_arrays: Vec<ArrayName>,
    task_memory: usize,
}

impl JobSpec {
    pub fn new(
        config: &Config,
        pipeline: &Pipeline,
        target: &ShardTarget,
        input_arrays: &[ArrayName],
        task_memory: usize,
    ) -> Result<Self> {
        let mut config = config.clone();
        config.output = Some(absolute(&target.dataset)?);
        make_engine_absolute(&mut config)?;
        Ok(Self {
            version: VERSION.into(),
            attempt: unique_name("attempt"),
            kind: pipeline.options.kind,
            game: pipeline.game.spec().id,
            config: config.keys()?,
            input_arrays: input_arrays.to_vec(),
            task_memory,
        })
    }

    /// Returns the path under which the workers find the work folder.
    pub fn save(&self, work: &WorkDir) -> Result<PathBuf> {
        work.save(JOB_SPEC, self)?;
        absolute(work.path())
    }
}

/// An engine that is given by a bare name is looked for on the worker's PATH.
pub(in crate::build) fn make_engine_absolute(config: &mut Config) -> Result<()> {
    if let Some(engine) = &mut config.engine
        && (engine.components().count() > 1 || engine.is_file())
    {
        *engine = absolute(engine)?;
    }
    Ok(())
}

/// On a worker: loads what the client has saved of a job. `version_of` tells the client's version.
pub(in crate::build) fn load_spec<T: DeserializeOwned>(
    work: &WorkDir,
    file: &str,
    version_of: fn(&T) -> &str,
) -> Result<T> {
    let spec = work.require(file).map_err(|why| {
        Error::data(format!("{why}; workers must share the output folder, under the same path"))
    })?;
    match version_of(&spec) {
        VERSION => Ok(spec),
        other => Err(Error::usage(format!("a worker has kifuset {VERSION}, not {other}"))),
    }
}

pub(in crate::build) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).cannot("find", path)
}

/// On a worker: the context of the job whose work folder this is.
pub(super) fn worker_context(work: WorkDir, model: Option<Arc<dyn Model>>) -> Result<TaskContext> {
    let spec = load_spec(&work, JOB_SPEC, |spec: &JobSpec| &spec.version)?;
    let config = Config::default().with_keys(spec.config)?;
    let options = BuildOptions::new(&config, spec.kind)?;
    let mut pipeline = Pipeline::new(options, spec.game, &spec.input_arrays, true)?;
    pipeline.model = model;
    if config.start.is_some() {
        let starts = load_starts(pipeline.game, &work)?;
        pipeline.options.generate.sampler.selfplay.start_positions = Some(Arc::new(starts));
    }
    let mut pipeline = Arc::new(pipeline);
    if config.engine.is_some() {
        pipeline = engine_keeper::share(&spec.attempt, &work, pipeline);
    }
    let dataset = config.output.unwrap_or_default();
    let target = ShardTarget { dataset, work, fsync: config.fsync, parts: pipeline.parts() };
    Ok(TaskContext::new(pipeline, target, spec.task_memory, None))
}

/// On a worker: makes draws, and saves their rows for [`fetch_chunk`].
pub(super) fn draw_to_file(context: &TaskContext, numbers: Range<u64>) -> Result<TaskResult> {
    let chunk = scan::draw(&context.pipeline, numbers)?;
    let mut bytes = Vec::new();
    for (index, row) in chunk.rows.iter().enumerate() {
        let hash = chunk.hashes.get(index).copied().unwrap_or(0);
        let start = bytes.len();
        bytes.resize(start + Entry::stored_bytes_of(most_bytes(row)), 0);
        let length = Entry::write(hash, 0, &mut bytes[start..], |out| write_row(row, out));
        bytes.truncate(start + length);
    }
    let name = unique_name("chunk");
    context.target.work.save_bytes(&name, &bytes, false)?;
    Ok(TaskResult { chunk: Some((name, chunk.meta)), ..TaskResult::default() })
}

/// On the client: reads the chunk of a draw task, and removes its file.
pub(in crate::build) fn fetch_chunk(
    pipeline: &Pipeline,
    work: &WorkDir,
    result: TaskResult,
) -> Result<Chunk> {
    let (name, meta) = result.chunk.unwrap_or_default();
    let path = work.file(&name);
    let bytes = fs::read(&path).cannot("read", &path)?;
    let stride = if pipeline.exports_chunks() { pipeline.final_stride() } else { pipeline.stride };
    let mut chunk = Chunk::new(Rows::new(stride), meta);
    for (_, entry) in Entry::all_in(&bytes) {
        read_row(entry.payload, &mut chunk.rows)?;
        if pipeline.options.compares_positions() {
            chunk.hashes.push(entry.key);
        }
    }
    if chunk.rows.len() != chunk.meta.kept_positions() {
        return Err(damaged_work_file(&path));
    }
    fs::remove_file(&path).cannot("remove", &path)?;
    Ok(chunk)
}
