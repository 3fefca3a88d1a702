//! Writing rows as HCPE, HCPE3 or PSV.

use super::huffman::Coder;
use super::{DECLARATION, Family, MOVE_LIMIT, REPETITION};
use crate::format::Target;
use crate::game::{Color, Reason, Rows, Sample, SoftMove};
use crate::shogi::{Move, Packed, Variant};

/// dlshogi's loader takes no longer game.
const MAX_HCPE3_MOVES: usize = 513;
/// Weights that are shares of 1 become about this many visits.
const VISITS: f32 = 10_000.0;

/// Writes the rows of one game, and returns how many of them the format can hold: those with a
/// result and both kings. An unknown eval becomes 0, as in dlshogi's own converters.
/// With `is_line`, each row is the one before it after that row's move.
pub(in crate::format) fn write<V: Variant>(
    rows: &Rows<V>,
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
    out.reserve(40 * rows.samples.len());
    let mut next = None;
    for row in &rows.samples {
        let labels = &row.labels;
        if next.is_none() || !is_line {
            next = Coder::new(&row.position, family);
        }
        let Some(coder) = &mut next else { continue };
        let packed = coder.bytes();
        Move::from_code(labels.move_code).filter(|_| is_line).inspect(|&mv| coder.play(mv));
        if labels.value.is_nan() {
            continue;
        }
        out.extend_from_slice(&packed);
        push_words([labels.eval as i16 as u16, family.move16::<V>(labels.move_code)], out);
        match family {
            Family::Apery => push_words([result(row).into()], out),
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
fn write_games<V: Variant>(rows: &Rows<V>, reason: Option<Reason>, out: &mut Vec<u8>) -> usize {
    let is_usable =
        |(row, _): &(&Sample<V>, _)| !row.labels.value.is_nan() && row.labels.move_code != 0;
    let rows: Vec<_> = rows.iter().filter(is_usable).collect();
    let next = |row: &Sample<V>| {
        Move::from_code(row.labels.move_code)
            .map(|mv| Packed::new(&row.position.position().after(mv)))
    };
    let runs = rows.chunk_by(|(before, _), (after, _)| next(before) == Some(after.position));
    let flag = match reason {
        Some(Reason::Repetition) => REPETITION,
        Some(Reason::Declaration) => DECLARATION,
        Some(Reason::MoveLimit) => MOVE_LIMIT,
        _ => 0,
    };
    let mut written = 0;
    for game in runs.flat_map(|run| run.chunks(MAX_HCPE3_MOVES)) {
        let Some(start) = Coder::new(&game[0].0.position, Family::Apery) else { continue };
        out.extend_from_slice(&start.bytes());
        push_words([game.len() as u16, (result(game[0].0) | flag).into()], out);
        for (Sample { labels, .. }, soft) in game {
            let only = [SoftMove { code: labels.move_code, weight: 1.0 }];
            let soft = if soft.is_empty() { &only[..] } else { soft };
            let scale = if soft.iter().all(|candidate| candidate.weight.fract() == 0.0) {
                1.0
            } else {
                VISITS
            };
            push_words(
                [
                    Family::Apery.move16::<V>(labels.move_code),
                    labels.eval as i16 as u16,
                    soft.len() as u16,
                ],
                out,
            );
            for candidate in soft {
                push_words(
                    [
                        Family::Apery.move16::<V>(candidate.code),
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
fn result<V: Variant>(row: &Sample<V>) -> u8 {
    let winner: Color = row.position.turn().swapped_if(row.labels.value < 0.0);
    if row.labels.value.round() == 0.0 { 0 } else { 1 + winner as u8 }
}

fn push_words<const N: usize>(words: [u16; N], out: &mut Vec<u8>) {
    out.extend_from_slice(words.map(u16::to_le_bytes).as_flattened());
}
