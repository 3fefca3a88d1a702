//! Writing KIF and KI2.

use std::fmt::{self, Write};

use kifuset_core::{Color, Format, Reason};

use super::diagram::write_diagram;
use super::endings::{end_word, result_text};
use super::syntax::has_open_bracket;
use crate::records::digits::{push_digit, push_number};
use crate::records::ending::Ending;
use crate::records::handicap::start_names;
use crate::records::header::{
    EVEN_SIDE_NAMES, HANDICAP_SIDE_NAMES, PLAYER_KEYS, japanese_key, one_line,
};
use crate::records::japanese::{
    KANJI_DIGITS, RelativeLetters, RelativeWords, SIDE_MARKS, WIDE_DIGITS, push_kind,
};
use crate::records::record::{Comment, CommentStyle, ShogiRecord};
use crate::records::sites::lishogi;
use crate::records::walk::{LineStart, RecordWalker, Step, StepTime};
use crate::rules::{Kind, Move, Origin, Variant};

const KI2_MOVES_PER_ROW: usize = 6;
// The number of columns to which a move is padded with spaces.
const KI2_MOVE_WIDTH: usize = 12;
const KIF_MOVE_WIDTH: usize = 13;

/// A line that starts with one of these words has a meaning of its own, so no header key may.
const RESERVED_PREFIXES: [&str; 7] =
    ["まで", "変化", "手合割", "手数--", "手数＝", "手数=", "盤面"];

/// Writes a record with all its variations. `format` is KIF or KI2.
pub(crate) fn write<V: Variant>(
    record: &ShogiRecord<V>,
    format: Format,
    out: &mut String,
) -> fmt::Result {
    // A name that would be read back as another position is not written.
    let is_misread = |name| lishogi::has_own_handicap(name) && lishogi::wrote(&record.header);
    let start_names = start_names(&record.start).filter(|names| !is_misread(names.kif));
    let is_handicap = start_names.is_some() && record.start.turn() == Color::White;
    let sides = if is_handicap { HANDICAP_SIDE_NAMES } else { EVEN_SIDE_NAMES };

    for (key, value) in record.header.fields().filter(|(key, _)| !PLAYER_KEYS.contains(key)) {
        let value = if key == "note" { value.replace('\n', r"\n") } else { value.into() };
        writeln!(out, "{}：{}", safe_key(japanese_key(key, sides)), one_line(&value))?;
    }
    match start_names {
        Some(names) => writeln!(out, "手合割：{}", names.kif)?,
        None => write_diagram(&record.start.setup(), out)?,
    }
    for (key, side) in PLAYER_KEYS.into_iter().zip(sides) {
        if let Some(player) = record.header.get(key) {
            writeln!(out, "{side}：{}", one_line(player))?;
        }
    }

    let is_kif = format == Format::Kif;
    if is_kif {
        out.push_str("手数----指手---------消費時間--");
    }
    out.push('\n');
    let mut writer = KifWriter { walker: RecordWalker::new(record), is_kif, sides, out };
    writer.write_line(LineStart::MAIN)
}

/// Changes a header key so that a reader takes it for a key.
/// A key that looks like a move, a comment or a part of the start position gets a `_` before it.
fn safe_key(key: &str) -> String {
    let mut key = one_line(key).replace([':', '：'], "_");
    if has_open_bracket(&key) {
        key.push(')');
    }
    let is_safe = key.starts_with(char::is_alphabetic)
        && !RESERVED_PREFIXES.iter().any(|word| key.starts_with(word))
        && !key.ends_with("の持駒");
    if is_safe || key.starts_with('_') { key } else { format!("_{key}") }
}

/// Writes the moves of a record.
struct KifWriter<'r, V: Variant> {
    walker: RecordWalker<'r, V>,
    /// False for KI2.
    is_kif: bool,
    /// The names of Black and White.
    sides: [&'static str; 2],
    out: &'r mut String,
}

impl<V: Variant> KifWriter<'_, V> {
    /// Writes a line of moves, and then its variations.
    ///
    /// The variations of later moves come first, because a reader relies on that to find each
    /// parent.
    fn write_line(&mut self, start: LineStart) -> fmt::Result {
        let line = self.walker.line(start);
        write_comments(line.comments_after(0), self.out)?;
        let mut variations_by_ply = Vec::new();
        let mut moves_in_row = 0;
        for step in self.walker.steps(start) {
            if let Some((mv, kind)) = step.mv {
                if self.is_kif {
                    push_numbered(&step, |out| push_kif_move(&step, mv, kind, out), self.out);
                } else {
                    push_to_ki2_row(&step, &ki2_move(&step, mv, kind), &mut moves_in_row, self.out);
                }
                write_comments(step.comments, self.out)?;
            } else if let Some(ending) = &line.ending {
                write_ending(&step, ending, self.is_kif, self.sides, self.out)?;
            } else {
                write_comments(step.comments, self.out)?;
            }
            if !step.variations.is_empty() {
                variations_by_ply.push((step.ply, step.variations));
            }
        }
        for (ply, variations) in variations_by_ply.into_iter().rev() {
            for variation in variations {
                writeln!(self.out, "\n変化：{}手", ply + 1)?;
                self.write_line(variation)?;
            }
        }
        Ok(())
    }
}

/// Writes an ending with its comments, which follow the first text line that states it.
fn write_ending<V: Variant>(
    step: &Step<V>,
    ending: &Ending,
    is_kif: bool,
    sides: [&str; 2],
    out: &mut String,
) -> fmt::Result {
    let mover = step.position.turn();
    let result_line = format!("まで{}手で{}\n", step.ply, result_text(ending, mover, sides));
    // KIF gives the ending a number as if it were a move, unless there is no word for it.
    if is_kif && ending.reason != Reason::Unstated {
        push_numbered(step, |out| out.push_str(end_word(ending, mover)), out);
        write_comments(step.comments, out)?;
        out.push_str(&result_line);
    } else {
        out.push_str(&result_line);
        write_comments(step.comments, out)?;
    }
    Ok(())
}

fn write_comments(comments: &[Comment], out: &mut String) -> fmt::Result {
    for comment in comments {
        let prefix = if comment.style == CommentStyle::Bookmark { '&' } else { '*' };
        writeln!(out, "{prefix}{}", comment.text)?;
    }
    Ok(())
}

/// Appends a KIF line: the number, the text, the times, and a `+` if a variation replaces the step.
fn push_numbered<V: Variant>(step: &Step<V>, push_text: impl Fn(&mut String), out: &mut String) {
    push_number(step.ply as u64 + 1, 4, ' ', out);
    out.push(' ');
    let text_start = out.len();
    push_text(out);
    if let Some(time) = step.time {
        let gap = KIF_MOVE_WIDTH.saturating_sub(display_width(&out[text_start..])).max(1);
        out.extend(std::iter::repeat_n(' ', gap));
        push_time(time, out);
    }
    if !step.variations.is_empty() {
        out.push('+');
    }
    out.push('\n');
}

/// Appends the time of a move and the player's total, such as `( 0:07/00:01:30)`.
fn push_time(StepTime { seconds, total_seconds: total }: StepTime, out: &mut String) {
    out.push('(');
    push_number(seconds / 60, 2, ' ', out);
    out.push(':');
    push_number(seconds % 60, 2, '0', out);
    out.push('/');
    push_number(total / 3600, 2, '0', out);
    out.push(':');
    push_number(total / 60 % 60, 2, '0', out);
    out.push(':');
    push_number(total % 60, 2, '0', out);
    out.push(')');
}

/// Appends the `text` of a KI2 move. The row ends when it is full, or when no move follows
/// directly.
fn push_to_ki2_row<V: Variant>(
    step: &Step<V>,
    text: &str,
    moves_in_row: &mut usize,
    out: &mut String,
) {
    out.push_str(text);
    *moves_in_row += 1;
    if *moves_in_row == KI2_MOVES_PER_ROW || step.is_last_move || !step.comments.is_empty() {
        out.push('\n');
        *moves_in_row = 0;
    } else {
        out.push_str(&" ".repeat(KI2_MOVE_WIDTH.saturating_sub(display_width(text))));
    }
}

/// The number of columns that `text` takes. A Japanese character takes two.
fn display_width(text: &str) -> usize {
    text.chars().map(|letter| if letter.is_ascii() { 1 } else { 2 }).sum()
}

/// Appends the part of a move that KIF and KI2 share, such as `７六歩` or `同　銀`.
fn push_destination_and_piece<V: Variant>(
    step: &Step<V>,
    mv: Move<V>,
    kind: Kind,
    out: &mut String,
) {
    let to = mv.to();
    if step.last_destination == Some(to) {
        out.push_str("同\u{3000}");
    } else {
        out.push(WIDE_DIGITS[usize::from(to.file()) - 1]);
        out.push(KANJI_DIGITS[to.row()]);
    }
    push_kind(kind, out);
}

/// Appends the text of a move in KIF, such as `７六歩(77)`.
fn push_kif_move<V: Variant>(step: &Step<V>, mv: Move<V>, kind: Kind, out: &mut String) {
    push_destination_and_piece(step, mv, kind, out);
    let Origin::Board(from) = mv.origin() else { return out.push('打') };
    if mv.promotes() {
        out.push('成');
    }
    out.push('(');
    push_digit(from.file(), out);
    push_digit(from.rank(), out);
    out.push(')');
}

/// The text of a move in KI2, such as `▲５八金右`.
fn ki2_move<V: Variant>(step: &Step<V>, mv: Move<V>, kind: Kind) -> String {
    let mut text = String::from(SIDE_MARKS[step.position.turn().index()]);
    push_destination_and_piece(step, mv, kind, &mut text);
    RelativeWords::of(mv, kind, &step.position).push_to(&RelativeLetters::KANJI, &mut text);
    text += match step.position.promotion_choice(mv) {
        Some(true) => "成",
        Some(false) => "不成",
        None => "",
    };
    // The wide space after 同 is only there to pad a short move.
    if text.chars().count() > 4 { text.replace('\u{3000}', "") } else { text }
}
