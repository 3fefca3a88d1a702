//! [`Playouts`]: the sampler that takes positions from games of random moves.

use std::marker::PhantomData;

use kifuset_core::{
    Event, PLAYOUT_POSITIONS, PackedPosition, PlayedGame, Random, Result, Rows, Sampler,
    pick_playout_plies,
};
use rand::seq::IndexedRandom;

use super::finished_game::FinishedGame;
use crate::rules::{GameHistory, Position, Variant};

/// A game is stopped without a result after this many moves.
const MAX_PLAYOUT_MOVES: usize = 2000;

/// A sampler that plays one random game for each draw, and picks some of its positions.
pub(crate) struct Playouts<V> {
    save_records: bool,
    variant: PhantomData<V>,
}

impl<V> Playouts<V> {
    pub fn new(save_records: bool) -> Self {
        Self { save_records, variant: PhantomData }
    }
}

impl<V: Variant> Sampler for Playouts<V> {
    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows,
        _: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>> {
        // A game that is too short to give enough positions is thrown away.
        let game = loop {
            let game = play_random_game::<V>(random);
            if game.history.moves().len() > PLAYOUT_POSITIONS {
                break game;
            }
        };
        for ply in pick_playout_plies(game.history.moves().len(), random) {
            let (position, labels) = game.row(ply);
            position.push_to(rows, labels);
        }
        Ok(Some(game.describe(self.save_records)))
    }

    fn positions_per_draw(&self) -> usize {
        PLAYOUT_POSITIONS
    }

    fn cost(&self) -> u64 {
        5
    }
}

pub(super) fn play_random_game<V: Variant>(random: &mut Random) -> FinishedGame<V> {
    let mut history = GameHistory::new(Position::start());
    let ending = loop {
        let Some(&mv) = history.current().move_list().choose(random) else {
            break history.ending();
        };
        if history.moves().len() == MAX_PLAYOUT_MOVES {
            break None;
        }
        history.play(mv);
        if let Some(ending) = history.repetition() {
            break Some(ending);
        }
    };
    FinishedGame { history, ending }
}
