//! [`Selfplay`]: the sampler that lets a search play whole games from random openings.

use kifuset_core::{
    Error, Event, IntRange, Labeller, Labels, PackedPosition, PlayedGame, Random, Result, Rows,
    Sampler, SoftMove,
};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::finished_game::FinishedGame;
use crate::rules::{GameHistory, Move, Position, Variant};

/// A game is stopped without a result after this many moves.
const MAX_SELFPLAY_MOVES: usize = 512;
pub(crate) const MAX_OPENING_PLIES: u64 = 200;
const OPENING_ATTEMPTS: usize = 1000;

/// A labeller that can also play a game: the built-in search or an engine.
pub(crate) trait Player<V: Variant>: Labeller {
    /// Labels the game's current position. The labels have no move only if the player failed.
    fn choose_move(
        &self,
        game: &GameHistory<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        events: &mut Vec<Event>,
    ) -> Result<()>;
}

/// A sampler that plays one game for each draw, and keeps all its positions after the opening.
pub(crate) struct Selfplay<V> {
    pub player: Box<dyn Player<V>>,
    pub opening_plies: IntRange,
    pub save_records: bool,
}

impl<V: Variant> Sampler for Selfplay<V> {
    fn cost(&self) -> u64 {
        self.player.cost()
    }

    fn engine(&self) -> Option<serde_json::Value> {
        self.player.engine()
    }

    fn positions_per_draw(&self) -> usize {
        2 * V::SQUARES
    }

    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows,
        events: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>> {
        let plies = random.random_range(self.opening_plies.low..=self.opening_plies.high) as usize;
        let mut history = random_opening::<V>(plies, random)?;
        let mut player_labels = Vec::new();
        let ending = loop {
            let ending = history.ending();
            if ending.is_some() || history.moves().len() == MAX_SELFPLAY_MOVES {
                break ending;
            }
            let mut labels = Labels::UNKNOWN;
            let mut soft = Vec::new();
            self.player.choose_move(&history, &mut labels, &mut soft, events)?;
            let Some(mv) = Move::from_code(labels.move_code) else { break None };
            player_labels.push((labels, soft));
            history.play(mv);
        };
        let game = FinishedGame { history, ending };
        for (ply, (mut labels, soft)) in (plies..).zip(player_labels) {
            let (position, from_game) = game.row(ply);
            labels.ply = from_game.ply;
            // The value of a proven mate is kept. Other rows get the game's result.
            if labels.value.is_nan() {
                labels.value = from_game.value;
                labels.swappable &= from_game.swappable;
            }
            rows.push(position.bytes(), labels, &soft);
        }
        Ok(Some(game.describe(self.save_records)))
    }
}

/// Plays `plies` random moves after which the game is not over.
fn random_opening<V: Variant>(plies: usize, random: &mut Random) -> Result<GameHistory<V>> {
    for _ in 0..OPENING_ATTEMPTS {
        if let Some(history) = try_random_opening(plies, random) {
            return Ok(history);
        }
    }
    Err(Error::usage(format!("no random game lasted {plies} moves; lower --opening-plies")))
}

/// Plays random moves that do not mate. `None` if the game still ends.
fn try_random_opening<V: Variant>(plies: usize, random: &mut Random) -> Option<GameHistory<V>> {
    let mut history = GameHistory::new(Position::<V>::start());
    for _ in 0..plies {
        let mut moves = history.current().move_list();
        moves.shuffle(random);
        let allows_a_reply = |&mv: &Move<V>| history.current().after(mv).count_moves() > 0;
        let mv = moves.iter().copied().find(allows_a_reply)?;
        history.play(mv);
        if history.ending().is_some() {
            return None;
        }
    }
    Some(history)
}
