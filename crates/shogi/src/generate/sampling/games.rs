//! Games that kifuset plays, and the simplest source of them: random moves.

use std::fmt::Write;
use std::marker::PhantomData;

use rand::seq::IndexedRandom;

use crate::rules::GameHistory;
use crate::rules::{Packed, Position, Variant};
use kifuset_core::Result;
use kifuset_core::{
    Event, Labels, Outcome, PLAYOUT_POSITIONS, PackedPosition, PlayedGame, Random, Reason, Rows,
    Sampler, packed, pick_playout_plies,
};

/// A game that is still going then has no result.
const MAX_MOVES: usize = 2000;

/// A game from the start that is over, or was given up.
pub(super) struct Finished<V: Variant> {
    pub history: GameHistory<V>,
    pub ending: Option<(Outcome, Reason)>,
}

impl<V: Variant> Finished<V> {
    /// The position after `ply` moves, with the game's result.
    pub fn row(&self, ply: usize) -> (Packed<V>, Labels) {
        let (position, last) = (&self.history.positions()[ply], self.history.current());
        let labels = Labels {
            value: Outcome::value(self.ending.map(|ending| ending.0), position.turn()),
            ply: ply as u16,
            swappable: self.ending.is_none_or(|(_, reason)| last.result_survives_swap(reason)),
            ..Labels::UNKNOWN
        };
        (Packed::new(position), labels)
    }

    pub fn describe(&self, with_record: bool) -> PlayedGame {
        let moves = self.history.moves();
        PlayedGame {
            hash: packed::game_hash(&Packed::new(V::start()), moves.iter().map(|mv| mv.code())),
            moves: moves.len(),
            outcome: self.ending.map(|ending| ending.0),
            reason: self.ending.map_or(Reason::Unfinished, |ending| ending.1),
            record: with_record.then(|| self.record()),
        }
    }

    fn record(&self) -> String {
        let word = match self.ending {
            None => "break",
            Some((_, Reason::Mate)) => "resign",
            Some((_, Reason::Declaration)) => "win",
            Some((outcome, _)) => match outcome.winner() {
                None => "rep_draw",
                Some(winner) if winner == self.history.current().turn() => "rep_win",
                Some(_) => "rep_lose",
            },
        };
        let mut line = self.history.usi();
        _ = write!(line, " {word}");
        line
    }
}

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
        let game = loop {
            let game = play::<V>(random);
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

pub(super) fn play<V: Variant>(random: &mut Random) -> Finished<V> {
    let mut history = GameHistory::new(Position::start());
    let ending = loop {
        let Some(&mv) = history.current().move_list().choose(random) else {
            break history.ending();
        };
        if history.moves().len() == MAX_MOVES {
            break None;
        }
        history.play(mv);
        if let Some(ending) = history.repetition() {
            break Some(ending);
        }
    };
    Finished { history, ending }
}
