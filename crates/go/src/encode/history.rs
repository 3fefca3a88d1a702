//! Reading the earlier boards of a position back from its stored planes.

use kifuset_core::{PackedPosition, PlaneForm, StoredPlanes};

use super::layout::{MAX_ROW_BYTES, PlaneLayout, StonePlane, UPSIDE_DOWN};
use crate::rules::Packed;

/// Returns `position` with its boards replaced by those that its stored planes show.
pub(crate) fn restore_history<const N: usize, const L: usize>(
    position: &Packed<N, L>,
    planes: StoredPlanes,
) -> Packed<N, L> {
    let Some(layout) = PlaneLayout::of(planes.encoding) else { return *position };
    let mut buffer = [0; MAX_ROW_BYTES];
    let bits = match planes.form {
        PlaneForm::Bits => planes.bytes,
        PlaneForm::Bytes => pack_bits(planes.bytes, &mut buffer),
    };
    let mut restored = *position;
    for plane in 0..layout.stone_plane_count() {
        let StonePlane { age, is_second_side } = layout.stone_plane(plane);
        let stones = restored.stones_mut(age, position.turn().swapped_if(is_second_side));
        for (word, first_point) in stones.iter_mut().zip((0..N * N).step_by(64)) {
            let points = (N * N - first_point).min(64);
            *word = read_bits(bits, plane * N * N + first_point, points).to_be_bytes();
        }
    }
    if layout == PlaneLayout::Leela { restored.transformed(UPSIDE_DOWN) } else { restored }
}

/// Reads `count` bits, from bit number `start` on, into the high end of a word.
#[inline(always)]
fn read_bits(bits: &[u8], start: usize, count: usize) -> u64 {
    // 64 bits that do not start at the start of a byte reach into a ninth byte.
    let bytes = &bits[start / 8..][..9];
    let shift = start % 8;
    let first_eight = u64::from_be_bytes(std::array::from_fn(|index| bytes[index]));
    let word = (first_eight << shift) | (u64::from(bytes[8]) >> (8 - shift));
    word & (u64::MAX << (64 - count))
}

/// Packs each whole group of eight zeros and ones into a byte, as `numpy.packbits` does.
fn pack_bits<'a>(points: &[u8], bits: &'a mut [u8]) -> &'a [u8] {
    for (byte, group) in bits.iter_mut().zip(points.as_chunks().0) {
        // The product gathers the lowest bit of each byte in the highest byte.
        let ones = u64::from_le_bytes(*group) & 0x0101_0101_0101_0101;
        *byte = (ones.wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8;
    }
    bits
}
