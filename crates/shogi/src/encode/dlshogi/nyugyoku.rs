//! [`NyugyokuEncoder`]: dlshogi's planes, and then how near each side is to declaring a win.

use kifuset_core::{
    BitWriter, Color, EncoderSpec, PackedPosition, PlaneEncoding, PlaneWriter, expand_bytes,
};

use super::encoder::{DlshogiEncoder, MAX_ROW_BYTES};
use super::layout::{Project, SIDES};
use crate::encode::hands::with_equal_before;
use crate::rules::{Kind, Packed, Shogi};

const DLSHOGI_PLANES: usize = 119;
/// A declaration needs this many pieces in the far ranks, besides the king.
const PIECES_NEEDED: usize = 10;
/// The points that Black and White need.
const POINTS_NEEDED: [usize; 2] = [28, 27];
/// A side that lacks this many points, or more, has no plane for them.
const POINT_PLANES: usize = 20;
const SIDE_PLANES: usize = 1 + PIECES_NEEDED + POINT_PLANES;
const ROW_BYTES: usize = ((DLSHOGI_PLANES + 2 * SIDE_PLANES) * 81).div_ceil(8);

pub(in crate::encode) struct NyugyokuEncoder {
    dlshogi: DlshogiEncoder,
    spec: EncoderSpec,
}

/// What one side has in the far three ranks. The points include its hand.
#[derive(Clone, Copy, Default)]
struct Advance {
    has_king: bool,
    pieces: usize,
    points: usize,
}

impl NyugyokuEncoder {
    pub fn new() -> Self {
        let dlshogi = DlshogiEncoder::new(Project::Dlshogi);
        let mut spec = PlaneEncoding::spec(&dlshogi).clone();
        for side in SIDES {
            let names = &mut spec.plane_names;
            names.push(format!("{side} king has entered"));
            names.extend((0..PIECES_NEEDED).map(|count| format!("{side} lacks {count} pieces")));
            names.extend((0..POINT_PLANES).map(|count| format!("{side} lacks {count} points")));
        }
        Self { dlshogi, spec }
    }
}

/// By colour.
fn advances(position: &Packed<Shogi>) -> [Advance; 2] {
    // Bit 4 of a piece's code is its colour, and bit 3 its promotion.
    let side_of = |code: u8| usize::from(code >> 4 & 1);
    let is_major =
        |code: u8| [Kind::BISHOP, Kind::ROOK].map(Kind::index).contains(&(code % 8).into());
    let points_of = |code: u8| if is_major(code) { 5 } else { 1 };
    let mut advances = [Advance::default(); 2];
    let held = position.visit_board(|square, code| {
        let side = side_of(code);
        let rank_from_far_side = if side == 0 { square.row() } else { 8 - square.row() };
        if rank_from_far_side >= 3 {
            return;
        }
        if usize::from(code % 16) == Kind::KING.index() {
            advances[side].has_king = true;
        } else {
            advances[side].pieces += 1;
            advances[side].points += points_of(code);
        }
    });
    for (code, _) in with_equal_before(held) {
        advances[side_of(code)].points += points_of(code);
    }
    advances
}

impl PlaneEncoding for NyugyokuEncoder {
    type Position = Packed<Shogi>;

    fn spec(&self) -> &EncoderSpec {
        &self.spec
    }

    fn encode_bytes(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        let mut bits = [0; ROW_BYTES];
        self.encode_bits(position, &mut bits);
        expand_bytes(&bits, row);
    }

    fn encode_bits(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        self.dlshogi.encode_bits(position, &mut row[..MAX_ROW_BYTES]);
        let mut writer = BitWriter(row);
        for (color, advance) in Color::BOTH.into_iter().zip(advances(position)) {
            let first = DLSHOGI_PLANES + SIDE_PLANES * usize::from(color != position.turn());
            // A side that has more than it needs gets no plane. dlshogi's source means to give it
            // that of 0, but compares the negative number as an unsigned one. Networks have learnt this.
            let missing_pieces = PIECES_NEEDED.wrapping_sub(advance.pieces);
            let missing_points = POINTS_NEEDED[color.index()].wrapping_sub(advance.points);
            if advance.has_king {
                writer.fill_plane(first, 81);
            }
            if missing_pieces < PIECES_NEEDED {
                writer.fill_plane(first + 1 + missing_pieces, 81);
            }
            if missing_points < POINT_PLANES {
                writer.fill_plane(first + 1 + PIECES_NEEDED + missing_points, 81);
            }
        }
    }

    fn policy_label(&self, mover: Color, move_code: u16) -> i16 {
        self.dlshogi.policy_label(mover, move_code)
    }
}
