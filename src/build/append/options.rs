//! The options of an append, which are those of its dataset.

use kifuset_core::{ArrayName, Error, LabelColumn, Result};
use serde_json::{Map, Value};

use crate::build::options::{BuildOptions, JobKind};
use crate::build::pipeline::Pipeline;
use crate::config::Config;
use crate::dataset::{Dataset, Manifest};

/// These describe one job, and not its dataset. An append has its own, or none.
const OWN_KEYS: [&str; 5] = ["n", "games", "from", "ignore-moves", "freeze"];
/// An append takes these from the dataset, but may give other values for them. A file may have
/// moved, and a network may have been trained further.
const CHANGEABLE_KEYS: [&str; 4] = ["seed", "engine", "exclude", "model"];
/// In self-play, each append may have other players and other openings.
const SEARCH_KEYS: [&str; 4] = ["nodes", "depth", "engine", "engine-option"];
const MODEL_KEYS: [&str; 4] = ["model", "model-encoding", "model-view", "simulations"];
/// These say what a model's labels mean, so one model may not differ from the one before it.
const MODEL_LABEL_KEYS: [&str; 2] = ["top-k", "scale"];
const VARIETY_KEYS: [&str; 4] = ["temperature", "opening-plies", "start", "start-ply"];

/// Whether the rows have the labels of the players that made them.
fn is_labelled_by_players(keys: &Map<String, Value>) -> bool {
    let has = |key: &str, value: &str| keys.get(key).is_some_and(|stored| stored == value);
    has("method", "selfplay") && has("label", "record")
}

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
    let mut stored = stored_keys(&dataset.manifest);
    if is_labelled_by_players(&stored) {
        let replaced = keys_replaced_by(given, stored.contains_key("model"));
        stored.retain(|key, _| !replaced.contains(&&**key));
    }
    Config::default().with_keys(stored)?.with_keys(given.given_keys()?)
}

/// The stored options of self-play that have no meaning for the players or the openings of `given`.
fn keys_replaced_by(given: &Config, had_model: bool) -> Vec<&'static str> {
    let searches = given.nodes.is_some() || given.depth.is_some() || given.engine.is_some();
    let mut keys = match (had_model, given.model.is_some()) {
        (false, true) => SEARCH_KEYS.to_vec(),
        (true, false) if searches => [&MODEL_KEYS[..], &MODEL_LABEL_KEYS].concat(),
        _ => Vec::new(),
    };
    // The default of this option depends on the players and on `--start`.
    if !keys.is_empty() || given.start.is_some() {
        keys.push("opening-plies");
    }
    keys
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
            "it has no soft policy, but the new rows have one, as those of HCPE3 and of a model's \
             games do; a dataset that is begun with --extra soft takes both"
                .into(),
        ));
    }
    let is_selfplay = is_labelled_by_players(&stored_keys(manifest));
    let mut players_keys = [SEARCH_KEYS, MODEL_KEYS, VARIETY_KEYS].concat();
    if given["model"].is_null() || stored["model"].is_null() {
        players_keys.extend(MODEL_LABEL_KEYS);
    }
    let is_of_players = |key: &str| is_selfplay && players_keys.contains(&key);
    // Generated games of another komi are welcome where each row says its own.
    let tells_komi = job.options.kind == JobKind::Sample && job.has_column(LabelColumn::Komi);
    let keys = [&given, &stored].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    for key in keys.filter(|key| !OWN_KEYS.contains(&key.as_str())) {
        let may_change = is_of_players(key)
            || (key == "komi" && tells_komi)
            || (CHANGEABLE_KEYS.contains(&&**key) && !stored[key].is_null());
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
