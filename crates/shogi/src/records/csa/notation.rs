//! CSA's names for pieces and moves.

use std::fmt;

use crate::rules::{Flip, Kind, Move, Origin, Position, Square, Variant};
use kifuset_core::{Color, Symmetry};

/// By [`Kind::index`], from 1.
const NAMES: [&str; 14] =
    ["FU", "KY", "KE", "GI", "KA", "HI", "KI", "OU", "TO", "NY", "NK", "NG", "UM", "RY"];

pub(super) const SIGNS: [char; 2] = ['+', '-'];

pub(crate) fn name_of(kind: Kind) -> &'static str {
    NAMES[kind.index() - 1]
}

const fn name_slot(name: [u8; 2]) -> usize {
    (name[0] as usize % 32) << 5 | (name[1] as usize % 32)
}

/// A table, because a `match` on the name would mispredict on most moves.
static KINDS: [Option<Kind>; 1024] = {
    let (mut kinds, mut index) = ([None; 1024], 0);
    while index < NAMES.len() {
        let name = NAMES[index].as_bytes();
        kinds[name_slot([name[0], name[1]])] = Kind::from_index(index + 1);
        index += 1;
    }
    kinds
};

#[inline]
pub(crate) fn kind_named(name: [u8; 2]) -> Option<Kind> {
    KINDS[name_slot(name)].filter(|_| name[0].is_ascii_uppercase() && name[1].is_ascii_uppercase())
}

#[inline]
pub(super) fn side_signed(sign: u8) -> Option<Color> {
    matches!(sign, b'+' | b'-').then(|| Color::white_if(sign == b'-'))
}

/// `+7776FU`, not yet held against a position.
#[derive(Clone, Copy)]
pub(crate) struct CsaMove<V> {
    pub side: Color,
    pub from: Option<Square<V>>,
    pub to: Square<V>,
    /// The piece after the move.
    pub kind: Kind,
}

impl<V: Variant> CsaMove<V> {
    pub const LENGTH: usize = 7;

    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let &[sign, a, b, c, d, first, second] = text else { return None };
        let square =
            |file: u8, rank: u8| Square::at(file.wrapping_sub(b'0'), rank.wrapping_sub(b'0'));
        let from = if [a, b] == *b"00" { None } else { Some(square(a, b)?) };
        Some(Self {
            side: side_signed(sign)?,
            from,
            to: square(c, d)?,
            kind: kind_named([first, second])?,
        })
    }

    /// `None` if there is no piece to move.
    pub fn of(mv: Move<V>, position: &Position<V>) -> Option<Self> {
        let from = match mv.origin() {
            Origin::Board(from) => Some(from),
            Origin::Hand(_) => None,
        };
        let kind = position
            .moving_kind(mv)
            .map(|kind| if mv.promotes() { kind.promoted() } else { kind })?;
        Some(Self { side: position.turn(), from, to: mv.to(), kind })
    }

    pub fn flipped(self, flip: Flip) -> Self {
        let (from, to) = (self.from.map(|from| from.flipped(flip)), self.to.flipped(flip));
        Self { side: self.side.swapped_if(flip.swaps_colors()), from, to, ..self }
    }

    /// The move, legal or not, if the piece named is the one that is there.
    #[inline(always)]
    pub fn resolve(self, position: &Position<V>) -> Result<Move<V>, String> {
        let Some(from) = self.from else {
            return match self.kind.can_be_held() {
                true => Ok(Move::drop(self.kind, self.to)),
                false => Err(format!("a {} cannot be dropped", self.kind.name())),
            };
        };
        let found = position.piece_on(from).map_or(self.kind, |piece| piece.kind());
        match (found == self.kind) | (found.promoted() == self.kind) {
            true => Ok(Move::step(from, self.to, found != self.kind)),
            false => Err(format!(
                "the piece on {from} is a {}, not a {}",
                found.name(),
                self.kind.name()
            )),
        }
    }
}

impl<V: Variant> fmt::Display for CsaMove<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let number = |square: Square<V>| 10 * square.file() + square.rank();
        write!(
            f,
            "{}{:02}{}{}",
            SIGNS[self.side.index()],
            self.from.map_or(0, number),
            number(self.to),
            name_of(self.kind)
        )
    }
}
