//! The options of sampling and labelling. They are written to the manifest under their config keys.

use std::ops::Not;
use std::path::PathBuf;

use serde::Serialize;

use crate::{IntRange, Label, LabelColumn, Method, SelfplayOptions, USUAL_KOMI};

/// How a job makes positions and labels of its own.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GenerateOptions {
    /// `None` unless the job samples.
    pub method: Option<Method>,
    #[serde(flatten)]
    pub labels: LabelOptions,
    #[serde(flatten)]
    pub sampler: SamplerOptions,
}

impl GenerateOptions {
    pub fn is_selfplay(&self) -> bool {
        self.method == Some(Method::Selfplay)
    }
}

/// Where labels come from. The players of self-play search within the same limits.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct LabelOptions {
    /// `None` until the game has chosen its default. `Record` keeps the labels of the source.
    pub label: Option<Label>,
    pub nodes: Option<u64>,
    pub depth: Option<u8>,
    pub plies: Option<u8>,
    #[serde(skip_serializing_if = "Not::not")]
    pub only_mates: bool,
    pub engine: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub engine_option: Vec<String>,
    /// In seconds.
    #[serde(skip)]
    pub engine_timeout: Option<f64>,
    /// Whether the rows get a soft policy. The game sets this with its defaults.
    #[serde(skip)]
    pub makes_soft_policy: bool,
    /// The optional label columns that get values. The game sets this with its defaults.
    #[serde(skip)]
    pub makes_columns: Vec<LabelColumn>,
}

impl LabelOptions {
    /// Whether the rows keep the moves and evals that their source gave them.
    pub fn keeps_labels(&self) -> bool {
        self.label == Some(Label::Record)
    }
}

/// Which positions a sampler draws.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct SamplerOptions {
    #[serde(flatten)]
    pub selfplay: SelfplayOptions,
    #[serde(skip_serializing_if = "Not::not")]
    pub save_records: bool,
    /// The komi of the games of Go that are played. `None` stands for [`USUAL_KOMI`].
    pub komi: Option<f64>,
    pub material: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub no_hands: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub no_promotions: bool,
    pub on_board: Option<IntRange>,
    /// A sampler may ignore this, because the filter of the same name removes checks too.
    #[serde(skip)]
    pub no_check: bool,
    /// Each side has exactly its own pieces, unpromoted and on the board.
    #[serde(skip)]
    pub starting_pieces: bool,
}

impl SamplerOptions {
    pub fn komi(&self) -> f64 {
        self.komi.unwrap_or(USUAL_KOMI)
    }
}
