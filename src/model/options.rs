//! [`ModelOptions`]: how a network is called, and what is kept of its answers.

use std::path::PathBuf;

use kifuset_core::{Encoding, Error, Label, Method, Result, View};
use serde::Serialize;

use crate::config::Config;
use crate::dataset::ArrayOptions;

const DEFAULT_BATCH_ROWS: usize = 1024;
const MAX_BATCH_ROWS: usize = 1 << 20;
const DEFAULT_TOP_K: u16 = 8;
const DEFAULT_SCALE: f64 = 600.0;
const DEFAULT_SIMULATIONS: u32 = 32;
const MAX_SIMULATIONS: u32 = 100_000;

/// They are written to the manifest under their config keys.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct ModelOptions {
    pub model: PathBuf,
    pub model_encoding: Encoding,
    pub model_view: View,
    #[serde(skip)]
    pub batch_size: Option<usize>,
    /// `None` keeps all moves.
    pub top_k: Option<u16>,
    pub scale: f64,
    /// `None` unless the network searches.
    pub simulations: Option<u32>,
    /// False for self-play and for teacher files, whose `value` is the game's result.
    #[serde(skip)]
    pub replaces_value: bool,
}

impl ModelOptions {
    /// `None` for a job without a model. `arrays` are those of the job's dataset.
    pub fn new(config: &Config, arrays: &ArrayOptions) -> Result<Option<Self>> {
        refuse_conflicts(config)?;
        config.model.as_ref().map(|_| Self::of(config, arrays, model_plays(config))).transpose()
    }

    /// For a search outside a job.
    pub fn of_search(config: &Config, arrays: &ArrayOptions) -> Result<Self> {
        Self::of(config, arrays, true)
    }

    fn of(config: &Config, arrays: &ArrayOptions, searches: bool) -> Result<Self> {
        refuse_bad_values(config)?;
        let own_encoding = config.encoding.unwrap_or(arrays.encoding);
        let own_view = if config.to.is_some() { config.view } else { Some(arrays.view) };
        let encoding = config.model_encoding.unwrap_or(own_encoding);
        let view = config.model_view.or(own_view.filter(|_| encoding == own_encoding));
        let planes =
            ArrayOptions::new(&Config { encoding: Some(encoding), view, ..Config::default() })?;
        if encoding.shows_history() && !arrays.encoding.shows_history() {
            return Err(Error::usage(
                "the model's encoding shows earlier boards, which the dataset's lacks",
            ));
        }
        if encoding == Encoding::Minimal && arrays.encoding != encoding {
            return Err(Error::usage(
                "the minimal encoding cannot show hands and promotions to the model",
            ));
        }
        let usual_top_k = (!searches).then_some(DEFAULT_TOP_K);
        let default_top_k = if config.to.is_some() { Some(0) } else { usual_top_k };
        Ok(Self {
            model: config.model.clone().unwrap_or_default(),
            model_encoding: encoding,
            model_view: planes.view,
            batch_size: config.batch_size.map(usize::from),
            top_k: config.top_k.or(default_top_k),
            scale: config.scale.unwrap_or(DEFAULT_SCALE),
            simulations: searches.then(|| config.simulations.unwrap_or(DEFAULT_SIMULATIONS)),
            replaces_value: config.to.is_none() && !searches,
        })
    }

    /// How many rows the network gets at a time. Self-play has a default of its own.
    pub fn batch_rows(&self) -> usize {
        self.batch_size.unwrap_or(DEFAULT_BATCH_ROWS)
    }
}

/// With `--label model`, other players play the games, and the model only labels them.
pub(crate) fn model_plays(config: &Config) -> bool {
    config.model.is_some()
        && config.method == Some(Method::Selfplay)
        && config.label.is_none_or(|label| label == Label::Record)
}

fn refuse_conflicts(config: &Config) -> Result<()> {
    let has_model = config.model.is_some();
    let needing_model = [
        (config.label == Some(Label::Model), "--label model"),
        (config.model_encoding.is_some(), "the model's encoding"),
        (config.model_view.is_some(), "the model's view"),
        (config.batch_size.is_some(), "--batch-size"),
        (config.top_k.is_some(), "--top-k"),
        (config.scale.is_some(), "--scale"),
        (config.simulations.is_some(), "--simulations"),
    ];
    if let Some((_, what)) = needing_model.iter().find(|(is_given, _)| *is_given && !has_model) {
        return Err(Error::usage(format!("{what} needs --model")));
    }
    let plays = model_plays(config);
    let why = if has_model && !plays && config.label.is_some_and(|label| label != Label::Model) {
        "--model labels the rows, so --label cannot be another"
    } else if !plays && config.simulations.is_some() {
        "--simulations is for a model that plays: use --method selfplay, without --label model"
    } else if plays && config.engine.is_some() {
        "--model and --engine cannot both play; with --label model, the model labels the engine's games"
    } else if plays && (config.nodes.is_some() || config.depth.is_some()) {
        "--nodes and --depth do not limit a model's search; use --simulations"
    } else {
        return Ok(());
    };
    Err(Error::usage(why))
}

fn refuse_bad_values(config: &Config) -> Result<()> {
    let why = if config.scale.is_some_and(|scale| !(scale > 0.0 && scale.is_finite())) {
        "--scale must be a positive number".into()
    } else if config.simulations.is_some_and(|count| count > MAX_SIMULATIONS) {
        format!("--simulations may be {MAX_SIMULATIONS} at most")
    } else if config.batch_size.is_some_and(|rows| rows.get() > MAX_BATCH_ROWS) {
        format!("--batch-size may be {MAX_BATCH_ROWS} at most")
    } else if config.to.is_some() && config.top_k.is_some_and(|moves| moves > 0) {
        "--to writes no soft policy, so it takes no --top-k".into()
    } else {
        return Ok(());
    };
    Err(Error::usage(why))
}
