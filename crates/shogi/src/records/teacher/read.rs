//! Reading one HCPE or PSV position, or one HCPE3 game.

use super::{
    DECLARATION, Family, HCPE_BYTES, HCPE3_HEAD_BYTES, MOVE_LIMIT, PSV_BYTES, REPETITION, huffman,
    word_at,
};
use crate::records::header::Header;
use crate::records::record::Record;
use crate::records::remark::Score;
use crate::records::replayer::{Replayer, checked_start};
use crate::rules::packed::length;
use crate::rules::{Move, Packed, Position, Variant};
use kifuset_core::{Color, Labels, Outcome, PackedPosition, Reason, Rows, SoftMove, UNKNOWN_PLY};
use kifuset_core::{Format, GameChoice, ParseError, RejectKind};

pub(crate) fn read<V: Variant>(
    format: Format,
    bytes: &[u8],
    choice: GameChoice,
) -> Result<Record<'static, V>, ParseError> {
    let (family, length) = match format {
        Format::Psv => (Family::YaneuraOu, PSV_BYTES),
        Format::Hcpe3 => (Family::Apery, HCPE3_HEAD_BYTES),
        _ => (Family::Apery, HCPE_BYTES),
    };
    let (packed, tail) =
        bytes.split_first_chunk().filter(|_| bytes.len() >= length).ok_or_else(cut_short)?;
    let setup = huffman::decode(packed, family).ok_or_else(|| {
        ParseError::new(RejectKind::BadPosition, 0..0, "these bits are not a position")
    })?;
    let start = checked_start::<V>(setup, None, choice, 0..0)?;
    if format == Format::Hcpe3 {
        return read_game(start, tail);
    }
    let word = |at| word_at(tail, at).ok_or_else(cut_short);
    let (value, ply) = match (family, tail[length - 34]) {
        (Family::Apery, result) => {
            (Outcome::value(Some(outcome(result)?), start.turn()), UNKNOWN_PLY)
        }
        // The move number counts from 1, and 0 stands for unknown.
        (Family::YaneuraOu, result @ (0 | 1 | 255)) => {
            (f32::from(result as i8), word(4)?.wrapping_sub(1))
        }
        (Family::YaneuraOu, result) => return Err(unknown_result(result)),
    };
    let move_code = legal_move(word(2)?, family, &start)?.map_or(0, Move::code);
    let labels = Labels { value, ply, move_code, eval: eval(word(0)?), ..Labels::UNKNOWN };
    Ok(Record::of_row(start, labels, &[]))
}

fn read_game<V: Variant>(
    start: Position<V>,
    bytes: &[u8],
) -> Result<Record<'static, V>, ParseError> {
    let (result, mut at) = (bytes[2], 0);
    let mut word = || {
        at += 2;
        word_at(bytes, at - 2).ok_or_else(cut_short)
    };
    let (moves, outcome) =
        (word().and_then(|moves| word().map(|_| moves))?, Some(outcome(result & 3)?));
    let (mut replayer, mut rows) =
        (Replayer::new(start.clone(), Vec::new(), moves.into()), Rows::new(length(V::RULES)));
    // Only a game from the even start says how many moves came before.
    let first_ply = (start == Position::start()).then_some(0);
    let mut soft = Vec::new();
    for index in 0..moves {
        replayer.expect_move(0..0)?;
        let position = &replayer.position;
        let real_move = |move16| {
            legal_move(move16, Family::Apery, position)?
                .ok_or_else(|| ParseError::syntax(0..0, "a move is missing"))
        };
        let (mv, eval, soft_moves) = (real_move(word()?)?, eval(word()?), word()?);
        soft.clear();
        for _ in 0..soft_moves {
            soft.push(SoftMove { code: real_move(word()?)?.code(), weight: word()?.into() });
        }
        // A move with no candidates is replayed, but not trained on.
        if soft_moves > 0 {
            let (value, ply) = (
                Outcome::value(outcome, position.turn()),
                first_ply.map_or(UNKNOWN_PLY, |first| first + index),
            );
            let labels = Labels { value, eval, move_code: mv.code(), ply, ..Labels::UNKNOWN };
            rows.push(Packed::new(position).bytes(), labels, &soft);
        }
        replayer.play(mv, 0..0);
    }
    let flagged = [
        (REPETITION, Reason::Repetition),
        (DECLARATION, Reason::Declaration),
        (MOVE_LIMIT, Reason::MoveLimit),
    ];
    let unflagged = match outcome.and_then(Outcome::winner) {
        None => Reason::Agreement,
        Some(winner) if winner != replayer.position.turn() => Reason::Resignation,
        Some(_) => Reason::Unstated,
    };
    let reason = flagged
        .into_iter()
        .find(|(flag, _)| result & flag != 0)
        .map_or(unflagged, |(_, reason)| reason);
    replayer.overrule(reason, outcome);
    let swappable = replayer.position.result_survives_swap(reason);
    for labels in rows.labels_mut() {
        labels.swappable = swappable;
    }
    Ok(Record {
        given_rows: Some(rows),
        ..Record::new(Header::default(), start, replayer.finish()?)
    })
}

fn legal_move<V: Variant>(
    move16: u16,
    family: Family,
    position: &Position<V>,
) -> Result<Option<Move<V>>, ParseError> {
    let mv = family
        .parse_move16(move16)
        .ok_or_else(|| ParseError::syntax(0..0, format!("{move16:#06x} is not a move")))?;
    let judge = |mv| {
        position
            .judge(mv)
            .map_err(|why| ParseError::new(RejectKind::IllegalMove, 0..0, format!("{mv}: {why}")))
    };
    mv.map_or(Ok(()), judge).map(|()| mv)
}

/// It is the mover's already.
fn eval(word: u16) -> f32 {
    Score((word as i16).into()).eval_for(Color::Black)
}

fn outcome(result: u8) -> Result<Outcome, ParseError> {
    [Outcome::Draw, Outcome::Black, Outcome::White]
        .get(usize::from(result))
        .copied()
        .ok_or_else(|| unknown_result(result))
}

fn unknown_result(result: u8) -> ParseError {
    ParseError::syntax(0..0, format!("{result} is not a result"))
}

fn cut_short() -> ParseError {
    ParseError::syntax(0..0, "the file ends inside this record")
}
