//! Building a dataset, for `sample`, `replay` and `run`. Imports every module above it.
//!
//! [`build`] shows the whole job. A job either *streams* its rows straight into shards, or it is
//! *sorted*: it first gathers them all, because it compares positions, shuffles them, uses an
//! engine or runs on a cluster.

mod append;
mod attempt;
mod chunk;
mod context;
mod drop_counts;
mod engine_keeper;
mod filter;
mod fingerprint;
mod finish;
mod games;
mod go_targets;
mod job;
mod journal;
mod layer;
mod leaves;
mod move_chooser;
mod options;
mod output;
mod pipeline;
mod placement;
mod player_labels;
mod relay;
mod row_counts;
mod row_writer;
mod scan;
mod side_files;
mod sorted;
mod source;
mod stored_games;
mod stream;
mod teacher_output;
mod warnings;

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use kifuset_core::Result;

pub(crate) use self::append::dataset_has_model;
use self::chunk::Chunk;
pub(crate) use self::context::BuildContext;
use self::job::{Job, Preview, Sink};
pub(crate) use self::layer::{LABEL_KEYS, label, layer_has_model};
pub use self::move_chooser::MoveChooser;
use self::options::BuildOptions;
pub(crate) use self::options::JobKind;
use self::pipeline::Pipeline;
use self::sorted::Stages;
use self::source::Source;
use crate::dataset::WorkDir;
use crate::exec::Reporter;
use crate::model::{Model, open_model};
use crate::summary::Summary;

/// Runs a whole job, from its options to a complete dataset.
pub(crate) fn build(kind: JobKind, mut context: BuildContext) -> Result<Summary> {
    context.join_dataset(kind)?;
    let model = open_model(Rc::make_mut(&mut context.config), context.models)?;
    let mut options = BuildOptions::new(&context.config, kind)?;
    let source = Source::open(&mut options, &mut context)?;

    // 1. Only the first good record tells which game the inputs hold, and a pipe cannot be read
    //    twice. So the source calls this once, as soon as it knows the game.
    let open_job = |preview: &Preview, context: &mut BuildContext| {
        let on_cluster = context.executor.cluster.is_some();
        let mut pipeline =
            Pipeline::new(options.clone(), preview.game, &preview.arrays, on_cluster)?;
        pipeline.model = model.clone();
        if let Some(dataset) = &context.earlier {
            append::require_same_options(dataset, &pipeline)?;
        }
        Job::open_or_resume(pipeline, preview, context)
    };

    // 2. Worker threads turn slices of the source into chunks of rows, and filter them (`scan.rs`).
    //    Unless the job sorts twice, they also label and augment the rows (`finish.rs`).
    // 3. This thread takes the chunks in order, and numbers their games.
    let append_chunk = |job: &mut Job, mut chunk: Chunk, reporter: &mut Reporter| {
        job.checkpoint_before(&chunk, reporter)?;
        job.output.assign_games(&mut chunk, reporter)?;
        match &mut job.sink {
            Sink::Stream(stream) => stream.push(chunk.rows, &mut job.output, reporter),
            Sink::Spill(spill) => spill.push(&chunk, &mut job.output, reporter),
        }
    };
    let Some(mut job) = source.scan(&mut context, &open_job, &append_chunk)? else {
        // `--resume` found the dataset complete.
        return Ok(context.reporter.finish());
    };

    // 4. If no input has changed while it was read, the rows become shards.
    source.require_unchanged().inspect_err(|_| job.output.give_up())?;
    let shards = match job.sink {
        Sink::Stream(stream) => stream.finish(&mut job.output)?,
        Sink::Spill(spill) => {
            spill.finish(&mut job.output, &mut context.reporter)?;
            let mut stages = Stages::new(&job.pipeline, &mut job.output, &mut context);
            let finished_rows = stages.finished_rows()?;
            stages.write_shards(finished_rows)?
        }
    };

    // 5. The manifest makes the dataset complete.
    job.output.commit(shards, &mut context.reporter)?;
    Ok(context.reporter.finish())
}

/// On a cluster's worker: runs a task of the job whose work folder this is. The task and its result
/// are JSON, and an error is a part of the result.
pub(crate) fn run_cluster_task(work: &Path, task: &str, model: Option<Arc<dyn Model>>) -> String {
    let work = WorkDir::at(work.into());
    let result = match serde_json::from_str(task) {
        Ok(piece) => layer::run_piece_task(work, piece, model),
        Err(_) => sorted::run_sorting_task(work, task, model),
    };
    match result {
        Ok(json) => format!(r#"{{"Ok":{json}}}"#),
        Err(error) => serde_json::json!({ "Err": error.to_string() }).to_string(),
    }
}
