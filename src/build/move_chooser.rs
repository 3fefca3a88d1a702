//! [`MoveChooser`]: a labeller that lasts, for `scripts/match.py`.

use kifuset_core::{Error, GameId, GameName, Result};

use super::options::{BuildOptions, JobKind};
use super::pipeline::Pipeline;
use crate::config::Config;

/// Chooses moves as the players of self-play do. An engine keeps running between the calls.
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

    /// The move after `POSITION [moves ...]`. It is an error if the labeller gives none.
    pub fn choose(&self, text: &str) -> Result<String, Error> {
        let Self(pipeline) = self;
        let referee = pipeline.game.referee();
        let (mut line, moves) = referee.parse_start(text).map_err(Error::data)?;
        for name in moves {
            let code = referee.parse_move(name).map_err(Error::data)?;
            referee.play(&mut line, code).map_err(Error::data)?;
        }
        let mut events = Vec::new();
        let labeller = pipeline.labeller()?.ok_or_else(|| Error::usage("there is no player"))?;
        let code = labeller.move_after(line.view(), &mut events)?;
        pipeline.check_events(&events.into_iter().map(|event| (0, event)).collect::<Vec<_>>())?;
        let chosen = pipeline.game.move_text(line.last().position, code);
        chosen.ok_or_else(|| Error::data(format!("the player gave no move for {text}")))
    }
}
