//! Visiting the pieces in hand, for the encodings that give them planes.

use crate::rules::setup::Hand;

/// Calls `visit` for each kind that a side holds, with the side's index, the kind's slot and the
/// count.
#[inline(always)]
pub(super) fn for_each_held(hands: &[Hand; 2], mut visit: impl FnMut(usize, usize, u8)) {
    // Most counts are 0. With all 16 in one number, the loop can jump to the others.
    let mut counts = u128::from_le_bytes(bytemuck::cast(*hands));
    while counts != 0 {
        let byte = counts.trailing_zeros() as usize / 8;
        counts &= !(0xff << (8 * byte));
        let side = byte / 8;
        let slot = byte % 8;
        visit(side, slot, hands[side][slot]);
    }
}
