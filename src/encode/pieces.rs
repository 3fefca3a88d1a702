//! The `pieces` encoding, and `minimal`, which is its first group of planes.

use super::canvas::{Bitmap, Canvas, Dense};
use super::policy::{MOVE_KINDS, move_kind};
use super::{Encoder, View};
use crate::game::Color;
use crate::shogi::{Flip, Kind, Move, Packed, Piece, Rules, Setup, Variant};

pub(super) struct Pieces {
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

impl Pieces {
    pub fn new(rules: &Rules, view: View, board_only: bool) -> Self {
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
        match self.view {
            View::Absolute => color.key(),
            View::Mover => ["mover", "opponent"][color.index()],
        }
    }

    #[inline]
    fn is_turned(&self, turn: Color) -> bool {
        self.view == View::Mover && turn == Color::White
    }

    /// With `board_only`, no piece may be promoted.
    #[inline(always)]
    fn paint<V: Variant>(&self, position: &Packed<V>, mut canvas: impl Canvas) {
        let turned = self.is_turned(position.turn());
        let (starts, last) = (&self.starts[usize::from(turned)], V::SQUARES - 1);
        let hands = position.visit(|square, code| {
            let offset = if turned { last - square.index() } else { square.index() };
            canvas.set(usize::from(starts[usize::from(code) % 32]) + offset);
        });
        if self.board_only {
            return;
        }
        let mut fill = |first: usize, planes: usize| {
            canvas.fill(first * V::SQUARES..(first + planes) * V::SQUARES)
        };
        for_each_held(&hands, |side, slot, count| {
            fill(self.hand_planes[side ^ usize::from(turned)][slot].into(), count.into())
        });
        if position.turn() == Color::White {
            fill(self.names.len() - 1, 1);
        }
    }
}

impl<V: Variant> Encoder<V> for Pieces {
    fn plane_names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn piece_planes(&self) -> Vec<usize> {
        self.board_planes.iter().flatten().map(|&plane| plane.into()).collect()
    }

    fn can_show(&self, position: &Packed<V>) -> bool {
        let mut has_planes = true;
        let hands =
            position.visit(|_, code| has_planes &= self.board_planes[usize::from(code)].is_some());
        has_planes && !(self.board_only && hands != [[0; 8]; 2])
    }

    fn policy_size(&self) -> usize {
        MOVE_KINDS * V::SQUARES
    }

    fn paint_dense(&self, position: &Packed<V>, row: &mut [u8]) {
        self.paint(position, Dense(row));
    }

    fn paint_bits(&self, position: &Packed<V>, row: &mut [u8]) {
        self.paint(position, Bitmap(row));
    }

    fn label(&self, position: &Packed<V>, move_code: u16) -> i16 {
        let Some(mv) = Move::<V>::from_code(move_code) else { return -1 };
        let mover = position.turn();
        let to = if self.is_turned(mover) { mv.to().flipped(Flip::Rotate) } else { mv.to() };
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
    let planes = Pieces::new(rules, View::Absolute, false).board_planes;
    let number = |piece: Piece| planes[piece.code()].map(|plane| usize::from(plane) + 1);
    setup.rows().flatten().map(|cell| cell.map_or(Some(0), number)).collect()
}
