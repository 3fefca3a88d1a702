//! Parsing and printing SFEN. A FEN is parsed wherever an SFEN is.

use std::fmt::{self, Write};
use std::iter::Peekable;
use std::str::FromStr;

use arrayvec::ArrayVec;
use kifuset_core::Color;
use kifuset_core::text::words;

use super::fen::is_number;
use super::{Kind, Notation, Piece, Setup};

const SFEN_FORM: &str = "an SFEN is a board, b or w, the hands and an optional move number";
const FEN_FORM: &str = "a FEN is a board with its hands in brackets, w or b, and optional counters";

/// An SFEN with correct syntax. Its position need not be playable.
#[derive(Clone, Debug)]
pub(crate) struct Sfen {
    pub setup: Setup,
    pub move_number: Option<u32>,
}

impl Sfen {
    pub fn new(setup: Setup, move_number: u32) -> Self {
        Self { setup, move_number: Some(move_number) }
    }

    /// Parses the position that `words` start with, and leaves the words after it.
    pub fn from_words<'a>(
        words: &mut Peekable<impl Iterator<Item = &'a str>>,
        notation: Notation,
    ) -> Result<Self, String> {
        match notation {
            Notation::Sfen => {
                let [Some(board), Some(turn), Some(hands)] = std::array::from_fn(|_| words.next())
                else {
                    return Err(SFEN_FORM.into());
                };
                Self::from_fields(board, turn, hands, words.next_if(|word| is_number(word)))
            }
            Notation::Fen => {
                let [Some(board), Some(turn)] = std::array::from_fn(|_| words.next()) else {
                    return Err(FEN_FORM.into());
                };
                let fields =
                    std::iter::from_fn(|| words.next_if(|&word| word == "-" || is_number(word)));
                Self::from_fen(board, turn, &fields.take(4).collect::<ArrayVec<_, 4>>())
            }
        }
    }

    /// Parses a text that is one position. It may start with `position`, and then `sfen` or `fen`.
    /// A position that could be in either notation is taken to be in `usual`.
    pub fn parse_as(text: &str, usual: Notation) -> Result<Self, String> {
        let mut words = words(text).peekable();
        words.next_if_eq(&"position");
        let notation = Notation::after_keyword(&mut words, usual);
        let sfen = Self::from_words(&mut words, notation)?;
        match (words.next(), notation) {
            (None, _) => Ok(sfen),
            (Some(_), Notation::Sfen) => Err(SFEN_FORM.into()),
            (Some(_), Notation::Fen) => Err(FEN_FORM.into()),
        }
    }

    fn from_fields(
        board: &str,
        turn: &str,
        hands: &str,
        move_number: Option<&str>,
    ) -> Result<Self, String> {
        let mut setup = parse_board(board)?;
        setup.turn = match turn {
            "b" => Color::Black,
            "w" => Color::White,
            _ => return Err("the side to move must be b or w".into()),
        };
        parse_hands(hands, &mut setup)?;
        let move_number = move_number.map(str::parse).transpose();
        let move_number = move_number.map_err(|_| "the move number is not a number")?;
        Ok(Self { setup, move_number })
    }

    pub(super) fn write_board(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (row, cells) in self.setup.rows().enumerate() {
            if row > 0 {
                f.write_char('/')?;
            }
            // A run is one piece, or all the empty cells between two pieces.
            for run in cells.chunk_by(|left, right| left.is_none() && right.is_none()) {
                match run[0] {
                    Some(piece) => f.write_str(piece.symbol())?,
                    None => f.write_char(char::from(b'0' + run.len() as u8))?,
                }
            }
        }
        Ok(())
    }
}

impl FromStr for Sfen {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse_as(text, Notation::Sfen)
    }
}

fn parse_piece(letter: char) -> Result<Piece, String> {
    let byte = u8::try_from(letter).ok();
    let Some(kind) = byte.and_then(|byte| Kind::from_letter(byte.to_ascii_uppercase())) else {
        return Err(format!("{letter:?} is not a piece"));
    };
    Ok(Piece::new(Color::white_if(letter.is_ascii_lowercase()), kind))
}

pub(super) fn parse_board(text: &str) -> Result<Setup, String> {
    let mut setup = Setup::empty(0, 0);
    for (row, rank_text) in text.split('/').enumerate() {
        if row == Setup::MAX_SIDE {
            return Err("the board has more than 9 ranks".into());
        }
        let rank = char::from(b'a' + row as u8);
        let (cells, width) = parse_rank(rank_text)?;
        if !(1..=Setup::MAX_SIDE).contains(&width) {
            return Err(format!("rank {rank} has {width} squares"));
        }
        if row > 0 && width != setup.files {
            return Err(format!("rank {rank} has {width} squares, but rank a has {}", setup.files));
        }
        setup.board[row * width..][..width].copy_from_slice(&cells[..width]);
        setup.files = width;
        setup.ranks = row + 1;
    }
    Ok(setup)
}

/// Returns the first nine cells of a rank, and its full width, which may be more than nine.
fn parse_rank(text: &str) -> Result<([Option<Piece>; Setup::MAX_SIDE], usize), String> {
    let mut cells = [None; _];
    let mut width = 0;
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        let piece = match letter {
            '1'..='9' => {
                width += letter as usize - '0' as usize;
                continue;
            }
            '+' => {
                let piece = parse_piece(letters.next().ok_or("a rank ends in +")?)?;
                if !piece.kind().can_promote() {
                    return Err(format!("a {} cannot be promoted", piece.kind().name()));
                }
                Piece::new(piece.color(), piece.kind().promoted())
            }
            _ => parse_piece(letter)?,
        };
        if let Some(cell) = cells.get_mut(width) {
            *cell = Some(piece);
        }
        width += 1;
    }
    Ok((cells, width))
}

pub(super) fn parse_hands(text: &str, setup: &mut Setup) -> Result<(), String> {
    let mut rest = if text == "-" { "" } else { text };
    while !rest.is_empty() {
        let digits = rest.find(|c: char| !c.is_ascii_digit()).ok_or("the hands end in a count")?;
        let count = parse_count(&rest[..digits])?;
        let mut letters = rest[digits..].chars();
        let piece = parse_piece(letters.next().unwrap_or_default())?;
        if !piece.kind().can_be_held() {
            return Err("a king cannot be in hand".into());
        }
        setup.add_to_hand(piece.color(), piece.kind(), count);
        rest = letters.as_str();
    }
    Ok(())
}

/// Parses the digits before a piece in hand. Without digits, the count is 1.
fn parse_count(digits: &str) -> Result<u8, String> {
    if digits.is_empty() {
        return Ok(1);
    }
    match digits.parse() {
        Ok(count @ 1..=99) => Ok(count),
        _ => Err("a count in the hands must be from 1 to 99".into()),
    }
}

/// Hands are written in the order `RBGSNLPrbgsnlp`.
impl fmt::Display for Sfen {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let setup = &self.setup;
        self.write_board(f)?;
        f.write_str(if setup.turn == Color::Black { " b " } else { " w " })?;
        if setup.hands == [[0; 8]; 2] {
            f.write_char('-')?;
        }
        for color in Color::BOTH {
            for (kind, count) in setup.hand(color) {
                if count > 1 {
                    write!(f, "{count}")?;
                }
                f.write_str(Piece::new(color, kind).symbol())?;
            }
        }
        write!(f, " {}", self.move_number.unwrap_or(1))
    }
}
