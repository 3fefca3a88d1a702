//! SFEN and USI lines: `[position] (startpos | [sfen] board side hands [number]) [moves ...]`.

use std::fmt::{self, Write};
use std::ops::Range;

use super::ending::{Ending, Special};
use super::header::Header;
use super::record::Record;
use super::replayer::{Replayer, checked_start, even_start};
use crate::rules::{Move, Position, Sfen, Variant};
use kifuset_core::text::{is_padding, lines, span_of};
use kifuset_core::{Color, GameName, Outcome, Reason};
use kifuset_core::{GameChoice, ParseError, RejectKind};

/// When writing, the first word for an ending is taken.
const ENDINGS: [(&str, Special); 12] = [
    ("resign", Special::Toryo),
    ("timeout", Special::TimeUp),
    ("win", Special::Kachi),
    ("rep_draw", Special::Sennichite),
    ("draw", Special::Hikiwake),
    ("break", Special::Chudan),
    // These have no word of their own, so they borrow one that gives the same result.
    ("resign", Special::Tsumi),
    ("draw", Special::Jishogi),
    ("draw", Special::MaxMoves),
    ("break", Special::Fuzumi),
    ("break", Special::Matta),
    ("break", Special::Error),
];

/// Each with whether the side to move wins.
const DECISIVE_REPETITIONS: [(&str, bool); 2] = [("rep_win", true), ("rep_lose", false)];

/// Each line is a game, unless it is blank or starts with `#`.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    lines(bytes).filter(|line| bytes[line.start] != b'#').collect()
}

pub(super) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<Record<'_, V>, ParseError> {
    let mut words = text.split(is_padding).filter(|word| !word.is_empty()).peekable();
    words.next_if_eq(&"position");
    let (start, move_number) = if let Some(word) = words.next_if_eq(&"startpos") {
        (even_start(choice, span_of(word, text))?, Some(1))
    } else {
        words.next_if_eq(&"sfen");
        let [Some(board), Some(turn), Some(hands)] = std::array::from_fn(|_| words.next()) else {
            return Err(ParseError::syntax(
                0..text.len(),
                "expected startpos, or a board, b or w, and the hands",
            ));
        };
        let number = words.next_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        let span = span_of(board, text).start..span_of(number.unwrap_or(hands), text).end;
        let sfen = Sfen::from_fields(board, turn, hands, number)
            .map_err(|why| ParseError::new(RejectKind::BadPosition, span.clone(), why))?;
        (checked_start(sfen.setup, None, choice, span)?, sfen.move_number)
    };

    let is_bare_position = words.peek().is_none();
    let mut replayer = Replayer::new(start.clone(), Vec::new(), text.len() / 5);
    words.next_if_eq(&"moves");
    for word in words {
        let span = span_of(word, text);
        replayer.expect_move(span.clone())?;
        if let Some(mv) = Move::from_usi(word.as_bytes()) {
            replayer.play(mv, span);
        } else if let Some(&(_, special)) = ENDINGS.iter().find(|entry| entry.0 == word) {
            replayer.end(special);
        } else if let Some(&(_, mover_wins)) =
            DECISIVE_REPETITIONS.iter().find(|entry| entry.0 == word)
        {
            let winner = replayer.position.turn().swapped_if(!mover_wins);
            // Where a plain repetition is a draw, or a win for the other side, it was one of checks.
            let is_plain = V::RULES.repetition_loses_for_black && winner == Color::White;
            let reason = if is_plain { Reason::Repetition } else { Reason::PerpetualCheck };
            replayer.overrule(reason, Some(Outcome::win_for(winner)));
        } else {
            return Err(ParseError::syntax(
                span,
                format!("this is not a USI move of {}", V::RULES.name),
            ));
        }
    }
    Ok(Record {
        move_number,
        is_bare_position,
        ..Record::new(Header::default(), start, replayer.finish()?)
    })
}

/// USI has no word for a foul, so such a game is written without its result.
pub(super) fn write<V: Variant>(record: &Record<V>, out: &mut String) -> fmt::Result {
    let is_even = record.start == Position::start() && record.move_number.unwrap_or(1) == 1;
    match is_even && V::RULES.name == GameName::Shogi {
        true => out.push_str("position startpos"),
        false => write!(out, "position sfen {}", record.sfen(&record.start, 0))?,
    }
    let line = &record.main;
    let mover = record.start.turn().swapped_if(line.moves.len() % 2 == 1);
    let special = line.ending.map(|ending| ending.plain_word(mover));
    let mut ending = ENDINGS.iter().find(|entry| Some(entry.1) == special).map(|entry| entry.0);
    if let Some(Ending {
        reason: Reason::Repetition | Reason::PerpetualCheck,
        outcome: Some(outcome),
        ..
    }) = line.ending
        && let Some(winner) = outcome.winner()
    {
        ending = Some(DECISIVE_REPETITIONS[usize::from(winner != mover)].0);
    }
    if !line.moves.is_empty() || ending.is_some() {
        out.push_str(" moves");
    }
    line.moves.iter().try_for_each(|played| write!(out, " {}", played.mv))?;
    ending.iter().try_for_each(|word| write!(out, " {word}"))?;
    writeln!(out)
}

pub(super) fn write_positions<V: Variant>(record: &Record<V>, out: &mut String) -> fmt::Result {
    let mut positions = record.positions().enumerate();
    positions.try_for_each(|(played, position)| writeln!(out, "{}", record.sfen(&position, played)))
}
