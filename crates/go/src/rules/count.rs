//! The end of a game that kifuset plays or referees, and its count by area.

use std::cmp::Ordering;

use kifuset_core::{Outcome, Reason};

use super::{Board, Size};

/// The nearest of the rules that SGF's `RU` can name: area is counted, and suicide is forbidden.
pub(crate) const AREA_RULES: &str = "Chinese";

/// Whether a game is over after these two moves. It is if both are passes.
#[inline]
pub(crate) fn ends_game(last_moves: [u16; 2], size: Size) -> bool {
    last_moves == [size.move_code(None); 2]
}

/// The count of a final board. Every stone on it counts as alive.
pub(crate) struct AreaCount {
    /// See [`Board::owners`].
    pub owners: Vec<i8>,
    /// Black's area minus White's area and the komi.
    pub lead: f64,
}

impl AreaCount {
    pub fn new(board: &Board, komi: f64) -> Self {
        let owners = board.owners();
        let area_lead: i32 = owners.iter().copied().map(i32::from).sum();
        Self { owners, lead: f64::from(area_lead) - komi }
    }

    pub fn outcome(&self) -> Outcome {
        match self.lead.partial_cmp(&0.0) {
            Some(Ordering::Greater) => Outcome::Black,
            Some(Ordering::Less) => Outcome::White,
            _ => Outcome::Draw,
        }
    }

    pub fn ending(&self) -> (Outcome, Reason) {
        (self.outcome(), Reason::Score)
    }
}
