//! XXH3 of two or three little-endian words. Sorted jobs need these hashes for every row, and the
//! library's general function takes several times as long.

/// The first words of XXH3's default secret.
const SECRET: [u64; 7] = [
    0xbe4b_a423_396c_feb8,
    0x1cad_21f7_2c81_017c,
    0xdb97_9083_e96d_d4de,
    0x1f67_b3b7_a4a4_4072,
    0x78e5_c0cc_4ee6_79cb,
    0x2172_ffcc_7dd0_5a82,
    0x8e24_43f7_7446_08b8,
];

#[inline(always)]
pub fn xxh3_of_two_words([first, second]: [u64; 2]) -> u64 {
    let low = first ^ SECRET[3] ^ SECRET[4];
    let high = second ^ SECRET[5] ^ SECRET[6];
    avalanche(low.swap_bytes().wrapping_add(high).wrapping_add(fold(low, high)).wrapping_add(16))
}

#[inline(always)]
pub fn xxh3_of_three_words([first, second, third]: [u64; 3]) -> u64 {
    let start = 24_u64.wrapping_mul(0x9e37_79b1_85eb_ca87);
    let front = fold(first ^ SECRET[0], second ^ SECRET[1]);
    let back = fold(second ^ SECRET[2], third ^ SECRET[3]);
    avalanche(start.wrapping_add(front).wrapping_add(back))
}

#[inline(always)]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn avalanche(hash: u64) -> u64 {
    let mixed = (hash ^ (hash >> 37)).wrapping_mul(0x1656_6791_9e37_79f9);
    mixed ^ (mixed >> 32)
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use twox_hash::XxHash3_64;

    use super::*;

    #[test]
    fn the_hashes_are_those_of_the_library() {
        let mut random = crate::random_stream(0, 0);
        for _ in 0..1000 {
            let words: [u64; 3] = std::array::from_fn(|_| random.next_u64());
            let bytes = words.map(u64::to_le_bytes);
            assert_eq!(xxh3_of_three_words(words), XxHash3_64::oneshot(bytes.as_flattened()));
            let of_two = XxHash3_64::oneshot(bytes[..2].as_flattened());
            assert_eq!(xxh3_of_two_words([words[0], words[1]]), of_two);
        }
    }
}
