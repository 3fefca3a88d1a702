//! The `pieces` encoding, and `minimal`, which is its first group of planes.

use std::marker::PhantomData;

use super::policy::{MOVE_KINDS, move_kind};
use crate::rules::{Flip, Kind, Move, Packed, Piece, Rules, Setup, Variant};
use kifuset_core::{
    BitWriter, ByteWriter, Color, EncoderSpec, PackedPosition, PlaneEncoding, PlaneWriter, View,
};

pub(super) struct Pieces<V> {
    layout: PlaneLayout,
    spec: EncoderSpec,
    variant: PhantomData<V>,
}

impl<V: Variant> Pieces<V> {
    pub fn new(view: View, board_only: bool) -> Self {
        let layout = PlaneLayout::new(V::RULES, view, board_only);
        let spec = EncoderSpec {
            board: [V::RANKS, V::FILES],
            plane_names: layout.names.clone(),
            piece_planes: layout.board_planes.iter().flatten().map(|&plane| plane.into()).collect(),
            policy_size: MOVE_KINDS * V::SQUARES,
        };
        Self { layout, spec, variant: PhantomData }
    }
}

/// Which plane shows what.
struct PlaneLayout {
    names: Vec<String>,
    /// By [`Piece::code`].
    board_planes: [Option<u8>; 32],
    /// The same as the index of the plane's first square, for a board as it is and turned.
    starts: [[u16; 32]; 2],
    /// The first plane of each side's hand, by [`Kind::slot`].
    hand_planes: [[u8; 8]; 2],
    board_only: bool,
    view: View,
}

impl PlaneLayout {
    fn new(rules: &Rules, view: View, board_only: bool) -> Self {
        let mut layout = Self {
            names: Vec::new(),
            board_planes: [None; _],
            starts: [[0; _]; _],
            hand_planes: [[0; _]; _],
            board_only,
            view,
        };
        layout.add_board(
            rules,
            &std::iter::once(Kind::KING).chain(rules.hand_kinds()).collect::<Vec<_>>(),
        );
        if board_only {
            return layout;
        }
        let promotable = rules.hand_kinds().filter(|kind| kind.can_promote());
        layout.add_board(rules, &promotable.map(Kind::promoted).collect::<Vec<_>>());
        for color in Color::BOTH {
            for kind in rules.hand_kinds() {
                layout.hand_planes[color.index()][kind.slot()] = layout.names.len() as u8;
                let side = layout.side_name(color);
                let counts = 1..=rules.copies(kind);
                layout
                    .names
                    .extend(counts.map(|count| format!("{side} hand {} {count}", kind.symbol())));
            }
        }
        layout.names.push("white to move".into());
        layout
    }

    fn add_board(&mut self, rules: &Rules, kinds: &[Kind]) {
        for color in Color::BOTH {
            for &kind in kinds {
                let start = (self.names.len() * rules.files * rules.ranks) as u16;
                self.starts[0][Piece::new(color, kind).code()] = start;
                self.starts[1][Piece::new(!color, kind).code()] = start;
                self.board_planes[Piece::new(color, kind).code()] = Some(self.names.len() as u8);
                self.names.push(format!("{} {}", self.side_name(color), kind.symbol()));
            }
        }
    }

    fn side_name(&self, color: Color) -> &'static str {
        if self.view == View::Mover { ["mover", "opponent"][color.index()] } else { color.key() }
    }

    #[inline]
    fn is_turned(&self, turn: Color) -> bool {
        self.view == View::Mover && turn == Color::White
    }

    /// With `board_only`, no piece may be promoted.
    #[inline(always)]
    fn encode<V: Variant>(&self, position: &Packed<V>, mut writer: impl PlaneWriter) {
        let turned = self.is_turned(position.turn());
        let (starts, last) = (&self.starts[usize::from(turned)], V::SQUARES - 1);
        let hands = position.visit(|square, code| {
            let offset = if turned { last - square.index() } else { square.index() };
            writer.set(usize::from(starts[usize::from(code) % 32]) + offset);
        });
        if self.board_only {
            return;
        }
        let mut fill = |first: usize, planes: usize| {
            writer.fill(first * V::SQUARES..(first + planes) * V::SQUARES)
        };
        for_each_held(&hands, |side, slot, count| {
            fill(self.hand_planes[side ^ usize::from(turned)][slot].into(), count.into())
        });
        if position.turn() == Color::White {
            fill(self.names.len() - 1, 1);
        }
    }
}

impl<V: Variant> PlaneEncoding for Pieces<V> {
    type Position = Packed<V>;

    fn spec(&self) -> &EncoderSpec {
        &self.spec
    }

    fn has_room_for(&self, position: &Packed<V>) -> bool {
        let mut has_planes = true;
        let hands = position
            .visit(|_, code| has_planes &= self.layout.board_planes[usize::from(code)].is_some());
        has_planes && !(self.layout.board_only && hands != [[0; 8]; 2])
    }

    #[inline]
    fn encode_bytes(&self, position: &Packed<V>, row: &mut [u8]) {
        self.layout.encode(position, ByteWriter(row));
    }

    #[inline]
    fn encode_bits(&self, position: &Packed<V>, row: &mut [u8]) {
        self.layout.encode(position, BitWriter(row));
    }

    #[inline]
    fn policy_label(&self, position: &Packed<V>, move_code: u16) -> i16 {
        let Some(mv) = Move::<V>::from_code(move_code) else { return -1 };
        let mover = position.turn();
        let to = if self.layout.is_turned(mover) { mv.to().flipped(Flip::Rotate) } else { mv.to() };
        (move_kind(mv, mover) * V::SQUARES + to.index()) as i16
    }
}

/// Visits each kind that a side holds, with its [`Kind::slot`] and count.
#[inline(always)]
pub(super) fn for_each_held(hands: &[[u8; 8]; 2], mut visit: impl FnMut(usize, usize, u8)) {
    let mut counts = u128::from_le_bytes(bytemuck::cast(*hands));
    while counts != 0 {
        let at = counts.trailing_zeros() as usize / 8;
        counts &= !(0xff << (8 * at));
        visit(at / 8, at % 8, hands[at / 8][at % 8]);
    }
}

/// For each square, its piece's plane counted from 1, or 0. `None` if the variant lacks a piece.
pub(crate) fn plane_numbers(setup: &Setup, rules: &Rules) -> Option<Vec<usize>> {
    let planes = PlaneLayout::new(rules, View::Absolute, false).board_planes;
    let number = |piece: Piece| planes[piece.code()].map(|plane| usize::from(plane) + 1);
    setup.rows().flatten().map(|cell| cell.map_or(Some(0), number)).collect()
}
