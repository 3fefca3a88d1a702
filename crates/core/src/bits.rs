//! Walking the set bits of a bit string.

/// Calls `visit` with the index of each set bit. Bit 0 is the lowest bit of the first word.
#[inline(always)]
pub fn for_each_bit(words: impl IntoIterator<Item = u64>, mut visit: impl FnMut(usize)) {
    for (index, mut word) in words.into_iter().enumerate() {
        while word != 0 {
            visit(64 * index + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
}
