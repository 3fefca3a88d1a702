//! Checking that one move is legal.

use kifuset_core::{Color, Error};

use super::playable::is_dead;
use super::{Bits, Kind, Move, MovePattern, Origin, Piece, Position, Square, Variant};

/// The rule that a move breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum IllegalMove<V: Variant> {
    #[error("there is no piece on {0}")]
    NoPiece(Square<V>),
    #[error("the {} on {} is {}'s", .1.kind().name(), .0, .1.color())]
    OpponentsPiece(Square<V>, Piece),
    #[error("the {} on {} cannot reach {}", .0.name(), .1, .2)]
    OutOfReach(Kind, Square<V>, Square<V>),
    #[error("{0} is occupied")]
    Occupied(Square<V>),
    #[error("the {} cannot promote on this move", .0.name())]
    CannotPromote(Kind),
    #[error("a {} on {} could never move again", .0.name(), .1)]
    DeadPiece(Kind, Square<V>),
    #[error("{} has no {} in hand", .0, .1.name())]
    NotInHand(Color, Kind),
    #[error("{0} already has a pawn on file {1}")]
    TwoPawns(Color, u8),
    #[error("the move leaves {0}'s king in check")]
    KingInCheck(Color),
    #[error("a dropped pawn may not give mate")]
    PawnDropMate,
}

impl<V: Variant> Position<V> {
    /// Whether a move is legal. This does not generate the other moves.
    ///
    /// ```
    /// use kifuset::shogi::{Position, Shogi};
    ///
    /// let position = Position::<Shogi>::start();
    /// assert!(position.is_legal("7g7f".parse()?));
    /// assert!(!position.is_legal("7g7e".parse()?));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn is_legal(&self, mv: Move<V>) -> bool {
        self.validate(mv).is_ok()
    }

    /// Plays a move. An illegal move changes nothing, and the error names the rule that it breaks.
    pub fn play(&mut self, mv: Move<V>) -> Result<(), Error> {
        self.try_play(mv).map_err(Error::data)
    }

    /// Plays a move, or returns the rule that it breaks.
    #[inline(always)]
    pub(crate) fn try_play(&mut self, mv: Move<V>) -> Result<(), IllegalMove<V>> {
        self.validate(mv)?;
        self.play_unchecked(mv);
        Ok(())
    }

    /// Checks a move, and returns the first rule that it breaks.
    #[inline(always)]
    pub(crate) fn validate(&self, mv: Move<V>) -> Result<(), IllegalMove<V>> {
        let us = self.turn();
        let to = mv.to();
        // These two describe the board after the move.
        let mut occupied = self.occupied() | to.bit();
        let mut king = self.king(us);
        match mv.origin() {
            Origin::Hand(kind) => self.judge_drop(kind, to)?,
            Origin::Board(from) => {
                self.judge_step(from, to, mv.promotes())?;
                occupied ^= from.bit();
                king = if king == Some(from) { Some(to) } else { king };
            }
        }
        // A piece on `to` is captured by the move, so it does not count as an attacker.
        if let Some(king) = king
            && (self.attackers(king, !us, occupied) & !to.bit()).any()
        {
            return Err(IllegalMove::KingInCheck(us));
        }
        if mv.origin() == Origin::Hand(Kind::PAWN) && self.is_pawn_drop_mate(to) {
            return Err(IllegalMove::PawnDropMate);
        }
        Ok(())
    }

    #[inline(always)]
    fn judge_step(
        &self,
        from: Square<V>,
        to: Square<V>,
        promotes: bool,
    ) -> Result<(), IllegalMove<V>> {
        let piece = self.piece_on(from).ok_or(IllegalMove::NoPiece(from))?;
        let us = self.turn();
        let kind = piece.kind();
        if piece.color() != us {
            return Err(IllegalMove::OpponentsPiece(from, piece));
        }
        if !self.attacks(piece, from, to) {
            return Err(IllegalMove::OutOfReach(kind, from, to));
        }
        if (self.side(us) & to.bit()).any() {
            return Err(IllegalMove::Occupied(to));
        }
        if promotes && !self.may_promote(kind, from, to) {
            return Err(IllegalMove::CannotPromote(kind));
        }
        if !promotes && is_dead(piece, to) {
            return Err(IllegalMove::DeadPiece(kind, to));
        }
        Ok(())
    }

    #[inline(always)]
    fn judge_drop(&self, kind: Kind, to: Square<V>) -> Result<(), IllegalMove<V>> {
        let us = self.turn();
        if self.held(us, kind) == 0 {
            return Err(IllegalMove::NotInHand(us, kind));
        }
        if self.piece_on(to).is_some() {
            return Err(IllegalMove::Occupied(to));
        }
        if is_dead(Piece::new(us, kind), to) {
            return Err(IllegalMove::DeadPiece(kind, to));
        }
        if kind == Kind::PAWN && self.pawns_on_file_of(to, us).any() {
            return Err(IllegalMove::TwoPawns(us, to.file()));
        }
        Ok(())
    }

    /// Whether the side to move may promote a piece of this kind that moves from `from` to `to`.
    #[inline]
    pub(crate) fn may_promote(&self, kind: Kind, from: Square<V>, to: Square<V>) -> bool {
        kind.can_promote() && (from.in_zone_of(self.turn()) || to.in_zone_of(self.turn()))
    }

    /// Whether a pawn drop on `to` gives mate. The drop must be legal in every other way.
    #[inline]
    pub(crate) fn is_pawn_drop_mate(&self, to: Square<V>) -> bool {
        let us = self.turn();
        let attacks = &V::tables().empty_board_attacks[us.index()][to.index()];
        let ahead = attacks[MovePattern::Pawn as usize];
        let gives_check = (ahead & self.of_pattern(MovePattern::King) & self.side(!us)).any();
        gives_check && self.checking_pawn_drop_mates(to)
    }

    /// Whether a pawn drop on `to`, which gives check, is also mate. Few moves get this far.
    #[inline(never)]
    fn checking_pawn_drop_mates(&self, to: Square<V>) -> bool {
        // The king can capture a pawn that is not protected.
        let is_protected = self.attackers(to, self.turn(), self.occupied()).any();
        is_protected && self.after(Move::drop(Kind::PAWN, to)).count_moves() == 0
    }
}
