//! [`QuickPosition`]: checking and playing the moves of a game. The plain version is `Position::try_play`.

use std::hint::select_unpredictable;
use std::sync::LazyLock;

use kifuset_core::Color;

use super::board::{Board, ROW_MAJOR, WHITE};
use super::tables::{NO_TARGET, RuleTables, SideToMove};
use crate::rules::file_major::{FileMajorMove, file_major_index};
use crate::rules::setup::Hand;
use crate::rules::{Bits, Kind, Move, Piece, Position, Shogi, Square, Variant, VariantData};

/// A playable position that keeps only what the check of one move needs.
#[derive(Clone)]
pub(crate) struct QuickPosition {
    board: Board,
    occupied: u128,
    /// Slot 0 counts the moves that capture nothing. That saves a branch.
    hands: [Hand; 2],
    /// A missing king is on [`NO_TARGET`].
    kings: [usize; 2],
    turn: Color,
    tables: &'static RuleTables,
}

impl QuickPosition {
    /// `V` must be [`Shogi`].
    pub fn new<V: Variant>(position: &Position<V>) -> Self {
        // Most games start here, and a copy is much quicker than placing forty pieces.
        static START: LazyLock<QuickPosition> =
            LazyLock::new(|| QuickPosition::of_pieces(Shogi::start()));
        if position == V::start() { START.clone() } else { Self::of_pieces(position) }
    }

    fn of_pieces<V: Variant>(position: &Position<V>) -> Self {
        let mut quick = Self {
            board: Board::empty(),
            occupied: 0,
            hands: *position.hands(),
            kings: [NO_TARGET; 2],
            turn: position.turn(),
            tables: RuleTables::get(),
        };
        for (square, piece) in position.pieces() {
            let index = file_major_index(Square::<Shogi>::new(square.index()));
            quick.board.set_code(index, piece.code() as u8);
            quick.occupied |= 1 << index;
            if piece.kind() == Kind::KING {
                quick.kings[piece.color().index()] = index;
            }
        }
        quick
    }

    /// `V` must be [`Shogi`].
    pub fn position<V: Variant>(&self) -> Position<V> {
        let mut position = Position::empty(self.turn);
        for index in self.occupied.indices() {
            if let Some(piece) = Piece::from_code(self.board.code_on(index)) {
                position.put(Square::new(ROW_MAJOR[index].into()), piece);
            }
        }
        for color in Color::BOTH {
            for kind in Kind::BY_VALUE {
                position.add_to_hand(color, kind, self.hands[color.index()][kind.slot()]);
            }
        }
        position
    }

    #[inline(always)]
    pub fn turn(&self) -> Color {
        self.turn
    }

    /// The index of the kind on a square, or 0.
    #[inline(always)]
    pub fn kind_on(&self, square: usize) -> u8 {
        self.board.code_on(square) % WHITE
    }

    /// Plays a move. `None` for an illegal move, and for a pawn drop that gives check, which may be
    /// a mate. Nothing has changed then. `V` must be [`Shogi`].
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    #[inline]
    pub fn try_play<V: Variant>(&mut self, mv: FileMajorMove) -> Option<Move<V>> {
        let us = self.turn.index();
        let side =
            SideToMove { color: self.turn, hand: &self.hands[us], other_king: self.kings[1 - us] };
        let placed = self.tables.placed_piece(&self.board, self.occupied, side, mv)?;
        let king = select_unpredictable(mv.from == self.kings[us], mv.to, self.kings[us]);
        let occupied = self.tables.occupied_after(self.occupied, mv);
        if self.tables.is_attacked(&self.board, king, !self.turn, occupied, mv.to) {
            return None;
        }
        if mv.is_drop() {
            self.hands[us][usize::from(placed % 8)] -= 1;
        } else {
            let count = &mut self.hands[us][usize::from(self.board.code_on(mv.to) % 8)];
            *count = count.wrapping_add(1);
            self.board.set_code(mv.from, 0);
        }
        self.board.set_code(mv.to, placed);
        self.occupied = occupied;
        self.kings[us] = king;
        self.turn = !self.turn;
        Some(Move::from_trusted_code(self.tables.code_of(mv)))
    }
}

#[cfg(test)]
mod tests {
    use kifuset_core::{has_fast_instructions, random_stream};
    use rand::seq::IndexedRandom;

    use super::*;
    use crate::rules::Origin;
    use crate::rules::file_major::LAST_SQUARE;

    #[allow(unsafe_code)]
    fn try_play(quick: &mut QuickPosition, mv: FileMajorMove) -> Option<Move<Shogi>> {
        assert!(has_fast_instructions());
        // SAFETY: the processor has just reported its instructions.
        unsafe { quick.try_play(mv) }
    }

    #[test]
    fn it_takes_the_moves_that_the_plain_rules_take_and_reaches_the_same_positions() {
        if !has_fast_instructions() {
            return;
        }
        let lone_king = "4k4/9/9/9/9/9/9/9/9 b 2R2B4G4S4N4L18P 1".parse().unwrap();
        for (game, mut position) in
            (0..).zip([Position::<Shogi>::start(), Position::start(), lone_king])
        {
            let mut random = random_stream(3, game);
            let mut quick = QuickPosition::new(&position);
            for _ in 0..300 {
                for (from, to) in
                    (0..LAST_SQUARE + 8).flat_map(|from| (0..81).map(move |to| (from, to)))
                {
                    for promotes in [false, true] {
                        let attempt = FileMajorMove { from, to, promotes };
                        let mv = attempt.to_move().unwrap();
                        let is_legal = !(attempt.is_drop() && promotes) && position.is_legal(mv);
                        let is_taken = is_legal
                            && !(mv.origin() == Origin::Hand(Kind::PAWN)
                                && position.after(mv).in_check());
                        let mut copy = QuickPosition { board: Board(quick.board.0), ..quick };
                        assert_eq!(
                            try_play(&mut copy, attempt),
                            is_taken.then_some(mv),
                            "{position} {mv}"
                        );
                        if is_taken {
                            assert_eq!(copy.position(), position.after(mv));
                        }
                    }
                }
                let Some(&mv) = position.legal_moves().choose(&mut random) else { break };
                position.play_unchecked(mv);
                if try_play(&mut quick, FileMajorMove::new(mv)).is_none() {
                    quick = QuickPosition::new(&position);
                }
            }
        }
    }
}
