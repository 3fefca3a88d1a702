//! Reading one HCPE or PSV position, or one HCPE3 game. `layout.rs` lists their fields.

use kifuset_core::{
    Color, Format, GameChoice, Labels, Outcome, PackedPosition, ParseError, Reason, RejectKind,
    Rows, SoftMove, TeacherFormat, UNKNOWN_PLY,
};

use super::family::Family;
use super::layout::{
    HCPE3_HEAD_BYTES, POSITION_BYTES, PSV_BYTES, REASON_BITS, WINNER_BITS, word_at,
};
use super::{huffman, pack};
use crate::records::engine_comment::Score;
use crate::records::header::Header;
use crate::records::line_builder::LineBuilder;
use crate::records::record::{GivenLabels, ShogiRecord};
use crate::records::start::checked_start;
use crate::rules::legality::IllegalMove;
use crate::rules::packed::length;
use crate::rules::{Move, Packed, Position, Shogi, Variant};

/// Reads the words of a record one after another.
pub(super) struct WordReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> WordReader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn read_byte(&mut self) -> Result<u8, ParseError> {
        let byte = *self.bytes.get(self.at).ok_or_else(cut_short_error)?;
        self.at += 1;
        Ok(byte)
    }

    #[inline]
    pub fn read(&mut self) -> Result<u16, ParseError> {
        let word = word_at(self.bytes, self.at).ok_or_else(cut_short_error)?;
        self.at += 2;
        Ok(word)
    }
}

pub(crate) fn read<V: Variant>(
    format: Format,
    bytes: &[u8],
    choice: GameChoice,
) -> Result<ShogiRecord<'static, V>, ParseError> {
    if let Some(format) = TeacherFormat::of(format) {
        let (position, mut labels, _) = read_row(format, bytes, choice, false)?;
        labels.round_mate_score();
        return Ok(ShogiRecord::of_row(position, labels, &[]));
    }
    if format == Format::Pack {
        return pack::read(bytes, choice);
    }
    let (start, rest) = read_position(bytes, HCPE3_HEAD_BYTES, Family::Apery, choice)?;
    read_game(start, WordReader::new(rest))
}

/// Whether most of the first rows of a file have a position as in PSV. Their moves may be stale.
pub fn is_psv(head: &[u8]) -> bool {
    let has_position = |row: &&[u8; PSV_BYTES]| {
        read_position::<Shogi>(*row, PSV_BYTES, Family::YaneuraOu, GameChoice::Named).is_ok()
    };
    let rows = head.as_chunks().0.iter().take(16);
    2 * rows.clone().filter(has_position).count() > rows.len()
}

/// Reads one row of HCPE or PSV. Also returns whether it `ignores_moves` and has ignored this one.
pub(super) fn read_row<V: Variant>(
    format: TeacherFormat,
    bytes: &[u8],
    choice: GameChoice,
    ignores_moves: bool,
) -> Result<(Position<V>, Labels, bool), ParseError> {
    let (position, words) = read_position(bytes, format.row_bytes(), format.into(), choice)?;
    let (mut labels, packed_move) = labels_without_move(position.turn(), format.into(), words)?;
    match legal_move(packed_move, format.into(), &position) {
        Ok(mv) => labels.move_code = mv.map_or(0, Move::code),
        Err(_) if ignores_moves => return Ok((position, labels, true)),
        Err(error) => {
            let why = format!("{}; replay --ignore-moves keeps such a row", error.message());
            return Err(ParseError::new(error.kind(), 0..0, why));
        }
    }
    Ok((position, labels, false))
}

/// Reads the position at the start of a record, and returns the bytes after it too.
pub(super) fn read_position<V: Variant>(
    bytes: &[u8],
    min_length: usize,
    family: Family,
    choice: GameChoice,
) -> Result<(Position<V>, &[u8]), ParseError> {
    let (position_bytes, rest) = match bytes.split_first_chunk::<POSITION_BYTES>() {
        Some(parts) if bytes.len() >= min_length => parts,
        _ => return Err(cut_short_error()),
    };
    let Some(setup) = huffman::decode(position_bytes, family) else {
        let why = "these bits are not a position";
        return Err(ParseError::new(RejectKind::BadPosition, 0..0, why));
    };
    Ok((checked_start::<V>(setup, None, choice, 0..0)?, rest))
}

/// Reads the labels of an HCPE or PSV position from the `bytes` after it. The move stays packed.
#[inline(always)]
pub(super) fn labels_without_move(
    turn: Color,
    family: Family,
    bytes: &[u8],
) -> Result<(Labels, u16), ParseError> {
    let mut words = WordReader::new(bytes);
    let mut labels = Labels { eval: f32::from(words.read()? as i16), ..Labels::UNKNOWN };
    let packed_move = words.read()?;
    match family {
        Family::Apery => {
            let outcome = parse_outcome(words.read()? as u8)?;
            labels.value = Outcome::value(Some(outcome), turn);
        }
        Family::YaneuraOu => {
            // The move number counts from 1. A 0 means unknown, and wraps round to `UNKNOWN_PLY`.
            labels.ply = words.read()?.wrapping_sub(1);
            labels.value = parse_psv_result(words.read()? as u8)?;
        }
    }
    Ok((labels, packed_move))
}

/// Reads what follows the start position of an HCPE3 game.
fn read_game<V: Variant>(
    start: Position<V>,
    mut words: WordReader,
) -> Result<ShogiRecord<'static, V>, ParseError> {
    let move_count = words.read()?;
    let result = words.read()? as u8;
    let outcome = parse_outcome(result)?;
    // Only in a game from the even start is it known how many moves came before a position.
    let knows_ply = start == Position::start();

    let mut builder = LineBuilder::new(start.clone(), Vec::new(), move_count.into());
    let mut rows = Rows::new(length(V::RULES));
    let mut candidates = Vec::new();
    for ply in 0..move_count {
        builder.check_can_continue(0..0)?;
        let position = &builder.position;
        let mv = required_move(words.read()?, position)?;
        let eval = parse_eval(words.read()?);
        let candidate_count = words.read()?;
        candidates.clear();
        for _ in 0..candidate_count {
            let code = required_move(words.read()?, position)?.code();
            let visits = words.read()?;
            candidates.push(SoftMove { code, weight: visits.into() });
        }
        // A move without candidates is replayed, but it is not for training.
        if candidate_count > 0 {
            let labels = Labels {
                value: Outcome::value(Some(outcome), position.turn()),
                eval,
                move_code: mv.code(),
                ply: if knows_ply { ply } else { UNKNOWN_PLY },
                ..Labels::UNKNOWN
            };
            rows.push(Packed::new(position).bytes(), labels, &candidates);
        }
        builder.play(mv, 0..0);
    }

    let reason = end_reason(result, outcome, builder.position.turn());
    builder.set_result(reason, Some(outcome));
    let swappable = builder.position.result_survives_swap(reason);
    for labels in rows.labels_mut() {
        labels.swappable = swappable;
    }
    let record = ShogiRecord::new(Header::default(), start, builder.finish()?);
    Ok(ShogiRecord { given_labels: GivenLabels::Rows(rows), ..record })
}

/// Why an HCPE3 game ended. `mover` is the side to move after the last move.
fn end_reason(result: u8, outcome: Outcome, mover: Color) -> Reason {
    for (bit, reason) in REASON_BITS {
        if result & bit != 0 {
            return reason;
        }
    }
    match outcome.winner() {
        None => Reason::Agreement,
        Some(winner) if winner != mover => Reason::Resignation,
        Some(_) => Reason::Unstated,
    }
}

/// Unpacks a move, and checks that it is legal. `None` if the bits say "no move".
#[inline(always)]
fn legal_move<V: Variant>(
    packed: u16,
    family: Family,
    position: &Position<V>,
) -> Result<Option<Move<V>>, ParseError> {
    let Some(mv) = family.unpack_move(packed) else {
        return Err(no_move_error(packed));
    };
    if let Some(mv) = mv
        && let Err(why) = position.validate(mv)
    {
        return Err(illegal_move_error(mv, why));
    }
    Ok(mv)
}

/// [`legal_move`] for HCPE3, in which "no move" is an error.
fn required_move<V: Variant>(packed: u16, position: &Position<V>) -> Result<Move<V>, ParseError> {
    let mv = legal_move(packed, Family::Apery, position)?;
    mv.ok_or_else(|| ParseError::syntax(0..0, "a move is missing"))
}

#[inline]
fn parse_eval(word: u16) -> f32 {
    // The score is from the mover's point of view already. Asking for Black's keeps its sign.
    Score((word as i16).into()).eval_for(Color::Black)
}

/// Parses the result of HCPE or HCPE3. Its higher bits are flags.
#[inline]
pub(super) fn parse_outcome(result: u8) -> Result<Outcome, ParseError> {
    match result & WINNER_BITS {
        0 => Ok(Outcome::Draw),
        1 => Ok(Outcome::Black),
        2 => Ok(Outcome::White),
        _ => Err(unknown_result_error(result)),
    }
}

/// Parses the result of PSV into a `value` label. It is 1 if the mover wins, and -1 if it loses.
#[inline]
fn parse_psv_result(result: u8) -> Result<f32, ParseError> {
    match result as i8 {
        value @ -1..=1 => Ok(f32::from(value)),
        _ => Err(unknown_result_error(result)),
    }
}

#[cold]
fn no_move_error(packed: u16) -> ParseError {
    ParseError::syntax(0..0, format!("{packed:#06x} is not a move"))
}

#[cold]
fn illegal_move_error<V: Variant>(mv: Move<V>, why: IllegalMove<V>) -> ParseError {
    ParseError::new(RejectKind::IllegalMove, 0..0, format!("{mv}: {why}"))
}

#[cold]
fn unknown_result_error(result: u8) -> ParseError {
    ParseError::syntax(0..0, format!("{result} is not a result"))
}

#[cold]
fn cut_short_error() -> ParseError {
    ParseError::syntax(0..0, "the file ends inside this record")
}
