//! Go's encodings: `pieces`, and AlphaGo Zero's and Leela Zero's, which show eight boards.

use kifuset_core::{
    BitWriter, Color, Encoder, EncoderSpec, Encoding, Error, PackedPosition, PlaneEncoding,
    PlaneForm, PlaneWriter, Result, StoredPlanes, View, expand_bytes, name_of,
};

use crate::rules::{BOARDS, Dihedral, Packed};

/// Eighteen planes of 19x19.
const MAX_ROW_BYTES: usize = 816;
const TOP_TO_BOTTOM: Dihedral = Dihedral::MirrorRot180;

/// Which plane shows what.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PlaneLayout {
    Pieces,
    Alphazero,
    Leela,
}

struct Stones<const N: usize, const L: usize> {
    layout: PlaneLayout,
    view: View,
    spec: EncoderSpec,
}

pub(crate) fn encoder<const N: usize, const L: usize>(
    encoding: Encoding,
    view: View,
) -> Result<Box<dyn Encoder>> {
    let Some(layout) = PlaneLayout::of(encoding) else {
        return Err(Error::usage(format!(
            "the {} encoding is for shogi; Go has pieces, alphazero and leela",
            name_of(&encoding)
        )));
    };
    let is_present_board = |plane: &usize| layout.source(*plane).0 == 0;
    let spec = EncoderSpec {
        board: [N, N],
        plane_names: layout.plane_names(view),
        piece_planes: (0..layout.stone_planes()).filter(is_present_board).collect(),
        policy_size: N * N + 1,
    };
    Ok(Box::new(Stones::<N, L> { layout, view, spec }))
}

impl PlaneLayout {
    /// `None` for an encoding of another game.
    fn of(encoding: Encoding) -> Option<Self> {
        match encoding {
            Encoding::Pieces => Some(Self::Pieces),
            Encoding::Alphazero => Some(Self::Alphazero),
            Encoding::Leela => Some(Self::Leela),
            _ => None,
        }
    }

    fn plane_names(self, view: View) -> Vec<String> {
        let sides = if view == View::Mover { ["mover", "opponent"] } else { ["black", "white"] };
        let stones = (0..self.stone_planes()).map(|plane| match self.source(plane) {
            (0, side) => format!("{} stones", sides[usize::from(side)]),
            (age, side) => format!("{} stones -{age}", sides[usize::from(side)]),
        });
        let turns = self.turn_planes().iter().map(|side| format!("{} to move", side.key()));
        stones.chain(turns).collect()
    }

    /// The planes of stones. Those of the side to move come after them.
    #[inline]
    fn stone_planes(self) -> usize {
        if self == Self::Pieces { 2 } else { 2 * BOARDS }
    }

    /// How many moves ago a plane's board stood, and whether it has the second side's stones.
    #[inline]
    fn source(self, plane: usize) -> (usize, bool) {
        match self {
            Self::Leela => (plane % BOARDS, plane >= BOARDS),
            Self::Pieces | Self::Alphazero => (plane / 2, plane % 2 == 1),
        }
    }

    /// The sides that have a plane of ones when they are to move.
    #[inline]
    fn turn_planes(self) -> &'static [Color] {
        match self {
            Self::Leela => &Color::BOTH,
            Self::Alphazero => &[Color::Black],
            Self::Pieces => &[Color::White],
        }
    }

    #[inline(always)]
    fn encode<const N: usize, const L: usize>(
        self,
        view: View,
        position: &Packed<N, L>,
        row: &mut [u8],
    ) {
        let first = if view == View::Mover { position.turn() } else { Color::Black };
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
            BitWriter(row).fill(start..start + N * N);
        }
    }
}

impl<const N: usize, const L: usize> PlaneEncoding for Stones<N, L> {
    type Position = Packed<N, L>;

    fn spec(&self) -> &EncoderSpec {
        &self.spec
    }

    fn encode_bytes(&self, position: &Packed<N, L>, row: &mut [u8]) {
        let mut bits = [0; MAX_ROW_BYTES];
        self.encode_bits(position, &mut bits);
        expand_bytes(&bits, row);
    }

    fn encode_bits(&self, position: &Packed<N, L>, row: &mut [u8]) {
        // In each arm the layout is a constant, so the compiler knows where each plane starts.
        match self.layout {
            PlaneLayout::Pieces => PlaneLayout::Pieces.encode(self.view, position, row),
            PlaneLayout::Alphazero => PlaneLayout::Alphazero.encode(self.view, position, row),
            PlaneLayout::Leela => {
                PlaneLayout::Leela.encode(self.view, &position.transformed(TOP_TO_BOTTOM), row);
            }
        }
    }

    fn policy_label(&self, _: &Packed<N, L>, move_code: u16) -> i16 {
        let way_up =
            if self.layout == PlaneLayout::Leela { TOP_TO_BOTTOM } else { Dihedral::Identity };
        Packed::<N, L>::transform_move(move_code, way_up) as i16 - 1
    }
}

/// `position` with all of its boards replaced by those that its stored planes show.
pub(crate) fn boards_shown<const N: usize, const L: usize>(
    position: &Packed<N, L>,
    planes: StoredPlanes,
) -> Packed<N, L> {
    let Some(layout) = PlaneLayout::of(planes.encoding) else { return *position };
    let mut packed = [0; MAX_ROW_BYTES];
    let bits = match planes.form {
        PlaneForm::Bits => planes.bytes,
        PlaneForm::Bytes => pack_bits(planes.bytes, &mut packed),
    };
    let mut shown = *position;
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
    if layout == PlaneLayout::Leela { shown.transformed(TOP_TO_BOTTOM) } else { shown }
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
