//! Games that kifuset plays, and the simplest source of them: random moves.

use std::fmt::Write;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::error::Result;
use crate::game::{
    Generator, Labels, Note, Outcome, PlayedGame, Random, Reason, Rows, Sample, Sampler,
};
use crate::shogi::endgame::History;
use crate::shogi::{Packed, Position, Variant};

/// A few from each of many games are less alike than all positions of a few.
const POSITIONS_PER_GAME: usize = 8;
/// A game that is still going then has no result.
const MAX_MOVES: usize = 2000;

/// A game from the start that is over, or was given up.
pub(super) struct Finished<V: Variant> {
    pub history: History<V>,
    pub ending: Option<(Outcome, Reason)>,
}

impl<V: Variant> Finished<V> {
    /// The position after `ply` moves, with the game's result.
    pub fn sample(&self, ply: usize) -> Sample<V> {
        let (position, last) = (&self.history.positions()[ply], self.history.current());
        let labels = Labels {
            value: Outcome::value(self.ending.map(|ending| ending.0), position.turn()),
            ply: ply as u16,
            swappable: self.ending.is_none_or(|(_, reason)| last.result_survives_swap(reason)),
            ..Labels::UNKNOWN
        };
        Sample { position: Packed::new(position), labels }
    }

    pub fn describe(&self, with_record: bool) -> PlayedGame<V> {
        PlayedGame {
            start: Packed::new(V::start()),
            moves: self.history.moves().iter().map(|mv| mv.code()).collect(),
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

pub(crate) struct Playouts {
    pub save_records: bool,
}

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
        let game = loop {
            let game = play::<V>(random);
            if game.history.moves().len() > POSITIONS_PER_GAME {
                break game;
            }
        };
        // Every game has the start, and the last position has no move to find.
        let (mut wanted, moves) = (POSITIONS_PER_GAME, game.history.moves().len());
        for ply in 1..moves {
            if random.random_range(0..(moves - ply) as u32) < wanted as u32 {
                wanted -= 1;
                rows.samples.push(game.sample(ply));
            }
        }
        Ok(Some(game.describe(self.save_records)))
    }
}

fn play<V: Variant>(random: &mut Random) -> Finished<V> {
    let mut history = History::new(Position::start());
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
