//! [`Playouts`]: the sampler that takes positions from games of random moves.

use std::marker::PhantomData;

use kifuset_core::{
    Event, Labels, LiveGame, Outcome, PLAYOUT_POSITIONS, PackedPosition, PlayedGame, Random,
    Reason, Result, Rows, Sampler, pick_playout_plies,
};
use rand::seq::IndexedRandom;

use crate::rules::{GameHistory, Packed, Position, Variant};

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
        _: u64,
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
        let RandomGame { history, ending } = game;
        let outcome = ending.map(|(outcome, _)| outcome);
        let swappable = ending.is_none_or(|(_, reason)| history.result_survives_swap(reason));
        for ply in pick_playout_plies(history.move_count(), random) {
            let position = &history.positions()[ply];
            let value = Outcome::value(outcome, position.turn());
            let labels = Labels { value, ply: ply as u16, swappable, ..Labels::UNKNOWN };
            Packed::new(position).push_to(rows, labels);
        }
        Ok(Some(PlayedGame {
            hash: history.game_hash(),
            moves: history.move_count(),
            outcome,
            reason: ending.map_or(Reason::Unfinished, |(_, reason)| reason),
            is_handicap: false,
            scoring: None,
            record: if self.save_records { history.record(0, ending) } else { None },
        }))
    }

    fn positions_per_draw(&self) -> usize {
        PLAYOUT_POSITIONS
    }

    fn cost(&self) -> u64 {
        5
    }
}

/// A game that was played from the start position until it ended or was stopped.
pub(super) struct RandomGame<V: Variant> {
    pub history: GameHistory<V>,
    /// The result. `None` if the game was stopped.
    pub ending: Option<(Outcome, Reason)>,
}

pub(super) fn play_random_game<V: Variant>(random: &mut Random) -> RandomGame<V> {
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
    RandomGame { history, ending }
}
