//! [`ModelOptions`]: how a network is called, and what is kept of its answers.

use kifuset_core::{Encoding, Error, Label, Method, Result, View};
use serde::Serialize;
use std::path::PathBuf;

use crate::config::Config;
use crate::dataset::ArrayOptions;

const DEFAULT_BATCH_ROWS: usize = 1024;
const MAX_BATCH_ROWS: usize = 1 << 20;
const DEFAULT_TOP_K: u16 = 8;
const DEFAULT_SCALE: f64 = 600.0;

/// They are written to the manifest under their config keys.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct ModelOptions {
    pub model: PathBuf,
    pub model_encoding: Encoding,
    pub model_view: View,
    #[serde(skip)]
    pub batch_rows: usize,
    pub top_k: u16,
    pub scale: f64,
    /// False for teacher files, whose `value` is the game's result.
    #[serde(skip)]
    pub replaces_value: bool,
}

impl ModelOptions {
    /// `None` for a job without a model. `arrays` are those of the job's dataset.
    pub fn new(config: &Config, arrays: &ArrayOptions) -> Result<Option<Self>> {
        refuse_conflicts(config)?;
        let Some(model) = config.model.clone() else { return Ok(None) };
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
        let default_top_k = if config.to.is_some() { 0 } else { DEFAULT_TOP_K };
        Ok(Some(Self {
            model,
            model_encoding: encoding,
            model_view: planes.view,
            batch_rows: config.batch_size.map_or(DEFAULT_BATCH_ROWS, usize::from),
            top_k: config.top_k.unwrap_or(default_top_k),
            scale: config.scale.unwrap_or(DEFAULT_SCALE),
            replaces_value: config.to.is_none(),
        }))
    }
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
    ];
    if let Some((_, what)) = needing_model.iter().find(|(is_given, _)| *is_given && !has_model) {
        return Err(Error::usage(format!("{what} needs --model")));
    }
    let why = if has_model && config.label.is_some_and(|label| label != Label::Model) {
        "--model labels the rows, so --label cannot be another".into()
    } else if has_model && config.method == Some(Method::Selfplay) && config.label.is_none() {
        "a model does not play the games of --method selfplay; with --label model, it labels them"
            .into()
    } else if config.scale.is_some_and(|scale| !(scale > 0.0 && scale.is_finite())) {
        "--scale must be a positive number".into()
    } else if config.batch_size.is_some_and(|rows| rows.get() > MAX_BATCH_ROWS) {
        format!("--batch-size may be {MAX_BATCH_ROWS} at most")
    } else if config.to.is_some() && config.top_k.is_some_and(|moves| moves > 0) {
        "--to writes no soft policy, so it takes no --top-k".into()
    } else {
        return Ok(());
    };
    Err(Error::usage(why))
}
