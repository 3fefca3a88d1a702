//! A row as the payload of a run's entry, and the keys by which rows are sorted.

use kifuset_core::{Error, Labels, Result, Row, Rows, SoftMove};
use twox_hash::XxHash3_64;

/// The top two bits of a tie or of a final key hold the split.
const SPLIT_SHIFT: u32 = 62;
/// A soft move is its code and its weight.
const SOFT_MOVE_BYTES: usize = 6;

/// Where a position came from. It is the tie of an entry in the first sort, and so orders equal
/// positions: the excluded ones come first, then `train`, `val` and `test`, and in each the earliest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin {
    /// `None` for a position of an excluded dataset.
    pub split: Option<u8>,
    /// How many positions the job had spilled before this one.
    pub number: u64,
}

impl Origin {
    pub const EXCLUDED: Self = Self { split: None, number: 0 };

    #[inline]
    pub fn to_tie(self) -> u64 {
        self.split.map_or(0, |split| u64::from(split) + 1) << SPLIT_SHIFT | self.number
    }

    #[inline]
    pub fn from_tie(tie: u64) -> Self {
        Self {
            split: ((tie >> SPLIT_SHIFT) as u8).checked_sub(1),
            number: tie % (1 << SPLIT_SHIFT),
        }
    }
}

/// The order of the rows in the finished dataset.
pub(super) struct FinalOrder {
    /// `None` keeps the order of the source.
    shuffle_seed: Option<u64>,
    /// The gap between the keys of two positions, which spreads them evenly over the write tasks.
    spacing: u64,
}

impl FinalOrder {
    pub fn new(shuffle_seed: Option<u64>, positions: u64) -> Self {
        Self { shuffle_seed, spacing: (1 << SPLIT_SHIFT) / positions.max(1) }
    }

    /// The key and the tie of a position's copy under one symmetry.
    #[inline]
    pub fn key_and_tie(&self, origin: Origin, symmetry: u8) -> (u64, u64) {
        let row_id = origin.number << 8 | u64::from(symmetry);
        let place = match self.shuffle_seed {
            Some(seed) => shuffle_key(seed, row_id) >> (64 - SPLIT_SHIFT),
            None => origin.number * self.spacing,
        };
        (u64::from(origin.split.unwrap_or(0)) << SPLIT_SHIFT | place, row_id)
    }
}

/// It decides the order of a shuffled dataset, so it must not change between versions.
#[inline]
fn shuffle_key(seed: u64, row_id: u64) -> u64 {
    let once = XxHash3_64::oneshot([row_id, seed].map(u64::to_le_bytes).as_flattened());
    XxHash3_64::oneshot([once, row_id].map(u64::to_le_bytes).as_flattened())
}

/// Appends a row as a payload: its position, its labels and its soft policy.
#[inline(always)]
pub(super) fn write_row(row: Row, out: &mut Vec<u8>) {
    out.extend_from_slice(row.position);
    row.labels.spill(out);
    for soft in row.soft {
        out.extend_from_slice(&soft.code.to_le_bytes());
        out.extend_from_slice(&soft.weight.to_le_bytes());
    }
}

/// Appends the row of a payload to `rows`.
#[inline(always)]
pub(super) fn read_row(mut payload: &[u8], rows: &mut Rows) -> Result<()> {
    let position = payload.split_off(..rows.stride()).ok_or_else(damaged)?;
    let labels = Labels::unspill(&mut payload).ok_or_else(damaged)?;
    rows.push(position, labels, &[]);
    for &[low, high, weight @ ..] in payload.as_chunks::<SOFT_MOVE_BYTES>().0 {
        let code = u16::from_le_bytes([low, high]);
        rows.push_soft_move(SoftMove { code, weight: f32::from_le_bytes(weight) });
    }
    Ok(())
}

#[cold]
fn damaged() -> Error {
    Error::data("a spilled row is damaged; --force starts the job anew")
}
