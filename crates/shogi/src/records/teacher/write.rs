//! Writing rows as HCPE, HCPE3 or PSV. `layout.rs` lists their fields.

use kifuset_core::{
    Color, Contents, ExportCounts, ExportOptions, Labels, Lack, PackedPosition, Reason, Row,
    RowsView, SoftMove, Target, TeacherFormat, with_fast_instructions,
};

use super::family::Family;
use super::huffman::{HuffmanGame, encode};
use super::layout::{PSV_BYTES, REASON_BITS};
use crate::rules::{Move, Packed, Shogi};

/// The longest HCPE3 game that dlshogi's loader accepts.
const MAX_HCPE3_MOVES: usize = 513;
/// HCPE3 stores whole numbers of visits. Weights that are shares of 1 are multiplied by this.
const TOTAL_VISITS: f32 = 10_000.0;

/// Writes the rows of one record, except those that the format cannot hold.
pub(crate) fn write(
    rows: RowsView,
    reason: Option<Reason>,
    options: ExportOptions,
    out: &mut Vec<u8>,
) -> ExportCounts {
    if options.target == Target::Hcpe3 {
        return write_hcpe3(rows, reason, options, out);
    }
    let format = like_format(options.target);
    let mut counts = ExportCounts::default();
    for row in rows.iter() {
        let position = position_of(&row);
        match encode(&position, format.into()) {
            Some(bits) => push_row(&bits, position.turn(), row.labels, options, &mut counts, out),
            None => counts.skipped_for_king += 1,
        }
    }
    counts
}

/// Appends one row of HCPE or PSV, unless it lacks a label that it needs.
#[inline(always)]
fn push_row(
    bits: &[u8; 32],
    turn: Color,
    labels: &Labels,
    options: ExportOptions,
    counts: &mut ExportCounts,
    out: &mut Vec<u8>,
) {
    if !is_skipped(labels, options, counts) {
        let format = like_format(options.target);
        out.extend_from_slice(bits);
        out.extend_from_slice(&label_words(labels, turn, format.into()));
        out.truncate(out.len() + format.row_bytes() - PSV_BYTES);
        count_written(labels, counts);
    }
}

/// Writes a game as HCPE or PSV, from its packed start and the labels of its moves.
pub(crate) fn write_game(
    start: &[u8],
    moves: &[Labels],
    options: ExportOptions,
    out: &mut Vec<u8>,
) -> ExportCounts {
    let family = Family::from(like_format(options.target));
    let start = Packed::<Shogi>::from_row(start);
    let mut counts = ExportCounts::default();
    out.reserve(PSV_BYTES * moves.len());
    with_fast_instructions(
        #[inline(always)]
        || {
            let Some(mut game) = HuffmanGame::new(&start, family) else {
                counts.skipped_for_king += moves.len() as u64;
                return;
            };
            let mut turn = start.turn();
            for labels in moves {
                push_row(&game.bytes(), turn, labels, options, &mut counts, out);
                game.play(Move::from_trusted_code(labels.move_code));
                turn = !turn;
            }
        },
    );
    counts
}

/// The words that follow the position. HCPE has only the first three.
#[inline(always)]
pub(super) fn label_words(labels: &Labels, turn: Color, family: Family) -> [u8; 8] {
    let [third, fourth] = match family {
        Family::Apery => [hcpe_result(labels, turn).into(), 0],
        // An unknown ply wraps round to 0, which PSV has for an unknown move number.
        Family::YaneuraOu => [labels.ply.wrapping_add(1), (rounded_value(labels) as u8).into()],
    };
    let words = [eval_word(labels), family.pack_move(labels.move_code), third, fourth];
    bytemuck::cast(words.map(u16::to_le_bytes))
}

/// HCPE3 and `.pack` need the same labels as HCPE.
fn like_format(target: Target) -> TeacherFormat {
    if target == Target::Psv { TeacherFormat::Psv } else { TeacherFormat::Hcpe }
}

/// Whether a row lacks a label that it needs. Such a row is counted.
#[inline]
pub(super) fn is_skipped(
    labels: &Labels,
    options: ExportOptions,
    counts: &mut ExportCounts,
) -> bool {
    match like_format(options.target).lack_in(Contents::new(labels, true)) {
        Some(Lack::NoKing) => counts.skipped_for_king += 1,
        Some(Lack::NoResult) => counts.skipped_for_result += 1,
        Some(Lack::NoMove) => counts.skipped_for_move += 1,
        None if options.has_eval && labels.eval.is_nan() => counts.skipped_for_eval += 1,
        None => return false,
    }
    true
}

#[inline]
pub(super) fn count_written(labels: &Labels, counts: &mut ExportCounts) {
    counts.written += 1;
    counts.unknown_evals += u64::from(labels.eval.is_nan());
}

/// Writes each sequence of rows that follow from one another as one HCPE3 game.
fn write_hcpe3(
    rows: RowsView,
    reason: Option<Reason>,
    options: ExportOptions,
    out: &mut Vec<u8>,
) -> ExportCounts {
    let mut counts = ExportCounts::default();
    let rows: Vec<Row> =
        rows.iter().filter(|row| !is_skipped(row.labels, options, &mut counts)).collect();
    let reason_entry = REASON_BITS.iter().find(|&&(_, known)| Some(known) == reason);
    let reason_bit = reason_entry.map_or(0, |&(bit, _)| bit);

    for sequence in rows.chunk_by(leads_to) {
        for game in sequence.chunks(MAX_HCPE3_MOVES) {
            let first = &game[0];
            let Some(start) = encode(&position_of(first), Family::Apery) else {
                counts.skipped_for_king += game.len() as u64;
                continue;
            };
            out.extend_from_slice(&start);
            let result = hcpe_result(first.labels, position_of(first).turn());
            push_words([game.len() as u16, (result | reason_bit).into()], out);
            for row in game {
                push_hcpe3_move(row, out);
                count_written(row.labels, &mut counts);
            }
        }
    }
    counts
}

/// Whether the move of `row` leads to the position of `next`.
pub(super) fn leads_to(row: &Row, next: &Row) -> bool {
    let Some(mv) = Move::from_code(row.labels.move_code) else { return false };
    Packed::new(&position_of(row).position().after(mv)) == position_of(next)
}

/// Appends a move with its candidates. Without a soft policy, the move is its own only candidate.
#[inline]
fn push_hcpe3_move(row: &Row, out: &mut Vec<u8>) {
    let labels = row.labels;
    let only_candidate = [SoftMove { code: labels.move_code, weight: 1.0 }];
    let candidates = if row.soft.is_empty() { &only_candidate[..] } else { row.soft };
    let are_visits = candidates.iter().all(|candidate| candidate.weight.fract() == 0.0);
    let scale = if are_visits { 1.0 } else { TOTAL_VISITS };

    let packed_move = Family::Apery.pack_move(labels.move_code);
    push_words([packed_move, eval_word(labels), candidates.len() as u16], out);
    for candidate in candidates {
        let visits = (candidate.weight * scale).round() as u16;
        push_words([Family::Apery.pack_move(candidate.code), visits], out);
    }
}

/// The word for a row's eval. An unknown eval becomes 0, as in dlshogi's own converters.
#[inline]
pub(super) fn eval_word(labels: &Labels) -> u16 {
    labels.eval as i16 as u16
}

/// The result in HCPE and HCPE3: 0 for a draw, 1 if Black won, and 2 if White won.
#[inline]
pub(super) fn hcpe_result(labels: &Labels, turn: Color) -> u8 {
    let winner = turn.swapped_if(labels.value < 0.0);
    u8::from(rounded_value(labels) != 0) * (1 + winner as u8)
}

/// An averaged result is rounded to the nearest of win, draw and loss.
#[inline]
fn rounded_value(labels: &Labels) -> i8 {
    i8::from(labels.value >= 0.5) - i8::from(labels.value <= -0.5)
}

pub(super) fn position_of(row: &Row) -> Packed<Shogi> {
    Packed::from_row(row.position)
}

pub(super) fn push_words<const N: usize>(words: [u16; N], out: &mut Vec<u8>) {
    out.extend_from_slice(words.map(u16::to_le_bytes).as_flattened());
}
