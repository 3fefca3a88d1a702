//! [`Job`]: a job that has been opened, and takes chunks. Every kind of job is opened here.

use std::sync::Arc;

use kifuset_core::{ArrayName, Error, GameId, Result, name_of};

use super::chunk::Chunk;
use super::context::BuildContext;
use super::fingerprint::JobFingerprint;
use super::output::Output;
use super::pipeline::{Pipeline, Plan};
use super::sorted::{JobSpec, Spill};
use super::source::save_starts;
use super::stream::ShardStream;
use super::warnings;
use crate::dataset::{Dataset, Manifest, OutputCheck};
use crate::exec::Reporter;
use crate::input::InputStats;

/// What the source knows of itself before the job starts.
pub(super) struct Preview<'a> {
    pub game: GameId,
    /// The arrays that the inputs have.
    pub arrays: Vec<ArrayName>,
    /// Whether an input has a model's values in place of results.
    pub has_model_values: bool,
    /// `None` if an input is a pipe.
    pub stats: Option<&'a InputStats>,
    /// A generous guess at the number of positions. `None` if an input is a pipe.
    pub most_positions: Option<u64>,
    /// Counts the positions exactly. This reads all inputs, so it is called only when in doubt.
    pub count_positions: &'a dyn Fn() -> Result<u64>,
}

/// Where the rows of the chunks go.
pub(super) enum Sink {
    Stream(Box<ShardStream>),
    Spill(Box<Spill>),
}

pub(super) struct Job {
    pub pipeline: Arc<Pipeline>,
    pub sink: Sink,
    /// This is the last field, so that it tidies up only after the sink's tasks have ended.
    pub output: Output,
}

impl Job {
    /// Refuses what cannot work before anything is written. `None` if `--resume` finds the dataset
    /// complete.
    pub fn open_or_resume(
        pipeline: Pipeline,
        preview: &Preview,
        context: &mut BuildContext,
    ) -> Result<Option<Self>> {
        let pipeline = Arc::new(pipeline);
        let options = &pipeline.options;
        let config = &context.config.clone();
        let mut manifest = pipeline.manifest()?;
        let check = context.check_output()?;
        // With filters the number of rows is unknown, and a resumed job has written some of them.
        // An append may pass over most of its inputs.
        if options.drop_reasons().is_empty() && !config.resume && context.earlier.is_none() {
            require_room(&pipeline, preview, &check)?;
        }
        let mut fingerprint =
            JobFingerprint::new(config, manifest.config.clone(), preview.stats, pipeline.plan)?;
        fingerprint.model = manifest.engine.clone().filter(|_| options.model.is_some());
        fingerprint.appends_after =
            context.earlier.as_ref().map(|dataset| dataset.manifest.appends.len());
        manifest.has_model_values |= preview.has_model_values;
        manifest.inputs = fingerprint.inputs.clone();
        manifest.inputs_checksum = fingerprint.hash_of_sizes.clone();
        check_exclusions(&pipeline)?;

        let reporter = &mut context.reporter;
        for reason in options.drop_reasons() {
            reporter.summary.removed.insert(name_of(&reason), 0);
        }
        report_engine_messages(&manifest, reporter);
        for warning in warnings::of_options(config, &pipeline) {
            reporter.warn(warning);
        }
        reporter.summary.remarks.extend(warnings::remark_on_values(options));
        let opened = Output::open_or_resume(check, manifest, &fingerprint, &pipeline, context)?;
        let Some(output) = opened else { return Ok(None) };
        let BuildContext { executor, reporter, .. } = context;
        if let Some(cluster) = &mut executor.cluster {
            let spec = JobSpec::new(
                config,
                &pipeline,
                &output.target,
                &preview.arrays,
                executor.budget.task_memory,
            )?;
            if let Some(starts) = &options.generate.sampler.selfplay.start_positions {
                save_starts(starts, &output.target.work)?;
            }
            cluster.work = spec.save(&output.target.work)?;
        }
        let sink = if pipeline.plan != Plan::Stream {
            Sink::Spill(Box::new(Spill::new(&pipeline, executor, &output)))
        } else {
            let first_row = reporter.summary.rows;
            Sink::Stream(Box::new(ShardStream::new(&pipeline, executor, &output, first_row)))
        };
        Ok(Some(Self { pipeline, sink, output }))
    }

    /// How many more positions the job takes.
    pub fn wanted(&self) -> u64 {
        let cursor = self.output.cursor;
        if cursor.has_ended {
            return 0;
        }
        self.pipeline.options.n.unwrap_or(u64::MAX).saturating_sub(cursor.positions)
    }

    /// The part of a chunk that lies within `-n`. Errors in chunks past `-n` are ignored.
    pub fn wanted_part(&self, chunk: Result<Chunk>) -> Result<Option<Chunk>> {
        if self.wanted() == 0 {
            return Ok(None);
        }
        let mut chunk = chunk?;
        let rows_each = self.pipeline.rows_in_chunk();
        chunk.truncate(self.wanted().try_into().unwrap_or(usize::MAX), rows_each);
        Ok(Some(chunk))
    }

    /// A streaming job saves a checkpoint before each chunk that fills a shard. If it is resumed, it
    /// makes that chunk again, and passes over the rows that are in the shard.
    pub fn checkpoint_before(&mut self, chunk: &Chunk, reporter: &mut Reporter) -> Result<()> {
        let shard_rows = self.pipeline.shard_rows;
        let fills_shard =
            reporter.summary.rows % shard_rows + chunk.rows.len() as u64 >= shard_rows;
        if fills_shard && self.pipeline.plan == Plan::Stream {
            let checkpoint = self.output.checkpoint(reporter)?;
            self.output.save_checkpoint(checkpoint)?;
        }
        Ok(())
    }
}

/// Refuses a job whose rows will not fit on the disk.
fn require_room(pipeline: &Pipeline, preview: &Preview, check: &OutputCheck) -> Result<()> {
    let (Some(most), Some(space)) = (preview.most_positions, check.disk_space()) else {
        return Ok(());
    };
    if pipeline.bytes_of(pipeline.rows_of(most)) <= space.free {
        return Ok(());
    }
    let rows = pipeline.rows_of((preview.count_positions)()?);
    pipeline.require_room("all", rows, Some(space))
}

/// An engine that misses its weights may say so once, and then answer with zeros.
fn report_engine_messages(manifest: &Manifest, reporter: &mut Reporter) {
    const SIGNS_OF_TROUBLE: [&str; 8] =
        ["fail", "error", "warning", "can't", "cannot", "could not", "not found", "missing"];
    let messages = manifest.engine.as_ref().and_then(|engine| engine["messages"].as_array());
    for message in messages.into_iter().flatten().filter_map(|message| message.as_str()) {
        let text = format!("the engine said: {message}");
        let is_trouble = SIGNS_OF_TROUBLE.iter().any(|sign| message.to_lowercase().contains(sign));
        reporter.tell(&text, is_trouble);
        if is_trouble {
            reporter.warn(text);
        }
    }
}

/// Refuses a dataset that `--exclude` cannot use.
fn check_exclusions(pipeline: &Pipeline) -> Result<()> {
    for folder in &pipeline.options.exclude {
        if Dataset::open(folder)?.game().spec().id != pipeline.game.spec().id {
            return Err(Error::data(format!(
                "{} is of another game or size, so it has nothing to exclude",
                folder.display()
            )));
        }
    }
    Ok(())
}
