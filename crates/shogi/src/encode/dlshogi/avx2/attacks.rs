//! Making the planes of the pieces and of the squares that they attack.

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::encode::dlshogi::attacks::{FIRST_ATTACK_PLANE, FIRST_COUNT_PLANE, SIDE_PLANES};
use crate::encode::dlshogi::layout::DlshogiLayout;
use crate::encode::piece_list::{PieceList, SLIDES};
use crate::rules::{Kind, Piece, Shogi, Square, VariantData};

const SECOND_WORD_SQUARES: u32 = 41;

/// The steps along the rays of each kind of slider, as rows and columns. In a plane, the first two
/// lead to earlier squares, and the other two to later ones. `[0, 0]` is no ray.
const RAY_STEPS: [[[isize; 2]; 4]; 4] = [
    [[-1, 0], [0, 0], [0, 0], [0, 0]],
    [[0, 0], [0, 0], [1, 0], [0, 0]],
    [[-1, 1], [1, 1], [-1, -1], [1, -1]],
    [[-1, 0], [0, 1], [1, 0], [0, -1]],
];

/// An empty plane, which `write_board` reads, and then the planes of the board. The room after them
/// saves bounds checks.
pub(super) type Planes = [__m128i; 1 + 64 + FIRST_ATTACK_PLANE];

#[inline(always)]
pub(super) fn empty_planes() -> Planes {
    [cast(0_u128); _]
}

/// The tables have room for 128 squares, which saves bounds checks.
pub(super) struct AttackTables {
    /// By square: the plane that has only that square.
    squares: [__m128i; 128],
    /// By piece code and square: the squares that the piece attacks, apart from those along its rays.
    steps: [[__m128i; 128 + PADDING]; 32],
    /// By kind of slider and square: the low words of four rays, and then their high words.
    rays: [[[__m256i; 2]; 128]; 4],
    pieces: [PieceFacts; 32],
}

/// Without this, the entries of one square would all compete for the same place in the cache.
const PADDING: usize = 4;

#[derive(Clone, Copy)]
struct PieceFacts {
    /// Ones in the half of a vector that counts the attacks of the piece's side.
    side: __m256i,
    plane: u8,
    /// An index into [`RAY_STEPS`].
    slider_kind: u8,
}

impl AttackTables {
    pub fn new(layout: &DlshogiLayout) -> Self {
        let words_of = |squares: &mut dyn Iterator<Item = usize>| -> [u64; 2] {
            let bits: u128 = squares.map(|square| 1 << layout.square_bits[square]).sum();
            [(bits >> SECOND_WORD_SQUARES) as u64, bits as u64 % (1 << SECOND_WORD_SQUARES)]
        };
        let mut tables = Self {
            squares: std::array::from_fn(|square| cast(words_of(&mut (square..81).take(1)))),
            steps: [[cast(0_u128); _]; _],
            rays: [[cast([0_u64; 8]); _]; _],
            pieces: [PieceFacts { side: cast([0_u64; 4]), plane: 0, slider_kind: 0 }; _],
        };
        for (steps, rays) in RAY_STEPS.iter().zip(&mut tables.rays) {
            for (from, rays) in rays[..81].iter_mut().enumerate() {
                let [a, b, c, d] = steps.map(|step| words_of(&mut ray(from, step)));
                // A ray must lead to higher bits, so those that lead to later squares are reversed.
                let lows = [a[1], b[1], c[0].reverse_bits(), d[0].reverse_bits()];
                let highs = [a[0], b[0], c[1].reverse_bits(), d[1].reverse_bits()];
                *rays = [cast(lows), cast(highs)];
            }
        }
        for piece in (0..32).filter_map(Piece::from_code) {
            let slider_kind = match piece.kind().unpromoted() {
                Kind::LANCE => piece.color().index(),
                Kind::BISHOP => 2,
                _ => 3,
            };
            let mut side = [0; 2];
            side[piece.color().index()] = u128::MAX;
            let plane = layout.piece_planes[piece.code()];
            tables.pieces[piece.code()] =
                PieceFacts { side: cast(side), plane, slider_kind: slider_kind as u8 };

            let slides = SLIDES[piece.kind().index()] != 0;
            for (from, steps) in tables.steps[piece.code()][..81].iter_mut().enumerate() {
                let is_on_ray = |to| {
                    RAY_STEPS[slider_kind].iter().any(|&step| ray(from, step).next() == Some(to))
                };
                let is_step = |&to: &usize| {
                    Shogi::tables().attacks_by_step(piece, from, to) && !(slides && is_on_ray(to))
                };
                *steps = cast(words_of(&mut (0..81).filter(is_step)));
            }
        }
        tables
    }

    /// Fills in the planes of the board, and returns whether the mover is in check.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    #[inline]
    pub fn paint(&self, pieces: &PieceList, planes: &mut Planes) -> bool {
        let planes = &mut planes[1..];
        let mut counts = AttackCounts([_mm256_setzero_si256(); 3]);
        let mut blockers = _mm_setzero_si128();
        // Each `%` only removes a bounds check.
        for (&code, &square) in pieces.codes.iter().zip(&pieces.squares).take(pieces.on_board) {
            let facts = &self.pieces[usize::from(code % 32)];
            let here = self.squares[usize::from(square % 128)];
            let steps = self.steps[usize::from(code % 32)][usize::from(square % 128)];
            let plane = usize::from(facts.plane % 64);
            blockers = _mm_or_si128(blockers, here);
            planes[plane] = _mm_or_si128(planes[plane], here);
            let attacks = &mut planes[plane + FIRST_ATTACK_PLANE];
            *attacks = _mm_or_si128(*attacks, steps);
            counts.add(steps, facts.side);
        }

        let both_ways = _mm256_set_m128i(reversed(blockers), blockers);
        let blockers = [
            _mm256_unpackhi_epi64(both_ways, both_ways),
            _mm256_unpacklo_epi64(both_ways, both_ways),
        ];
        let mut sliders = pieces.sliders;
        while sliders != 0 {
            let index = sliders.trailing_zeros() as usize % 64;
            sliders &= sliders - 1;
            let facts = &self.pieces[usize::from(pieces.codes[index] % 32)];
            let rays = &self.rays[usize::from(facts.slider_kind % 4)]
                [usize::from(pieces.squares[index] % 128)];
            let slides = slide(rays, &blockers);
            let attacks = &mut planes[usize::from(facts.plane % 64) + FIRST_ATTACK_PLANE];
            *attacks = _mm_or_si128(*attacks, slides);
            counts.add(slides, facts.side);
        }

        for (index, count) in counts.0.into_iter().enumerate() {
            let [ours, theirs]: [__m128i; 2] = cast(count);
            planes[FIRST_COUNT_PLANE + index] = ours;
            planes[SIDE_PLANES + FIRST_COUNT_PLANE + index] = theirs;
        }
        let our_king = planes[Kind::KING.index() - 1];
        _mm_testz_si128(our_king, planes[SIDE_PLANES + FIRST_COUNT_PLANE]) == 0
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
