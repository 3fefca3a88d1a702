//! [`MoveChooser`]: a labeller that lasts, for `scripts/match.py`.

use kifuset_core::{Error, GameId, GameName, Labels, Result, Rows};

use super::options::{BuildOptions, JobKind};
use super::pipeline::Pipeline;
use crate::config::Config;

/// Chooses moves as `replay --label` would. An engine keeps running between the calls.
pub struct MoveChooser(Pipeline);

impl MoveChooser {
    /// `options` is JSON with the keys of a job.
    pub fn new(options: &str) -> Result<Self, Error> {
        let keys = serde_json::from_str(options).map_err(Error::usage)?;
        let mut config = Config::default().with_keys(keys)?;
        config.inputs = vec!["-".into()];
        config.strict = true;
        let game = GameId::new(config.game.unwrap_or(GameName::Shogi), config.size)?;
        let options = BuildOptions::new(&config, JobKind::Replay)?;
        Pipeline::new(options, game, &[], false).map(Self)
    }

    /// The move for a position. It is an error if the labeller gives none.
    pub fn choose(&self, text: &str) -> Result<String, Error> {
        let Self(pipeline) = self;
        let position = pipeline.game.parse_position(text).map_err(Error::data)?;
        let mut rows = Rows::new(pipeline.stride);
        rows.push(&position[..pipeline.stride], Labels::UNKNOWN, &[]);
        let mut events = Vec::new();
        if let Some(labeller) = pipeline.labeller()? {
            labeller.label(&mut rows, &mut events)?;
        }
        pipeline.check_events(&events)?;
        let chosen = pipeline.game.move_text(&position, rows.labels()[0].move_code);
        chosen.ok_or_else(|| Error::data(format!("the player gave no move for {text}")))
    }
}
