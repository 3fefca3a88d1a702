//! `--append`: a job that adds rows to a dataset, and rewrites none of its shards.
//!
//! The job takes its options from the manifest (`options`), and is then like any other. Its games
//! are numbered after the earlier ones (`games`), and its positions meet the earlier ones in the
//! dedup tasks. Its shards wait in the work folder until the last step.

mod games;
mod options;

use std::sync::Arc;

use kifuset_core::{Error, IoContext, Result};

pub(super) use self::games::{EarlierGames, game_key};
pub(super) use self::options::{inherited_config, require_same_options};
use crate::config::Config;
use crate::dataset::{Dataset, MANIFEST, Manifest, OutputDir};
use crate::summary::Summary;

/// Each append of `sample` numbers its draws from another multiple of this, so all draws differ.
const DRAWS_PER_JOB: u64 = 1 << 40;

/// The dataset that a job adds to. `None` if the job starts a dataset.
pub(super) fn earlier_dataset(config: &Config) -> Result<Option<Arc<Dataset>>> {
    let Some(folder) = config.output.as_deref().filter(|_| config.append && config.to.is_none())
    else {
        return Ok(None);
    };
    let has_manifest = folder.join(MANIFEST).try_exists().cannot("read", folder)?;
    if !has_manifest {
        return Ok(None);
    }
    OutputDir::settle(folder)?;
    Dataset::open(folder).map(Arc::new).map(Some)
}

/// Whether the job would take `--model` from the dataset that it adds to.
pub(crate) fn dataset_has_model(config: &Config) -> Result<bool> {
    let earlier = earlier_dataset(config)?;
    Ok(earlier.is_some_and(|dataset| dataset.manifest.config.get("model").is_some()))
}

pub(super) fn first_draw(earlier: Option<&Dataset>) -> u64 {
    earlier.map_or(0, |dataset| (dataset.manifest.appends.len() as u64 + 1) * DRAWS_PER_JOB)
}

/// `earlier` with the counts and the side files of an append. `own` describes that append alone.
pub(super) fn grown_manifest(
    earlier: &Manifest,
    own: Manifest,
    summary: &Summary,
) -> Result<Manifest> {
    let mut counts: Summary =
        serde_json::from_value(earlier.counts.clone()).map_err(Error::data)?;
    counts.add_append(summary);
    // A split that was empty may have rows now.
    counts.warnings.retain(|warning| {
        let empty_split = warning.strip_suffix(" has no rows");
        empty_split.is_none_or(|split| counts.splits.get(split) == Some(&0))
    });
    let entry = own.last_job();
    let Manifest { files, more_files, has_model_values, .. } = own;
    let mut manifest =
        Manifest { counts: counts.as_counts()?, files, more_files, ..earlier.clone() };
    manifest.has_model_values |= has_model_values;
    manifest.appends.push(entry);
    Ok(manifest)
}
