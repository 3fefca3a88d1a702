//! A hash that a position shares with its symmetric twins.

use super::tables::KEYS;
use super::{Flip, Packed, Variant};
use crate::game::Color;

impl<V: Variant> Packed<V> {
    /// Hashes the twin with Black to move and its mirror image, in one walk over the pieces.
    /// It decides the split of a position from no game, so it must not change.
    #[inline]
    pub(super) fn twin_key(&self) -> u64 {
        let is_turned = self.turn() == Color::White;
        let (mut plain, mut mirrored) = (0_u64, 0_u64);
        let mut hands = self.visit(|square, code| {
            let square =
                std::hint::select_unpredictable(is_turned, square.flipped(Flip::Rotate), square);
            let code = usize::from(code ^ u8::from(is_turned) << 4) % 32;
            plain = plain.wrapping_add(KEYS[square.index()][code]);
            mirrored = mirrored.wrapping_add(KEYS[square.flipped(Flip::Mirror).index()][code]);
        });
        if is_turned {
            hands.reverse();
        }
        let [mover, opponent] = hands.map(u64::from_le_bytes);
        let parts = [plain.min(mirrored), mover, opponent];
        twox_hash::XxHash3_64::oneshot(parts.map(u64::to_le_bytes).as_flattened())
    }
}
