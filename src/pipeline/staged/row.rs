//! A row as the payload of a spilled record, and the keys by which rows are sorted.

use twox_hash::XxHash3_64;

use crate::error::{Error, Result};
use crate::game::{Game, Labels, Sample, SoftMove};

const LABEL_BYTES: usize = 27;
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
    let mut labels = [0; LABEL_BYTES];
    labels[..8].copy_from_slice(&game.to_le_bytes());
    labels[8..20].copy_from_slice(
        [value.to_bits(), eval.to_bits(), count].map(u32::to_le_bytes).as_flattened(),
    );
    labels[20..24].copy_from_slice([move_code, ply].map(u16::to_le_bytes).as_flattened());
    labels[24..].copy_from_slice(&[mate as u8, symmetry, swappable.into()]);
    out.extend_from_slice(&labels);
    out.extend_from_slice(sample.position.as_ref());
    if with_history {
        out.extend_from_slice(G::history(&sample.position));
    }
    for mv in soft {
        out.extend(mv.code.to_le_bytes().into_iter().chain(mv.weight.to_le_bytes()));
    }
}

/// The soft policy is appended to `soft`.
#[inline]
pub(super) fn decode<G: Game>(
    payload: &[u8],
    with_history: bool,
    soft: &mut Vec<SoftMove>,
) -> Result<Sample<G>> {
    let short = || Error::data("a spilled row is damaged; --force starts the job anew");
    let (labels, rest) = payload.split_first_chunk::<LABEL_BYTES>().ok_or_else(short)?;
    let (position, rest) = rest.split_at_checked(G::PACKED_BYTES).ok_or_else(short)?;
    let (history, rest) =
        rest.split_at_checked(usize::from(with_history) * G::HISTORY_BYTES).ok_or_else(short)?;
    let mut position = G::packed_from_trusted_bytes(position).map_err(Error::data)?;
    if with_history {
        position = G::with_history(position, history);
    }
    let entries = rest.as_chunks::<SOFT_BYTES>().0;
    soft.extend(entries.iter().map(|entry| SoftMove {
        code: u16::from_le_bytes(field(entry, 0)),
        weight: f32::from_le_bytes(field(entry, 2)),
    }));
    let labels = Labels {
        game: i64::from_le_bytes(field(labels, 0)),
        value: f32::from_le_bytes(field(labels, 8)),
        eval: f32::from_le_bytes(field(labels, 12)),
        count: u32::from_le_bytes(field(labels, 16)),
        move_code: u16::from_le_bytes(field(labels, 20)),
        ply: u16::from_le_bytes(field(labels, 22)),
        mate: labels[24] as i8,
        symmetry: labels[25],
        swappable: labels[26] != 0,
        soft_moves: entries.len() as u16,
    };
    Ok(Sample { position, labels })
}

#[inline(always)]
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|offset| bytes[at + offset])
}
