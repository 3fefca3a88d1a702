//! [`FinishedGame`]: a game that a sampler has played, and its rows and record.

use std::fmt::Write;

use kifuset_core::{Labels, Outcome, PlayedGame, Reason, packed};

use crate::rules::{GameHistory, Packed, Variant};

/// A game that was played from the start position until it ended or was stopped.
pub(super) struct FinishedGame<V: Variant> {
    pub history: GameHistory<V>,
    /// The result. `None` if the game was stopped.
    pub ending: Option<(Outcome, Reason)>,
}

impl<V: Variant> FinishedGame<V> {
    /// The position after `ply` moves, labelled with the game's result.
    pub fn row(&self, ply: usize) -> (Packed<V>, Labels) {
        let position = &self.history.positions()[ply];
        let last = self.history.current();
        let labels = Labels {
            value: Outcome::value(self.outcome(), position.turn()),
            ply: ply as u16,
            swappable: self.ending.is_none_or(|(_, reason)| last.result_survives_swap(reason)),
            ..Labels::UNKNOWN
        };
        (Packed::new(position), labels)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.ending.map(|(outcome, _)| outcome)
    }

    /// The facts about the game that the pipeline keeps.
    pub fn describe(&self, with_record: bool) -> PlayedGame {
        let moves = self.history.moves();
        PlayedGame {
            hash: packed::game_hash(&Packed::new(V::start()), moves.iter().map(|mv| mv.code())),
            moves: moves.len(),
            outcome: self.outcome(),
            reason: self.ending.map_or(Reason::Unfinished, |(_, reason)| reason),
            record: if with_record { Some(self.record()) } else { None },
        }
    }

    /// The game as a USI line, with a last word that tells how it ended.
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
