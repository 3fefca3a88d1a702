//! The `pieces` encoding, and the `minimal` encoding, which is its first group of planes.

use std::marker::PhantomData;

use kifuset_core::{
    BitWriter, ByteWriter, Color, EncoderSpec, GameName, PackedPosition, PlaneEncoding,
    PlaneWriter, View, has_fast_instructions,
};

use super::hands::with_equal_before;
use super::policy::{MOVE_KINDS, move_kind};
use crate::rules::{Flip, Kind, Move, Packed, Piece, Rules, Setup, Variant};

/// The encoder for `pieces` and `minimal`.
pub(super) struct PiecesEncoder<V> {
    layout: PiecesLayout,
    spec: EncoderSpec,
    variant: PhantomData<V>,
}

impl<V: Variant> PiecesEncoder<V> {
    /// Makes the `minimal` encoder if `board_only` is true, and the `pieces` encoder otherwise.
    pub fn new(view: View, board_only: bool) -> Self {
        let layout = PiecesLayout::new(V::RULES, view, board_only);
        let spec = EncoderSpec {
            board: [V::RANKS, V::FILES],
            plane_names: layout.names.clone(),
            piece_planes: layout.board_planes.iter().flatten().map(|&plane| plane.into()).collect(),
            policy_size: MOVE_KINDS * V::SQUARES,
            features: None,
        };
        Self { layout, spec, variant: PhantomData }
    }
}

/// The meaning of each plane.
struct PiecesLayout {
    names: Vec<String>,
    /// The plane of each [`Piece::code`]. `None` for a piece that the encoding cannot show.
    board_planes: [Option<u8>; 32],
    /// The same, with 0 for `None`.
    planes: [u8; 32],
    /// For each piece code, its first plane in hand.
    hand_planes: [u8; 32],
    board_only: bool,
    view: View,
}

impl PiecesLayout {
    fn new(rules: &Rules, view: View, board_only: bool) -> Self {
        let mut layout = Self {
            names: Vec::new(),
            board_planes: [None; _],
            planes: [0; _],
            hand_planes: [0; _],
            board_only,
            view,
        };
        let mut unpromoted = vec![Kind::KING];
        unpromoted.extend(rules.hand_kinds());
        layout.add_board(&unpromoted);
        if board_only {
            return layout;
        }
        let promotable = rules.hand_kinds().filter(|kind| kind.can_promote());
        let promoted: Vec<Kind> = promotable.map(Kind::promoted).collect();
        layout.add_board(&promoted);
        layout.add_hands(rules);
        layout.names.push("white to move".into());
        layout
    }

    /// Adds one plane for each side and each of `kinds`.
    fn add_board(&mut self, kinds: &[Kind]) {
        for color in Color::BOTH {
            for &kind in kinds {
                self.planes[Piece::new(color, kind).code()] = self.names.len() as u8;
                self.board_planes[Piece::new(color, kind).code()] = Some(self.names.len() as u8);
                self.names.push(format!("{} {}", self.side_name(color), kind.symbol()));
            }
        }
    }

    /// Adds one plane for each piece that a side can hold.
    fn add_hands(&mut self, rules: &Rules) {
        for color in Color::BOTH {
            let side = self.side_name(color);
            for kind in rules.hand_kinds() {
                self.hand_planes[Piece::new(color, kind).code()] = self.names.len() as u8;
                for count in 1..=rules.copies(kind) {
                    self.names.push(format!("{side} hand {} {count}", kind.symbol()));
                }
            }
        }
    }

    fn side_name(&self, color: Color) -> &'static str {
        match (self.view, color) {
            (View::Mover, Color::Black) => "mover",
            (View::Mover, Color::White) => "opponent",
            _ => color.key(),
        }
    }

    #[inline]
    fn rotates_board(&self, turn: Color) -> bool {
        self.view == View::Mover && turn == Color::White
    }

    /// Writes the planes of a position. With `board_only`, no piece may be promoted.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn encode<V: Variant>(&self, position: &Packed<V>, writer: impl PlaneWriter) {
        #[cfg(target_arch = "x86_64")]
        if V::RULES.name == GameName::Shogi && has_fast_instructions() {
            // SAFETY: the processor has just reported all the features that the function uses.
            return unsafe { self.encode_with_avx2(position, writer) };
        }
        self.encode_plainly(position, writer);
    }

    #[inline(always)]
    fn encode_plainly<V: Variant>(&self, position: &Packed<V>, mut writer: impl PlaneWriter) {
        let is_rotated = self.rotates_board(position.turn());
        // Bit 4 of a code is the colour, which a rotation swaps. `% 32` only removes a bounds check.
        let shown = |code: u8| (code ^ (u8::from(is_rotated) << 4)) % 32;
        let held = position.visit_board(|square, code| {
            let offset = if is_rotated { V::SQUARES - 1 - square.index() } else { square.index() };
            writer.set(usize::from(self.planes[usize::from(shown(code))]) * V::SQUARES + offset);
        });
        self.fill_planes::<V>(held.map(shown), position.turn(), writer);
    }

    /// `V` must be shogi.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn encode_with_avx2<V: Variant>(&self, position: &Packed<V>, mut writer: impl PlaneWriter) {
        let pieces = super::piece_list::PieceList::new(
            position.bytes(),
            self.rotates_board(position.turn()),
        );
        for &index in &pieces.indices_in(&self.planes)[..pieces.on_board] {
            writer.set(index.into());
        }
        self.fill_planes::<V>(pieces.in_hand().iter().copied(), position.turn(), writer);
    }

    /// Fills the planes of the hands and of the side to move. Equal codes in `held` must be together.
    #[inline(always)]
    fn fill_planes<V: Variant>(
        &self,
        held: impl Iterator<Item = u8>,
        turn: Color,
        mut writer: impl PlaneWriter,
    ) {
        if self.board_only {
            return;
        }
        for (code, equal_before) in with_equal_before(held) {
            writer.fill_plane(
                usize::from(self.hand_planes[usize::from(code % 32)]) + equal_before,
                V::SQUARES,
            );
        }
        if turn == Color::White {
            writer.fill_plane(self.names.len() - 1, V::SQUARES);
        }
    }
}

impl<V: Variant> PlaneEncoding for PiecesEncoder<V> {
    type Position = Packed<V>;

    fn spec(&self) -> &EncoderSpec {
        &self.spec
    }

    fn has_room_for(&self, position: &Packed<V>) -> bool {
        let mut every_piece_has_a_plane = true;
        let hands = position.visit(|_, code| {
            every_piece_has_a_plane &= self.layout.board_planes[usize::from(code)].is_some();
        });
        every_piece_has_a_plane && (!self.layout.board_only || hands == [[0; 8]; 2])
    }

    #[inline(always)]
    fn encode_bytes(&self, position: &Packed<V>, row: &mut [u8]) {
        self.layout.encode(position, ByteWriter(row));
    }

    #[inline(always)]
    fn encode_bits(&self, position: &Packed<V>, row: &mut [u8]) {
        self.layout.encode(position, BitWriter(row));
    }

    #[inline]
    fn policy_label(&self, mover: Color, move_code: u16) -> i16 {
        let Some(mv) = Move::<V>::from_code(move_code) else { return -1 };
        let to =
            if self.layout.rotates_board(mover) { mv.to().flipped(Flip::Rotate) } else { mv.to() };
        (move_kind(mv, mover) * V::SQUARES + to.index()) as i16
    }
}

/// For each square, the plane of its piece counted from 1, or 0 if the square is empty.
/// The result is `None` if the setup has a kind of piece that the variant lacks.
pub(crate) fn plane_numbers(setup: &Setup, rules: &Rules) -> Option<Vec<usize>> {
    let planes = PiecesLayout::new(rules, View::Absolute, false).board_planes;
    let number = |piece: Piece| planes[piece.code()].map(|plane| usize::from(plane) + 1);
    setup.rows().flatten().map(|cell| cell.map_or(Some(0), number)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::tests::random_games;
    use crate::rules::{Shogi, VariantData};

    #[test]
    fn the_vector_version_equals_the_plain_one_in_both_views() {
        for view in [View::Absolute, View::Mover] {
            let layout = PiecesLayout::new(Shogi::RULES, view, false);
            for (position, _) in random_games::<Shogi>(40).into_iter().flatten() {
                let packed = Packed::new(&position);
                let [mut plain, mut chosen] = [[0; 105 * 81]; 2];
                layout.encode_plainly(&packed, ByteWriter(&mut plain));
                layout.encode(&packed, ByteWriter(&mut chosen));
                assert!(plain == chosen, "{position}");
            }
        }
    }
}
