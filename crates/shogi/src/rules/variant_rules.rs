//! [`Rules`]: the data in which the variants differ.

use kifuset_core::GameName;

use super::Kind;

/// The number of squares on the largest board.
pub(crate) const MAX_SQUARES: usize = 81;

/// The board, the pieces and the special rules of one variant.
#[derive(Debug)]
pub struct Rules {
    pub name: GameName,
    pub files: usize,
    pub ranks: usize,
    /// The number of ranks in the promotion zone.
    pub zone: usize,
    /// The number of pieces of both sides together, in the order K P L N S B R G of [`Kind::slot`].
    pub set: [u8; 8],
    /// The start position as SFEN.
    pub start: &'static str,
    /// Whether a repetition is a loss for Black. If not, it is a draw.
    pub repetition_loses_for_black: bool,
    /// Whether an entered king can win by the 27-point rule.
    pub has_declaration: bool,
}

impl Rules {
    /// The number of pieces of this kind in the set.
    pub const fn copies(&self, kind: Kind) -> u8 {
        self.set[kind.slot()]
    }

    /// Whether the set has a lance, a bishop or a rook.
    pub const fn has_sliders(&self) -> bool {
        self.copies(Kind::LANCE) + self.copies(Kind::BISHOP) + self.copies(Kind::ROOK) > 0
    }

    /// The number of pieces in the set, kings included.
    pub const fn pieces(&self) -> usize {
        let mut total = 0;
        let mut slot = 0;
        while slot < self.set.len() {
            total += self.set[slot] as usize;
            slot += 1;
        }
        total
    }

    /// Whether `other` has the same board and at least the same pieces.
    pub fn is_part_of(&self, other: &Self) -> bool {
        self.files == other.files
            && self.ranks == other.ranks
            && self.set.iter().zip(other.set).all(|(&ours, theirs)| ours <= theirs)
    }

    /// The kinds of this variant that a hand can hold.
    pub fn hand_kinds(&self) -> impl Iterator<Item = Kind> {
        Kind::IN_HAND.into_iter().filter(|&kind| self.copies(kind) > 0)
    }
}
