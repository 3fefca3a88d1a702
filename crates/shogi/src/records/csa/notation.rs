//! CSA's notation for sides, pieces and moves.

use kifuset_core::{Color, Symmetry};

use crate::records::digits::push_digit;
use crate::rules::{Flip, Kind, Move, Origin, Position, Square, Variant};

/// The name of each kind of piece, in the order of [`Kind::index`], which counts from 1.
const PIECE_NAMES: [&str; 14] =
    ["FU", "KY", "KE", "GI", "KA", "HI", "KI", "OU", "TO", "NY", "NK", "NG", "UM", "RY"];

/// The signs of Black and White.
pub(super) const SIDE_SIGNS: [char; 2] = ['+', '-'];

pub(crate) fn csa_name(kind: Kind) -> &'static str {
    PIECE_NAMES[kind.index() - 1]
}

/// The index of a name in [`KIND_BY_NAME`]. The low five bits of a capital tell which one it is.
const fn name_index(name: [u8; 2]) -> usize {
    (name[0] as usize % 32) | ((name[1] as usize % 32) << 5)
}

/// The index of the kind for each name, or 0. A `match` would mispredict on most moves.
static KIND_BY_NAME: [u8; 32 * 32] = {
    let mut kinds = [0; 32 * 32];
    let mut index = 0;
    while index < PIECE_NAMES.len() {
        let name = PIECE_NAMES[index].as_bytes();
        kinds[name_index([name[0], name[1]])] = index as u8 + 1;
        index += 1;
    }
    kinds
};

/// The index of the kind with this name, or 0. Only the low five bits of each letter are looked at.
#[inline(always)]
pub(super) fn kind_index_of_capitals(name: [u8; 2]) -> u8 {
    KIND_BY_NAME[name_index(name)]
}

#[inline]
pub(crate) fn kind_of_csa_name(name: [u8; 2]) -> Option<Kind> {
    let kind = Kind::from_index(kind_index_of_capitals(name).into());
    if name[0].is_ascii_uppercase() && name[1].is_ascii_uppercase() { kind } else { None }
}

#[inline]
pub(super) fn side_of_sign(sign: u8) -> Option<Color> {
    if matches!(sign, b'+' | b'-') { Some(Color::white_if(sign == b'-')) } else { None }
}

/// A move as its text gives it, such as `+7776FU`. It has not been checked against a position yet.
#[derive(Clone, Copy)]
pub(crate) struct CsaMove<V> {
    pub side: Color,
    /// The origin. `None` for a drop, whose origin is written `00`.
    pub from: Option<Square<V>>,
    pub to: Square<V>,
    /// The kind of the piece after the move.
    pub kind: Kind,
}

impl<V: Variant> CsaMove<V> {
    /// The length of a move's text.
    pub const LENGTH: usize = 7;

    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let &[sign, from_file, from_rank, to_file, to_rank, letter_1, letter_2] = text else {
            return None;
        };
        // A byte that is not a digit gives a number that is off the board.
        let square =
            |file: u8, rank: u8| Square::at(file.wrapping_sub(b'0'), rank.wrapping_sub(b'0'));
        let is_drop = [from_file, from_rank] == *b"00";
        let from = if is_drop { None } else { Some(square(from_file, from_rank)?) };
        Some(Self {
            side: side_of_sign(sign)?,
            from,
            to: square(to_file, to_rank)?,
            kind: kind_of_csa_name([letter_1, letter_2])?,
        })
    }

    /// The notation for a move in a position. `None` if there is no piece to move.
    pub fn of(mv: Move<V>, position: &Position<V>) -> Option<Self> {
        let from = match mv.origin() {
            Origin::Board(from) => Some(from),
            Origin::Hand(_) => None,
        };
        let moving_kind = position.moving_kind(mv)?;
        let kind = if mv.promotes() { moving_kind.promoted() } else { moving_kind };
        Some(Self { side: position.turn(), from, to: mv.to(), kind })
    }

    pub fn flipped(self, flip: Flip) -> Self {
        Self {
            side: self.side.swapped_if(flip.swaps_colors()),
            from: self.from.map(|from| from.flipped(flip)),
            to: self.to.flipped(flip),
            kind: self.kind,
        }
    }

    /// Finds the move that is meant in a position. That move may still be illegal.
    ///
    /// It is an error if the text names a piece that cannot be the one that moves.
    #[inline(always)]
    pub fn resolve(self, position: &Position<V>) -> Result<Move<V>, String> {
        let Some(from) = self.from else {
            if !self.kind.can_be_held() {
                return Err(format!("a {} cannot be dropped", self.kind.name()));
            }
            return Ok(Move::drop(self.kind, self.to));
        };
        // An empty origin passes here. The rules refuse that move later.
        let found = position.piece_on(from).map_or(self.kind, |piece| piece.kind());
        // `|` is used for `||` so that no branch depends on whether the move promotes.
        let is_right_piece = (found == self.kind) | (found.promoted() == self.kind);
        if !is_right_piece {
            let named = self.kind.name();
            return Err(format!("the piece on {from} is a {}, not a {named}", found.name()));
        }
        let promotes = found != self.kind;
        Ok(Move::on_board(from, self.to, promotes))
    }

    /// Appends the move's text, such as `+7776FU`.
    pub fn push_to(self, out: &mut String) {
        out.push(SIDE_SIGNS[self.side.index()]);
        for square in [self.from, Some(self.to)] {
            push_digit(square.map_or(0, |square| square.file()), out);
            push_digit(square.map_or(0, |square| square.rank()), out);
        }
        out.push_str(csa_name(self.kind));
    }
}
