//! KIF's board diagram, in which `v` marks White's pieces and `・` an empty square.
//!
//! ```text
//! 後手の持駒：なし
//!   ５ ４ ３ ２ １
//! +---------------+
//! |v飛v角v銀v金v玉|一
//! | ・ ・ ・ ・ ・|二
//! ...
//! +---------------+
//! 先手の持駒：歩二
//! 後手番
//! ```

use std::fmt::{self, Write};

use kifuset_core::Color;
use kifuset_core::text::is_padding;

use crate::records::header::EVEN_SIDE_NAMES;
use crate::records::japanese::{KANJI_DIGITS, WIDE_DIGITS, digit_value, take_kind};
use crate::rules::{Kind, Piece, Setup};

/// The text of an empty hand, which means "none".
const EMPTY_HAND: &str = "なし";
/// The kanji for ten. Twelve is 十二.
const TEN: char = '十';

/// Whether a line is the numbers of the files, which stand above the board.
pub(super) fn is_file_numbers(line: &str) -> bool {
    line.ends_with(['１', '1'])
        && line.chars().all(|letter| digit_value(letter).is_some() || is_padding(letter))
}

/// Parses a rank after its first `|`, such as `v香 ・ 歩|一`.
pub(super) fn parse_rank(text: &str) -> Result<Vec<Option<Piece>>, String> {
    let (mut rest, _) = text.split_once('|').ok_or("the row does not end in |")?;
    let mut cells = Vec::new();
    loop {
        // A `^` may mark a piece of Black.
        rest = rest.trim_start_matches(|letter| is_padding(letter) || letter == '^');
        if rest.is_empty() {
            return Ok(cells);
        }
        if let Some(after) = rest.strip_prefix(['・', '･', '·']) {
            cells.push(None);
            rest = after;
            continue;
        }
        let is_white = rest.starts_with(['v', 'V']);
        if is_white {
            rest = &rest[1..];
        }
        let Some(kind) = take_kind(&mut rest) else {
            return Err(format!("square {} of the row is not a piece or ・", cells.len() + 1));
        };
        cells.push(Some(Piece::new(Color::white_if(is_white), kind)));
    }
}

/// Parses a hand such as `飛　歩三`, and gives its pieces to `color`. `None` if it is not a hand.
pub(super) fn parse_hand(text: &str, color: Color, setup: &mut Setup) -> Option<()> {
    if text == EMPTY_HAND {
        return Some(());
    }
    let is_digit = |letter| digit_value(letter).is_some() || matches!(letter, TEN | '0' | '０');
    let mut rest = text;
    while !rest.is_empty() {
        let kind = take_kind(&mut rest).filter(|kind| kind.can_be_held())?;
        let count_length = rest.find(|letter| !is_digit(letter)).unwrap_or(rest.len());
        let (count, after) = rest.split_at(count_length);
        setup.add_to_hand(color, kind, parse_count(count)?);
        rest = after.trim_start_matches(is_padding);
    }
    Some(())
}

/// Parses the number after a piece in a hand, such as `三`, `十二` or `12`. No number means one.
fn parse_count(text: &str) -> Option<u8> {
    let value = |letter| digit_value(letter).unwrap_or(0);
    let letters: Vec<char> = text.chars().collect();
    match letters[..] {
        [] => Some(1),
        [TEN] => Some(10),
        [TEN, units] => Some(10 + value(units)),
        [units] => Some(value(units)),
        [tens, units] => Some(10 * value(tens) + value(units)),
        _ => None,
    }
}

/// Writes the whole diagram, with the hands and the side to move.
pub(super) fn write_diagram(setup: &Setup, out: &mut String) -> fmt::Result {
    write_hand(setup, Color::White, out)?;
    out.push(' ');
    for file in WIDE_DIGITS[..setup.files].iter().rev() {
        write!(out, " {file}")?;
    }
    let frame = format!("+{}+", "-".repeat(3 * setup.files));
    writeln!(out, "\n{frame}")?;
    for (cells, rank) in setup.rows().zip(KANJI_DIGITS) {
        out.push('|');
        for cell in cells {
            if let Some(piece) = cell {
                out.push(if piece.color() == Color::White { 'v' } else { ' ' });
                out.push(piece.kind().kanji());
            } else {
                out.push_str(" ・");
            }
        }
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
    let held: Vec<String> = setup.hand(color).map(|(kind, count)| held_text(kind, count)).collect();
    let text = if held.is_empty() { EMPTY_HAND.to_owned() } else { held.join("\u{3000}") };
    writeln!(out, "{}の持駒：{text}", EVEN_SIDE_NAMES[color.index()])
}

/// The text for the pieces of one kind in a hand, such as `歩十二`. A single piece has no number.
fn held_text(kind: Kind, count: u8) -> String {
    let mut text = String::from(kind.kanji());
    if count >= 10 {
        text.push(TEN);
    }
    let units = usize::from(count % 10);
    if count > 1 && units > 0 {
        text.push(KANJI_DIGITS[units - 1]);
    }
    text
}
