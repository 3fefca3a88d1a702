//! Go's encodings: `pieces`, and AlphaGo Zero's and Leela Zero's, which show eight boards.

use super::canvas::{Bitmap, Canvas};
use super::expand::expand_bytes;
use super::{Encodable, Encoder, Encoding, StoredPlanes, View};
use crate::error::{Error, Result};
use crate::game::{Color, name_of};
use crate::go::{BOARDS, Dihedral, Go, Packed, Size};

/// Eighteen planes of 19x19.
const MAX_ROW_BYTES: usize = 816;
const TOP_TO_BOTTOM: Dihedral = Dihedral::MirrorRot180;

struct Stones {
    encoding: Encoding,
    view: View,
}

impl Stones {
    /// The planes of stones. Those of the side to move come after them.
    #[inline]
    fn stone_planes(&self) -> usize {
        if self.encoding == Encoding::Pieces { 2 } else { 2 * BOARDS }
    }

    /// How many moves ago a plane's board stood, and whether it has the second side's stones.
    #[inline]
    fn source(&self, plane: usize) -> (usize, bool) {
        match self.encoding {
            Encoding::Leela => (plane % BOARDS, plane >= BOARDS),
            _ => (plane / 2, plane % 2 == 1),
        }
    }

    /// The sides that have a plane of ones when they are to move.
    #[inline]
    fn turn_planes(&self) -> &'static [Color] {
        match self.encoding {
            Encoding::Leela => &Color::BOTH,
            Encoding::Alphazero => &[Color::Black],
            _ => &[Color::White],
        }
    }

    #[inline(always)]
    fn paint<const N: usize, const L: usize>(&self, position: &Packed<N, L>, row: &mut [u8]) {
        let first = if self.view == View::Mover { position.turn() } else { Color::Black };
        for plane in 0..self.stone_planes() {
            let (age, is_second) = self.source(plane);
            let stones = position.stones_after_a_byte(age, first.swapped_if(is_second));
            let (start, shift) = (plane * N * N / 8, plane * N * N % 8);
            // The padding reaches past the plane's end with zeros, but not past the turn's plane.
            let out = &mut row[start..][..stones.len() - 1];
            let head = out[0] | stones[1] >> shift;
            // Each byte takes its high bits from the byte before it. This becomes vector code.
            let low = u64::from_ne_bytes([0xff >> shift; 8]);
            let words = |from: usize| {
                stones[from..].as_chunks().0.iter().map(|word| u64::from_le_bytes(*word))
            };
            for (out, (before, word)) in
                out.as_chunks_mut().0.iter_mut().zip(words(0).zip(words(1)))
            {
                *out = (word >> shift & low | before << (8 - shift) & !low).to_le_bytes();
            }
            out[0] = head;
        }
        if let Some(at) = self.turn_planes().iter().position(|&side| side == position.turn()) {
            let start = (self.stone_planes() + at) * N * N;
            Bitmap(row).fill(start..start + N * N);
        }
    }
}

impl<const N: usize, const L: usize> Encoder<Go<N, L>> for Stones {
    fn plane_names(&self) -> Vec<String> {
        let sides =
            if self.view == View::Mover { ["mover", "opponent"] } else { ["black", "white"] };
        let stones = (0..self.stone_planes()).map(|plane| match self.source(plane) {
            (0, side) => format!("{} stones", sides[usize::from(side)]),
            (age, side) => format!("{} stones -{age}", sides[usize::from(side)]),
        });
        stones
            .chain(self.turn_planes().iter().map(|side| format!("{} to move", side.key())))
            .collect()
    }

    fn piece_planes(&self) -> Vec<usize> {
        (0..self.stone_planes()).filter(|&plane| self.source(plane).0 == 0).collect()
    }

    fn policy_size(&self) -> usize {
        N * N + 1
    }

    fn paint_dense(&self, position: &Packed<N, L>, row: &mut [u8]) {
        let mut bits = [0; MAX_ROW_BYTES];
        self.paint_bits(position, &mut bits);
        expand_bytes(&bits, row);
    }

    fn paint_bits(&self, position: &Packed<N, L>, row: &mut [u8]) {
        // With the encoding a constant, so is each plane's place.
        let of = |encoding| Self { encoding, ..*self };
        match self.encoding {
            Encoding::Leela => of(Encoding::Leela).paint(&position.transformed(TOP_TO_BOTTOM), row),
            Encoding::Alphazero => of(Encoding::Alphazero).paint(position, row),
            _ => of(Encoding::Pieces).paint(position, row),
        }
    }

    fn label(&self, _: &Packed<N, L>, move_code: u16) -> i16 {
        let size = Size::square(N);
        let Some(mv) = size.move_of(move_code) else { return -1 };
        let way_up =
            if self.encoding == Encoding::Leela { TOP_TO_BOTTOM } else { Dihedral::Identity };
        size.move_code(mv.map(|point| way_up.point(point, size))) as i16 - 1
    }
}

impl<const N: usize, const L: usize> Encodable for Go<N, L> {
    fn encoder(encoding: Encoding, view: View) -> Result<Box<dyn Encoder<Self>>> {
        if encoding != Encoding::Pieces && !encoding.shows_history() {
            return Err(Error::usage(format!(
                "the {} encoding is for shogi; Go has pieces, alphazero and leela",
                name_of(&encoding)
            )));
        }
        Ok(Box::new(Stones { encoding, view }))
    }

    fn recall(mut position: Packed<N, L>, planes: StoredPlanes) -> Result<Packed<N, L>, String> {
        let layout = Stones { encoding: planes.encoding, view: View::Mover };
        let squares = (layout.stone_planes() + layout.turn_planes().len()) * N * N;
        if planes.bytes.len() != if planes.is_bits { squares.div_ceil(8) } else { squares } {
            return Err("its planes have the wrong size".into());
        }
        let mut packed = [0; MAX_ROW_BYTES];
        let bits = if planes.is_bits { planes.bytes } else { pack_bits(planes.bytes, &mut packed) };
        let mut shown = position;
        for plane in 0..layout.stone_planes() {
            let (age, is_second) = layout.source(plane);
            let stones = shown.stones_mut(age, position.turn().swapped_if(is_second));
            for (word, start) in stones.iter_mut().zip((0..N * N).step_by(64)) {
                let (at, length) = (plane * N * N + start, (N * N - start).min(64));
                let window = &bits[at / 8..][..9];
                let first = u64::from_be_bytes(std::array::from_fn(|byte| window[byte]));
                let all = first << (at % 8) | u64::from(window[8]) >> (8 - at % 8);
                *word = (all & u64::MAX << (64 - length)).to_be_bytes();
            }
        }
        if planes.encoding == Encoding::Leela {
            shown = shown.transformed(TOP_TO_BOTTOM);
        }
        position.history_mut().copy_from_slice(shown.history());
        Ok(position)
    }
}

/// `numpy.packbits` of whole groups of eight zeros and ones.
fn pack_bits<'a>(squares: &[u8], bits: &'a mut [u8]) -> &'a [u8] {
    for (byte, group) in bits.iter_mut().zip(squares.as_chunks().0) {
        // The product gathers the lowest bit of each byte in the highest byte.
        let ones = u64::from_le_bytes(*group) & 0x0101_0101_0101_0101;
        *byte = (ones.wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8;
    }
    bits
}
