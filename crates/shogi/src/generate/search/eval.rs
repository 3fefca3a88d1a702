//! The static score of a position: its material, the activity of its pieces and king safety.
//!
//! Every term is the same under the four symmetries. The weights come from self-play of Gorogoro.

use kifuset_core::{Color, with_fast_instructions};

use super::attack_map::AttackMap;
use crate::rules::{Bits, Kind, Move, MovePattern, Origin, Position, Variant};

/// The value of a piece on the board in centipawns, by [`Kind::index`].
const VALUE: [i32; 16] =
    [0, 130, 280, 320, 420, 750, 900, 470, 0, 470, 450, 450, 430, 950, 1150, 0];
/// The value of a piece in hand, by [`Kind::slot`]. It is higher, as the piece can go anywhere.
const VALUE_IN_HAND: [i32; 8] = [0, 150, 340, 400, 560, 880, 1020, 620];
/// The strength that a piece in hand adds to an attack on the king, by [`Kind::slot`].
const ATTACK_IN_HAND: [i32; 8] = [0, 0, 1, 1, 2, 2, 3, 3];

/// The bonus for being the side to move.
const TEMPO: i32 = 60;
/// The bonus for attacking the whole board. Each attacked square gets an equal share of it.
const SPACE: i32 = 960;
/// The bonus for each piece that another piece protects.
const PROTECTED_PIECE: i32 = 18;
/// The bonus for each gold or silver next to its own king.
const DEFENDING_GENERAL: i32 = 58;
/// The bonus for each gold or silver near the other king.
const ATTACKING_GENERAL: i32 = 10;
/// The penalty for each piece that is attacked and not protected.
const HANGING_PIECE: i32 = 35;
/// The bonus for each rank that the other king has advanced, up to the middle of the board.
const EXPOSED_KING: i32 = 12;
/// The pressure on a king from each poorly defended square next to it.
const WEAK_SQUARE: i32 = 16;
/// The pressure on a king from each escape square that it has fewer than three.
const MISSING_ESCAPE: i32 = 10;
/// The weight by which the strength of the hand multiplies the pressure.
const HAND_WEIGHT: i32 = 22;
/// The largest bonus for an attack on the king.
const MAX_KING_ATTACK: i32 = 1200;

/// The mover's material minus the opponent's.
pub(super) fn material<V: Variant>(position: &Position<V>) -> i32 {
    let us = position.turn();
    let mut total = 0;
    for (_, piece) in position.pieces() {
        let sign = if piece.color() == us { 1 } else { -1 };
        total += sign * VALUE[piece.kind().index()];
    }
    for kind in Kind::IN_HAND {
        let lead = i32::from(position.held(us, kind)) - i32::from(position.held(!us, kind));
        total += lead * VALUE_IN_HAND[kind.slot()];
    }
    total
}

/// Returns the material that a move gains, and the material that is lost if its piece is then
/// captured.
#[inline(always)]
pub(super) fn gain_and_risk<V: Variant>(position: &Position<V>, mv: Move<V>) -> (i32, i32) {
    // An empty square counts as a king, whose value is 0.
    let kind_on = |square| position.piece_on(square).map_or(Kind::KING, |piece| piece.kind());
    // A capture takes the piece from one side's board, and adds it to the other side's hand.
    let capture_value = |kind: Kind| VALUE[kind.index()] + VALUE_IN_HAND[kind.slot()];
    match mv.origin() {
        Origin::Hand(kind) => {
            let gain = VALUE[kind.index()] - VALUE_IN_HAND[kind.slot()];
            (gain, capture_value(kind))
        }
        Origin::Board(from) => {
            let before = kind_on(from);
            let after = if mv.promotes() { before.promoted() } else { before };
            let gain =
                capture_value(kind_on(mv.to())) + VALUE[after.index()] - VALUE[before.index()];
            (gain, capture_value(after))
        }
    }
}

/// The score without the material, for the side to move. `ours` is the attack map of that side.
#[inline(always)]
pub(super) fn positional_score<V: Variant>(
    position: &Position<V>,
    ours: &AttackMap<V>,
    theirs: &AttackMap<V>,
) -> i32 {
    let us = position.turn();
    with_fast_instructions(
        #[inline(always)]
        || TEMPO + side_score(position, us, ours, theirs) - side_score(position, !us, theirs, ours),
    )
}

/// The positional score of one side.
#[inline(always)]
fn side_score<V: Variant>(
    position: &Position<V>,
    us: Color,
    ours: &AttackMap<V>,
    theirs: &AttackMap<V>,
) -> i32 {
    let count = |squares: V::Bits| squares.count() as i32;
    let pieces = position.side(us);
    let generals = pieces
        & (position.of_pattern(MovePattern::Gold) | position.of_pattern(MovePattern::Silver));
    let mut score = SPACE / V::SQUARES as i32 * count(ours.once)
        + PROTECTED_PIECE * count(pieces & ours.all())
        + DEFENDING_GENERAL * count(generals & ours.king)
        - HANGING_PIECE * count(pieces & theirs.all() & !ours.all());
    let Some(their_king) = position.king(!us) else { return score };
    score += EXPOSED_KING * their_king.ranks_ahead(us).min(V::RANKS / 2) as i32;
    score += ATTACKING_GENERAL * count(generals & V::tables().near[their_king.index()]);
    score + king_attack_score(position, us, ours, theirs)
}

/// The bonus that `us` gets for attacking the other king.
#[inline(always)]
fn king_attack_score<V: Variant>(
    position: &Position<V>,
    us: Color,
    ours: &AttackMap<V>,
    theirs: &AttackMap<V>,
) -> i32 {
    let attacked = theirs.king & ours.all();
    let weak = attacked & (!theirs.once | (ours.twice & !theirs.twice));
    let escapes = (theirs.king & !attacked & !position.side(!us)).count() as i32;
    let strength =
        |kind: Kind| ATTACK_IN_HAND[kind.slot()] * i32::from(position.held(us, kind).min(2));
    let hand_strength: i32 = V::RULES.hand_kinds().map(strength).sum();
    let pressure = WEAK_SQUARE * weak.count() as i32 + MISSING_ESCAPE * (3 - escapes).max(0);
    // The terms are multiplied, because an attack needs both weak squares and pieces to drop there.
    let attack = pressure * (pressure + HAND_WEIGHT * hand_strength.min(10)) / 16;
    attack.min(MAX_KING_ATTACK)
}
