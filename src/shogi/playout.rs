//! Positions from random legal games.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::endgame::History;
use super::{Packed, Position, Variant};
use crate::game::{Labels, Outcome, PlayedGame, Random, Reason, Sample, Sampler};

/// A few from each of many games are less alike than all positions of a few.
const POSITIONS_PER_GAME: usize = 8;
/// A game that is still going then has no result.
const MAX_MOVES: usize = 2000;

pub(super) struct Playouts;

impl<V: Variant> Sampler<V> for Playouts {
    fn positions_per_draw(&self) -> usize {
        POSITIONS_PER_GAME
    }

    fn draw(&self, random: &mut Random, samples: &mut Vec<Sample<V>>) -> Option<PlayedGame> {
        let (history, game) = loop {
            let (history, game) = play::<V>(random);
            if game.moves > POSITIONS_PER_GAME {
                break (history, game);
            }
        };
        let swappable = history.current().result_survives_swap(game.reason);
        // Every game has the start, and the last position has no move to find.
        let mut wanted = POSITIONS_PER_GAME;
        for ply in 1..game.moves {
            if random.random_range(0..(game.moves - ply) as u32) < wanted as u32 {
                wanted -= 1;
                let position = &history.positions()[ply];
                let value = Outcome::value(game.outcome, position.turn());
                let labels = Labels { value, ply: ply as u16, swappable, ..Labels::UNKNOWN };
                samples.push(Sample { position: Packed::new(position), labels });
            }
        }
        Some(game)
    }
}

fn play<V: Variant>(random: &mut Random) -> (History<V>, PlayedGame) {
    let mut history = History::new(Position::start());
    let mut moves = 0;
    let (outcome, reason) = loop {
        let Some(&mv) = history.current().move_list().choose(random) else {
            break (Some(Outcome::win_for(!history.current().turn())), Reason::Mate);
        };
        if moves == MAX_MOVES {
            break (None, Reason::Unfinished);
        }
        history.play(mv);
        moves += 1;
        if let Some((outcome, reason)) = history.repetition() {
            break (Some(outcome), reason);
        }
    };
    (history, PlayedGame { moves, outcome, reason })
}
