//! The encoder, which writes the planes of a packed position.

use kifuset_core::{
    BitWriter, Color, Encoder, EncoderSpec, Encoding, Error, PackedPosition, PlaneEncoding,
    PlaneWriter, Result, View, expand_bytes, name_of,
};

use super::layout::{MAX_ROW_BYTES, PlaneLayout, StonePlane, UPSIDE_DOWN};
use crate::rules::{Dihedral, Packed};

struct GoEncoder<const N: usize, const L: usize> {
    layout: PlaneLayout,
    view: View,
    spec: EncoderSpec,
}

/// The encoder for boards of side `N`. It refuses an encoding of shogi.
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
    let shows_present_board = |plane: &usize| layout.stone_plane(*plane).age == 0;
    let spec = EncoderSpec {
        board: [N, N],
        plane_names: layout.plane_names(view),
        piece_planes: (0..layout.stone_plane_count()).filter(shows_present_board).collect(),
        policy_size: N * N + 1,
        features: None,
    };
    Ok(Box::new(GoEncoder::<N, L> { layout, view, spec }))
}

impl<const N: usize, const L: usize> PlaneEncoding for GoEncoder<N, L> {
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
            PlaneLayout::Pieces => write_planes(PlaneLayout::Pieces, self.view, position, row),
            PlaneLayout::Alphazero => {
                write_planes(PlaneLayout::Alphazero, self.view, position, row);
            }
            PlaneLayout::Leela => {
                write_planes(
                    PlaneLayout::Leela,
                    self.view,
                    &position.transformed(UPSIDE_DOWN),
                    row,
                );
            }
        }
    }

    fn policy_label(&self, _mover: Color, move_code: u16) -> i16 {
        let symmetry =
            if self.layout == PlaneLayout::Leela { UPSIDE_DOWN } else { Dihedral::Identity };
        // Move codes count from 1, and policy labels from 0.
        Packed::<N, L>::transform_move(move_code, symmetry) as i16 - 1
    }
}

/// Writes all the planes as bits. `row` must be filled with zeros.
#[inline(always)]
fn write_planes<const N: usize, const L: usize>(
    layout: PlaneLayout,
    view: View,
    position: &Packed<N, L>,
    row: &mut [u8],
) {
    let first_side = if view == View::Mover { position.turn() } else { Color::Black };
    for plane in 0..layout.stone_plane_count() {
        let StonePlane { age, is_second_side } = layout.stone_plane(plane);
        let stones = position.stones_with_byte_before(age, first_side.swapped_if(is_second_side));
        write_stones(stones, plane * N * N, row);
    }
    if let Some(index) = layout.turn_planes().iter().position(|&side| side == position.turn()) {
        BitWriter(row).fill_plane(layout.stone_plane_count() + index, N * N);
    }
}

/// Copies the bits of `stones[1..]` into `row`, from bit number `first_bit` on.
///
/// The padding of the stones writes zeros past the end of their plane. They stay inside the row,
/// because at least a plane for the side to move follows.
#[inline(always)]
fn write_stones(stones: &[u8], first_bit: usize, row: &mut [u8]) {
    let shift = first_bit % 8;
    let out = &mut row[first_bit / 8..][..stones.len() - 1];
    // The first byte is shared with the end of the plane before.
    let first_byte = out[0] | (stones[1] >> shift);

    // Each byte is shifted right, and gets its high bits from the byte before it. The loop does
    // this for eight bytes at once, and the compiler makes vector code of it.
    let low_bits = u64::from_ne_bytes([0xff >> shift; 8]);
    let words_from =
        |start: usize| stones[start..].as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    let word_pairs = words_from(0).zip(words_from(1));
    for (out_word, (bytes_before, bytes)) in out.as_chunks_mut().0.iter_mut().zip(word_pairs) {
        let low = (bytes >> shift) & low_bits;
        let high = (bytes_before << (8 - shift)) & !low_bits;
        *out_word = (low | high).to_le_bytes();
    }
    out[0] = first_byte;
}
