//! Writing CSA. It has no variations, so only the main line is written.

use std::fmt::{self, Write};

use super::notation::{CsaMove, SIGNS, name_of};
use super::{KEYS, floodgate};
use crate::records::header::{PLAYER, PLAYER_ID, RATING, one_line};
use crate::records::record::{Comment, Record, Style};
use crate::rules::{Position, Setup, Shogi, Variant};
use kifuset_core::Color;

pub(crate) fn write<V: Variant>(record: &Record<V>, out: &mut String) -> fmt::Result {
    let (header, line) = (&record.header, &record.main);
    let mut times = line
        .moves
        .iter()
        .map(|played| played.millis)
        .chain([line.ending.and_then(|ending| ending.millis)]);
    // More programs read V2.2, and only V3 has fractions of a second.
    out.push_str(if times.any(|millis| millis.unwrap_or(0) % 1000 != 0) {
        "V3.0\n"
    } else {
        "V2.2\n"
    });
    for (key, sign) in PLAYER.into_iter().zip(SIGNS) {
        header.get(key).map_or(Ok(()), |name| writeln!(out, "N{sign}{}", one_line(name)))?;
    }
    for (key, value) in
        header.fields().filter(|(key, _)| ![PLAYER, RATING, PLAYER_ID].as_flattened().contains(key))
    {
        let value = if key == "note" {
            value.replace('\\', r"\\").replace('\n', r"\n")
        } else {
            value.into()
        };
        let key = KEYS.iter().find(|entry| entry.1 == key).map_or(key, |entry| entry.0);
        writeln!(out, "${}:{}", one_line(key).replace(':', "_"), one_line(&value))?;
    }
    write_start(&record.start.setup(), out)?;
    floodgate::write_ratings(header, out)?;
    write_comments(line.comments_after(0), out)?;

    let mut position = record.start.clone();
    for (index, played) in line.moves.iter().enumerate() {
        CsaMove::of(played.mv, &position).map_or(Ok(()), |written| writeln!(out, "{written}"))?;
        write_time(played.millis, out)?;
        write_comments(line.comments_after(index + 1), out)?;
        position.play_unchecked(played.mv);
    }
    if let Some(ending) = &line.ending {
        // Beside a summary, `%TORYO` may stand for a lost connection. Alone, the word must be true.
        let word = if ending.summary.is_some() {
            ending.special
        } else {
            ending.standard_word(position.turn())
        };
        writeln!(out, "%{}", word.code())?;
        write_time(ending.millis, out)?;
        write_comments(line.comments_after(line.moves.len() + 1), out)?;
        floodgate::write_summary(ending, header, out)?;
    }
    Ok(())
}

fn write_start(setup: &Setup, out: &mut String) -> fmt::Result {
    if *setup == (Setup { turn: setup.turn, ..Position::<Shogi>::start().setup() }) {
        return writeln!(out, "PI\n{}", SIGNS[setup.turn.index()]);
    }
    for (rank, cells) in (1..).zip(setup.rows()) {
        write!(out, "P{rank}")?;
        for cell in cells {
            match cell {
                Some(piece) => {
                    write!(out, "{}{}", SIGNS[piece.color().index()], name_of(piece.kind()))?
                }
                None => out.push_str(" * "),
            }
        }
        out.push('\n');
    }
    for color in Color::BOTH {
        let held: String = setup
            .hand(color)
            .map(|(kind, count)| format!("00{}", name_of(kind)).repeat(count.into()))
            .collect();
        if !held.is_empty() {
            writeln!(out, "P{}{held}", SIGNS[color.index()])?;
        }
    }
    writeln!(out, "{}", SIGNS[setup.turn.index()])
}

fn write_time(millis: Option<u32>, out: &mut String) -> fmt::Result {
    match millis {
        None => Ok(()),
        Some(millis) if millis % 1000 == 0 => writeln!(out, "T{}", millis / 1000),
        Some(millis) => writeln!(out, "T{}.{:03}", millis / 1000, millis % 1000),
    }
}

fn write_comments(comments: &[Comment], out: &mut String) -> fmt::Result {
    comments.iter().try_for_each(|comment| match comment.style {
        Style::Shown => writeln!(out, "'*{}", comment.text),
        Style::Aside => writeln!(out, "'{}", comment.text),
        Style::Bookmark => Ok(()),
    })
}
