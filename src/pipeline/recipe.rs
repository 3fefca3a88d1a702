//! A job's options with the defaults filled in and the contradictions refused.

use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Removal;
use super::filter::Filters;
use super::split::Shares;

use crate::config::{Config, Dedup, Extra};
use crate::encode::{Encoding, View};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::game::{Augment, GameName, Generation, Label, Method, Span};
use crate::input::is_stdin;
use crate::store::{Array, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Source {
    Sample,
    Replay,
    /// Rows that exist already, on their way to a batch.
    Load,
}

/// All that decides the bytes of a dataset: the manifest's `config`. Its keys are config keys.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Recipe {
    /// This, `augment` and `shard_size` depend on the game, and are settled by the `Plan`.
    pub game: Option<GameName>,
    pub size: Option<u8>,
    pub n: Option<u64>,
    pub from: Option<Format>,
    #[serde(flatten)]
    pub generation: Generation,
    pub all_results: bool,
    #[serde(flatten)]
    pub filters: Filters,
    pub split: Option<Shares>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<PathBuf>,
    pub dedup: Option<Dedup>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shuffle: bool,
    pub encoding: Encoding,
    pub view: View,
    pub augment: Option<Augment>,
    pub extra: BTreeSet<Extra>,
    pub storage: Storage,
    pub shard_size: Option<u64>,
    pub seed: u64,
    #[serde(skip)]
    pub source: Source,
    #[serde(skip)]
    pub strict: bool,
    /// The optional arrays that the inputs bring along.
    #[serde(skip)]
    pub carried: Vec<Array>,
}

impl Recipe {
    pub fn new(config: &Config, source: Source) -> Result<Self> {
        let encoding = config.encoding.unwrap_or(Encoding::Pieces);
        let is_minimal = encoding == Encoding::Minimal;
        let (is_sample, is_replay) = (source == Source::Sample, source == Source::Replay);
        let conflicts = [
            (
                config.resume && config.force,
                "--resume finishes a job and --force starts it anew; give one of them",
            ),
            (
                config.resume && config.inputs.iter().any(|input| is_stdin(input)),
                "--resume cannot read standard input again; save it to a file",
            ),
            (
                encoding.shows_history() && config.storage == Some(Storage::Compact),
                "this encoding shows earlier boards, which a packed position lacks; use --storage bits",
            ),
            (
                encoding.is_borrowed() && config.view == Some(View::Absolute),
                "this encoding has only the mover's view",
            ),
            (is_sample && config.n.is_none(), "sample needs -n, the number of positions"),
            (
                is_sample && !config.inputs.is_empty(),
                "sample takes no inputs; replay reads records",
            ),
            (is_sample && config.from.is_some(), "--from is for replay"),
            (is_sample && config.all_results, "--all-results is for replay"),
            (
                is_replay && config.inputs.is_empty(),
                "replay needs an input: a file, a folder, an archive or -",
            ),
            (is_replay && config.method.is_some(), "--method is for sample"),
            (
                is_minimal
                    && (is_replay
                        || matches!(config.method, Some(Method::Playout | Method::Selfplay))),
                "the minimal encoding cannot show hands, promotions or the turn, which games have; \
                 use --encoding pieces",
            ),
        ];
        if let Some((_, why)) = conflicts.into_iter().find(|(applies, _)| *applies) {
            return Err(Error::usage(why));
        }
        let swaps_colors = matches!(config.augment, Some(Augment::Rotate | Augment::All));
        let is_constrained = config.material.is_some()
            || config.no_hands
            || config.no_promotions
            || config.on_board.is_some();
        let default_method =
            if is_minimal || is_constrained { Method::Uniform } else { Method::Playout };
        Ok(Self {
            game: config.game,
            n: config.n.map(NonZeroU64::get),
            size: config.size,
            from: config.from,
            generation: Generation {
                method: is_sample.then(|| config.method.unwrap_or(default_method)),
                label: config.label.or((!is_sample).then_some(Label::Record)),
                nodes: config.nodes.map(NonZeroU64::get),
                depth: config.depth,
                plies: config.plies,
                only_mates: config.only_mates,
                engine: config.engine.clone(),
                engine_option: config.engine_option.clone(),
                engine_timeout: config.engine_timeout,
                opening_plies: span("--opening-plies", &config.opening_plies)?,
                save_records: config.save_records,
                material: config.material.clone(),
                no_hands: config.no_hands,
                no_promotions: config.no_promotions,
                on_board: span("--on-board", &config.on_board)?,
                no_check: config.no_check,
                starting_pieces: is_minimal,
                has_soft_policy: false,
            },
            all_results: config.all_results,
            encoding,
            view: config.view.unwrap_or(
                if encoding.is_borrowed() || (is_minimal && !swaps_colors) {
                    View::Mover
                } else {
                    View::Absolute
                },
            ),
            augment: config.augment.or(is_minimal.then_some(Augment::Mirror)),
            extra: config
                .extra
                .iter()
                .copied()
                .chain((config.dedup == Some(Dedup::Merge)).then_some(Extra::Soft))
                .collect(),
            storage: config.storage.unwrap_or(Storage::Dense),
            shard_size: config.shard_size.map(NonZeroU64::get),
            seed: config.seed.unwrap_or(0),
            filters: Filters::new(config)?,
            split: config.split.as_deref().map(Shares::parse).transpose()?,
            exclude: config.exclude.clone(),
            dedup: config.dedup,
            shuffle: config.shuffle,
            source,
            strict: config.strict,
            carried: Vec::new(),
        })
    }

    /// Adds those of the inputs' `arrays` that the job has no reason to drop.
    pub fn carrying(mut self, arrays: impl Iterator<Item = Array>) -> Self {
        let keeps_labels = self.generation.label == Some(Label::Record);
        let is_kept = |array: &Array| {
            *array == Array::Count
                || (keeps_labels && matches!(array, Array::Mate | Array::SoftOffsets))
        };
        self.carried = arrays.filter(is_kept).collect();
        self.extra.extend(self.carried.contains(&Array::SoftOffsets).then_some(Extra::Soft));
        self
    }

    pub fn compares_positions(&self) -> bool {
        self.split.is_some() || self.dedup.is_some() || !self.exclude.is_empty()
    }

    /// The ways in which the job may remove a position.
    pub fn removals(&self) -> impl Iterator<Item = Removal> {
        let later = [
            (self.generation.only_mates, Removal::OnlyMates),
            (!self.exclude.is_empty(), Removal::Exclude),
            (self.split.is_some(), Removal::Leak),
            (self.dedup.is_some(), Removal::Dedup),
        ];
        self.filters
            .in_use()
            .chain(later.into_iter().filter_map(|(is_used, removal)| is_used.then_some(removal)))
    }

    /// The manifest's `config`.
    pub fn to_json(&self) -> Result<serde_json::Value> {
        let mut config = serde_json::to_value(self).map_err(Error::usage)?;
        if let Some(keys) = config.as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        Ok(config)
    }
}

pub(super) fn span(flag: &str, text: &Option<String>) -> Result<Option<Span>> {
    text.as_deref().map(|text| Span::parse(flag, text)).transpose()
}
