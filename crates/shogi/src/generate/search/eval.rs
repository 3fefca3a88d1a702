//! The score of a quiet position: material, activity and the safety of the kings.
//!
//! Every term is the same under the four symmetries. The weights come from self-play of Gorogoro.

use crate::rules::MovePattern;
use crate::rules::bitboard::{Bits, with_bit_instructions};
use crate::rules::{Kind, Move, Origin, Position, Square, Variant};
use kifuset_core::Color;

/// Centipawns by [`Kind::index`].
const WORTH: [i32; 16] =
    [0, 130, 280, 320, 420, 750, 900, 470, 0, 470, 450, 450, 430, 950, 1150, 0];
/// A piece in hand can go anywhere.
const WORTH_IN_HAND: [i32; 8] = [0, 150, 340, 400, 560, 880, 1020, 620];
/// What a piece in hand adds to an attack on the king.
const MENACE_IN_HAND: [i32; 8] = [0, 0, 1, 1, 2, 2, 3, 3];

const TEMPO: i32 = 60;
/// For all the squares of the board, if a side bore on them.
const SPACE: i32 = 960;
/// For each piece that another one protects.
const PROTECTED: i32 = 18;
/// For each gold or silver next to its king.
const GUARD: i32 = 58;
/// For each gold or silver close to the other king.
const RAIDER: i32 = 10;
/// For each piece that is attacked and has no protection.
const LOOSE: i32 = 35;
/// For each rank by which a king has left its own, up to the middle.
const EXPOSED: i32 = 12;
/// The pressure on a king, for each poorly defended square beside it.
const WEAK: i32 = 16;
/// The pressure on a king, for each escape fewer than three.
const CONFINED: i32 = 10;
/// How much a piece in hand multiplies the pressure.
const MENACE: i32 = 22;
const MOST_DANGER: i32 = 1200;

/// The mover's material less the opponent's.
pub(super) fn material<V: Variant>(position: &Position<V>) -> i32 {
    let us = position.turn();
    let on_board = position
        .pieces()
        .map(|(_, piece)| WORTH[piece.kind().index()] * if piece.color() == us { 1 } else { -1 });
    let held = Kind::IN_HAND.map(|kind| {
        WORTH_IN_HAND[kind.slot()]
            * (i32::from(position.held(us, kind)) - i32::from(position.held(!us, kind)))
    });
    on_board.chain(held).sum()
}

/// What a move adds to the mover's material, and what it loses if its piece is then taken.
#[inline(always)]
pub(super) fn gain_and_stake<V: Variant>(position: &Position<V>, mv: Move<V>) -> (i32, i32) {
    let kind_on = |square| position.piece_on(square).map_or(Kind::KING, |piece| piece.kind());
    let taken = |kind: Kind| WORTH[kind.index()] + WORTH_IN_HAND[kind.slot()];
    match mv.origin() {
        Origin::Hand(kind) => (WORTH[kind.index()] - WORTH_IN_HAND[kind.slot()], taken(kind)),
        Origin::Board(from) => {
            let before = kind_on(from);
            let after = if mv.promotes() { before.promoted() } else { before };
            (taken(kind_on(mv.to())) + WORTH[after.index()] - WORTH[before.index()], taken(after))
        }
    }
}

/// The squares on which a side bears.
#[derive(Clone, Copy)]
pub(super) struct Control<V: Variant> {
    /// Without the king.
    pub once: V::Bits,
    pub twice: V::Bits,
    /// The king's own steps.
    pub king: V::Bits,
}

impl<V: Variant> Control<V> {
    #[inline(always)]
    pub fn of(position: &Position<V>, color: Color) -> Self {
        let (ours, occupied) = (position.side(color), position.occupied());
        let pawns = ours & position.of_pattern(MovePattern::Pawn);
        let mut once = if color == Color::Black { pawns >> V::FILES } else { pawns << V::FILES };
        let mut twice = V::Bits::EMPTY;
        for from in
            (ours & !pawns & !position.of_pattern(MovePattern::King)).indices().map(Square::new)
        {
            let attacks = Position::attacks_from(position.pattern_on(from), color, from, occupied);
            twice |= once & attacks;
            once |= attacks;
        }
        let steps = |king| Position::attacks_from(MovePattern::King, color, king, occupied);
        Self { once, twice, king: position.king(color).map_or(V::Bits::EMPTY, steps) }
    }

    #[inline(always)]
    pub fn all(&self) -> V::Bits {
        self.once | self.king
    }
}

/// All but the material, for the side to move. `ours` is its control.
#[inline(always)]
pub(super) fn placement<V: Variant>(
    position: &Position<V>,
    ours: &Control<V>,
    theirs: &Control<V>,
) -> i32 {
    let us = position.turn();
    with_bit_instructions(
        #[inline(always)]
        || TEMPO + one_side(position, us, ours, theirs) - one_side(position, !us, theirs, ours),
    )
}

#[inline(always)]
fn one_side<V: Variant>(
    position: &Position<V>,
    us: Color,
    ours: &Control<V>,
    theirs: &Control<V>,
) -> i32 {
    let count = |squares: V::Bits| squares.count() as i32;
    let generals = position.side(us)
        & (position.of_pattern(MovePattern::Gold) | position.of_pattern(MovePattern::Silver));
    let mut score = SPACE / V::SQUARES as i32 * count(ours.once)
        + PROTECTED * count(position.side(us) & ours.all())
        + GUARD * count(generals & ours.king)
        - LOOSE * count(position.side(us) & theirs.all() & !ours.all());
    let Some(king) = position.king(!us) else { return score };
    score += EXPOSED * king.ranks_ahead(us).min(V::RANKS / 2) as i32;
    score += RAIDER * count(generals & V::tables().near[king.index()]);

    let attacked = theirs.king & ours.all();
    let weak = attacked & (!theirs.once | ours.twice & !theirs.twice);
    let escapes = count(theirs.king & !attacked & !position.side(!us));
    let in_hand =
        |kind: Kind| MENACE_IN_HAND[kind.slot()] * i32::from(position.held(us, kind).min(2));
    let menace: i32 = V::RULES.hand_kinds().map(in_hand).sum();
    let pressure = WEAK * count(weak) + CONFINED * (3 - escapes).max(0);
    // An attack needs both a foothold and pieces to drop on it.
    score + (pressure * (pressure + MENACE * menace.min(10)) / 16).min(MOST_DANGER)
}
