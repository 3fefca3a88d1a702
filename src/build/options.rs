//! [`BuildOptions`]: a job's options with their defaults filled in and contradictions refused.

use std::num::NonZeroU64;
use std::ops::Not;
use std::path::PathBuf;

use kifuset_core::{
    Encoding, Error, Format, GameName, GenerateOptions, IntRange, Label, LabelOptions, Method,
    Result, SamplerOptions, SelfplayOptions, TeacherFormat,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::filter::Filters;
use crate::config::{Config, Dedup, Extra, Keep, Quiescent};
use crate::dataset::{ArrayOptions, SPLITS, SplitRatios};
use crate::input::is_stdin;
use crate::model::{ModelOptions, model_plays};
use crate::select::DropReason;

/// The points of the largest board.
const MAX_KOMI: f64 = 361.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum JobKind {
    Sample,
    Replay,
}

impl JobKind {
    /// The kind that `run` takes a config for.
    pub fn of(config: &Config) -> Self {
        if config.inputs.is_empty() { Self::Sample } else { Self::Replay }
    }
}

/// All that decides the bytes of a dataset. It becomes the manifest's `config`, with config keys.
///
/// The defaults that depend on the game are filled in by [`Pipeline::new`](super::Pipeline::new).
#[derive(Clone, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct BuildOptions {
    #[serde(skip)]
    pub kind: JobKind,
    pub game: Option<GameName>,
    pub size: Option<u8>,
    pub n: Option<u64>,
    pub games: Option<u64>,
    pub from: Option<Format>,
    pub to: Option<TeacherFormat>,
    #[serde(flatten)]
    pub generate: GenerateOptions,
    #[serde(flatten)]
    pub model: Option<ModelOptions>,
    pub all_results: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub ignore_moves: bool,
    /// Only `leaf`, because `drop` is among the filters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quiescent: Option<Quiescent>,
    #[serde(flatten)]
    pub filters: Filters,
    pub split: Option<SplitRatios>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub freeze: Vec<&'static str>,
    pub dedup: Option<Dedup>,
    #[serde(skip_serializing_if = "Not::not")]
    pub shuffle: bool,
    #[serde(flatten)]
    pub arrays: ArrayOptions,
    pub shard_size: Option<u64>,
    pub seed: u64,
    #[serde(skip)]
    pub strict: bool,
    /// Whether the job has `--append`.
    #[serde(skip)]
    pub appends: bool,
}

impl BuildOptions {
    pub fn new(config: &Config, kind: JobKind) -> Result<Self> {
        let mut arrays = ArrayOptions::new(config)?;
        refuse_conflicts(config, kind)?;
        if config.dedup == Some(Dedup::Merge) {
            arrays.extra.insert(Extra::Soft);
            arrays.optional_labels.insert(kifuset_core::LabelColumn::Count);
        }
        let filters = match kind {
            // The komi of `sample` is no filter.
            JobKind::Sample => Filters::new(&Config { komi: None, ..config.clone() })?,
            JobKind::Replay => Filters::new(config)?,
        };
        if let Some(flag) =
            filters.games.flag_that_needs_records().filter(|_| kind == JobKind::Sample)
        {
            return Err(Error::usage(format!("{flag} is for records, not for sample")));
        }
        Ok(Self {
            kind,
            game: config.game,
            size: config.size,
            n: config.n.map(NonZeroU64::get),
            games: config.games.map(NonZeroU64::get),
            from: config.from,
            to: config.to,
            generate: generate_options(config, kind)?,
            model: ModelOptions::new(config, &arrays)?,
            all_results: config.all_results,
            ignore_moves: config.ignore_moves,
            quiescent: config.quiescent.filter(|&how| how == Quiescent::Leaf),
            filters,
            split: config.split.as_deref().map(SplitRatios::parse).transpose()?,
            exclude: config.exclude.clone(),
            freeze: frozen_splits(config)?,
            dedup: config.dedup,
            shuffle: config.shuffle,
            arrays,
            shard_size: config.shard_size.map(NonZeroU64::get),
            seed: config.seed.unwrap_or(0),
            strict: config.strict,
            appends: config.append,
        })
    }

    /// Whether the job must find the positions that are equal.
    pub fn compares_positions(&self) -> bool {
        self.split.is_some() || self.dedup.is_some() || !self.exclude.is_empty()
    }

    /// Every reason for which the job may drop a position.
    pub fn drop_reasons(&self) -> Vec<DropReason> {
        let mut reasons = self.filters.reasons();
        if !self.exclude.is_empty() {
            reasons.push(DropReason::Exclude);
        }
        if self.split.is_some() {
            reasons.push(DropReason::Leak);
        }
        if self.dedup.is_some() {
            reasons.push(DropReason::Dedup);
        }
        reasons
    }

    /// The manifest's `config`.
    pub fn to_json(&self) -> Result<Value> {
        let mut config = serde_json::to_value(self).map_err(Error::usage)?;
        if let Some(keys) = config.as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        Ok(config)
    }
}

/// Each value of `--freeze` may be a list with commas.
fn frozen_splits(config: &Config) -> Result<Vec<&'static str>> {
    let names: Vec<&str> = config.freeze.iter().flat_map(|value| value.split(',')).collect();
    let later_splits = &SPLITS[1..];
    if let Some(name) = names.iter().find(|name| !later_splits.contains(name)) {
        return Err(Error::usage(format!("--freeze takes val and test, not {name:?}")));
    }
    Ok(later_splits.iter().copied().filter(|split| names.contains(split)).collect())
}

fn is_minimal(config: &Config) -> bool {
    config.encoding == Some(Encoding::Minimal) && config.to.is_none()
}

fn refuse_conflicts(config: &Config, kind: JobKind) -> Result<()> {
    let is_sample = kind == JobKind::Sample;
    let is_replay = kind == JobKind::Replay;
    let has_games = is_replay || matches!(config.method, Some(Method::Playout | Method::Selfplay));
    let conflicts = [
        (
            config.resume && config.force,
            "--resume finishes a job and --force starts it anew; give one of them",
        ),
        (
            config.resume && config.inputs.iter().any(|input| is_stdin(input)),
            "--resume cannot read standard input or an iterable again; save it to a file",
        ),
        (
            config.append && config.force,
            "--append keeps a dataset and --force replaces it; give one of them",
        ),
        (config.append && config.to.is_some(), "--append is for datasets, not for --to"),
        (!config.freeze.is_empty() && !config.append, "--freeze needs --append"),
        (
            is_sample && config.n.is_none() && config.games.is_none(),
            "sample needs -n, the number of positions, or --games",
        ),
        (is_replay && config.games.is_some(), "--games is for sample"),
        (is_sample && !config.inputs.is_empty(), "sample takes no inputs; replay reads records"),
        (is_sample && config.from.is_some(), "--from is for replay"),
        (is_sample && config.all_results, "--all-results is for replay"),
        (is_sample && config.ignore_moves, "--ignore-moves is for replay"),
        (
            config.quiescent == Some(Quiescent::Leaf) && is_minimal(config),
            "the minimal encoding cannot show the pieces that --quiescent leaf captures",
        ),
        (
            is_replay && config.inputs.is_empty(),
            "replay needs an input: a file, a folder, an archive or -",
        ),
        (
            config.has_eval && config.label == Some(Label::None),
            "--label none removes every eval, so no position could pass --has-eval",
        ),
        (
            config.keep == Some(Keep::Richest) && is_replay && config.n.is_some(),
            "-n could end the job before the richest copy of a game; give -n or --keep richest",
        ),
        (
            config.to.is_none() && config.output.as_deref().is_some_and(is_stdin),
            "-o - is standard output, but a dataset needs a folder; ./- names a folder called -",
        ),
        (is_replay && config.method.is_some(), "--method is for sample"),
        (
            has_games && is_minimal(config),
            "the minimal encoding cannot show hands, promotions or the turn, which games have; \
             use --encoding pieces",
        ),
    ];
    match conflicts.into_iter().find(|(applies, _)| *applies) {
        Some((_, why)) => Err(Error::usage(why)),
        None => Ok(()),
    }
}

fn komi_to_play_with(config: &Config) -> Result<Option<f64>> {
    let Some(text) = &config.komi else { return Ok(None) };
    match text.trim().parse::<f64>() {
        Ok(komi) if komi.abs() <= MAX_KOMI => Ok(Some(komi)),
        _ => Err(Error::usage(format!(
            "sample's --komi takes one number from -{MAX_KOMI} to {MAX_KOMI}, like 6.5, not {text:?}"
        ))),
    }
}

fn generate_options(config: &Config, kind: JobKind) -> Result<GenerateOptions> {
    let range = |flag, text: &Option<String>| {
        text.as_deref().map(|text| IntRange::parse(flag, text)).transpose()
    };
    let mut selfplay = SelfplayOptions {
        opening_plies: range("--opening-plies", &config.opening_plies)?,
        start: config.start.clone(),
        start_ply: range("--start-ply", &config.start_ply)?,
        temperature: config.temperature,
        max_moves: config.max_moves,
        at_limit: config.at_limit,
        start_positions: None,
        model_plays: model_plays(config),
    };
    selfplay.resolve(config.method == Some(Method::Selfplay))?;
    let model_label = if selfplay.model_plays { Label::Record } else { Label::Model };
    let sampler = SamplerOptions {
        selfplay,
        save_records: config.save_records,
        komi: if kind == JobKind::Sample { komi_to_play_with(config)? } else { None },
        material: config.material.clone(),
        no_hands: config.no_hands,
        no_promotions: config.no_promotions,
        on_board: range("--on-board", &config.on_board)?,
        no_check: config.no_check,
        starting_pieces: is_minimal(config),
    };
    let mut labels = LabelOptions {
        label: config.label.or(config.model.as_ref().map(|_| model_label)),
        nodes: config.nodes.map(NonZeroU64::get),
        depth: config.depth,
        plies: config.plies,
        only_mates: config.only_mates,
        engine: config.engine.clone(),
        engine_option: config.engine_option.clone(),
        engine_timeout: config.engine_timeout,
        makes_soft_policy: false,
        makes_columns: Vec::new(),
    };
    if kind == JobKind::Replay {
        labels.label.get_or_insert(if config.engine.is_some() {
            Label::Usi
        } else {
            Label::Record
        });
        return Ok(GenerateOptions { method: None, labels, sampler });
    }
    let is_constrained = sampler.starting_pieces
        || sampler.material.is_some()
        || sampler.no_hands
        || sampler.no_promotions
        || sampler.on_board.is_some();
    let default_method = if is_constrained { Method::Uniform } else { Method::Playout };
    let method = config.method.unwrap_or(default_method);
    if config.games.is_some() && !matches!(method, Method::Playout | Method::Selfplay) {
        return Err(Error::usage("--games needs --method selfplay or playout; use -n"));
    }
    Ok(GenerateOptions { method: Some(method), labels, sampler })
}
