//! [`DlshogiEncoder`]: writing the planes of a position, and the policy label of a move.

use kifuset_core::{
    BitWriter, Color, EncoderSpec, PackedPosition, PlaneEncoding, PlaneWriter, expand_bytes,
};

use super::attacks::{FIRST_COUNT_PLANE, PlaneTables, SIDE_PLANES};
use super::layout::{DlshogiLayout, HandPlanes, Project};
use super::plane::Plane;
use crate::encode::hands::with_equal_before;
use crate::encode::policy::{FIRST_DROP, move_kind};
use crate::rules::{Flip, Kind, Move, Origin, Packed, Shogi};

/// In all three encodings, the planes that show the board are among the first 72.
/// The other planes are all zeros or all ones.
const BOARD_PLANES: usize = 72;
/// A group of eight planes fills exactly this many bytes.
const GROUP_BYTES: usize = 81;
/// The length of a row of bits in dlshogi, which has the most planes.
pub(super) const MAX_ROW_BYTES: usize = (119 * 81_usize).div_ceil(8);

/// The encoder for one of the three projects.
pub(in crate::encode) struct DlshogiEncoder {
    /// Only for dlshogi's own planes, on a processor that has the instructions.
    #[cfg(target_arch = "x86_64")]
    avx2: Option<&'static super::avx2::Tables>,
    layout: DlshogiLayout,
    tables: PlaneTables,
}

impl DlshogiEncoder {
    pub fn new(project: Project) -> Self {
        let layout = DlshogiLayout::new(project);
        Self {
            #[cfg(target_arch = "x86_64")]
            avx2: (project == Project::Dlshogi).then(super::avx2::Tables::get).flatten(),
            tables: PlaneTables::new(&layout.square_bits),
            layout,
        }
    }

    /// Writes all planes as bits. `row` must be all zeros.
    #[inline(always)]
    fn write_planes(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        let layout = &self.layout;
        let is_rotated = position.turn() == Color::White;
        let mut planes = [Plane::default(); BOARD_PLANES];
        let mut occupied = Plane::default();
        // The bit and the code of each piece. The mover's pieces fill this array from the front,
        // and the opponent's from the back.
        let mut pieces = [(0, 0); 64];
        let mut mover_end = 0;
        let mut opponent_start = 64;
        let held = position.visit_board(|square, code| {
            let bit = layout.square_bits[square.index() % 128];
            // Bit 4 of a code is the colour. From here on, the mover is Black.
            let code = (code ^ (u8::from(is_rotated) << 4)) % 32;
            let bit = if is_rotated { 80 - bit } else { bit };
            let here = self.tables.square(bit);
            planes[usize::from(layout.piece_planes[usize::from(code)])].add(here);
            occupied.add(here);
            // To avoid a branch, the piece is stored at both ends, but only one end grows.
            pieces[mover_end % 64] = (bit, code);
            pieces[(opponent_start - 1) % 64] = (bit, code);
            mover_end += usize::from(code < 16);
            opponent_start -= usize::from(code >= 16);
        });

        let mut in_check = false;
        if layout.project == Project::Dlshogi {
            let (ours, theirs) = planes.split_at_mut(SIDE_PLANES);
            self.tables.add_attacks(&pieces[..mover_end], occupied.bits(), ours);
            self.tables.add_attacks(&pieces[opponent_start..], occupied.bits(), theirs);
            let our_king = ours[Kind::KING.index() - 1];
            in_check = our_king.and(theirs[FIRST_COUNT_PLANE]).bits() != 0;
        }
        let (groups, _) = planes.as_chunks::<8>();
        for (index, group) in groups.iter().take(layout.board_groups).enumerate() {
            write_group(group, &mut row[index * GROUP_BYTES..]);
        }

        let mut writer = BitWriter(row);
        for (code, equal_before) in with_equal_before(held) {
            let side = usize::from((code >= 16) != is_rotated);
            let HandPlanes { first, count } = layout.hand_planes[side][usize::from(code % 8)];
            if equal_before < count.into() {
                writer.fill_plane(usize::from(first) + equal_before, 81);
            }
        }
        if in_check {
            writer.fill_plane(layout.spec.plane_names.len() - 1, 81);
        }
    }
}

/// Writes eight planes to the start of `bytes`, and zeros to the five bytes after them.
///
/// A plane has 10 bytes and 1 bit. So plane `i` starts `i` bits into byte `10 * i`, and those `i`
/// bits are the end of the plane before it.
#[inline(always)]
fn write_group(planes: &[Plane; 8], bytes: &mut [u8]) {
    // One bounds check covers all the stores. The last one writes 16 bytes at byte 70.
    let bytes = &mut bytes[..70 + 16];
    for index in 0..8 {
        let end_of_previous =
            if index == 0 { 0 } else { planes[index - 1].bits() << (128 - index) };
        let window = end_of_previous | (planes[index].bits() << (128 - 81 - index));
        bytes[10 * index..][..16].copy_from_slice(&window.to_be_bytes());
    }
}

impl PlaneEncoding for DlshogiEncoder {
    type Position = Packed<Shogi>;

    fn spec(&self) -> &EncoderSpec {
        &self.layout.spec
    }

    fn encode_bytes(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        let mut bits = [0; MAX_ROW_BYTES];
        self.encode_bits(position, &mut bits);
        expand_bytes(&bits, row);
    }

    #[allow(unsafe_code)]
    #[inline(always)]
    fn encode_bits(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(tables) = self.avx2 {
            // SAFETY: there are tables only if the processor has the function's instructions.
            return unsafe { tables.write_planes(position, row) };
        }
        self.write_planes(position, row);
    }

    #[cfg(target_arch = "x86_64")]
    fn writes_every_bit(&self) -> bool {
        self.avx2.is_some()
    }

    fn policy_label(&self, mover: Color, move_code: u16) -> i16 {
        let Some(mv) = Move::<Shogi>::from_code(move_code) else { return -1 };
        let kind = if let Origin::Hand(dropped) = mv.origin()
            && self.layout.project == Project::Dlshogi
        {
            // Only dlshogi puts the gold last among the drops.
            FIRST_DROP + dropped.index() - 1
        } else {
            move_kind(mv, mover)
        };
        let to = if mover == Color::White { mv.to().flipped(Flip::Rotate) } else { mv.to() };
        let bit = usize::from(self.layout.square_bits[to.index()]);
        (81 * kind + 80 - bit) as i16
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use kifuset_core::random_stream;
    use rand::RngExt;

    use super::*;
    use crate::rules::Position;

    #[test]
    fn the_vector_version_equals_the_plain_one_in_random_games() {
        let encoder = DlshogiEncoder::new(Project::Dlshogi);
        for game in 0..200 {
            let mut random = random_stream(1, game);
            let mut position = Position::<Shogi>::start();
            for _ in 0..500 {
                let packed = Packed::new(&position);
                let mut rows =
                    [[0; MAX_ROW_BYTES], [0xff * u8::from(encoder.writes_every_bit()); _]];
                encoder.write_planes(&packed, &mut rows[0]);
                encoder.encode_bits(&packed, &mut rows[1]);
                assert_eq!(rows[0], rows[1], "{position}");
                let moves = position.move_list();
                if moves.is_empty() {
                    break;
                }
                position.play_unchecked(moves[random.random_range(0..moves.len())]);
            }
        }
    }
}
