//! The words that say which piece moves, when several pieces of one kind can reach a square.
//!
//! All directions are as the moving side sees them.

use std::cmp::Ordering;

use arrayvec::ArrayVec;
use kifuset_core::Color;

use crate::rules::{Kind, Move, Origin, Position, Square, Variant};

/// The squares of the pieces of one kind that can move to one square. There are at most six.
pub(super) type Sources<V> = ArrayVec<Square<V>, 8>;

/// Where the piece stands, from left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Horizontal {
    /// 左: the leftmost piece.
    Left,
    /// 直: the piece that moves straight forward.
    Straight,
    /// 右: the rightmost piece.
    Right,
}

/// Which way the piece moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Motion {
    /// 上
    Forward,
    /// 寄
    Sideways,
    /// 引
    Backward,
}

impl Motion {
    fn of<V: Variant>(from: Square<V>, to: Square<V>, mover: Color) -> Self {
        match to.ranks_ahead(mover).cmp(&from.ranks_ahead(mover)) {
            Ordering::Less => Self::Forward,
            Ordering::Equal => Self::Sideways,
            Ordering::Greater => Self::Backward,
        }
    }
}

/// The words that tell a piece from the others of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RelativeWords {
    pub horizontal: Option<Horizontal>,
    pub motion: Option<Motion>,
    /// 打: the piece comes from the hand.
    pub drop: bool,
}

/// The letters with which a format spells [`RelativeWords`].
pub(crate) struct RelativeLetters {
    /// The letters for left, straight and right.
    pub horizontal: [char; 3],
    /// The letters for forward, sideways and backward.
    pub motion: [char; 3],
    pub drop: char,
}

impl RelativeLetters {
    pub const KANJI: Self =
        Self { horizontal: ['左', '直', '右'], motion: ['上', '寄', '引'], drop: '打' };
}

impl RelativeWords {
    /// The fewest words that identify a legal move, by the rules of the Japan Shogi Association.
    pub fn of<V: Variant>(mv: Move<V>, kind: Kind, position: &Position<V>) -> Self {
        let mover = position.turn();
        let to = mv.to();
        let sources: Sources<V> = position.sources(kind, to).collect();
        let Origin::Board(from) = mv.origin() else {
            // A drop needs its word only if a piece on the board could move there too.
            return Self { drop: !sources.is_empty(), ..Self::default() };
        };
        let motion = Some(Motion::of(from, to, mover));
        let by_preference = [
            (None, None),
            (None, motion),
            (Some(Horizontal::Straight), None),
            (Some(Horizontal::Left), None),
            (Some(Horizontal::Right), None),
            (Some(Horizontal::Left), motion),
            (Some(Horizontal::Right), motion),
        ];
        let can_use_straight = !matches!(kind.unpromoted(), Kind::ROOK | Kind::BISHOP);
        for (horizontal, motion) in by_preference {
            if horizontal == Some(Horizontal::Straight) && !can_use_straight {
                continue;
            }
            let words = Self { horizontal, motion, drop: false };
            let mut described = sources.clone();
            words.keep_described(&mut described, to, mover);
            if described[..] == [from] {
                return words;
            }
        }
        Self::default()
    }

    /// Keeps only those `sources` that the words describe, for a move to `to`.
    pub(super) fn keep_described<V: Variant>(
        self,
        sources: &mut Sources<V>,
        to: Square<V>,
        mover: Color,
    ) {
        if let Some(motion) = self.motion {
            sources.retain(|from| Motion::of(*from, to, mover) == motion);
        }
        let distance_from_left = |square: &Square<V>| {
            if mover == Color::Black { square.column() } else { V::FILES - square.column() }
        };
        let wanted_distance = match self.horizontal {
            None => return,
            Some(Horizontal::Straight) => {
                sources.retain(|from| {
                    from.column() == to.column() && Motion::of(*from, to, mover) == Motion::Forward
                });
                return;
            }
            Some(Horizontal::Left) => sources.iter().map(distance_from_left).min(),
            Some(Horizontal::Right) => sources.iter().map(distance_from_left).max(),
        };
        sources.retain(|from| Some(distance_from_left(from)) == wanted_distance);
    }

    /// Appends the words, spelt with a format's letters.
    pub fn push_to(self, letters: &RelativeLetters, out: &mut String) {
        if let Some(horizontal) = self.horizontal {
            out.push(letters.horizontal[horizontal as usize]);
        }
        if let Some(motion) = self.motion {
            out.push(letters.motion[motion as usize]);
        }
        if self.drop {
            out.push(letters.drop);
        }
    }
}
