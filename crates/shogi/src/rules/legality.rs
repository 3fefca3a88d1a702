//! Whether a position is playable and a single move legal, and if not, which rule breaks.

use super::bitboard::Bits;
use super::piece::Gait;
use super::{Kind, Move, Origin, Piece, Position, Setup, Square, Variant};
use kifuset_core::Error;
use kifuset_core::{Color, GameName};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unplayable {
    #[error("no game is played on {files} files by {ranks} ranks")]
    NoGame { files: usize, ranks: usize },
    #[error("{game} is not played on {files} files by {ranks} ranks")]
    Board { game: GameName, files: usize, ranks: usize },
    #[error("{0} has more than one king")]
    Kings(Color),
    #[error("{game} has {set} {}s, but this position has {used}", kind.name())]
    Material { game: GameName, kind: Kind, set: u8, used: usize },
    #[error("{color} has two pawns on file {file}")]
    TwoPawns { color: Color, file: u8 },
    #[error("the {} on {square} can never move", kind.name())]
    DeadPiece { kind: Kind, square: String },
    #[error("{0} is in check, but it is the other side's turn")]
    OpponentInCheck(Color),
}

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
    pub(crate) fn from_setup(setup: &Setup) -> Result<Self, Unplayable> {
        let game = V::RULES.name;
        if !setup.has_board_of(V::RULES) {
            return Err(Unplayable::Board { game, files: setup.files, ranks: setup.ranks });
        }
        let position = Self::unchecked(setup);
        for color in Color::BOTH {
            if (position.of_gait(Gait::King) & position.side(color)).count() > 1 {
                return Err(Unplayable::Kings(color));
            }
        }
        let material = setup.material();
        for kind in Kind::IN_HAND {
            let (set, used) = (V::RULES.copies(kind), material[kind.slot()]);
            if used > usize::from(set) {
                return Err(Unplayable::Material { game, kind, set, used });
            }
        }
        for (square, piece) in position.pieces().filter(|(_, piece)| piece.kind() == Kind::PAWN) {
            if position.pawns_on_file_of(square, piece.color()).count() > 1 {
                return Err(Unplayable::TwoPawns { color: piece.color(), file: square.file() });
            }
        }
        let dead = position.pieces().find(|&(square, piece)| is_dead(piece, square));
        if let Some((square, piece)) = dead {
            return Err(Unplayable::DeadPiece { kind: piece.kind(), square: square.to_string() });
        }
        if position.checkers_of(!setup.turn).any() {
            return Err(Unplayable::OpponentInCheck(!setup.turn));
        }
        Ok(position)
    }

    /// Tests one move, without listing the others.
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
        self.judge(mv).is_ok()
    }

    /// Plays a move. An illegal one changes nothing, and the error names the rule that it breaks.
    pub fn play(&mut self, mv: Move<V>) -> Result<(), Error> {
        self.try_play(mv).map_err(Error::data)
    }

    #[inline(always)]
    pub(crate) fn try_play(&mut self, mv: Move<V>) -> Result<(), IllegalMove<V>> {
        self.judge(mv).map(|()| self.play_unchecked(mv))
    }

    #[inline(always)]
    pub(crate) fn judge(&self, mv: Move<V>) -> Result<(), IllegalMove<V>> {
        let (us, to) = (self.turn(), mv.to());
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
        let (us, kind) = (self.turn(), piece.kind());
        if piece.color() != us {
            return Err(IllegalMove::OpponentsPiece(from, piece));
        }
        if !self.bears_on(piece, from, to) {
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

    /// Whether `piece` on `from` attacks `to`, whatever else is on the board.
    pub(crate) fn always_bears_on(piece: Piece, from: Square<V>, to: Square<V>) -> bool {
        V::tables().touches(piece, from.index(), to.index())
    }

    /// Whether `piece` on `from` attacks `to`.
    #[inline]
    pub(crate) fn bears_on(&self, piece: Piece, from: Square<V>, to: Square<V>) -> bool {
        let tables = V::tables();
        tables.spans(piece, from.index(), to.index())
            && !(tables.between(from.index(), to.index()) & self.occupied()).any()
    }

    #[inline]
    pub(crate) fn may_promote(&self, kind: Kind, from: Square<V>, to: Square<V>) -> bool {
        kind.can_promote() && (from.in_zone_of(self.turn()) || to.in_zone_of(self.turn()))
    }

    #[inline]
    pub(crate) fn pawns_on_file_of(&self, square: Square<V>, color: Color) -> V::Bits {
        self.of_gait(Gait::Pawn) & self.side(color) & V::tables().file_of[square.index()]
    }

    /// The drop must be legal in every other way.
    #[inline]
    pub(crate) fn is_pawn_drop_mate(&self, to: Square<V>) -> bool {
        let us = self.turn();
        let ahead = V::tables().reach[us.index()][to.index()][Gait::Pawn as usize];
        (ahead & self.of_gait(Gait::King) & self.side(!us)).any() && self.has_no_answer(to)
    }

    /// Whether a pawn that is dropped on `to`, with check, mates.
    #[inline(never)]
    fn has_no_answer(&self, to: Square<V>) -> bool {
        self.attackers(to, self.turn(), self.occupied()).any()
            && self.after(Move::drop(Kind::PAWN, to)).count_moves() == 0
    }
}

#[inline]
pub(crate) fn is_dead<V: Variant>(piece: Piece, square: Square<V>) -> bool {
    (V::tables().far_ranks[piece.color().index()][piece.kind().dead_ranks()] & square.bit()).any()
}
