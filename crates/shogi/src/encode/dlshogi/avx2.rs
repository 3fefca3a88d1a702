//! dlshogi's own planes with AVX2. The plain version is `DlshogiEncoder::write_planes`.
//!
//! A plane is two words here. The first has its first 40 squares, and the second the other 41, each
//! with its first square in the highest of those bits. So a word is five bytes of the row, and a few
//! bits. Squares are row-major, and turned so that the mover is Black.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use bytemuck::{cast, pod_read_unaligned};
use kifuset_core::{Color, PackedPosition, has_fast_instructions};

use super::attacks::{FIRST_ATTACK_PLANE, FIRST_COUNT_PLANE, SIDE_PLANES};
use super::layout::{DlshogiLayout, Project};
use crate::rules::{Kind, Packed, Piece, Shogi, Square, VariantData};

const BOARD_PLANES: usize = 2 * SIDE_PLANES;
const ROW_BYTES: usize = (119 * 81_usize).div_ceil(8);
const SECOND_WORD_SQUARES: u32 = 41;
/// The planes after the board's are all zeros or all ones. They are written as this many vectors,
/// from [`FIRST_FLAG_BYTE`] on. The byte before that has the first two squares of the first of them.
const FLAG_VECTORS: usize = 19;
const FIRST_FLAG_BYTE: usize = (BOARD_PLANES * 81).div_ceil(8);
/// A vector has squares of at most this many planes.
const PLANES_PER_VECTOR: usize = 5;
/// The check plane is the last. Flags count from the first plane after the board's.
const CHECK_FLAG: u32 = 56;

type Words = [u64; 2];

pub(super) struct Tables {
    /// By piece code and square.
    steps: [[Steps; 81]; 32],
    /// By [`Tables::slider_kinds`] and square: the low words of four rays, and then their high words.
    rays: [[[__m256i; 2]; 81]; 4],
    /// By piece code: Black's lance is 0, White's 1, a bishop or horse 2, and a rook or dragon 3.
    slider_kinds: [u8; 32],
    /// By piece code: its plane, and ones in the half of a vector that counts its side's attacks.
    planes: [u8; 32],
    sides: [__m256i; 32],
    /// By piece code: the flag of its first plane in hand, and those of all its planes.
    hand_flags: [[u64; 2]; 32],
    /// By vector, and by which of its planes are filled.
    flag_vectors: [[__m256i; 1 << PLANES_PER_VECTOR]; FLAG_VECTORS],
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Steps {
    square: Words,
    /// The squares that the piece attacks, apart from those along which it slides.
    attacks: Words,
}

/// The steps along the rays of each kind of slider, as rows and columns. In a plane, the first two
/// lead to earlier squares, and the other two to later ones. `[0, 0]` is no ray.
const RAY_STEPS: [[[isize; 2]; 4]; 4] = [
    [[-1, 0], [0, 0], [0, 0], [0, 0]],
    [[0, 0], [0, 0], [1, 0], [0, 0]],
    [[-1, 1], [1, 1], [-1, -1], [1, -1]],
    [[-1, 0], [0, 1], [1, 0], [0, -1]],
];
/// Bit 7 is set for each kind that slides.
const SLIDES: [u8; 16] = [0, 0, 128, 0, 0, 128, 128, 0, 0, 0, 0, 0, 0, 128, 128, 0];

/// Where a vector of flags starts in the row. The last one overlaps the one before it.
const fn flag_vector_start(vector: usize) -> usize {
    if vector + 1 < FLAG_VECTORS { FIRST_FLAG_BYTE + 32 * vector } else { ROW_BYTES - 32 }
}

const fn first_flag_of(vector: usize) -> usize {
    8 * flag_vector_start(vector) / 81 - BOARD_PLANES
}

impl Tables {
    /// `None` unless the processor has the instructions that [`Tables::write_planes`] uses.
    pub fn get() -> Option<&'static Self> {
        static TABLES: LazyLock<Box<Tables>> =
            LazyLock::new(|| Tables::new(&DlshogiLayout::new(Project::Dlshogi)));
        has_fast_instructions().then(|| &**TABLES)
    }

    fn new(layout: &DlshogiLayout) -> Box<Self> {
        let words_of = |squares: &mut dyn Iterator<Item = usize>| -> Words {
            let bits: u128 = squares.map(|square| 1 << layout.square_bits[square]).sum();
            [(bits >> SECOND_WORD_SQUARES) as u64, bits as u64 % (1 << SECOND_WORD_SQUARES)]
        };
        let mut tables = Box::new(Self {
            steps: [[Steps::default(); _]; _],
            rays: [[[cast([0_u64; 4]); _]; _]; _],
            slider_kinds: [0; _],
            planes: layout.piece_planes,
            sides: std::array::from_fn(|code| {
                cast([code < 16, code >= 16].map(|is| [u64::MAX * u64::from(is); 2]))
            }),
            hand_flags: [[0; _]; _],
            flag_vectors: std::array::from_fn(|vector| {
                std::array::from_fn(|filled| flag_vector(vector, filled))
            }),
        });
        for (steps, rays) in RAY_STEPS.iter().zip(&mut tables.rays) {
            for (from, rays) in rays.iter_mut().enumerate() {
                let [a, b, c, d] = steps.map(|step| words_of(&mut ray(from, step)));
                // A ray must lead to higher bits, so those that lead to later squares are reversed.
                let lows = [a[1], b[1], c[0].reverse_bits(), d[0].reverse_bits()];
                let highs = [a[0], b[0], c[1].reverse_bits(), d[1].reverse_bits()];
                *rays = [cast(lows), cast(highs)];
            }
        }
        for piece in (0..32).filter_map(Piece::from_code) {
            let code = piece.code();
            let kind = piece.kind();
            let slider_kind = match kind.unpromoted() {
                Kind::LANCE => piece.color().index(),
                Kind::BISHOP => 2,
                _ => 3,
            };
            tables.slider_kinds[code] = slider_kind as u8;
            for (from, steps) in tables.steps[code].iter_mut().enumerate() {
                let is_on_ray = |to| {
                    RAY_STEPS[slider_kind].iter().any(|&step| ray(from, step).next() == Some(to))
                };
                let is_step = |&to: &usize| {
                    Shogi::tables().attacks_by_step(piece, from, to)
                        && !(SLIDES[kind.index()] != 0 && is_on_ray(to))
                };
                steps.square = words_of(&mut std::iter::once(from));
                steps.attacks = words_of(&mut (0..81).filter(is_step));
            }
            if kind.can_be_held() {
                let planes = layout.hand_planes[piece.color().index()][kind.slot()];
                let first = 1 << (usize::from(planes.first) - BOARD_PLANES);
                tables.hand_flags[code] = [first, (first << planes.count) - first];
            }
        }
        tables
    }

    /// Writes all planes as bits. `row` need not be zeroed.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn write_planes(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        let is_rotated = position.turn() == Color::White;
        let stored_codes = position.codes();
        // Bit 4 of a code is the colour. An empty place becomes 16, which is no piece either.
        let codes = stored_codes.map(|code| code ^ (u8::from(is_rotated) << 4));
        let occupied = position.occupied();
        let pieces = occupied.count_ones() as usize;

        // The first plane is preceded by an empty one, which `write_board` reads.
        let mut all_planes = [_mm_setzero_si128(); 1 + 64 + FIRST_ATTACK_PLANE];
        let planes = &mut all_planes[1..];
        let mut counts = AttackCounts([_mm256_setzero_si256(); 3]);
        let mut blockers = _mm_setzero_si128();
        let mut squares = [0_u8; 64];
        let mut next = 0;
        for (mut word, first) in [(occupied as u64, 0), ((occupied >> 64) as u64, 64)] {
            while word != 0 {
                let stored = first + word.trailing_zeros() as usize;
                word &= word - 1;
                // The `%` and the `min` only remove bounds checks.
                let square =
                    if is_rotated { 80_usize.wrapping_sub(stored) } else { stored }.min(80);
                let code = usize::from(codes[next % 64] % 32);
                squares[next % 64] = square as u8;
                next += 1;

                let steps = &self.steps[code][square];
                let plane = usize::from(self.planes[code] % 64);
                blockers = _mm_or_si128(blockers, cast(steps.square));
                planes[plane] = _mm_or_si128(planes[plane], cast(steps.square));
                let attacks = &mut planes[plane + FIRST_ATTACK_PLANE];
                *attacks = _mm_or_si128(*attacks, cast(steps.attacks));
                counts.add(cast(steps.attacks), self.sides[code]);
            }
        }

        let both_ways = _mm256_set_m128i(reversed(blockers), blockers);
        let blockers = [
            _mm256_unpackhi_epi64(both_ways, both_ways),
            _mm256_unpacklo_epi64(both_ways, both_ways),
        ];
        let mut sliders =
            top_bits(&stored_codes, |codes| _mm256_shuffle_epi8(cast([SLIDES; 2]), codes))
                & ((1 << pieces) - 1);
        while sliders != 0 {
            let index = sliders.trailing_zeros() as usize % 64;
            sliders &= sliders - 1;
            let code = usize::from(codes[index] % 32);
            let rays = &self.rays[usize::from(self.slider_kinds[code] % 4)]
                [usize::from(squares[index]).min(80)];
            let slides = slide(rays, &blockers);
            let attacks = &mut planes[usize::from(self.planes[code] % 64) + FIRST_ATTACK_PLANE];
            *attacks = _mm_or_si128(*attacks, slides);
            counts.add(slides, self.sides[code]);
        }
        for (index, count) in counts.0.into_iter().enumerate() {
            let [ours, theirs]: [__m128i; 2] = cast(count);
            planes[FIRST_COUNT_PLANE + index] = ours;
            planes[SIDE_PLANES + FIRST_COUNT_PLANE + index] = theirs;
        }

        let our_king = planes[Kind::KING.index() - 1];
        let in_check = _mm_testz_si128(our_king, planes[SIDE_PLANES + FIRST_COUNT_PLANE]) == 0;
        let mut flags = u64::from(in_check) << CHECK_FLAG;
        let is_piece = |codes| _mm256_cmpgt_epi8(codes, _mm256_setzero_si256());
        let all_pieces = top_bits(&stored_codes, is_piece).count_ones() as usize;
        for &code in codes.get(pieces..all_pieces).unwrap_or_default() {
            // The carry sets the next free flag of the kind, if it has one.
            let [first, all] = self.hand_flags[usize::from(code % 32)];
            flags |= ((flags & all) + first) & all;
        }

        let row = &mut row[..ROW_BYTES];
        write_board(bytemuck::cast_slice(&all_planes), row);
        row[FIRST_FLAG_BYTE - 1] |= 0b11 * (flags % 2) as u8;
        for (vector, choices) in self.flag_vectors.iter().enumerate() {
            let chosen = &choices[(flags >> first_flag_of(vector)) as usize % choices.len()];
            row[flag_vector_start(vector)..][..32].copy_from_slice(bytemuck::bytes_of(chosen));
        }
    }
}

/// The squares that are attacked at least once, twice and three times. Each has a half for each side.
struct AttackCounts([__m256i; 3]);

impl AttackCounts {
    #[target_feature(enable = "avx2")]
    #[inline]
    fn add(&mut self, attacks: __m128i, side: __m256i) {
        let attacks = _mm256_and_si256(_mm256_broadcastsi128_si256(attacks), side);
        let [once, twice, thrice] = &mut self.0;
        *thrice = _mm256_or_si256(*thrice, _mm256_and_si256(*twice, attacks));
        *twice = _mm256_or_si256(*twice, _mm256_and_si256(*once, attacks));
        *once = _mm256_or_si256(*once, attacks);
    }
}

/// The squares along four rays, each up to its first blocker. Both arguments are low and high words.
#[target_feature(enable = "avx2")]
#[inline]
fn slide(rays: &[__m256i; 2], blockers: &[__m256i; 2]) -> __m128i {
    let low = _mm256_and_si256(rays[0], blockers[0]);
    let high = _mm256_and_si256(rays[1], blockers[1]);
    // Subtracting 1 changes all bits up to the lowest one. The high word borrows if the low one is 0.
    let borrow = _mm256_cmpeq_epi64(low, _mm256_setzero_si256());
    let changed_low = _mm256_xor_si256(low, _mm256_add_epi64(low, _mm256_set1_epi64x(-1)));
    let changed_high = _mm256_xor_si256(high, _mm256_add_epi64(high, borrow));
    let low = _mm256_and_si256(changed_low, rays[0]);
    let high = _mm256_and_si256(changed_high, rays[1]);
    let pairs = _mm256_or_si256(_mm256_unpacklo_epi64(high, low), _mm256_unpackhi_epi64(high, low));
    _mm_or_si128(_mm256_castsi256_si128(pairs), reversed(_mm256_extracti128_si256::<1>(pairs)))
}

/// All 128 bits in the opposite order.
#[target_feature(enable = "avx2")]
#[inline]
fn reversed(bits: __m128i) -> __m128i {
    const NIBBLES: [u8; 16] = [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15];
    let bytes =
        _mm_shuffle_epi8(bits, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    let low = _mm_and_si128(bytes, _mm_set1_epi8(15));
    let high = _mm_and_si128(_mm_srli_epi16::<4>(bytes), _mm_set1_epi8(15));
    _mm_or_si128(
        _mm_shuffle_epi8(_mm_slli_epi16::<4>(cast(NIBBLES)), low),
        _mm_shuffle_epi8(cast(NIBBLES), high),
    )
}

/// One bit for each code: the top bit of what `test` makes of it.
#[target_feature(enable = "avx2")]
#[inline]
fn top_bits(codes: &[u8; 64], test: impl Fn(__m256i) -> __m256i) -> u64 {
    let [first, second]: [__m256i; 2] = cast(*codes);
    u64::from(_mm256_movemask_epi8(test(first)) as u32)
        | u64::from(_mm256_movemask_epi8(test(second)) as u32) << 32
}

/// Writes the planes of the board, two at a time. `words` starts with an empty plane.
#[target_feature(enable = "avx2")]
#[inline]
fn write_board(words: &[u64], row: &mut [u8]) {
    // Each word, after the bits that the word before it leaves, is moved to the top of six bytes.
    // A plane's ten bytes are five of each word. The eleventh is its last bits.
    const PICKS: [u8; 16] = [5, 4, 3, 2, 1, 13, 12, 11, 10, 9, 8, 128, 128, 128, 128, 128];
    let mut write_pair = |plane: usize| {
        let [first, second] = [plane as i64 % 8, plane as i64 % 8 + 1];
        let load = |at: usize| pod_read_unaligned(bytemuck::cast_slice(&words[at..at + 4]));
        let own = _mm256_sllv_epi64(
            load(2 * plane + 2),
            _mm256_setr_epi64x(8 - first, 7 - first, 8 - second, 7 - second),
        );
        let before = _mm256_sllv_epi64(
            load(2 * plane + 1),
            _mm256_setr_epi64x(48 - first, 48 - first, 48 - second, 48 - second),
        );
        let bytes: [[u8; 16]; 2] =
            cast(_mm256_shuffle_epi8(_mm256_or_si256(own, before), cast([PICKS; 2])));
        row[81 * plane / 8..][..16].copy_from_slice(&bytes[0]);
        row[81 * (plane + 1) / 8..][..16].copy_from_slice(&bytes[1]);
    };
    // The shifts repeat after eight planes, so they are constants in this loop.
    for group in 0..BOARD_PLANES.div_ceil(8) {
        for pair in 0..4 {
            if 8 * group + 2 * pair < BOARD_PLANES {
                write_pair(8 * group + 2 * pair);
            }
        }
    }
}

/// The squares that repeated steps from a square reach.
fn ray(from: usize, [rows, columns]: [isize; 2]) -> impl Iterator<Item = usize> {
    let from = Square::<Shogi>::new(from);
    (1..9).map_while(move |distance| {
        let row = from.row().checked_add_signed(distance * rows).filter(|&row| row < 9)?;
        let column =
            from.column().checked_add_signed(distance * columns).filter(|&column| column < 9)?;
        ([rows, columns] != [0, 0]).then_some(9 * row + column)
    })
}

/// The bytes of one vector of flags. `filled` has a bit for each of its planes.
fn flag_vector(vector: usize, filled: usize) -> __m256i {
    let mut bytes = [0_u8; 32];
    for bit in 0..256 {
        let flag = (8 * flag_vector_start(vector) + bit) / 81 - BOARD_PLANES;
        bytes[bit / 8] |= (((filled >> (flag - first_flag_of(vector))) % 2) << (7 - bit % 8)) as u8;
    }
    cast(bytes)
}
