//! The features of a shogi position that has all 40 pieces, with AVX2. A piece is one lane.

use std::arch::x86_64::*;

use arrayvec::ArrayVec;
use bytemuck::{cast, cast_slice, pod_read_unaligned};
use kifuset_core::{PackedPosition, RowsView};

use super::numbering::Numbering;
use super::{Entry, MAX_PIECES};
use crate::encode::piece_list::PieceList;
use crate::rules::{Packed, Shogi};

/// One byte for each piece, and 8 bytes of padding.
type Bytes = [__m128i; 3];

/// A list is written in small pieces, and to read it back at once as vectors would be slow.
/// So the lists of this many rows are made first.
const BLOCK_ROWS: usize = 8;
const BLACK_KING: u8 = 8;
const WHITE_KING: u8 = 24;
/// The numbers of the pieces on the board start here, in blocks of 81.
const FIRST_ON_BOARD: u16 = 90;

pub(super) struct Tables {
    /// For the viewer's kinds and for its enemy's: the block of a piece on the board.
    blocks: [__m128i; 2],
    /// The same for the first number of a piece in hand.
    in_hand: [__m128i; 2],
    per_king: i32,
    has_kings: bool,
}

impl Tables {
    pub fn new(numbering: &Numbering, has_kings: bool) -> Self {
        let block_of = |base: u16| (base.saturating_sub(FIRST_ON_BOARD) / 81) as u8;
        Self {
            blocks: cast(numbering.on_board.map(block_of)),
            in_hand: cast(numbering.in_hand.map(|base| base as u8)),
            per_king: numbering.per_king.into(),
            has_kings,
        }
    }

    /// Writes the features of each row. `encode_plainly` gets the positions that lack a piece.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn encode_rows(
        &self,
        rows: RowsView,
        out: &mut [Entry],
        encode_plainly: &dyn Fn(&[u8], &mut [Entry]),
    ) {
        let mut out_rows = out.chunks_exact_mut(out.len() / rows.len());
        let mut lists = ArrayVec::<_, BLOCK_ROWS>::new();
        for block in rows.blocks(BLOCK_ROWS) {
            lists.clear();
            lists.extend(block.positions().map(|position| PieceList::new(position, false)));
            for ((position, pieces), out) in block.positions().zip(&lists).zip(&mut out_rows) {
                if !self.encode(pieces, Packed::<Shogi>::turn_in(position).index(), out) {
                    encode_plainly(position, out);
                }
            }
        }
    }

    /// Writes both views. Returns false, and writes nothing, if a piece is missing.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    #[inline]
    fn encode(&self, pieces: &PieceList, turn: usize, out: &mut [Entry]) -> bool {
        let codes: Bytes = pod_read_unaligned(&pieces.codes[..48]);
        let kings = [lane_of(codes, BLACK_KING), lane_of(codes, WHITE_KING)];
        if pieces.all != MAX_PIECES || kings[0].max(kings[1]) >= pieces.on_board.min(MAX_PIECES) {
            return false;
        }
        let squares: Bytes = pod_read_unaligned(&pieces.squares[..48]);
        let places = Places::new(codes, squares, pieces.on_board);
        let views =
            [self.view(0, pieces.squares[kings[0]]), self.view(1, pieces.squares[kings[1]])];
        let [black, white] = self.numbers(codes, &places, &views);
        let length = out.len() / 2;
        self.store(black, views[0].offset, kings, &mut out[turn * length..][..length]);
        self.store(white, views[1].offset, kings, &mut out[(1 - turn) * length..][..length]);
        true
    }

    /// `king` is the row-major square of the viewer's king.
    #[inline(always)]
    fn view(&self, viewer: usize, king: u8) -> View {
        let rank = if viewer == 0 { king / 9 } else { 8 - king / 9 };
        let file = if viewer == 0 { 8 - king % 9 } else { king % 9 };
        let is_mirrored = self.has_kings & (file > 4);
        let file = if is_mirrored { 8 - file } else { file };
        View { offset: self.per_king * i32::from(9 * file + rank), is_mirrored }
    }

    /// For Black's view and for White's: the number of each piece, without the offset of the king.
    ///
    /// The low half of a vector works on Black's view, and the high half on White's.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn numbers(&self, codes: Bytes, places: &Places, views: &[View; 2]) -> [[__m256i; 3]; 2] {
        let both = |bytes| _mm256_broadcastsi128_si256(bytes);
        let halves =
            |black: i8, white: i8| _mm256_set_m128i(_mm_set1_epi8(white), _mm_set1_epi8(black));
        // `8 - x` is `!x + 9`, so a mask of ones turns a coordinate round.
        let turned = |coordinates, mask| {
            let nines = _mm256_and_si256(mask, _mm256_set1_epi8(9));
            _mm256_add_epi8(_mm256_xor_si256(both(coordinates), mask), nines)
        };
        let turns_files = halves(-i8::from(!views[0].is_mirrored), -i8::from(views[1].is_mirrored));
        let mut numbers = [[_mm256_setzero_si256(); 3]; 2];
        for part in 0..3 {
            let relative = _mm256_xor_si256(both(codes[part]), halves(0, 16));
            // The shift moves the colour to the top bit, by which the blend chooses.
            let is_enemy = _mm256_slli_epi16::<3>(relative);
            let look_up = |[own, enemy]: [__m128i; 2]| {
                let if_own = _mm256_shuffle_epi8(both(own), relative);
                _mm256_blendv_epi8(if_own, _mm256_shuffle_epi8(both(enemy), relative), is_enemy)
            };
            let files = turned(places.columns[part], turns_files);
            let ranks = turned(places.ranks[part], halves(0, -1));
            // A file is below 16, so the shift stays within its byte.
            let square =
                _mm256_add_epi8(_mm256_add_epi8(_mm256_slli_epi16::<3>(files), files), ranks);
            let on_board = _mm256_add_epi8(square, _mm256_set1_epi8(FIRST_ON_BOARD as i8));
            let in_hand = _mm256_add_epi8(look_up(self.in_hand), both(places.equal_before[part]));
            let is_on_board = both(places.is_on_board[part]);
            let rest = _mm256_blendv_epi8(in_hand, on_board, is_on_board);
            let block = _mm256_and_si256(look_up(self.blocks), is_on_board);
            // Each pair of bytes becomes `rest + 81 * block`.
            let factors = _mm256_set1_epi16(81 << 8 | 1);
            let low = _mm256_maddubs_epi16(_mm256_unpacklo_epi8(rest, block), factors);
            let high = _mm256_maddubs_epi16(_mm256_unpackhi_epi8(rest, block), factors);
            numbers[0][part] = _mm256_permute2x128_si256::<0x20>(low, high);
            numbers[1][part] = _mm256_permute2x128_si256::<0x31>(low, high);
        }
        numbers
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    fn store(&self, numbers: [__m256i; 3], offset: i32, kings: [usize; 2], out: &mut [Entry]) {
        let groups: [__m128i; 6] = cast(numbers);
        let indices_of = |group: usize| {
            _mm256_add_epi32(_mm256_cvtepu16_epi32(groups[group]), _mm256_set1_epi32(offset))
        };
        for group in 0..4 {
            out[8 * group..][..8].copy_from_slice(cast_slice(&[indices_of(group)]));
        }
        let last: [Entry; 8] = cast(indices_of(4));
        if self.has_kings {
            out[32..40].copy_from_slice(&last);
            return;
        }
        out[32..38].copy_from_slice(&last[..6]);
        let earlier = kings[0].min(kings[1]);
        let later = kings[0].max(kings[1]);
        // A king that is one of the last two entries has no place to fill. Its store then goes to
        // the other king's place, which the next store sets right.
        if earlier < 38 {
            out[if later < 38 { later } else { earlier }] = last[7];
            out[earlier] = last[if later == 38 { 7 } else { 6 }];
        }
    }
}

/// What the square of a viewer's king decides.
struct View {
    /// This is added to the number of each piece.
    offset: i32,
    is_mirrored: bool,
}

/// Where each piece is. This is the same for both viewers.
struct Places {
    is_on_board: Bytes,
    /// Both count from Black's top left.
    ranks: Bytes,
    columns: Bytes,
    /// For a piece in hand: how many equal ones come before it.
    equal_before: Bytes,
}

impl Places {
    #[target_feature(enable = "avx2")]
    #[inline]
    fn new(codes: Bytes, squares: Bytes, on_board: usize) -> Self {
        let lanes: Bytes = cast(std::array::from_fn::<u8, 48, _>(|lane| lane as u8));
        let zero = _mm_setzero_si128();
        let mut places = Self {
            is_on_board: [zero; 3],
            ranks: [zero; 3],
            columns: [zero; 3],
            equal_before: [zero; 3],
        };
        let mut earlier_held = zero;
        let mut earlier_start = zero;
        for part in 0..3 {
            let is_on_board = _mm_cmpgt_epi8(_mm_set1_epi8(on_board as i8), lanes[part]);
            // For a square, `* 57 >> 9` is the same as `/ 9`.
            let wide = _mm256_cvtepu8_epi16(squares[part]);
            let wide = _mm256_srli_epi16::<9>(_mm256_mullo_epi16(wide, _mm256_set1_epi16(57)));
            let [low, high]: [__m128i; 2] = cast(wide);
            let ranks = _mm_and_si128(_mm_packus_epi16(low, high), is_on_board);
            let row_starts = _mm_add_epi8(_mm_slli_epi16::<3>(ranks), ranks);
            places.is_on_board[part] = is_on_board;
            places.ranks[part] = ranks;
            places.columns[part] =
                _mm_and_si128(_mm_sub_epi8(squares[part], row_starts), is_on_board);

            // Equal pieces in hand are neighbours. A running maximum finds where their run starts.
            let held = _mm_andnot_si128(is_on_board, codes[part]);
            let continues = _mm_cmpeq_epi8(held, _mm_alignr_epi8::<15>(held, earlier_held));
            let mut start = _mm_andnot_si128(continues, lanes[part]);
            start = _mm_max_epu8(start, _mm_slli_si128::<1>(start));
            start = _mm_max_epu8(start, _mm_slli_si128::<2>(start));
            start = _mm_max_epu8(start, _mm_slli_si128::<4>(start));
            start = _mm_max_epu8(start, _mm_slli_si128::<8>(start));
            start = _mm_max_epu8(start, _mm_shuffle_epi8(earlier_start, _mm_set1_epi8(15)));
            places.equal_before[part] = _mm_sub_epi8(lanes[part], start);
            earlier_held = held;
            earlier_start = start;
        }
        places
    }
}

/// The index of the first piece that has this code. 64 if none has.
#[target_feature(enable = "avx2")]
#[inline]
fn lane_of(codes: Bytes, code: u8) -> usize {
    let bits_of = |part: usize| {
        let equal = _mm_cmpeq_epi8(codes[part], _mm_set1_epi8(code as i8));
        (_mm_movemask_epi8(equal) as u64) << (16 * part)
    };
    (bits_of(0) | bits_of(1) | bits_of(2)).trailing_zeros() as usize
}
