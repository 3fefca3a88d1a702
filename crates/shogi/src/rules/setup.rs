//! [`Setup`]: a position that has not been checked against any rules.

use kifuset_core::{Color, Symmetry};

use super::variant_rules::MAX_SQUARES;
use super::{Flip, Kind, Piece, Rules};

/// The number of pieces in a hand, by [`Kind::slot`].
pub(crate) type Hand = [u8; 8];

/// A position as a file gives it, on any board up to 9x9.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setup {
    pub files: usize,
    pub ranks: usize,
    /// The cells in row-major order. Only the first `files * ranks` are used.
    pub board: [Option<Piece>; MAX_SQUARES],
    pub hands: [Hand; 2],
    pub turn: Color,
}

impl Setup {
    /// The largest number of files or ranks.
    pub const MAX_SIDE: usize = 9;

    pub fn empty(files: usize, ranks: usize) -> Self {
        Self { files, ranks, board: [None; _], hands: [[0; _]; _], turn: Color::Black }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Option<Piece>]> {
        self.board[..self.files * self.ranks].chunks(self.files)
    }

    /// The cell on a file and rank, both counted from 1.
    pub fn cell(&mut self, file: u8, rank: u8) -> Option<&mut Option<Piece>> {
        let file = usize::from(file);
        let rank = usize::from(rank);
        if (1..=self.files).contains(&file) && (1..=self.ranks).contains(&rank) {
            Some(&mut self.board[(rank - 1) * self.files + self.files - file])
        } else {
            None
        }
    }

    /// Adds pieces to a hand. A count that overflows stays at 255, which no variant allows.
    pub fn add_to_hand(&mut self, color: Color, kind: Kind, count: u8) {
        let held = &mut self.hands[color.index()][kind.slot()];
        *held = held.saturating_add(count);
    }

    /// The kinds that `color` holds, with their counts, in SFEN order.
    pub fn hand(&self, color: Color) -> impl Iterator<Item = (Kind, u8)> {
        let hand = self.hands[color.index()];
        Kind::IN_HAND
            .into_iter()
            .map(move |kind| (kind, hand[kind.slot()]))
            .filter(|&(_, count)| count > 0)
    }

    /// The number of pieces on the board and in both hands, by [`Kind::slot`].
    pub fn material(&self) -> [usize; 8] {
        let mut counts = std::array::from_fn(|slot| {
            usize::from(self.hands[0][slot]) + usize::from(self.hands[1][slot])
        });
        for piece in self.board.iter().flatten() {
            counts[piece.kind().slot()] += 1;
        }
        counts
    }

    /// Adds every missing piece of the set, except kings, to the hand of `color`.
    pub fn give_rest(&mut self, color: Color, rules: &Rules) {
        let material = self.material();
        for kind in Kind::IN_HAND {
            let rest = usize::from(rules.copies(kind)).saturating_sub(material[kind.slot()]);
            self.add_to_hand(color, kind, rest as u8);
        }
    }

    pub fn has_board_of(&self, rules: &Rules) -> bool {
        self.files == rules.files && self.ranks == rules.ranks
    }

    pub fn flipped(&self, flip: Flip) -> Self {
        let swap = flip.swaps_colors();
        let mut flipped = Self { turn: self.turn.swapped_if(swap), ..self.clone() };
        for index in 0..self.files * self.ranks {
            let to = flip.index(index, self.files, self.ranks);
            flipped.board[to] = self.board[index].map(|piece| piece.swapped_if(swap));
        }
        if swap {
            flipped.hands.reverse();
        }
        flipped
    }
}
