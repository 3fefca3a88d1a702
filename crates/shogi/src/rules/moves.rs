//! [`Move`]: its 16-bit code and its USI text.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use kifuset_core::{Error, MoveName};

use super::{Flip, Kind, Square, Variant};

// In the code of a move, bits 0 to 6 are the destination. Bits 7 to 13 are the origin, which is a
// square, or the kind of a dropped piece.
const FIELD_MASK: u16 = 0x7f;
const ORIGIN_SHIFT: u32 = 7;
const PROMOTION: u16 = 1 << 14;
const DROP: u16 = 1 << 15;

/// A move or a drop on the board of `V`, legal or not. It is printed as USI, and parsed as USI or UCI.
///
/// ```
/// use kifuset::shogi::{Minishogi, Move, Shogi};
///
/// assert_eq!("8h2b+".parse::<Move<Shogi>>()?.to_string(), "8h2b+");
/// assert!("8h2b+".parse::<Move<Minishogi>>().is_err());
/// # Ok::<(), kifuset::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Move<V>(u16, PhantomData<V>);

/// Where a moving piece comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin<V> {
    Board(Square<V>),
    Hand(Kind),
}

impl<V: Variant> Move<V> {
    /// A move of a piece on the board, over any distance.
    #[inline]
    pub(crate) fn on_board(from: Square<V>, to: Square<V>, promotes: bool) -> Self {
        let squares = ((from.index() << ORIGIN_SHIFT) | to.index()) as u16;
        Self(squares | (u16::from(promotes) * PROMOTION), PhantomData)
    }

    /// A drop. `kind` must be one that a hand can hold.
    #[inline]
    pub(crate) fn drop(kind: Kind, to: Square<V>) -> Self {
        debug_assert!(kind.can_be_held());
        let kind_and_square = ((kind.index() << ORIGIN_SHIFT) | to.index()) as u16;
        Self(kind_and_square | DROP, PhantomData)
    }

    /// The move with this code. The code must be valid, and is not checked.
    #[inline]
    pub(crate) fn from_trusted_code(code: u16) -> Self {
        Self(code, PhantomData)
    }

    /// The move's code, as the `move` array stores it.
    #[inline]
    pub(crate) fn code(self) -> u16 {
        self.0
    }

    /// The move with this code. `None` for an invalid code, and for 0, which stands for no move.
    #[inline]
    pub(crate) fn from_code(code: u16) -> Option<Self> {
        let origin = usize::from((code >> ORIGIN_SHIFT) & FIELD_MASK);
        let to = usize::from(code & FIELD_MASK);
        let origin_is_valid = if code & DROP == 0 {
            origin < V::SQUARES && origin != to
        } else {
            (1..Kind::KING.index()).contains(&origin) && code & PROMOTION == 0
        };
        if origin_is_valid && to < V::SQUARES { Some(Self(code, PhantomData)) } else { None }
    }

    #[inline]
    pub(crate) fn is_drop(self) -> bool {
        self.0 & DROP != 0
    }

    /// The index of the square that the move leaves, or of the kind that it drops.
    #[inline]
    pub(crate) fn origin_index(self) -> usize {
        usize::from((self.0 >> ORIGIN_SHIFT) & FIELD_MASK)
    }

    #[inline]
    pub(crate) fn origin(self) -> Origin<V> {
        let origin = self.origin_index();
        if self.0 & DROP == 0 {
            Origin::Board(Square::new(origin))
        } else {
            Origin::Hand(Kind::from_index(origin).unwrap_or(Kind::PAWN))
        }
    }

    #[inline]
    pub(crate) fn to(self) -> Square<V> {
        Square::new(usize::from(self.0 & FIELD_MASK))
    }

    #[inline]
    pub(crate) fn promotes(self) -> bool {
        self.0 & PROMOTION != 0
    }

    #[inline]
    pub(crate) fn flipped(self, flip: Flip) -> Self {
        let to = self.to().flipped(flip);
        match self.origin() {
            Origin::Board(from) => Self::on_board(from.flipped(flip), to, self.promotes()),
            Origin::Hand(kind) => Self::drop(kind, to),
        }
    }

    /// The move in USI.
    #[inline]
    pub(crate) fn name(self) -> MoveName {
        let mut name = MoveName::new();
        match self.origin() {
            Origin::Board(from) => from.push_name(&mut name),
            Origin::Hand(kind) => {
                name.push_str(kind.symbol());
                name.push('*');
            }
        }
        self.to().push_name(&mut name);
        if self.promotes() {
            name.push('+');
        }
        name
    }

    #[inline]
    pub(crate) fn from_usi(text: &[u8]) -> Option<Self> {
        let square =
            |file: u8, rank: u8| Square::at(file.wrapping_sub(b'0'), rank.wrapping_sub(b'a' - 1));
        match *text {
            [letter, b'*', file, rank] => {
                let kind = Kind::from_letter(letter).filter(|kind| kind.can_be_held())?;
                Some(Self::drop(kind, square(file, rank)?))
            }
            [from_file, from_rank, to_file, to_rank]
            | [from_file, from_rank, to_file, to_rank, b'+'] => {
                let from = square(from_file, from_rank)?;
                let to = square(to_file, to_rank)?;
                let promotes = text.len() == 5;
                Some(Self::on_board(from, to, promotes))
            }
            _ => None,
        }
    }
}

impl<V: Variant> FromStr for Move<V> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::from_usi_or_uci(text.as_bytes())
            .ok_or_else(|| Error::data(format!("{text:?} is not a USI move of {}", V::RULES.name)))
    }
}

impl<V: Variant> fmt::Display for Move<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name())
    }
}

impl<V: Variant> fmt::Debug for Move<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
