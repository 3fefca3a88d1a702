//! Reading the start position of a KIF game: its name, or a diagram with the hands and the turn.

use std::ops::Range;

use kifuset_core::{Color, GameChoice, ParseError, RejectKind};

use super::diagram::{is_file_numbers, parse_hand, parse_rank};
use super::syntax::without_comment;
use crate::records::handicap::{EVEN_GAME, handicap_setup};
use crate::records::header::Header;
use crate::records::sites::lishogi;
use crate::records::start::{checked_start, even_setup, even_start};
use crate::rules::{Gorogoro, Minishogi, Position, Setup, Variant};

/// The key of the header that names the start position.
const START_NAME_KEY: &str = "手合割";
/// The names of the start of minishogi, "5 by 5 shogi".
const MINISHOGI_NAMES: [&str; 3] = ["5五将棋", "５五将棋", "五々将棋"];
const GOROGORO_NAMES: [&str; 2] = ["ゴロゴロ将棋", "ごろごろ将棋"];

/// Collects the lines that describe the start position. Each part is kept with its line's span.
#[derive(Default)]
pub(super) struct KifStartReader<'a> {
    name: Option<(&'a str, Range<usize>)>,
    /// The text of Black's hand and of White's.
    hands: [Option<(&'a str, Range<usize>)>; 2],
    /// The ranks of the diagram so far, with the span of the first one.
    board: Option<(Setup, Range<usize>)>,
    turn: Option<Color>,
}

/// Whether a header with this key describes the start position.
pub(super) fn is_start_key(key: &str) -> bool {
    key == START_NAME_KEY || hand_owner(key).is_some()
}

/// The side whose hand the header with this key gives. 持駒 means "pieces in hand".
fn hand_owner(key: &str) -> Option<Color> {
    match key {
        "先手の持駒" | "下手の持駒" => Some(Color::Black),
        "後手の持駒" | "上手の持駒" => Some(Color::White),
        _ => None,
    }
}

impl<'a> KifStartReader<'a> {
    /// Reads a header field. Returns false if it is not about the start position.
    pub fn read_field(
        &mut self,
        key: &str,
        value: &'a str,
        span: Range<usize>,
    ) -> Result<bool, ParseError> {
        if key == START_NAME_KEY {
            if self.name.is_some() {
                let why = "this is a second 手合割; a line #KIF version=2.0 separates games";
                return Err(ParseError::syntax(span, why));
            }
            self.name = Some((without_comment(value), span));
            return Ok(true);
        }
        let Some(color) = hand_owner(key) else { return Ok(false) };
        self.hands[color.index()] = Some((without_comment(value), span));
        Ok(true)
    }

    /// Reads a line of a diagram. Returns false if the line is not a part of one.
    pub fn read_diagram_line(
        &mut self,
        line: &str,
        span: Range<usize>,
    ) -> Result<bool, ParseError> {
        if let Some(rank) = line.strip_prefix('|') {
            let (board, _) = self.board.get_or_insert_with(|| (Setup::empty(0, 0), span.clone()));
            parse_rank(rank)
                .and_then(|cells| board.push_rank(&cells))
                .map_err(|why| ParseError::new(RejectKind::BadPosition, span, why))?;
            return Ok(true);
        }
        // The name of a side with 番 after it gives the side to move.
        match line {
            "先手番" | "下手番" => self.turn = Some(Color::Black),
            "後手番" | "上手番" => self.turn = Some(Color::White),
            _ => return Ok(line.starts_with("+--") || is_file_numbers(line)),
        }
        Ok(true)
    }

    /// Makes the position. A diagram counts for more than a name.
    ///
    /// An error about the even start points at `span`.
    pub fn finish<V: Variant>(
        self,
        header: &Header,
        span: Range<usize>,
        choice: GameChoice,
    ) -> Result<Position<V>, ParseError> {
        let is_even = |name: &str| name.is_empty() || name == EVEN_GAME.kif;
        let (mut setup, span) = if let Some(diagram) = self.board {
            diagram
        } else if let Some((name, name_span)) = self.name
            && !is_even(name)
        {
            (named_setup(name, header, name_span.clone())?, name_span)
        } else if self.turn.is_none() && self.hands == [None, None] {
            return even_start(choice, span);
        } else {
            (even_setup::<V>(choice), span)
        };
        if let Some(turn) = self.turn {
            setup.turn = turn;
        }

        let mut takes_rest = None;
        for (color, hand) in Color::BOTH.into_iter().zip(self.hands) {
            let Some((text, hand_span)) = hand else { continue };
            // 残り means "the rest". Mating problems give the defender all the other pieces.
            if text.starts_with("残り") {
                takes_rest = Some(color);
            } else if parse_hand(text, color, &mut setup).is_none() {
                let why = "this is not a hand, like 飛　歩三 or なし";
                return Err(ParseError::new(RejectKind::BadPosition, hand_span, why));
            }
        }
        checked_start(setup, takes_rest, choice, span)
    }
}

/// The start of a small variant, or of a handicap game.
fn named_setup(name: &str, header: &Header, span: Range<usize>) -> Result<Setup, ParseError> {
    if MINISHOGI_NAMES.contains(&name) {
        return Ok(Position::<Minishogi>::start().setup());
    }
    if GOROGORO_NAMES.contains(&name) {
        return Ok(Position::<Gorogoro>::start().setup());
    }
    let from_lishogi = lishogi::wrote(header);
    if from_lishogi && let Some(variant) = lishogi::other_variant(name) {
        return Err(ParseError::passed_over(variant));
    }
    let why = "this 手合割 is unknown, and there is no diagram";
    let setup = lishogi::handicap_setup(name, from_lishogi).or_else(|| handicap_setup(name));
    setup.ok_or_else(|| ParseError::new(RejectKind::BadPosition, span, why))
}
