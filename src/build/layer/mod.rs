//! `label`: a job that gives the rows of a dataset a layer of new labels.
//!
//! Each task labels a *piece* of a shard, and saves it in the layer's work folder (`piece`). When a
//! shard has all its pieces, they are joined into its arrays (`shard`). So `--resume` loses only
//! the tasks that were running, however slow the labeller is.

mod options;
mod piece;
mod shard;

use std::path::Path;
use std::sync::Arc;

use kifuset_core::{Error, Event, Result};
use serde::{Deserialize, Serialize};

pub(crate) use self::options::LABEL_KEYS;
use self::options::{config_of, layer_of, pipeline_of, require_same_labeller};
pub(super) use self::piece::run_piece_task;
use self::piece::{Piece, PieceLabeller, WorkerSpec};
use self::shard::LabelledShard;
use super::context::BuildContext;
use crate::dataset::{Dataset, Layer, LayerWork, ShardEntry, total_rows};
use crate::model::open_model;
use crate::summary::Summary;

/// Tasks are handed out in groups of this many, so that their list stays short.
const TASKS_AT_ONCE: usize = 4096;

/// What the job in a work folder is making.
#[derive(Serialize, Deserialize)]
struct LayerPlan {
    /// Without its shards.
    layer: Layer,
    /// Whether the job was started with `--force`.
    replaces: bool,
}

/// Labels the shards of the dataset at `path` that lack the layer `name`.
pub(crate) fn label(path: &Path, name: &str, mut context: BuildContext) -> Result<Summary> {
    let dataset = Arc::new(Dataset::open(path)?);
    let mut work = LayerWork::lock(&dataset, name, context.config.fsync)?;
    let unfinished = unfinished_job(&mut work, &dataset, name, &context)?;
    let replaces = context.config.force || unfinished.as_ref().is_some_and(|plan| plan.replaces);
    if replaces {
        dataset.require_only_layer_of_split(name)?;
    }
    let kept = dataset.manifest.layers.get(name).filter(|_| !replaces);
    let earlier = unfinished.as_ref().map(|plan| &plan.layer).or(kept);

    let mut config = config_of(&context.config, name, earlier)?;
    let model = open_model(&mut config, context.models)?;
    let pipeline = Arc::new(pipeline_of(&config, &dataset, model)?);
    let mut layer = layer_of(&pipeline)?;
    if let Some(earlier) = earlier {
        require_same_labeller(name, earlier, &layer)?;
    }
    let plan = LayerPlan { layer: layer.clone(), replaces };
    layer.shards = kept.map(|kept| kept.shards.clone()).unwrap_or_default();
    let missing = layer.missing_shards(dataset.shards());
    if missing.is_empty() {
        if work.has_progress {
            // A job was stopped while it tidied up.
            work.commit(&dataset, kept.cloned(), &[])?;
        }
        context.reporter.warn(format!(
            "the layer {name} is complete already, so nothing was labelled; --force replaces it"
        ));
        return Ok(context.reporter.finish());
    }
    work.save_plan(&plan)?;
    if let Some(cluster) = &mut context.executor.cluster {
        cluster.work = WorkerSpec::new(&config, &dataset)?.save(&work.work)?;
    }

    let labeller = Arc::new(PieceLabeller::new(dataset.clone(), pipeline, work.work.clone()));
    let labelled = label_shards(&labeller, &missing, &mut work, &mut context)?;
    let summary = &mut context.reporter.summary;
    for (entry, shard) in missing.iter().zip(labelled) {
        summary.add(&shard.summary);
        summary.bytes += shard.bytes;
        summary.shards += 1;
        layer.shards.insert(entry.path.clone(), shard.checksums);
    }
    summary.warnings.extend(warnings_of(summary));
    work.commit(&dataset, Some(layer), &missing)?;
    Ok(context.reporter.finish())
}

/// Whether a model has made the layer, or a part of it.
pub(crate) fn layer_has_model(path: &Path, name: &str) -> Result<bool> {
    let dataset = Dataset::open(path)?;
    let plan: Option<LayerPlan> = LayerWork::lock(&dataset, name, false)?.load_plan()?;
    let layer = plan.as_ref().map(|plan| &plan.layer).or(dataset.manifest.layers.get(name));
    Ok(layer.is_some_and(|layer| layer.config.contains_key("model")))
}

/// The job that `--resume` goes on with. With `--force`, its work is removed.
fn unfinished_job(
    work: &mut LayerWork,
    dataset: &Dataset,
    name: &str,
    context: &BuildContext,
) -> Result<Option<LayerPlan>> {
    let config = &context.config;
    let unfinished = work.load_plan()?.filter(|_| !config.force);
    if unfinished.is_none() {
        work.clear()?;
    } else if !config.resume {
        return Err(Error::data(format!(
            "the layer {name} of {} is unfinished; --resume finishes it, and --force starts it anew",
            dataset.folder().display()
        )));
    }
    Ok(unfinished)
}

/// Returns one result for each of `shards`.
fn label_shards(
    labeller: &Arc<PieceLabeller>,
    shards: &[&ShardEntry],
    work: &mut LayerWork,
    context: &mut BuildContext,
) -> Result<Vec<LabelledShard>> {
    let BuildContext { executor, reporter, config, .. } = context;
    let mut labelled = Vec::new();
    for shard in shards {
        labelled.push(LabelledShard::load(work, shard)?);
    }
    let waiting: Vec<usize> =
        (0..shards.len()).filter(|&index| labelled[index].is_none()).collect();
    // Damage is found before any time is spent on labels.
    let checks = waiting.iter().map(|&index| {
        let dataset = labeller.dataset.clone();
        let shard = shards[index].clone();
        let arrays = dataset.row_arrays(dataset.manifest.encoding);
        move || arrays.iter().try_for_each(|array| dataset.verify_array(&shard, array))
    });
    let mut checked = 0;
    executor.pool.in_order(checks, |verified| {
        checked += 1;
        verified.and_then(|()| reporter.stage_progress("checking", checked, waiting.len() as u64))
    })?;

    let total = total_rows(waiting.iter().map(|&index| shards[index]));
    let piece_rows = labeller.piece_rows()?;
    let mut pieces =
        waiting.iter().flat_map(|&index| Piece::all_of(shards[index], piece_rows)).peekable();
    let mut next_shards = waiting.iter();
    let mut done = 0;
    while pieces.peek().is_some() {
        let tasks = pieces.by_ref().take(TASKS_AT_ONCE).collect();
        executor.run(labeller, tasks, &mut |piece| {
            work.has_progress = true;
            if piece.is_last()
                && let Some(&index) = next_shards.next()
            {
                labelled[index] =
                    Some(LabelledShard::join(labeller, work, shards[index], config.fsync)?);
            }
            done += piece.rows.end - piece.rows.start;
            reporter.stage_progress("labelling", done, total)
        })?;
    }
    Ok(labelled.into_iter().flatten().collect())
}

fn warnings_of(summary: &Summary) -> Vec<String> {
    let failed = summary.notes.get(Event::ENGINE_FAILED).map(|rows| {
        format!("the engine failed on {rows} rows, which have no move and no eval; --strict stops at the first")
    });
    let inexact = summary.notes.get(Event::NO_EXACT_SCORE).map(|rows| {
        format!("the engine gave no exact score for {rows} rows, which have a move but no eval")
    });
    failed.into_iter().chain(inexact).collect()
}
