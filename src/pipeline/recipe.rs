//! A job's options with the defaults filled in and the contradictions refused.

use std::collections::BTreeSet;
use std::num::NonZeroU64;

use serde::Serialize;

use crate::config::{Config, Extra, Label};
use crate::encode::{Encoding, View};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::game::{Augment, GameName, Method};
use crate::store::Storage;

/// Labels 100,000 Gorogoro positions in a few seconds.
const DEFAULT_NODES: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub n: Option<u64>,
    pub method: Option<Method>,
    pub from: Option<Format>,
    pub label: Label,
    pub nodes: Option<u64>,
    pub all_results: bool,
    pub encoding: Encoding,
    pub view: View,
    pub augment: Option<Augment>,
    pub extra: BTreeSet<Extra>,
    pub storage: Storage,
    pub shard_size: Option<u64>,
    pub seed: u64,
}

impl Recipe {
    pub fn new(config: &Config, source: Source) -> Result<Self> {
        let encoding = config.encoding.unwrap_or(Encoding::Pieces);
        let is_minimal = encoding == Encoding::Minimal;
        let (is_sample, is_replay) = (source == Source::Sample, source == Source::Replay);
        let label = config.label.unwrap_or(if is_sample { Label::Search } else { Label::Record });
        let conflicts = [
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
                is_sample && label == Label::Record,
                "sampled positions have no record; use --label search or none",
            ),
            (
                is_replay && config.inputs.is_empty(),
                "replay needs an input: a file, a folder, an archive or -",
            ),
            (is_replay && config.method.is_some(), "--method is for sample"),
            (config.nodes.is_some() && label != Label::Search, "--nodes needs --label search"),
            (
                is_minimal && (is_replay || config.method == Some(Method::Playout)),
                "the minimal encoding cannot show hands, promotions or the turn, which games have; \
                 use --encoding pieces",
            ),
        ];
        if let Some((_, why)) = conflicts.into_iter().find(|(applies, _)| *applies) {
            return Err(Error::usage(why));
        }
        let swaps_colors = matches!(config.augment, Some(Augment::Rotate | Augment::All));
        let default_method = if is_minimal { Method::Uniform } else { Method::Playout };
        Ok(Self {
            game: config.game,
            n: config.n.map(NonZeroU64::get),
            method: is_sample.then(|| config.method.unwrap_or(default_method)),
            from: config.from,
            label,
            nodes: (label == Label::Search)
                .then(|| config.nodes.map_or(DEFAULT_NODES, NonZeroU64::get)),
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
            extra: config.extra.iter().copied().collect(),
            storage: config.storage.unwrap_or(Storage::Dense),
            shard_size: config.shard_size.map(NonZeroU64::get),
            seed: config.seed.unwrap_or(0),
        })
    }
}
