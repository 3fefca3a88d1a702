//! Moves in standard algebraic notation (SAN), such as `Gbxc5`, `Pc5=G+` and `P@b4`.
//!
//! A letter names a way of moving: `G` is a gold or any piece that was promoted to move like one,
//! `H` a horse and `D` a dragon. A `+` at the end is a check, and never a promotion.

use std::fmt::{self, Write};

use crate::rules::{Bits, Kind, Move, MovePattern, Origin, Position, Square, Variant};

/// The letter of each pattern, in the order of [`MovePattern::ALL`].
const LETTERS: &[u8; MovePattern::COUNT] = b"PLNSBRGKHD";

fn pattern_of(letter: u8) -> Option<MovePattern> {
    Some(MovePattern::ALL[LETTERS.iter().position(|&known| known == letter)?])
}

fn letter_of(kind: Kind) -> char {
    LETTERS[kind.pattern() as usize].into()
}

/// A move as its text gives it. It has not been checked against a position yet.
pub(super) enum SanMove<V> {
    Drop(Move<V>),
    OnBoard {
        pattern: MovePattern,
        /// The letter and the digit of the origin, if they are named.
        from: (Option<char>, Option<char>),
        to: Square<V>,
        promotes: bool,
    },
}

/// Why a [`SanMove`] stands for no move in a position.
pub(super) enum SanError {
    NoPiece,
    SeveralPieces,
}

impl<V: Variant> SanMove<V> {
    /// Parses a move that has no `+` or `#` at its end.
    pub fn parse(text: &[u8]) -> Option<Self> {
        if text.get(1) == Some(&b'@') {
            return Move::from_uci(text).map(Self::Drop);
        }
        let (text, promotion) = match text {
            [text @ .., b'=', letter] => (text, Some(*letter)),
            _ => (text, None),
        };
        let [piece, middle @ .., letter, digit] = text else { return None };
        if let Some(promoted) = promotion {
            let kind = Kind::from_letter(*piece).filter(|kind| kind.can_promote())?;
            if letter_of(kind.promoted()) != char::from(promoted) {
                return None;
            }
        }
        let from = match *middle.strip_suffix(b"x").unwrap_or(middle) {
            [] => (None, None),
            [letter @ b'a'..=b'i'] => (Some(letter.into()), None),
            [digit @ b'1'..=b'9'] => (None, Some(digit.into())),
            [letter @ b'a'..=b'i', digit @ b'1'..=b'9'] => {
                (Some(letter.into()), Some(digit.into()))
            }
            _ => return None,
        };
        let to = Square::from_uci(*letter, *digit)?;
        Some(Self::OnBoard {
            pattern: pattern_of(*piece)?,
            from,
            to,
            promotes: promotion.is_some(),
        })
    }

    /// Finds the move that is meant in a position. That move may still be illegal.
    pub fn resolve(self, position: &Position<V>) -> Result<Move<V>, SanError> {
        let (pattern, (letter, digit), to, promotes) = match self {
            Self::Drop(mv) => return Ok(mv),
            Self::OnBoard { pattern, from, to, promotes } => (pattern, from, to, promotes),
        };
        let is_named = |from: &Square<V>| {
            letter.is_none_or(|letter| letter == from.uci_letter())
                && digit.is_none_or(|digit| digit == from.uci_digit())
        };
        let moves = || {
            let sources = sources(position, pattern, to).filter(is_named);
            sources.map(|from| Move::on_board(from, to, promotes))
        };
        let mut all = moves();
        let first = all.next().ok_or(SanError::NoPiece)?;
        if all.next().is_none() {
            return Ok(first);
        }
        let mut legal = moves().filter(|&mv| position.is_legal(mv));
        match (legal.next(), legal.next()) {
            (Some(_), Some(_)) => Err(SanError::SeveralPieces),
            (found, _) => Ok(found.unwrap_or(first)),
        }
    }
}

/// The squares of the mover's pieces with this pattern that attack `to`.
fn sources<V: Variant>(
    position: &Position<V>,
    pattern: MovePattern,
    to: Square<V>,
) -> impl Iterator<Item = Square<V>> {
    let attackers = position.attackers(to, position.turn(), position.occupied());
    (attackers & position.of_pattern(pattern)).indices().map(Square::new)
}

/// Writes a legal move of a piece of this kind.
pub(super) fn write_san<V: Variant>(
    position: &Position<V>,
    mv: Move<V>,
    kind: Kind,
    out: &mut String,
) -> fmt::Result {
    let properties = position.properties(mv);
    out.push(letter_of(kind));
    match mv.origin() {
        Origin::Hand(_) => out.push('@'),
        Origin::Board(from) => push_origin(position, mv, kind, from, out),
    }
    if properties.captured.is_some() {
        out.push('x');
    }
    write!(out, "{}", mv.to().as_uci())?;
    if mv.promotes() {
        write!(out, "={}", letter_of(kind.promoted()))?;
    }
    if properties.check {
        out.push(if properties.mate { '#' } else { '+' });
    }
    Ok(())
}

/// Appends as much of the origin as tells the move from the other legal moves that look like it.
fn push_origin<V: Variant>(
    position: &Position<V>,
    mv: Move<V>,
    kind: Kind,
    from: Square<V>,
    out: &mut String,
) {
    let is_rival = |other: &Square<V>| {
        *other != from && position.is_legal(Move::on_board(*other, mv.to(), mv.promotes()))
    };
    let rivals: Vec<_> = sources(position, kind.pattern(), mv.to()).filter(is_rival).collect();
    let shares_column = rivals.iter().any(|rival| rival.column() == from.column());
    let shares_row = rivals.iter().any(|rival| rival.row() == from.row());
    if !rivals.is_empty() && (!shares_column || shares_row) {
        out.push(from.uci_letter());
    }
    if shares_column {
        out.push(from.uci_digit());
    }
}
