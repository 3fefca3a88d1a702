//! The `P` statements that set up the board.

use std::ops::Range;

use super::notation::{kind_named, side_signed};
use crate::records::replayer::{checked_start, even_setup, even_start};
use crate::rules::{Piece, Position, Setup, Variant};
use kifuset_core::Color;
use kifuset_core::text::is_padding;
use kifuset_core::{GameChoice, ParseError, RejectKind};

#[derive(Default)]
enum Board {
    #[default]
    Unsaid,
    Even,
    /// `ranks` counts the rows so far.
    Rows(Setup),
    Edited(Setup),
}

#[derive(Default)]
pub(super) struct StartReader {
    board: Board,
    /// The side that gets `00AL`.
    takes_rest: Option<Color>,
    first_statement: Option<Range<usize>>,
}

impl StartReader {
    pub fn statement<V: Variant>(
        &mut self,
        text: &str,
        span: Range<usize>,
        choice: GameChoice,
    ) -> Result<(), ParseError> {
        self.first_statement.get_or_insert(span.clone());
        if text == "PI" && matches!(self.board, Board::Unsaid) {
            self.board = Board::Even;
            return Ok(());
        }
        let packed: Vec<u8> = match text.is_ascii() {
            true => text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect(),
            false => text.replace(is_padding, "").into_bytes(),
        };
        let outcome = match (packed.get(1), &packed[2.min(packed.len())..]) {
            (Some(b'I'), list) => self.remove(list, even_setup::<V>(choice)),
            (Some(&digit @ b'1'..=b'9'), cells) => self.row(usize::from(digit - b'0'), cells),
            (Some(&sign @ (b'+' | b'-')), list) => {
                self.place(Color::white_if(sign == b'-'), list, || even_setup::<V>(choice))
            }
            _ => Err("P must be followed by I, a rank, + or -".into()),
        };
        outcome.map_err(|message| ParseError::new(RejectKind::BadPosition, span, message))
    }

    pub fn is_unsaid(&self) -> bool {
        matches!(self.board, Board::Unsaid)
    }

    /// `span` is blamed if no statement set up a board.
    pub fn finish<V: Variant>(
        self,
        turn: Color,
        span: Range<usize>,
        choice: GameChoice,
    ) -> Result<Position<V>, ParseError> {
        let span = self.first_statement.unwrap_or(span);
        let mut setup = match self.board {
            Board::Unsaid | Board::Even if turn == Color::Black => {
                return even_start(choice, span);
            }
            Board::Unsaid | Board::Even => even_setup::<V>(choice),
            Board::Rows(setup) | Board::Edited(setup) => setup,
        };
        setup.turn = turn;
        checked_start(setup, self.takes_rest, choice, span)
    }

    /// `PI82HI22KA`
    fn remove(&mut self, list: &[u8], mut setup: Setup) -> Result<(), String> {
        if !self.is_unsaid() {
            return Err("the board is set up twice".into());
        }
        for item in list.chunks(4) {
            let (file, rank, name) = placement(item)?;
            let removed = setup.cell(file, rank).and_then(Option::take);
            if removed.is_none() || removed.map(Piece::kind) != kind_named(name) {
                return Err(format!("the even position has no {}", String::from_utf8_lossy(item)));
            }
        }
        self.board = Board::Edited(setup);
        Ok(())
    }

    /// `P2*-HI*****-KA*`
    fn row(&mut self, rank: usize, text: &[u8]) -> Result<(), String> {
        let mut cells = arrayvec::ArrayVec::<_, { Setup::MAX_SIDE }>::new();
        // Some writers guard the last space of a row with a full stop.
        let mut rest = text.strip_suffix(b".").unwrap_or(text);
        while !rest.is_empty() {
            let (cell, length) = match *rest {
                [b'*', ..] => (Some(None), 1),
                [sign, first, second, ..] => {
                    let piece = side_signed(sign).zip(kind_named([first, second]));
                    (piece.map(|(color, kind)| Some(Piece::new(color, kind))), 3)
                }
                _ => (None, 0),
            };
            let cell = cell.ok_or_else(|| {
                format!("square {} of the row is not a piece or *", cells.len() + 1)
            })?;
            cells.try_push(cell).map_err(|_| "the row has more than 9 squares")?;
            rest = &rest[length..];
        }
        if self.is_unsaid() {
            self.board = Board::Rows(Setup::empty(0, 0));
        }
        let Board::Rows(setup) = &mut self.board else {
            return Err("the board is set up twice".into());
        };
        if rank != setup.ranks + 1 {
            return Err(format!("P{rank} stands where P{} belongs", setup.ranks + 1));
        }
        setup.push_rank(&cells)
    }

    /// `P+33FU00KI`
    fn place(&mut self, color: Color, list: &[u8], even: impl Fn() -> Setup) -> Result<(), String> {
        if list.is_empty() {
            return Ok(());
        }
        let mut setup = match std::mem::take(&mut self.board) {
            Board::Unsaid => Setup::empty(even().files, even().ranks),
            Board::Even => even(),
            Board::Rows(setup) | Board::Edited(setup) => setup,
        };
        for item in list.chunks(4) {
            let (file, rank, name) = placement(item)?;
            let item = String::from_utf8_lossy(item);
            match (file, rank, kind_named(name), setup.cell(file, rank)) {
                (0, 0, ..) if name == *b"AL" => _ = self.takes_rest.get_or_insert(color),
                (_, _, None, _) => return Err(format!("{item:?} names no piece")),
                (0, 0, Some(kind), _) if kind.can_be_held() => setup.give(color, kind, 1),
                (0, 0, Some(kind), _) => {
                    return Err(format!("a {} cannot be in hand", kind.name()));
                }
                (_, _, Some(kind), Some(cell @ None)) => *cell = Some(Piece::new(color, kind)),
                (_, _, _, Some(_)) => return Err(format!("the square of {item} is taken")),
                (_, _, _, None) => return Err(format!("{item} is off the board")),
            }
        }
        self.board = Board::Edited(setup);
        Ok(())
    }
}

fn placement(item: &[u8]) -> Result<(u8, u8, [u8; 2]), String> {
    match *item {
        [file @ b'0'..=b'9', rank @ b'0'..=b'9', first, second] => {
            Ok((file - b'0', rank - b'0', [first, second]))
        }
        _ => Err(format!(
            "{:?} is not a square and a piece, like 82HI",
            String::from_utf8_lossy(item)
        )),
    }
}
