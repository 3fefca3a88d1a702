//! A row as the payload of a run's entry, and the keys by which rows are sorted.

use kifuset_core::{Contents, Error, Labels, Result, Row, Rows, SoftMove, xxh3_of_two_words};

use crate::build::options::BuildOptions;
use crate::build::row_counts::RowCounts;
use crate::exec::sort::{RANGES, RunBuffer, copy_short};

/// The top two bits of a tie hold the split. So do those of a final key, in a job that has splits.
const SPLIT_SHIFT: u32 = 62;
/// A soft move is its code and its weight.
const SOFT_MOVE_BYTES: usize = 6;

/// Where a position came from. It is the tie of an entry in the first sort, and so orders equal
/// positions: the excluded ones come first, then those from before an append, then `train`,
/// `val` and `test`, and in each the earliest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin {
    /// `None` for a position that is not the job's own.
    pub split: Option<u8>,
    /// How many positions the job had spilled before this one.
    pub number: u64,
}

impl Origin {
    pub const EXCLUDED: Self = Self { split: None, number: 0 };

    /// A position that the dataset had in `split` before the job appended to it.
    pub fn earlier(split: u8) -> Self {
        Self { split: None, number: 1 + u64::from(split) }
    }

    /// The split that holds the position, now or from before. `None` if the position is excluded.
    #[inline]
    pub fn holding_split(self) -> Option<u8> {
        self.split.or((self.number as u8).checked_sub(1))
    }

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
    /// A job without splits moves its keys up by two bits, so that they fill all ranges.
    key_shift: u32,
}

impl FinalOrder {
    /// Only a job that does not shuffle needs the number of its `positions`.
    pub fn new(options: &BuildOptions, positions: u64) -> Self {
        Self {
            shuffle_seed: options.shuffle.then_some(options.seed),
            spacing: (1 << SPLIT_SHIFT) / positions.max(1),
            key_shift: if options.split.is_some() { 0 } else { u64::BITS - SPLIT_SHIFT },
        }
    }

    /// How many ranges of keys each split has, starting with the first split.
    pub fn ranges_per_split(&self) -> usize {
        RANGES >> (u64::BITS - SPLIT_SHIFT - self.key_shift)
    }

    /// The key and the tie of a position's copy under one symmetry.
    #[inline(always)]
    pub fn key_and_tie(&self, origin: Origin, symmetry: u8) -> (u64, u64) {
        let row_id = origin.number << 8 | u64::from(symmetry);
        let place = match self.shuffle_seed {
            Some(seed) => shuffle_key(seed, row_id) >> (64 - SPLIT_SHIFT),
            None => origin.number * self.spacing,
        };
        (u64::from(origin.split.unwrap_or(0)) << SPLIT_SHIFT | place << self.key_shift, row_id)
    }
}

/// It decides the order of a shuffled dataset, so it must not change between versions.
#[inline(always)]
fn shuffle_key(seed: u64, row_id: u64) -> u64 {
    xxh3_of_two_words([xxh3_of_two_words([row_id, seed]), row_id])
}

/// The room that [`write_row`] needs.
#[inline(always)]
pub(super) fn most_bytes(row: Row) -> usize {
    row.position.len() + Labels::MAX_SPILLED_BYTES + SOFT_MOVE_BYTES * row.soft.len()
}

/// Writes a row as a payload: its position, its labels and its soft policy. Returns the length.
#[inline(always)]
pub(super) fn write_row(row: Row, out: &mut [u8]) -> usize {
    let mut length = copy_short(row.position, out);
    if let Some(room) = out[length..].first_chunk_mut() {
        length += row.labels.spill(room);
    }
    for soft in row.soft {
        out[length..][..2].copy_from_slice(&soft.code.to_le_bytes());
        out[length + 2..][..4].copy_from_slice(&soft.weight.to_le_bytes());
        length += SOFT_MOVE_BYTES;
    }
    length
}

#[inline(always)]
pub(super) fn push_row(buffer: &mut RunBuffer, key: u64, tie: u64, row: Row) -> Result<()> {
    buffer.push_with(
        key,
        tie,
        most_bytes(row),
        #[inline(always)]
        |out| write_row(row, out),
    )
}

/// Counts an exported row, and adds its bytes unless the format cannot hold it.
#[inline(always)]
pub(super) fn push_exported(
    buffer: &mut RunBuffer,
    key: u64,
    tie: u64,
    exported: &[u8],
    counts: &mut RowCounts,
) -> Result<()> {
    let (bytes, contents) = Contents::split_off(exported);
    if counts.add(contents) { buffer.push(key, tie, bytes) } else { Ok(()) }
}

/// The labels of a payload whose position has `stride` bytes.
#[inline(always)]
pub(super) fn read_labels(payload: &[u8], stride: usize) -> Result<Labels> {
    payload.get(stride..).and_then(|mut rest| Labels::unspill(&mut rest)).ok_or_else(damaged)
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
