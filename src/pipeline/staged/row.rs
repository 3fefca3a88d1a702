//! A row as the payload of a spilled record, and the keys by which rows are sorted.

use twox_hash::XxHash3_64;

use crate::error::{Error, Result};
use crate::game::{Game, Labels, NO_GAME, Sample, SoftMove, UNKNOWN_PLY};

/// A payload starts with these bits. A label that is unknown takes no room.
const HAS_GAME: u8 = 1;
const HAS_VALUE: u8 = 2;
const HAS_EVAL: u8 = 4;
const HAS_MOVE: u8 = 8;
const HAS_COUNT: u8 = 16;
const IS_SWAPPABLE: u8 = 32;
const SOFT_BYTES: usize = 6;

/// Among equal positions, the excluded come first, then the splits, and in each the earliest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin {
    /// `None` for a position of an excluded dataset.
    pub split: Option<u8>,
    /// How many positions the scan had kept before it.
    pub number: u64,
}

impl Origin {
    pub const EXCLUDED: Self = Self { split: None, number: 0 };

    #[inline]
    pub fn tie(self) -> u64 {
        self.split.map_or(0, |split| u64::from(split) + 1) << 62 | self.number
    }

    #[inline]
    pub fn of_tie(tie: u64) -> Self {
        Self { split: ((tie >> 62) as u8).checked_sub(1), number: tie << 2 >> 2 }
    }
}

#[inline]
pub(super) fn scatter(seed: u64, number: u64) -> u64 {
    let once = XxHash3_64::oneshot([number, seed].map(u64::to_le_bytes).as_flattened());
    XxHash3_64::oneshot([once, number].map(u64::to_le_bytes).as_flattened())
}

#[inline]
pub(super) fn encode<G: Game>(
    sample: &Sample<G>,
    soft: &[SoftMove],
    with_history: bool,
    out: &mut Vec<u8>,
) {
    let Labels { game, value, eval, count, mate, move_code, ply, symmetry, swappable, .. } =
        sample.labels;
    let parts = [
        (HAS_GAME, game != NO_GAME),
        (HAS_VALUE, value.to_bits() != f32::NAN.to_bits()),
        (HAS_EVAL, eval.to_bits() != f32::NAN.to_bits()),
        (HAS_MOVE, (move_code, ply) != (0, UNKNOWN_PLY)),
        (HAS_COUNT, (count, mate) != (1, 0)),
        (IS_SWAPPABLE, swappable),
    ];
    let has = parts.iter().fold(0, |has, &(bit, is_there)| has | (bit * u8::from(is_there)));
    out.extend_from_slice(&[has, symmetry]);
    put(has & HAS_GAME, game.to_le_bytes(), out);
    put(has & HAS_VALUE, value.to_le_bytes(), out);
    put(has & HAS_EVAL, eval.to_le_bytes(), out);
    put(has & HAS_MOVE, move_code.to_le_bytes(), out);
    put(has & HAS_MOVE, ply.to_le_bytes(), out);
    put(has & HAS_COUNT, count.to_le_bytes(), out);
    put(has & HAS_COUNT, mate.to_le_bytes(), out);
    out.extend_from_slice(sample.position.as_ref());
    if with_history {
        out.extend_from_slice(G::history(&sample.position));
    }
    for mv in soft {
        out.extend(mv.code.to_le_bytes().into_iter().chain(mv.weight.to_le_bytes()));
    }
}

#[inline(always)]
fn put<const N: usize>(bit: u8, bytes: [u8; N], out: &mut Vec<u8>) {
    if bit != 0 {
        out.extend_from_slice(&bytes);
    }
}

/// The soft policy is appended to `soft`.
#[inline]
pub(super) fn decode<G: Game>(
    payload: &[u8],
    with_history: bool,
    soft: &mut Vec<SoftMove>,
) -> Result<Sample<G>> {
    let sample = try_decode(payload, with_history, soft);
    sample.ok_or_else(|| Error::data("a spilled row is damaged; --force starts the job anew"))
}

#[inline(always)]
fn try_decode<G: Game>(
    payload: &[u8],
    with_history: bool,
    soft: &mut Vec<SoftMove>,
) -> Option<Sample<G>> {
    let (&[has, symmetry], mut rest) = payload.split_first_chunk()?;
    let (rest, unknown) = (&mut rest, Labels::UNKNOWN);
    let mut labels = Labels {
        game: take(has & HAS_GAME, rest).map_or(unknown.game, i64::from_le_bytes),
        value: take(has & HAS_VALUE, rest).map_or(unknown.value, f32::from_le_bytes),
        eval: take(has & HAS_EVAL, rest).map_or(unknown.eval, f32::from_le_bytes),
        move_code: take(has & HAS_MOVE, rest).map_or(unknown.move_code, u16::from_le_bytes),
        ply: take(has & HAS_MOVE, rest).map_or(unknown.ply, u16::from_le_bytes),
        count: take(has & HAS_COUNT, rest).map_or(unknown.count, u32::from_le_bytes),
        mate: take(has & HAS_COUNT, rest).map_or(unknown.mate, i8::from_le_bytes),
        symmetry,
        swappable: has & IS_SWAPPABLE != 0,
        soft_moves: 0,
    };
    let mut position = G::packed_from_trusted_bytes(rest.split_off(..G::PACKED_BYTES)?).ok()?;
    if with_history {
        position = G::with_history(position, rest.split_off(..G::HISTORY_BYTES)?);
    }
    let entries = rest.as_chunks::<SOFT_BYTES>().0;
    labels.soft_moves = entries.len() as u16;
    soft.extend(entries.iter().map(|&[low, high, weight @ ..]| SoftMove {
        code: u16::from_le_bytes([low, high]),
        weight: f32::from_le_bytes(weight),
    }));
    Some(Sample { position, labels })
}

#[inline(always)]
fn take<const N: usize>(bit: u8, rest: &mut &[u8]) -> Option<[u8; N]> {
    let (&bytes, after) = rest.split_first_chunk().filter(|_| bit != 0)?;
    *rest = after;
    Some(bytes)
}
