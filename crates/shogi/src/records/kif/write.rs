//! Writing KIF and KI2.

use std::fmt::{self, Write};

use super::{diagram, endings};
use crate::records::handicap::names_of;
use crate::records::header::{PLAYER, SIDE_NAMES, japanese_key, one_line};
use crate::records::japanese::{MARKS, NUMERALS, Relative, WIDE_DIGITS, push_kind};
use crate::records::record::{Comment, Record, Style};
use crate::records::walk::{Path, Step, Walk};
use crate::rules::{Kind, Move, Origin, Variant};
use kifuset_core::Format;
use kifuset_core::{Color, Reason};

const KI2_MOVES_PER_LINE: usize = 6;

pub(crate) fn write<V: Variant>(
    record: &Record<V>,
    format: Format,
    out: &mut String,
) -> fmt::Result {
    let name = names_of(&record.start).map(|names| names.0);
    let sides = SIDE_NAMES[usize::from(name.is_some() && record.start.turn() == Color::White)];
    for (key, value) in record.header.fields().filter(|field| !PLAYER.contains(&field.0)) {
        let value = if key == "note" { value.replace('\n', r"\n") } else { value.into() };
        writeln!(out, "{}：{}", inert_key(japanese_key(key, sides)), one_line(&value))?;
    }
    match name {
        Some(name) => writeln!(out, "手合割：{name}")?,
        None => diagram::write(&record.start.setup(), out)?,
    }
    for (key, side) in PLAYER.into_iter().zip(sides) {
        record
            .header
            .get(key)
            .map_or(Ok(()), |player| writeln!(out, "{side}：{}", one_line(player)))?;
    }
    out.push_str(if format == Format::Kif {
        "手数----指手---------消費時間--\n"
    } else {
        "\n"
    });
    Writer { walk: Walk::new(record), is_kif: format == Format::Kif, sides, out }.line(Path::MAIN)
}

/// A key that a reader would take for a move, a comment or the start gets a `_` before it.
fn inert_key(key: &str) -> String {
    let mut key = one_line(key).replace([':', '：'], "_");
    if super::has_open_bracket(&key) {
        key.push(')');
    }
    let is_safe = key.starts_with(char::is_alphabetic)
        && !["まで", "変化", "手合割", "手数--", "手数＝", "手数=", "盤面"]
            .iter()
            .any(|word| key.starts_with(word))
        && !key.ends_with("の持駒");
    if is_safe || key.starts_with('_') { key } else { format!("_{key}") }
}

struct Writer<'r, V: Variant> {
    walk: Walk<'r, V>,
    is_kif: bool,
    sides: [&'static str; 2],
    out: &'r mut String,
}

impl<V: Variant> Writer<'_, V> {
    /// A line, then its variations from the last move back, which is how a reader finds their place.
    fn line(&mut self, path: Path) -> fmt::Result {
        let (line, mut forks) = (self.walk.line(path), Vec::new());
        write_comments(line.comments_after(0), self.out)?;
        let mut on_this_line = 0;
        for step in self.walk.steps(path) {
            let mover = step.position.turn();
            match (step.mv, &line.ending) {
                (Some((mv, kind)), _) if self.is_kif => {
                    write_numbered(&step, &kif_move(&step, mv, kind), self.out)?
                }
                (None, Some(ending)) if self.is_kif && ending.reason != Reason::Unstated => {
                    write_numbered(&step, endings::word(ending, mover), self.out)?
                }
                (Some((mv, kind)), _) => {
                    on_this_line = if step.comments.is_empty() {
                        (on_this_line + 1) % KI2_MOVES_PER_LINE
                    } else {
                        0
                    };
                    let text = ki2_move(&step, mv, kind);
                    let is_last = on_this_line == 0 || step.is_last_move;
                    let gap = if is_last {
                        "\n".into()
                    } else {
                        " ".repeat(12_usize.saturating_sub(width(&text)))
                    };
                    write!(self.out, "{text}{gap}")?;
                }
                (None, _) => {}
            }
            let closing = line.ending.filter(|_| step.mv.is_none());
            let closing = closing.map(|ending| {
                format!("まで{}手で{}\n", step.ply, endings::closing(&ending, mover, self.sides))
            });
            // Where this line is the only ending, the ending's comments follow it.
            let is_numbered =
                self.is_kif && line.ending.is_some_and(|ending| ending.reason != Reason::Unstated);
            self.out.extend(closing.as_deref().filter(|_| !is_numbered));
            write_comments(step.comments, self.out)?;
            self.out.extend(closing.filter(|_| is_numbered));
            forks.extend(step.forks.into_iter().rev().map(|fork| (step.ply, fork)));
        }
        for (ply, fork) in forks.into_iter().rev() {
            writeln!(self.out, "\n変化：{}手", ply + 1)?;
            self.line(fork)?;
        }
        Ok(())
    }
}

fn write_comments(comments: &[Comment], out: &mut String) -> fmt::Result {
    let marker = |comment: &Comment| if comment.style == Style::Bookmark { '&' } else { '*' };
    comments.iter().try_for_each(|comment| writeln!(out, "{}{}", marker(comment), comment.text))
}

fn write_numbered<V: Variant>(step: &Step<V>, text: &str, out: &mut String) -> fmt::Result {
    write!(out, "{:4} {text}", step.ply + 1)?;
    if let Some((own, total)) = step.time {
        let gap = " ".repeat(13_usize.saturating_sub(width(text)).max(1));
        write!(
            out,
            "{gap}({:2}:{:02}/{:02}:{:02}:{:02})",
            own / 60,
            own % 60,
            total / 3600,
            total / 60 % 60,
            total % 60
        )?;
    }
    writeln!(out, "{}", if step.forks.is_empty() { "" } else { "+" })
}

fn width(text: &str) -> usize {
    text.chars().map(|letter| if letter.is_ascii() { 1 } else { 2 }).sum()
}

fn destination_and_piece<V: Variant>(step: &Step<V>, mv: Move<V>, kind: Kind) -> String {
    let to = mv.to();
    let mut text = match step.previous == Some(to) {
        true => String::from("同\u{3000}"),
        false => [WIDE_DIGITS[usize::from(to.file()) - 1], NUMERALS[to.row()]].iter().collect(),
    };
    push_kind(kind, &mut text);
    text
}

fn kif_move<V: Variant>(step: &Step<V>, mv: Move<V>, kind: Kind) -> String {
    let text = destination_and_piece(step, mv, kind);
    match mv.origin() {
        Origin::Hand(_) => text + "打",
        Origin::Board(from) => format!(
            "{text}{}({}{})",
            if mv.promotes() { "成" } else { "" },
            from.file(),
            from.rank()
        ),
    }
}

fn ki2_move<V: Variant>(step: &Step<V>, mv: Move<V>, kind: Kind) -> String {
    let mut text =
        format!("{}{}", MARKS[step.position.turn().index()], destination_and_piece(step, mv, kind));
    text.extend(Relative::of(mv, kind, &step.position).letters(
        ['左', '直', '右'],
        ['上', '寄', '引'],
        '打',
    ));
    text += match step.position.promotion_choice(mv) {
        Some(true) => "成",
        Some(false) => "不成",
        None => "",
    };
    // The space after 同 only fills out a short move.
    if text.chars().count() > 4 { text.replace('\u{3000}', "") } else { text }
}
