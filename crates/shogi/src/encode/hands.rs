//! Counting the pieces in hand, for the encodings that give each of them a plane.

/// Each code, with the number of equal codes right before it.
#[inline(always)]
pub(super) fn with_equal_before(
    codes: impl Iterator<Item = u8>,
) -> impl Iterator<Item = (u8, usize)> {
    let mut previous = 0;
    let mut equal_before = 0;
    codes.map(move |code| {
        equal_before = (equal_before + 1) * usize::from(code == previous);
        previous = code;
        (code, equal_before)
    })
}
