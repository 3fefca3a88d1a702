//! [`PieceList`]: the pieces of a packed position of shogi, unpacked with AVX2 and no branch.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

const POSITION_BYTES: usize = 36;
/// Where the 5-bit codes start in a packed position.
const FIRST_CODE_BYTE: usize = 11;
/// Bit 7 is set for the index of each kind that slides.
pub(super) const SLIDES: [u8; 16] = [0, 0, 128, 0, 0, 128, 128, 0, 0, 0, 0, 0, 0, 128, 128, 0];

/// For each byte: the numbers of its set bits, one in each byte, from the lowest on.
static SET_BITS: [u64; 256] = {
    let mut lists = [0; 256];
    let mut byte = 1_usize;
    while byte < 256 {
        lists[byte] = lists[byte & (byte - 1)] << 8 | byte.trailing_zeros() as u64;
        byte += 1;
    }
    lists
};

/// The pieces on the board come first, and then those in hand.
pub(super) struct PieceList {
    pub codes: [u8; 64],
    pub squares: [u8; 64],
    pub on_board: usize,
    pub all: usize,
    /// A bit for each piece on the board that slides.
    pub sliders: u64,
}

impl PieceList {
    /// If `is_rotated`, the board is turned and the colours are swapped.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    #[inline]
    pub fn new(position: &[u8], is_rotated: bool) -> Self {
        let bytes = &position[..POSITION_BYTES];
        let mut squares = [0; 64];
        let mut on_board = 0;
        for (index, &byte) in bytes[..FIRST_CODE_BYTE].iter().enumerate() {
            // The last byte has one square, and then the side to move.
            let byte = if index + 1 < FIRST_CODE_BYTE { byte } else { byte % 2 };
            let listed = SET_BITS[usize::from(byte)] + u64::from_ne_bytes([8 * index as u8; 8]);
            // The `min` only removes the bounds check.
            squares[usize::min(on_board, 56)..][..8].copy_from_slice(&listed.to_le_bytes());
            on_board += byte.count_ones() as usize;
        }

        // Eight codes take five bytes. The last load must end with the position, so it starts early.
        let group = |number: usize, early: usize| {
            codes_at(&bytes[FIRST_CODE_BYTE + 5 * number - early..], early)
        };
        let halves = [
            _mm_packus_epi16(group(0, 0), group(1, 5)),
            _mm_packus_epi16(group(2, 1), group(3, 6)),
            _mm_packus_epi16(group(4, 11), _mm_setzero_si128()),
        ];
        let mut pieces = 0;
        let mut sliders = 0;
        for (index, &codes) in halves.iter().enumerate() {
            let top_bits = |bytes| (_mm_movemask_epi8(bytes) as u64) << (16 * index);
            pieces |= top_bits(_mm_cmpgt_epi8(codes, _mm_setzero_si128()));
            sliders |= top_bits(_mm_shuffle_epi8(cast(SLIDES), codes));
        }

        // On a turned board, square `s` becomes `80 - s`, which is `!s + 81`. Bit 4 of a code is the colour.
        let if_rotated = |byte: u8| _mm_set1_epi8((byte * u8::from(is_rotated)) as i8);
        let [first, second, third] = halves.map(|codes| _mm_xor_si128(codes, if_rotated(16)));
        let turned =
            |squares| _mm_add_epi8(_mm_xor_si128(squares, if_rotated(255)), if_rotated(81));
        Self {
            codes: cast([first, second, third, _mm_setzero_si128()]),
            squares: cast(cast::<_, [__m128i; 4]>(squares).map(turned)),
            on_board,
            all: pieces.count_ones() as usize,
            sliders: sliders & ((1 << on_board) - 1),
        }
    }

    /// For each piece on the board: the index of its square in a row of planes. `planes` has the
    /// plane of each piece code.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn indices_in(&self, planes: &[u8; 32]) -> [u16; 48] {
        let [black, white]: [__m128i; 2] = cast(*planes);
        let all_codes: [__m128i; 4] = cast(self.codes);
        let all_squares: [__m128i; 4] = cast(self.squares);
        let mut indices = [_mm256_setzero_si256(); 3];
        for ((indices, codes), squares) in indices.iter_mut().zip(all_codes).zip(all_squares) {
            // The shift moves the colour to the top bit, by which the blend chooses.
            let is_white = _mm_slli_epi16::<3>(codes);
            let planes = _mm_blendv_epi8(
                _mm_shuffle_epi8(black, codes),
                _mm_shuffle_epi8(white, codes),
                is_white,
            );
            let starts = _mm256_mullo_epi16(_mm256_cvtepu8_epi16(planes), _mm256_set1_epi16(81));
            *indices = _mm256_add_epi16(starts, _mm256_cvtepu8_epi16(squares));
        }
        cast(indices)
    }

    #[inline(always)]
    pub fn in_hand(&self) -> &[u8] {
        self.codes.get(self.on_board..self.all).unwrap_or_default()
    }
}

/// The eight codes that start `skipped` bytes into `bytes`, in 16 bits each.
#[target_feature(enable = "avx2")]
#[inline]
fn codes_at(bytes: &[u8], skipped: usize) -> __m128i {
    // Each code gets the two bytes that hold it. The multiplication then moves it to the top.
    let picks: [u8; 16] = std::array::from_fn(|at| (skipped + 5 * (at / 2) / 8 + at % 2) as u8);
    let factors: [u16; 8] = std::array::from_fn(|code| 1 << (11 - 5 * code % 8));
    let pairs = _mm_shuffle_epi8(pod_read_unaligned(&bytes[..16]), cast(picks));
    _mm_srli_epi16::<11>(_mm_mullo_epi16(pairs, cast(factors)))
}
