//! Fairy-Stockfish's notation: FEN for a position, and UCI for a square and a move.
//!
//! A FEN is `BOARD[HANDS] SIDE FIELDS`. Its board is that of an SFEN, but its side is the reverse:
//! `w` is the first player, who is Black in shogi.

use std::fmt::{self, Write};
use std::iter::Peekable;

use kifuset_core::Color;

use super::sfen::{parse_board, parse_hands};
use super::{Kind, Move, Origin, Piece, Sfen, Square, Variant};

/// The two ways to write a position on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Sfen,
    Fen,
}

impl Notation {
    /// Takes the keyword `sfen` or `fen` if there is one, and tells the notation of the position
    /// after it. A position that could be in either notation is taken to be in `usual`.
    pub fn after_keyword<'a>(
        words: &mut Peekable<impl Iterator<Item = &'a str> + Clone>,
        usual: Self,
    ) -> Self {
        match words.next_if(|&word| word == "sfen" || word == "fen") {
            Some("fen") => Self::Fen,
            // The form of the position can overrule this keyword, but that of the moves cannot.
            Some(_) => Self::of(words.clone().take(5).take_while(|&word| word != "moves"))
                .unwrap_or(Self::Sfen),
            None => Self::of(words.clone()).unwrap_or(usual),
        }
    }

    /// The notation that a position must have. `None` if it could be either, as `BOARD b - 1` can.
    ///
    /// `words` start at the board, and may go on with moves.
    fn of<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<Self> {
        if words.next()?.contains('[') {
            return Some(Self::Fen);
        }
        let _side = words.next()?;
        let mut fields = [""; 3];
        for (index, word) in words.by_ref().take_while(|&word| word != "moves").enumerate() {
            let Some(field) = fields.get_mut(index) else { break };
            *field = word;
        }
        match fields {
            // An SFEN that has lost its hands, such as `BOARD b 1`, must stay an error.
            ["0", "", _] | [_, "-", _] => Some(Self::Fen),
            [clock, number, _] | ["-", clock, number] if is_number(clock) && is_number(number) => {
                Some(Self::Fen)
            }
            [hands, ..] if hands.contains(|letter: char| letter.is_ascii_alphabetic()) => {
                Some(Self::Sfen)
            }
            _ => Self::of_move(words.next()?),
        }
    }

    /// UCI goes with FEN, and USI with SFEN. `None` for a word that is no move.
    pub fn of_move(word: &str) -> Option<Self> {
        match word.as_bytes() {
            [b'a'..=b'i', b'1'..=b'9', ..] | [_, b'@', ..] => Some(Self::Fen),
            [b'1'..=b'9', ..] | [_, b'*', ..] => Some(Self::Sfen),
            _ => None,
        }
    }
}

pub(super) fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

impl Sfen {
    /// Parses a FEN. `fields` are the dashes and numbers after the side.
    pub(super) fn from_fen(board: &str, turn: &str, fields: &[&str]) -> Result<Self, String> {
        let (board, hands) = match board.split_once('[') {
            Some((board, rest)) => (board, rest.strip_suffix(']').ok_or("the hands lack their ]")?),
            None => (board, "-"),
        };
        let mut setup = parse_board(board)?;
        parse_hands(hands, &mut setup)?;
        setup.turn = match turn {
            "w" => Color::Black,
            "b" => Color::White,
            _ => return Err("the side to move must be w or b".into()),
        };
        let move_number = match fields {
            [.., clock, pairs] if is_number(clock) => move_number_of(clock, pairs, setup.turn),
            _ => None,
        };
        Ok(Self { setup, move_number })
    }

    /// The same position, which prints as a FEN.
    pub fn as_fen(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            let setup = &self.setup;
            self.write_board(f)?;
            f.write_char('[')?;
            for color in Color::BOTH {
                for (kind, count) in setup.hand(color) {
                    f.write_str(&Piece::new(color, kind).symbol().repeat(count.into()))?;
                }
            }
            let number = self.move_number.unwrap_or(1).max(1);
            let turn = if setup.turn == Color::Black { 'w' } else { 'b' };
            let clock = u8::from(number == 2);
            write!(f, "] {turn} - - {clock} {}", number.div_ceil(2))
        })
    }
}

/// The move number of an SFEN counts the moves of both sides, and that of a FEN counts pairs.
/// `clock` is the number of moves since the last capture.
fn move_number_of(clock: &str, pairs: &str, turn: Color) -> Option<u32> {
    let earlier_pairs = pairs.parse::<u32>().ok()?.checked_sub(1)?;
    // In a handicap game, White makes move 1.
    let is_start = earlier_pairs == 0 && clock == "0";
    let is_reply = turn == Color::White && !is_start;
    earlier_pairs.checked_mul(2)?.checked_add(1 + u32::from(is_reply))
}

impl<V: Variant> Square<V> {
    /// The square with this letter and digit. `a1` is at Black's bottom left.
    #[inline]
    pub fn from_uci(letter: u8, digit: u8) -> Option<Self> {
        let file = (V::FILES as u8 + b'a').wrapping_sub(letter);
        let rank = (V::RANKS as u8 + b'1').wrapping_sub(digit);
        Self::at(file, rank)
    }

    pub fn uci_letter(self) -> char {
        char::from(b'a' + self.column() as u8)
    }

    pub fn uci_digit(self) -> char {
        char::from(b'0' + (V::RANKS - self.row()) as u8)
    }

    /// The same square, which prints as in UCI.
    pub fn as_uci(self) -> impl fmt::Display {
        fmt::from_fn(move |f| write!(f, "{}{}", self.uci_letter(), self.uci_digit()))
    }
}

impl<V: Variant> Move<V> {
    /// Parses a move such as `b3b4`, `d2d1+` or `N@e4`.
    pub(crate) fn from_uci(text: &[u8]) -> Option<Self> {
        match *text {
            [piece, b'@', letter, digit] => {
                let kind = Kind::from_letter(piece).filter(|kind| kind.can_be_held())?;
                Some(Self::drop(kind, Square::from_uci(letter, digit)?))
            }
            [from_letter, from_digit, to_letter, to_digit]
            | [from_letter, from_digit, to_letter, to_digit, b'+'] => {
                let from = Square::from_uci(from_letter, from_digit)?;
                let to = Square::from_uci(to_letter, to_digit)?;
                let promotes = text.len() == 5;
                Some(Self::on_board(from, to, promotes))
            }
            _ => None,
        }
    }

    /// No text is a move in both notations.
    #[inline]
    pub(crate) fn from_usi_or_uci(text: &[u8]) -> Option<Self> {
        Self::from_usi(text).or_else(|| Self::from_uci(text))
    }

    /// The same move, which prints as in UCI.
    pub(crate) fn as_uci(self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.origin() {
            Origin::Board(from) => {
                let suffix = if self.promotes() { "+" } else { "" };
                write!(f, "{}{}{suffix}", from.as_uci(), self.to().as_uci())
            }
            Origin::Hand(kind) => write!(f, "{}@{}", kind.symbol(), self.to().as_uci()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_after_the_side_tell_the_notation() {
        let cases = [
            ("5[] w - 1", Some(Notation::Fen)),
            ("5 w 0 1", Some(Notation::Fen)),
            ("5 w 0", Some(Notation::Fen)),
            ("5 w - - 0 1", Some(Notation::Fen)),
            ("5 w - 0 1", Some(Notation::Fen)),
            ("5 w - 1 moves a2a3", Some(Notation::Fen)),
            ("5 w moves P@a3", Some(Notation::Fen)),
            ("5 w - 1 moves 5d5c", Some(Notation::Sfen)),
            ("5 w 2P 1 moves a2a3", Some(Notation::Sfen)),
            ("5 w - 1 moves resign", None),
            ("5 w - 1", None),
            ("5 w 1", None),
        ];
        for (text, notation) in cases {
            assert_eq!(Notation::of(text.split(' ')), notation, "{text}");
        }
    }
}
