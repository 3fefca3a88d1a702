//! Writing CSA. The format has no variations, so only the main line is written.

use std::fmt::{self, Write};

use kifuset_core::Color;

use super::header::write_header;
use super::notation::{CsaMove, SIDE_SIGNS, csa_name};
use crate::records::digits::push_number;
use crate::records::record::{Comment, CommentStyle, Line, ShogiRecord};
use crate::records::sites::floodgate;
use crate::rules::{Position, Setup, Shogi, Variant};

pub(crate) fn write<V: Variant>(record: &ShogiRecord<V>, out: &mut String) -> fmt::Result {
    let header = &record.header;
    let line = &record.main;
    // More programs read version 2.2, but only version 3 has fractions of a second.
    out.push_str(if has_fractional_times(line) { "V3.0\n" } else { "V2.2\n" });
    write_header(header, out)?;
    write_start(&record.start.setup(), out)?;
    floodgate::write_ratings(header, out)?;
    write_comments(line.comments_after(0), out)?;

    let mut position = record.start.clone();
    for (index, played) in line.moves.iter().enumerate() {
        if let Some(csa) = CsaMove::of(played.mv, &position) {
            csa.push_to(out);
            out.push('\n');
        }
        push_time(played.millis, out);
        write_comments(line.comments_after(index + 1), out)?;
        position.play_unchecked(played.mv);
    }
    if let Some(ending) = &line.ending {
        // With a summary, the marker need not be true: floodgate's `%TORYO` (resignation) may stand
        // for a lost connection. Without one, the marker alone has to give the result.
        let has_summary = ending.summary_word.is_some();
        let marker = if has_summary { ending.marker } else { ending.csa_marker(position.turn()) };
        writeln!(out, "%{}", marker.code())?;
        push_time(ending.millis, out);
        write_comments(line.comments_after(line.moves.len() + 1), out)?;
        floodgate::write_summary(ending, position.turn(), header, out)?;
    }
    Ok(())
}

fn has_fractional_times<V: Variant>(line: &Line<V>) -> bool {
    let has_fraction = |millis: Option<u32>| millis.is_some_and(|millis| millis % 1000 != 0);
    line.moves.iter().any(|played| has_fraction(played.millis))
        || has_fraction(line.ending_millis())
}

fn write_start(setup: &Setup, out: &mut String) -> fmt::Result {
    let even_setup = Setup { turn: setup.turn, ..Position::<Shogi>::start().setup() };
    if *setup == even_setup {
        out.push_str("PI\n");
    } else {
        write_ranks(setup, out)?;
        write_hands(setup, out)?;
    }
    writeln!(out, "{}", SIDE_SIGNS[setup.turn.index()])
}

fn write_ranks(setup: &Setup, out: &mut String) -> fmt::Result {
    for (rank, cells) in (1..).zip(setup.rows()) {
        write!(out, "P{rank}")?;
        for cell in cells {
            if let Some(piece) = cell {
                out.push(SIDE_SIGNS[piece.color().index()]);
                out.push_str(csa_name(piece.kind()));
            } else {
                out.push_str(" * ");
            }
        }
        out.push('\n');
    }
    Ok(())
}

fn write_hands(setup: &Setup, out: &mut String) -> fmt::Result {
    for color in Color::BOTH {
        let mut held = String::new();
        for (kind, count) in setup.hand(color) {
            held += &format!("00{}", csa_name(kind)).repeat(count.into());
        }
        if !held.is_empty() {
            writeln!(out, "P{}{held}", SIDE_SIGNS[color.index()])?;
        }
    }
    Ok(())
}

fn push_time(millis: Option<u32>, out: &mut String) {
    let Some(millis) = millis else { return };
    out.push('T');
    push_number(millis / 1000, 1, '0', out);
    if millis % 1000 != 0 {
        out.push('.');
        push_number(millis % 1000, 3, '0', out);
    }
    out.push('\n');
}

fn write_comments(comments: &[Comment], out: &mut String) -> fmt::Result {
    for comment in comments {
        match comment.style {
            CommentStyle::Shown => writeln!(out, "'*{}", comment.text)?,
            CommentStyle::Hidden => writeln!(out, "'{}", comment.text)?,
            CommentStyle::Bookmark => {}
        }
    }
    Ok(())
}
