//! Whole games by a search, from random openings.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::games::Finished;
use crate::rules::GameHistory;
use crate::rules::{Move, Position, Variant};
use kifuset_core::{Error, Result};
use kifuset_core::{
    Event, IntRange, Labeller, Labels, PackedPosition, PlayedGame, Random, Rows, Sampler, SoftMove,
};

/// A game that is still going then has no result.
const MAX_MOVES: usize = 512;
pub(crate) const MOST_OPENING_PLIES: u64 = 200;
const OPENING_ATTEMPTS: usize = 1000;

/// Something that chooses moves.
pub(crate) trait Player<V: Variant>: Labeller {
    /// Labels the game's current position, and leaves it without a move only if it fails.
    fn think(
        &self,
        game: &GameHistory<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        events: &mut Vec<Event>,
    ) -> Result<()>;
}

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
        let opening = (0..OPENING_ATTEMPTS).find_map(|_| random_opening::<V>(plies, random));
        let mut history = opening.ok_or_else(|| {
            Error::usage(format!("no random game lasted {plies} moves; lower --opening-plies"))
        })?;
        let mut thoughts = Vec::new();
        let ending = loop {
            let ending = history.ending();
            if ending.is_some() || history.moves().len() == MAX_MOVES {
                break ending;
            }
            let mut labels = Labels::UNKNOWN;
            let mut soft = Vec::new();
            self.player.think(&history, &mut labels, &mut soft, events)?;
            let Some(mv) = Move::from_code(labels.move_code) else { break None };
            thoughts.push((labels, soft));
            history.play(mv);
        };
        let game = Finished { history, ending };
        for (ply, (mut labels, soft)) in (plies..).zip(thoughts) {
            let (position, from_game) = game.row(ply);
            labels.ply = from_game.ply;
            // A proven mate has a value already.
            if labels.value.is_nan() {
                labels.value = from_game.value;
                labels.swappable &= from_game.swappable;
            }
            rows.push(position.bytes(), labels, &soft);
        }
        Ok(Some(game.describe(self.save_records)))
    }
}

/// Random moves that do not mate. `None` if the game ends all the same.
fn random_opening<V: Variant>(plies: usize, random: &mut Random) -> Option<GameHistory<V>> {
    let mut history = GameHistory::new(Position::<V>::start());
    for _ in 0..plies {
        let mut moves = history.current().move_list();
        moves.shuffle(random);
        history.play(*moves.iter().find(|&&mv| history.current().after(mv).count_moves() > 0)?);
        if history.ending().is_some() {
            return None;
        }
    }
    Some(history)
}
