//! The start of a KIF game: its 手合割, or its board diagram with the hands and the turn.

use std::fmt::{self, Write};
use std::ops::Range;

use crate::records::handicap::setup_named;
use crate::records::header::SIDE_NAMES;
use crate::records::japanese::{NUMERALS, WIDE_DIGITS, digit, take_kind};
use crate::records::replayer::{checked_start, even_setup, even_start};
use crate::rules::{Minishogi, Piece, Position, Setup, Variant};
use kifuset_core::Color;
use kifuset_core::text::{is_padding, trim};
use kifuset_core::{GameChoice, ParseError, RejectKind};

#[derive(Default)]
pub(super) struct StartReader<'a> {
    handicap: Option<(&'a str, Range<usize>)>,
    hands: [Option<(&'a str, Range<usize>)>; 2],
    board: Option<(Setup, Range<usize>)>,
    turn: Option<Color>,
}

impl<'a> StartReader<'a> {
    /// False if the header is not about the start.
    pub fn header(&mut self, key: &str, value: &'a str, span: Range<usize>) -> bool {
        let entry = || Some((trim(value.split('#').next().unwrap_or_default()), span));
        match key {
            "手合割" => self.handicap = entry(),
            "先手の持駒" | "下手の持駒" => self.hands[0] = entry(),
            "後手の持駒" | "上手の持駒" => self.hands[1] = entry(),
            _ => return false,
        }
        true
    }

    /// False if the line is no part of a diagram.
    pub fn line(&mut self, line: &str, span: Range<usize>) -> Result<bool, ParseError> {
        if let Some(cells) = line.strip_prefix('|') {
            let (board, _) = self.board.get_or_insert_with(|| (Setup::empty(0, 0), span.clone()));
            let added = parse_row(cells).and_then(|cells| board.push_rank(&cells));
            return added
                .map(|()| true)
                .map_err(|why| ParseError::new(RejectKind::BadPosition, span, why));
        }
        match line {
            "先手番" | "下手番" => self.turn = Some(Color::Black),
            "後手番" | "上手番" => self.turn = Some(Color::White),
            _ => return Ok(line.starts_with("+--") || is_ruler(line)),
        }
        Ok(true)
    }

    pub fn has_handicap(&self) -> bool {
        self.handicap.is_some()
    }

    /// `span` is blamed if nothing names the start.
    pub fn finish<V: Variant>(
        self,
        span: Range<usize>,
        choice: GameChoice,
    ) -> Result<Position<V>, ParseError> {
        let (mut setup, span) = match (self.board, self.handicap) {
            (Some(diagram), _) => diagram,
            (None, None | Some(("" | "平手", _)))
                if self.turn.is_none() && self.hands == [None, None] =>
            {
                return even_start(choice, span);
            }
            (None, None | Some(("" | "平手", _))) => (even_setup::<V>(choice), span),
            (None, Some(("5五将棋" | "５五将棋" | "五々将棋", span))) => {
                (Position::<Minishogi>::start().setup(), span)
            }
            (None, Some((name, span))) => match setup_named(name) {
                Some(setup) => (setup, span),
                None => {
                    return Err(ParseError::new(
                        RejectKind::BadPosition,
                        span,
                        "this 手合割 is unknown, and there is no diagram",
                    ));
                }
            },
        };
        setup.turn = self.turn.unwrap_or(setup.turn);
        let mut takes_rest = None;
        for (color, (text, span)) in
            Color::BOTH.into_iter().zip(self.hands).filter_map(|(c, hand)| Some((c, hand?)))
        {
            if text.starts_with("残り") {
                takes_rest = Some(color);
            } else if parse_hand(text, color, &mut setup).is_none() {
                return Err(ParseError::new(
                    RejectKind::BadPosition,
                    span,
                    "this is not a hand, like 飛　歩三 or なし",
                ));
            }
        }
        checked_start(setup, takes_rest, choice, span)
    }
}

fn is_ruler(line: &str) -> bool {
    line.ends_with(['１', '1'])
        && line.chars().all(|letter| digit(letter).is_some() || is_padding(letter))
}

/// `v香 ・ 歩|一`
fn parse_row(text: &str) -> Result<Vec<Option<Piece>>, String> {
    let (mut rest, _) = text.split_once('|').ok_or("the row does not end in |")?;
    let mut cells = Vec::new();
    loop {
        rest = rest.trim_start_matches(|letter| is_padding(letter) || letter == '^');
        if rest.is_empty() {
            return Ok(cells);
        }
        if let Some(after) = rest.strip_prefix(['・', '･', '·']) {
            cells.push(None);
            rest = after;
            continue;
        }
        let color = Color::white_if(rest.starts_with(['v', 'V']));
        rest = &rest[color.index()..];
        let kind = take_kind(&mut rest)
            .ok_or_else(|| format!("square {} of the row is not a piece or ・", cells.len() + 1))?;
        cells.push(Some(Piece::new(color, kind)));
    }
}

fn parse_hand(text: &str, color: Color, setup: &mut Setup) -> Option<()> {
    let mut rest = if text == "なし" { "" } else { text };
    while !rest.is_empty() {
        let kind = take_kind(&mut rest).filter(|kind| kind.can_be_held())?;
        let is_number = |letter| digit(letter).is_some() || matches!(letter, '十' | '0' | '０');
        let (number, after) =
            rest.split_at(rest.find(|letter| !is_number(letter)).unwrap_or(rest.len()));
        let value = |letter| digit(letter).unwrap_or(0);
        let count = match number.chars().collect::<Vec<_>>()[..] {
            [] => 1,
            ['十'] => 10,
            ['十', units] => 10 + value(units),
            [units] => value(units),
            [tens, units] => 10 * value(tens) + value(units),
            _ => return None,
        };
        setup.give(color, kind, count);
        rest = after.trim_start_matches(is_padding);
    }
    Some(())
}

pub(super) fn write(setup: &Setup, out: &mut String) -> fmt::Result {
    write_hand(setup, Color::White, out)?;
    let ruler: String =
        WIDE_DIGITS[..setup.files].iter().rev().flat_map(|&file| [' ', file]).collect();
    let frame = format!("+{}+", "-".repeat(3 * setup.files));
    writeln!(out, " {ruler}\n{frame}")?;
    for (cells, rank) in setup.rows().zip(NUMERALS) {
        out.push('|');
        out.extend(cells.iter().flat_map(|cell| match cell {
            Some(piece) => [[' ', 'v'][piece.color().index()], piece.kind().kanji()],
            None => [' ', '・'],
        }));
        writeln!(out, "|{rank}")?;
    }
    writeln!(out, "{frame}")?;
    write_hand(setup, Color::Black, out)?;
    if setup.turn == Color::White {
        out.push_str("後手番\n");
    }
    Ok(())
}

fn write_hand(setup: &Setup, color: Color, out: &mut String) -> fmt::Result {
    let held = setup.hand(color).map(|(kind, count)| {
        let units =
            usize::from(count % 10).checked_sub(1).filter(|_| count > 1).map(|at| NUMERALS[at]);
        [Some(kind.kanji()), (count >= 10).then_some('十'), units]
            .into_iter()
            .flatten()
            .collect::<String>()
    });
    let held = held.collect::<Vec<_>>().join("\u{3000}");
    writeln!(
        out,
        "{}の持駒：{}",
        SIDE_NAMES[0][color.index()],
        if held.is_empty() { "なし" } else { &held }
    )
}
