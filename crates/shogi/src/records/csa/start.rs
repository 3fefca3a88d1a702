//! Reading the `P` statements, which set up the start position.

use std::ops::Range;

use arrayvec::ArrayVec;
use kifuset_core::text::is_padding;
use kifuset_core::{Color, GameChoice, ParseError, RejectKind};

use super::notation::{kind_of_csa_name, side_of_sign};
use crate::records::start::{checked_start, even_setup, even_start};
use crate::rules::{Piece, Position, Setup, Variant};

const SET_UP_TWICE: &str = "the board is set up twice";
/// The length of a square and a piece, such as `82HI`.
const PLACEMENT_LENGTH: usize = 4;

/// What the statements so far have said about the board.
#[derive(Default)]
enum BoardState {
    #[default]
    Missing,
    /// `PI` has named the even start.
    Even,
    /// `P1`, `P2` and so on are giving the board rank by rank. `Setup::ranks` counts them.
    Ranks(Setup),
    /// Single pieces have been removed or placed.
    Edited(Setup),
}

/// Collects the `P` statements of a record, and makes the start position from them.
#[derive(Default)]
pub(super) struct CsaStartReader {
    board: BoardState,
    /// The side that has `00AL`, which puts all the remaining pieces in its hand.
    takes_rest: Option<Color>,
    first_statement: Option<Range<usize>>,
}

impl CsaStartReader {
    pub fn read_statement<V: Variant>(
        &mut self,
        text: &str,
        span: Range<usize>,
        choice: GameChoice,
    ) -> Result<(), ParseError> {
        self.first_statement.get_or_insert(span.clone());
        if text == "PI" && !self.has_board() {
            self.board = BoardState::Even;
            return Ok(());
        }
        let result = match &without_spaces(text)[..] {
            [_, b'I', list @ ..] => self.remove_pieces(list, even_setup::<V>(choice)),
            [_, digit @ b'1'..=b'9', cells @ ..] => self.add_rank(usize::from(digit - b'0'), cells),
            [_, sign @ (b'+' | b'-'), list @ ..] => {
                self.place_pieces(Color::white_if(*sign == b'-'), list, || even_setup::<V>(choice))
            }
            _ => Err("P must be followed by I, a rank, + or -".into()),
        };
        result.map_err(|why| ParseError::new(RejectKind::BadPosition, span, why))
    }

    pub fn has_board(&self) -> bool {
        !matches!(self.board, BoardState::Missing)
    }

    /// Makes the position. An error points at the first `P` statement, or at `span` if there is
    /// none.
    pub fn finish<V: Variant>(
        self,
        turn: Color,
        span: Range<usize>,
        choice: GameChoice,
    ) -> Result<Position<V>, ParseError> {
        let span = self.first_statement.unwrap_or(span);
        let mut setup = match self.board {
            BoardState::Missing | BoardState::Even => {
                if turn == Color::Black {
                    return even_start(choice, span);
                }
                even_setup::<V>(choice)
            }
            BoardState::Ranks(setup) | BoardState::Edited(setup) => setup,
        };
        setup.turn = turn;
        checked_start(setup, self.takes_rest, choice, span)
    }

    /// Reads the list in `PI82HI22KA`: the pieces to remove from `setup`, the even start.
    fn remove_pieces(&mut self, list: &[u8], mut setup: Setup) -> Result<(), String> {
        if self.has_board() {
            return Err(SET_UP_TWICE.into());
        }
        for item in list.chunks(PLACEMENT_LENGTH) {
            let Placement { file, rank, name } = Placement::parse(item)?;
            let removed = setup.cell(file, rank).and_then(Option::take);
            if removed.is_none_or(|piece| Some(piece.kind()) != kind_of_csa_name(name)) {
                return Err(format!("the even position has no {}", String::from_utf8_lossy(item)));
            }
        }
        self.board = BoardState::Edited(setup);
        Ok(())
    }

    /// Reads the squares in `P2*-HI*****-KA*`, and adds them to the board as its next rank.
    fn add_rank(&mut self, rank: usize, text: &[u8]) -> Result<(), String> {
        let cells = parse_rank(text)?;
        if !self.has_board() {
            self.board = BoardState::Ranks(Setup::empty(0, 0));
        }
        let BoardState::Ranks(setup) = &mut self.board else {
            return Err(SET_UP_TWICE.into());
        };
        if rank != setup.ranks + 1 {
            return Err(format!("P{rank} stands where P{} belongs", setup.ranks + 1));
        }
        setup.push_rank(&cells)
    }

    /// Reads the list in `P+33FU00KI`: pieces to put on the board or, with `00`, in the hand.
    fn place_pieces(
        &mut self,
        color: Color,
        list: &[u8],
        even_setup: impl Fn() -> Setup,
    ) -> Result<(), String> {
        if list.is_empty() {
            return Ok(());
        }
        let mut setup = match std::mem::take(&mut self.board) {
            BoardState::Missing => {
                let even = even_setup();
                Setup::empty(even.files, even.ranks)
            }
            BoardState::Even => even_setup(),
            BoardState::Ranks(setup) | BoardState::Edited(setup) => setup,
        };
        for item in list.chunks(PLACEMENT_LENGTH) {
            if item == b"00AL" {
                self.takes_rest.get_or_insert(color);
            } else {
                place_piece(item, color, &mut setup)?;
            }
        }
        self.board = BoardState::Edited(setup);
        Ok(())
    }
}

fn without_spaces(text: &str) -> Vec<u8> {
    if text.is_ascii() {
        text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect()
    } else {
        text.replace(is_padding, "").into_bytes()
    }
}

/// Parses the squares of a rank. Each is `*` if it is empty, or else a piece such as `-HI`.
#[inline]
fn parse_rank(text: &[u8]) -> Result<ArrayVec<Option<Piece>, { Setup::MAX_SIDE }>, String> {
    let mut cells = ArrayVec::new();
    // Some writers end a rank with a full stop, so that its last space is not trimmed away.
    let mut rest = text.strip_suffix(b".").unwrap_or(text);
    while !rest.is_empty() {
        let cell = if let [b'*', after @ ..] = rest {
            rest = after;
            None
        } else if let [sign, letter_1, letter_2, after @ ..] = rest
            && let Some(color) = side_of_sign(*sign)
            && let Some(kind) = kind_of_csa_name([*letter_1, *letter_2])
        {
            rest = after;
            Some(Piece::new(color, kind))
        } else {
            return Err(format!("square {} of the row is not a piece or *", cells.len() + 1));
        };
        cells.try_push(cell).map_err(|_| "the row has more than 9 squares")?;
    }
    Ok(cells)
}

/// Adds one piece, such as `33FU` or `00KI`, to a setup.
fn place_piece(item: &[u8], color: Color, setup: &mut Setup) -> Result<(), String> {
    let Placement { file, rank, name } = Placement::parse(item)?;
    let item = String::from_utf8_lossy(item);
    let Some(kind) = kind_of_csa_name(name) else {
        return Err(format!("{item:?} names no piece"));
    };
    let is_in_hand = file == 0 && rank == 0;
    if is_in_hand {
        if !kind.can_be_held() {
            return Err(format!("a {} cannot be in hand", kind.name()));
        }
        setup.add_to_hand(color, kind, 1);
        return Ok(());
    }
    let Some(cell) = setup.cell(file, rank) else {
        return Err(format!("{item} is off the board"));
    };
    if cell.is_some() {
        return Err(format!("the square of {item} is taken"));
    }
    *cell = Some(Piece::new(color, kind));
    Ok(())
}

/// A square and the name of a piece, such as `82HI`. Neither has been checked yet.
struct Placement {
    file: u8,
    rank: u8,
    name: [u8; 2],
}

impl Placement {
    fn parse(item: &[u8]) -> Result<Self, String> {
        let [file @ b'0'..=b'9', rank @ b'0'..=b'9', letter_1, letter_2] = *item else {
            let item = String::from_utf8_lossy(item);
            return Err(format!("{item:?} is not a square and a piece, like 82HI"));
        };
        Ok(Self { file: file - b'0', rank: rank - b'0', name: [letter_1, letter_2] })
    }
}
