//! Writing rows as HCPE, HCPE3 or PSV.

use super::huffman::Coder;
use super::{DECLARATION, Family, MOVE_LIMIT, REPETITION};
use crate::rules::{Move, Packed, Shogi};
use kifuset_core::Target;
use kifuset_core::{Color, PackedPosition, Reason, Row, RowsView, SoftMove};

/// dlshogi's loader takes no longer game.
const MAX_HCPE3_MOVES: usize = 513;
/// Weights that are shares of 1 become about this many visits.
const VISITS: f32 = 10_000.0;

/// Writes the rows of one game, and returns how many of them the format can hold: those with a
/// result and both kings. An unknown eval becomes 0, as in dlshogi's own converters.
/// With `is_line`, each row is the one before it after that row's move.
pub(crate) fn write(
    rows: RowsView,
    is_line: bool,
    reason: Option<Reason>,
    target: Target,
    out: &mut Vec<u8>,
) -> usize {
    if target == Target::Hcpe3 {
        return write_games(rows, reason, out);
    }
    let family = if target == Target::Psv { Family::YaneuraOu } else { Family::Apery };
    let mut written = 0;
    out.reserve(40 * rows.len());
    let mut next = None;
    for row in rows.iter() {
        let labels = row.labels;
        if next.is_none() || !is_line {
            next = Coder::new(&packed(&row), family);
        }
        let Some(coder) = &mut next else { continue };
        let coded = coder.bytes();
        Move::from_code(labels.move_code).filter(|_| is_line).inspect(|&mv| coder.play(mv));
        if labels.value.is_nan() {
            continue;
        }
        out.extend_from_slice(&coded);
        push_words([labels.eval as i16 as u16, family.move16::<Shogi>(labels.move_code)], out);
        match family {
            Family::Apery => push_words([result(&row).into()], out),
            Family::YaneuraOu => push_words(
                [labels.ply.wrapping_add(1), (labels.value.round() as i8 as u8).into()],
                out,
            ),
        }
        written += 1;
    }
    written
}

/// Rows that follow from one another make one entry.
fn write_games(rows: RowsView, reason: Option<Reason>, out: &mut Vec<u8>) -> usize {
    let is_usable = |row: &Row| !row.labels.value.is_nan() && row.labels.move_code != 0;
    let rows: Vec<_> = rows.iter().filter(is_usable).collect();
    let next = |row: &Row| {
        Move::from_code(row.labels.move_code)
            .map(|mv| Packed::new(&packed(row).position().after(mv)))
    };
    let runs = rows.chunk_by(|before, after| next(before) == Some(packed(after)));
    let flag = match reason {
        Some(Reason::Repetition) => REPETITION,
        Some(Reason::Declaration) => DECLARATION,
        Some(Reason::MoveLimit) => MOVE_LIMIT,
        _ => 0,
    };
    let mut written = 0;
    for game in runs.flat_map(|run| run.chunks(MAX_HCPE3_MOVES)) {
        let Some(start) = Coder::new(&packed(&game[0]), Family::Apery) else { continue };
        out.extend_from_slice(&start.bytes());
        push_words([game.len() as u16, (result(&game[0]) | flag).into()], out);
        for &Row { labels, soft, .. } in game {
            let only = [SoftMove { code: labels.move_code, weight: 1.0 }];
            let soft = if soft.is_empty() { &only[..] } else { soft };
            let scale = if soft.iter().all(|candidate| candidate.weight.fract() == 0.0) {
                1.0
            } else {
                VISITS
            };
            push_words(
                [
                    Family::Apery.move16::<Shogi>(labels.move_code),
                    labels.eval as i16 as u16,
                    soft.len() as u16,
                ],
                out,
            );
            for candidate in soft {
                push_words(
                    [
                        Family::Apery.move16::<Shogi>(candidate.code),
                        (candidate.weight * scale).round() as u16,
                    ],
                    out,
                );
            }
        }
        written += game.len();
    }
    written
}

/// 0 for a draw, 1 if Black won and 2 if White did. A mean of results counts as the nearest one.
fn result(row: &Row) -> u8 {
    let winner: Color = packed(row).turn().swapped_if(row.labels.value < 0.0);
    if row.labels.value.round() == 0.0 { 0 } else { 1 + winner as u8 }
}

fn packed(row: &Row) -> Packed<Shogi> {
    Packed::from_row(row.position)
}

fn push_words<const N: usize>(words: [u16; N], out: &mut Vec<u8>) {
    out.extend_from_slice(words.map(u16::to_le_bytes).as_flattened());
}
