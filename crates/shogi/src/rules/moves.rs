//! Moves, their 16-bit code and their USI text.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use super::{Flip, Kind, Square, Variant};
use kifuset_core::Error;

const PROMOTION: u16 = 1 << 14;
const DROP: u16 = 1 << 15;

/// A move or a drop on the board of `V`, legal or not. It reads and prints as USI.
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
    #[inline]
    pub(crate) fn step(from: Square<V>, to: Square<V>, promotes: bool) -> Self {
        Self(
            (from.index() << 7 | to.index()) as u16 | (u16::from(promotes) * PROMOTION),
            PhantomData,
        )
    }

    /// `kind` must be one that a hand can hold.
    #[inline]
    pub(crate) fn drop(kind: Kind, to: Square<V>) -> Self {
        debug_assert!(kind.can_be_held());
        Self((kind.index() << 7 | to.index()) as u16 | DROP, PhantomData)
    }

    #[inline]
    pub(crate) fn from_trusted_code(code: u16) -> Self {
        Self(code, PhantomData)
    }

    /// The entry of the `move` array.
    #[inline]
    pub(crate) fn code(self) -> u16 {
        self.0
    }

    /// `None` for 0, which stands for no move, and for codes that no move has.
    #[inline]
    pub(crate) fn from_code(code: u16) -> Option<Self> {
        let (from, to) = (usize::from(code >> 7 & 0x7f), usize::from(code & 0x7f));
        let origin_exists = match code & DROP {
            0 => from < V::SQUARES && from != to,
            _ => (1..Kind::KING.index()).contains(&from) && code & PROMOTION == 0,
        };
        (origin_exists && to < V::SQUARES).then_some(Self(code, PhantomData))
    }

    #[inline]
    pub(crate) fn origin(self) -> Origin<V> {
        let from = usize::from(self.0 >> 7 & 0x7f);
        match self.0 & DROP {
            0 => Origin::Board(Square::new(from)),
            _ => Origin::Hand(Kind::from_index(from).unwrap_or(Kind::PAWN)),
        }
    }

    #[inline]
    pub(crate) fn to(self) -> Square<V> {
        Square::new(usize::from(self.0 & 0x7f))
    }

    #[inline]
    pub(crate) fn promotes(self) -> bool {
        self.0 & PROMOTION != 0
    }

    #[inline]
    pub(crate) fn flipped(self, flip: Flip) -> Self {
        let to = self.to().flipped(flip);
        match self.origin() {
            Origin::Board(from) => Self::step(from.flipped(flip), to, self.promotes()),
            Origin::Hand(kind) => Self::drop(kind, to),
        }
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
            [a, b, c, d] | [a, b, c, d, b'+'] => {
                Some(Self::step(square(a, b)?, square(c, d)?, text.len() == 5))
            }
            _ => None,
        }
    }
}

impl<V: Variant> FromStr for Move<V> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::from_usi(text.as_bytes())
            .ok_or_else(|| Error::data(format!("{text:?} is not a USI move of {}", V::RULES.name)))
    }
}

impl<V: Variant> fmt::Display for Move<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.origin() {
            Origin::Board(from) => {
                write!(f, "{from}{}{}", self.to(), if self.promotes() { "+" } else { "" })
            }
            Origin::Hand(kind) => write!(f, "{}*{}", kind.symbol(), self.to()),
        }
    }
}

impl<V: Variant> fmt::Debug for Move<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
