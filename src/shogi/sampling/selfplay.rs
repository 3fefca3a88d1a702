//! Whole games by a search, from random openings.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::games::Finished;
use crate::error::{Error, Result};
use crate::game::{Generator, Labels, Note, PlayedGame, Random, Rows, Sampler, SoftMove, Span};
use crate::shogi::endgame::History;
use crate::shogi::{Move, Position, Variant};

/// A game that is still going then has no result.
const MAX_MOVES: usize = 512;
pub(crate) const MOST_OPENING_PLIES: u64 = 200;
const OPENING_ATTEMPTS: usize = 1000;

/// Something that chooses moves.
pub(crate) trait Player<V: Variant>: Generator {
    /// Labels the game's current position, and leaves it without a move only if it fails.
    fn think(
        &self,
        game: &History<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        notes: &mut Vec<Note>,
    ) -> Result<()>;
}

pub(crate) struct Selfplay<P> {
    pub player: P,
    pub opening_plies: Span,
    pub save_records: bool,
}

impl<P: Generator> Generator for Selfplay<P> {
    fn cost(&self) -> u64 {
        self.player.cost()
    }

    fn engine(&self) -> Option<serde_json::Value> {
        self.player.engine()
    }
}

impl<V: Variant, P: Player<V>> Sampler<V> for Selfplay<P> {
    fn positions_per_draw(&self) -> usize {
        2 * V::SQUARES
    }

    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows<V>,
        notes: &mut Vec<Note>,
    ) -> Result<Option<PlayedGame<V>>> {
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
            let (mut labels, before) = (Labels::UNKNOWN, rows.soft.len());
            self.player.think(&history, &mut labels, &mut rows.soft, notes)?;
            let Some(mv) = Move::from_code(labels.move_code) else { break None };
            thoughts.push(Labels { soft_moves: (rows.soft.len() - before) as u16, ..labels });
            history.play(mv);
        };
        let game = Finished { history, ending };
        for (ply, thought) in (plies..).zip(thoughts) {
            let mut sample = game.sample(ply);
            let result = sample.labels;
            sample.labels = Labels { ply: result.ply, ..thought };
            // A proven mate has a value already.
            if thought.value.is_nan() {
                sample.labels.value = result.value;
                sample.labels.swappable &= result.swappable;
            }
            rows.samples.push(sample);
        }
        Ok(Some(game.describe(self.save_records)))
    }
}

/// Random moves that do not mate. `None` if the game ends all the same.
fn random_opening<V: Variant>(plies: usize, random: &mut Random) -> Option<History<V>> {
    let mut history = History::new(Position::<V>::start());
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
