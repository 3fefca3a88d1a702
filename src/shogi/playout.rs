//! Positions from random legal games.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::endgame::History;
use super::{Packed, Position, Variant};
use crate::error::Result;
use crate::game::{
    Generator, Labels, Note, Outcome, PlayedGame, Random, Reason, Rows, Sample, Sampler,
};

/// A few from each of many games are less alike than all positions of a few.
const POSITIONS_PER_GAME: usize = 8;
/// A game that is still going then has no result.
const MAX_MOVES: usize = 2000;

pub(super) struct Playouts;

impl Generator for Playouts {
    fn cost(&self) -> u64 {
        5
    }
}

impl<V: Variant> Sampler<V> for Playouts {
    fn positions_per_draw(&self) -> usize {
        POSITIONS_PER_GAME
    }

    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows<V>,
        _: &mut Vec<Note>,
    ) -> Result<Option<PlayedGame<V>>> {
        let (history, game) = loop {
            let (history, game) = play::<V>(random);
            if game.moves.len() > POSITIONS_PER_GAME {
                break (history, game);
            }
        };
        let swappable = history.current().result_survives_swap(game.reason);
        // Every game has the start, and the last position has no move to find.
        let mut wanted = POSITIONS_PER_GAME;
        for ply in 1..game.moves.len() {
            if random.random_range(0..(game.moves.len() - ply) as u32) < wanted as u32 {
                wanted -= 1;
                let position = &history.positions()[ply];
                let value = Outcome::value(game.outcome, position.turn());
                let labels = Labels { value, ply: ply as u16, swappable, ..Labels::UNKNOWN };
                rows.samples.push(Sample { position: Packed::new(position), labels });
            }
        }
        Ok(Some(game))
    }
}

fn play<V: Variant>(random: &mut Random) -> (History<V>, PlayedGame<V>) {
    let mut history = History::new(Position::start());
    let mut moves = Vec::new();
    let (outcome, reason) = loop {
        let Some(&mv) = history.current().move_list().choose(random) else {
            break (Some(Outcome::win_for(!history.current().turn())), Reason::Mate);
        };
        if moves.len() == MAX_MOVES {
            break (None, Reason::Unfinished);
        }
        history.play(mv);
        moves.push(mv.code());
        if let Some((outcome, reason)) = history.repetition() {
            break (Some(outcome), reason);
        }
    };
    (
        history,
        PlayedGame { start: Packed::new(&Position::start()), record: None, moves, outcome, reason },
    )
}
