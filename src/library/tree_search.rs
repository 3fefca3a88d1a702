//! [`TreeSearch`]: a network's search, for [`Board`]s.

use std::sync::Arc;

use kifuset_core::{
    Error, GameId, MATE_EVAL, MoveName, Outcome, Result, check_temperature, random_stream,
};

use super::board::Board;
use crate::config::Config;
use crate::dataset::ArrayOptions;
use crate::games;
use crate::load::parse_options;
use crate::model::{Model, ModelOptions, ModelPlayer};

/// The search of self-play, for the boards of one game.
pub struct TreeSearch {
    player: ModelPlayer,
    id: GameId,
    shows_history: bool,
    seed: u64,
}

/// What a [`TreeSearch`] has found for one board.
pub struct Analysis {
    /// `None` if the game is over.
    pub chosen: Option<MoveName>,
    /// In centipawns, for the side to move.
    pub eval: f32,
    /// The improved policy, with the best move first.
    pub policy: Vec<(MoveName, f32)>,
}

impl TreeSearch {
    /// `options` is JSON with the keys of a job. `board` tells the game.
    pub fn new(model: Arc<dyn Model>, board: &Board, options: &str) -> Result<Self> {
        let mut config = Config::default().with_keys(parse_options(options)?)?;
        config.encoding = config.encoding.or(model.description().encoding());
        let temperature = config.temperature.unwrap_or(0.0);
        check_temperature(temperature)?;
        let options = ModelOptions::of_search(&config, &ArrayOptions::new(&config)?)?;
        Ok(Self {
            id: board.id(),
            shows_history: options.model_encoding.shows_history(),
            seed: config.seed.unwrap_or(0),
            player: ModelPlayer::new(model, games::game(board.id())?, options, temperature)?,
        })
    }

    /// Searches all boards together. Board `i` gets the noise of draw number `first_draw + i`.
    pub fn search(&self, boards: &[Board], first_draw: u64) -> Result<Vec<Analysis>> {
        let mut games = Vec::new();
        let mut outcomes = Vec::new();
        for (draw, board) in (first_draw..).zip(boards) {
            if board.id() != self.id {
                return Err(Error::usage("the boards of one search must be of one game and size"));
            }
            board.require_history(self.shows_history)?;
            let outcome = board.outcome().map(|(outcome, _)| outcome);
            outcomes.push(outcome);
            if outcome.is_none() {
                games.push((board.live_game()?, random_stream(self.seed, draw)));
            }
        }
        let mut decisions = self.player.decide(&mut games)?.into_iter();
        let analysis_of = |(board, outcome): (&Board, Option<Outcome>)| {
            let decision = if outcome.is_none() { decisions.next() } else { None };
            let Some(decision) = decision else {
                let eval = MATE_EVAL * Outcome::value(outcome, board.turn());
                return Analysis { chosen: None, eval, policy: Vec::new() };
            };
            let policy = decision.policy.iter();
            Analysis {
                chosen: Some(board.move_name(decision.move_code)),
                eval: decision.eval,
                policy: policy.map(|entry| (board.move_name(entry.code), entry.weight)).collect(),
            }
        };
        Ok(boards.iter().zip(outcomes).map(analysis_of).collect())
    }
}
