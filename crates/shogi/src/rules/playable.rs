//! Checking that a [`Setup`] is a playable position.

use std::str::FromStr;

use kifuset_core::{Color, Error, GameName};

use super::{Bits, Kind, MovePattern, Piece, Position, Setup, Sfen, Square, Variant};

/// The rule that a position breaks.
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

impl<V: Variant> Position<V> {
    /// Converts a setup to a position, or returns the first rule that it breaks.
    pub(crate) fn from_setup(setup: &Setup) -> Result<Self, Unplayable> {
        let game = V::RULES.name;
        if !setup.has_board_of(V::RULES) {
            return Err(Unplayable::Board { game, files: setup.files, ranks: setup.ranks });
        }
        let position = Self::unchecked(setup);
        for color in Color::BOTH {
            if (position.of_pattern(MovePattern::King) & position.side(color)).count() > 1 {
                return Err(Unplayable::Kings(color));
            }
        }
        let material = setup.material();
        for kind in Kind::IN_HAND {
            let set = V::RULES.copies(kind);
            let used = material[kind.slot()];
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

    /// The unpromoted pawns of `color` on the same file as `square`.
    #[inline]
    pub(crate) fn pawns_on_file_of(&self, square: Square<V>, color: Color) -> V::Bits {
        self.of_pattern(MovePattern::Pawn) & self.side(color) & V::tables().file_of[square.index()]
    }
}

impl<V: Variant> FromStr for Position<V> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let sfen: Sfen = text.parse().map_err(Error::data)?;
        Self::from_setup(&sfen.setup).map_err(Error::data)
    }
}

/// Whether `piece` could never move from `square`, like a pawn on the last rank.
#[inline]
pub(crate) fn is_dead<V: Variant>(piece: Piece, square: Square<V>) -> bool {
    let dead_squares = V::tables().far_ranks[piece.color().index()][piece.kind().dead_ranks()];
    (dead_squares & square.bit()).any()
}
