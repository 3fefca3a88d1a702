//! SFEN in and out.

use std::fmt::{self, Write};
use std::str::FromStr;

use super::{Kind, Piece, Rules, Setup};
use kifuset_core::{Color, GameName};

/// A well-formed SFEN, playable or not.
#[derive(Clone, Debug)]
pub(crate) struct Sfen {
    pub setup: Setup,
    pub move_number: Option<u32>,
}

impl Sfen {
    pub fn new(setup: Setup, move_number: u32) -> Self {
        Self { setup, move_number: Some(move_number) }
    }

    /// An SFEN as a user types it, or `startpos` for the start of `game` or of shogi.
    pub fn from_argument(text: &str, game: Option<GameName>) -> Result<Self, String> {
        let is_start = matches!(text.trim(), "startpos" | "position startpos");
        let start = Rules::of(game.unwrap_or(GameName::Shogi)).filter(|_| is_start);
        start.map_or(text, |rules| rules.start).parse().map_err(|why| format!("bad SFEN: {why}"))
    }

    pub fn from_fields(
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
        Ok(Self { setup, move_number: move_number.map_err(|_| "the move number is not a number")? })
    }
}

/// The text may start with `sfen` or `position sfen`.
impl FromStr for Sfen {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words = text.split_whitespace().peekable();
        words.next_if_eq(&"position");
        words.next_if_eq(&"sfen");
        match std::array::from_fn(|_| words.next()) {
            [Some(board), Some(turn), Some(hands), move_number, None] => {
                Self::from_fields(board, turn, hands, move_number)
            }
            _ => Err("an SFEN is a board, b or w, the hands and an optional move number".into()),
        }
    }
}

fn parse_piece(letter: char) -> Result<Piece, String> {
    u8::try_from(letter)
        .ok()
        .and_then(|byte| Kind::from_letter(byte.to_ascii_uppercase()))
        .map(|kind| Piece::new(Color::white_if(letter.is_ascii_lowercase()), kind))
        .ok_or_else(|| format!("{letter:?} is not a piece"))
}

fn parse_board(text: &str) -> Result<Setup, String> {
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
        (setup.files, setup.ranks) = (width, row + 1);
    }
    Ok(setup)
}

/// The first nine cells, and the width that the text adds up to.
fn parse_rank(text: &str) -> Result<([Option<Piece>; Setup::MAX_SIDE], usize), String> {
    let (mut cells, mut width) = ([None; _], 0);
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

fn parse_hands(text: &str, setup: &mut Setup) -> Result<(), String> {
    let mut rest = if text == "-" { "" } else { text };
    while !rest.is_empty() {
        let at = rest.find(|c: char| !c.is_ascii_digit()).ok_or("the hands end in a count")?;
        let count = match rest[..at].parse() {
            _ if at == 0 => 1,
            Ok(count @ 1..=99) => count,
            _ => return Err("a count in the hands must be from 1 to 99".into()),
        };
        let mut letters = rest[at..].chars();
        let piece = parse_piece(letters.next().unwrap_or_default())?;
        if !piece.kind().can_be_held() {
            return Err("a king cannot be in hand".into());
        }
        setup.give(piece.color(), piece.kind(), count);
        rest = letters.as_str();
    }
    Ok(())
}

/// Hands are written in the order `RBGSNLPrbgsnlp`.
impl fmt::Display for Sfen {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let setup = &self.setup;
        for (row, cells) in setup.rows().enumerate() {
            if row > 0 {
                f.write_char('/')?;
            }
            for run in cells.chunk_by(|left, right| left.is_none() && right.is_none()) {
                match run[0] {
                    Some(piece) => f.write_str(piece.symbol())?,
                    None => f.write_char(char::from(b'0' + run.len() as u8))?,
                }
            }
        }
        f.write_str([" b ", " w "][setup.turn.index()])?;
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
