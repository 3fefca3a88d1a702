//! The options of an append, which are those of its dataset.

use kifuset_core::{ArrayName, Error, Result};
use serde_json::{Map, Value};

use crate::build::options::{BuildOptions, JobKind};
use crate::build::pipeline::Pipeline;
use crate::config::Config;
use crate::dataset::{Dataset, Manifest};

/// These describe one job, and not its dataset. An append has its own, or none.
const OWN_KEYS: [&str; 4] = ["n", "games", "from", "freeze"];
/// An append takes these from the dataset, but may give other values for them. A file may have
/// moved, and a network may have been trained further, and may now search otherwise.
const CHANGEABLE_KEYS: [&str; 7] =
    ["seed", "engine", "exclude", "start", "model", "simulations", "temperature"];

fn kind_of(manifest: &Manifest) -> JobKind {
    if manifest.inputs.is_empty() { JobKind::Sample } else { JobKind::Replay }
}

/// The options of the dataset's last job.
fn stored_keys(manifest: &Manifest) -> Map<String, Value> {
    let mut keys = manifest.last_job().config.as_object().cloned().unwrap_or_default();
    // The default seed is left out, because a job that uses no seed warns if it is given one.
    keys.retain(|key, value| !OWN_KEYS.contains(&&**key) && (key != "seed" || *value != 0));
    keys
}

/// The dataset's options, with those that the user gave in their place.
pub(in crate::build) fn inherited_config(
    dataset: &Dataset,
    kind: JobKind,
    given: &Config,
) -> Result<Config> {
    if kind != kind_of(&dataset.manifest) {
        let command = if kind == JobKind::Sample { "replay" } else { "sample" };
        let folder = dataset.folder().display();
        return Err(Error::usage(format!(
            "{command} wrote {folder}, so only {command} can add to it"
        )));
    }
    Config::default().with_keys(stored_keys(&dataset.manifest))?.with_keys(given.given_keys()?)
}

/// Refuses a job that would write other rows or arrays than the dataset has.
pub(in crate::build) fn require_same_options(dataset: &Dataset, job: &Pipeline) -> Result<()> {
    let manifest = &dataset.manifest;
    let refuse =
        |why| Error::usage(format!("cannot append to {}: {why}", dataset.folder().display()));
    // The stored options are resolved as the job's were, so that both are spelt alike.
    let mut config = Config::default().with_keys(stored_keys(manifest))?;
    config.inputs = manifest.inputs.iter().map(Into::into).collect();
    config.n = job.options.n.and_then(std::num::NonZeroU64::new);
    config.games = job.options.games.and_then(std::num::NonZeroU64::new);
    let arrays: Vec<_> = manifest.arrays.keys().cloned().collect();
    let options = BuildOptions::new(&config, kind_of(manifest))?;
    let stored = Pipeline::new(options, manifest.game_id()?, &arrays, false)?.options.to_json()?;
    let given = job.options.to_json()?;

    if job.has_soft_policy()
        && !manifest.arrays.contains_key(&ArrayName::SOFT_OFFSETS)
        && given["dedup"] == stored["dedup"]
        && given["label"] == stored["label"]
    {
        return Err(refuse(
            "it has no soft policy, but the new rows have one, as those of HCPE3 do".into(),
        ));
    }
    let keys = [&given, &stored].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    for key in keys.filter(|key| !OWN_KEYS.contains(&key.as_str())) {
        let may_change =
            CHANGEABLE_KEYS.contains(&&**key) && (!stored[key].is_null() || key == "temperature");
        if given[key] != stored[key] && !may_change {
            let shown =
                |value: &Value| if value.is_null() { "not set".into() } else { value.to_string() };
            let old = shown(&stored[key]);
            let new = shown(&given[key]);
            return Err(refuse(format!("its --{key} is {old}, but this job's is {new}")));
        }
    }
    match job.encoder.schema.specs().into_keys().find(|name| !manifest.arrays.contains_key(name)) {
        Some(name) => Err(refuse(format!("an input has the array {name}, which it lacks"))),
        None => Ok(()),
    }
}
