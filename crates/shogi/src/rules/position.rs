//! [`Position`]: the board, the hands and the side to move.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::hint::select_unpredictable;

use kifuset_core::Color;

use super::setup::Hand;
use super::zobrist::{KEYS, hand_key};
use super::{Bits, Flip, Kind, MovePattern, Piece, Setup, Sfen, Square, Variant};

/// A playable position: board, hands and side to move. It is parsed and printed as SFEN.
///
/// Any piece may be missing, even a king, as in tsume problems. Anything else that the rules forbid
/// is refused when the position is made. There is no move counter, so the printed move number is 1.
///
/// ```
/// use kifuset::shogi::{Gorogoro, Position};
///
/// let error = "2k2/p4/5/p4/5/2K2 b - 1".parse::<Position<Gorogoro>>().unwrap_err();
/// assert_eq!(error.to_string(), "White has two pawns on file 5");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Position<V: Variant> {
    /// The sum of the pieces' Zobrist keys. Bit 0 is set if White is to move.
    hash: u64,
    by_color: [V::Bits; 2],
    by_pattern: [V::Bits; MovePattern::COUNT],
    board: V::Board,
    hands: [Hand; 2],
    kings: [Option<Square<V>>; 2],
}

impl<V: Variant> Position<V> {
    /// The position in which an even game starts.
    pub fn start() -> Self {
        V::start().clone()
    }

    /// The side to move.
    #[inline]
    pub fn turn(&self) -> Color {
        Color::white_if(self.hash & 1 == 1)
    }

    /// The position with the board turned by 180 degrees and the colours swapped.
    ///
    /// ```
    /// use kifuset::shogi::{Minishogi, Position};
    ///
    /// let position: Position<Minishogi> = "k4/5/1G3/5/4K b P 1".parse()?;
    /// assert_eq!(position.rotated().to_string(), "k4/5/3g1/5/4K w p 1");
    /// assert_eq!(position.mirrored().to_string(), "4k/5/3G1/5/K4 b P 1");
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn rotated(&self) -> Self {
        self.flipped(Flip::Rotate)
    }

    /// The left-right mirror image.
    pub fn mirrored(&self) -> Self {
        self.flipped(Flip::Mirror)
    }

    pub(crate) fn flipped(&self, flip: Flip) -> Self {
        Self::unchecked(&self.setup().flipped(flip))
    }

    #[inline]
    pub(crate) fn empty(turn: Color) -> Self {
        Self {
            hash: turn.index() as u64,
            by_color: [V::Bits::EMPTY; _],
            by_pattern: [V::Bits::EMPTY; _],
            board: V::EMPTY_BOARD,
            hands: [[0; _]; _],
            kings: [None; _],
        }
    }

    /// Converts a setup without checking the rules. `setup` must have the board of `V`.
    pub(crate) fn unchecked(setup: &Setup) -> Self {
        let mut position = Self::empty(setup.turn);
        for square in Square::all() {
            if let Some(piece) = setup.board[square.index()] {
                position.put(square, piece);
            }
        }
        for color in Color::BOTH {
            for (kind, count) in setup.hand(color) {
                position.add_to_hand(color, kind, count);
            }
        }
        position
    }

    pub(crate) fn setup(&self) -> Setup {
        let mut setup = Setup::empty(V::FILES, V::RANKS);
        setup.board[..V::SQUARES].copy_from_slice(self.board.as_ref());
        Setup { hands: self.hands, turn: self.turn(), ..setup }
    }

    /// Whether some piece of the set is neither on the board nor in a hand.
    pub(crate) fn lacks_pieces(&self) -> bool {
        let held: u8 = self.hands.as_flattened().iter().sum();
        self.occupied().count() as usize + usize::from(held) < V::RULES.pieces()
    }

    /// The hash of the position, which each move updates.
    #[inline]
    pub(crate) fn key(&self) -> u64 {
        self.hash
    }

    /// A 32-bit hash that ignores the side to move. The `search` command compares positions by it.
    #[inline]
    pub(crate) fn search_key(&self) -> u32 {
        (self.hash >> 32) as u32
    }

    #[inline]
    pub(crate) fn piece_on(&self, square: Square<V>) -> Option<Piece> {
        self.board.as_ref()[square.index()]
    }

    /// The move pattern of the piece on `square`, which must be occupied.
    #[inline]
    pub(crate) fn pattern_on(&self, square: Square<V>) -> MovePattern {
        self.piece_on(square).map_or(MovePattern::King, |piece| piece.kind().pattern())
    }

    /// The number of pieces of this kind that `color` has in hand.
    #[inline]
    pub(crate) fn held(&self, color: Color, kind: Kind) -> u8 {
        self.hands[color.index()][kind.slot()]
    }

    #[inline]
    pub(crate) fn hands(&self) -> &[Hand; 2] {
        &self.hands
    }

    /// The pieces on the board, in the order of their squares.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = (Square<V>, Piece)> {
        let squares = self.occupied().indices().map(Square::new);
        squares.filter_map(|square| Some((square, self.piece_on(square)?)))
    }

    /// The pieces of `color` on the board, in the order of their squares.
    #[inline]
    pub(crate) fn pieces_of(&self, color: Color) -> impl Iterator<Item = (Square<V>, Piece)> {
        let squares = self.side(color).indices().map(Square::new);
        squares.filter_map(|square| Some((square, self.piece_on(square)?)))
    }

    #[inline]
    pub(crate) fn occupied(&self) -> V::Bits {
        self.by_color[0] | self.by_color[1]
    }

    /// The squares of the pieces of `color`.
    #[inline]
    pub(crate) fn side(&self, color: Color) -> V::Bits {
        self.by_color[color.index()]
    }

    /// The squares of both sides' pieces that have this move pattern.
    ///
    /// If the variant has no such piece, the result is a constant. The compiler then removes the
    /// caller's code for that piece.
    #[inline(always)]
    pub(crate) fn of_pattern(&self, pattern: MovePattern) -> V::Bits {
        let kind = match pattern {
            MovePattern::Lance => Kind::LANCE,
            MovePattern::Knight => Kind::KNIGHT,
            MovePattern::Bishop | MovePattern::Horse => Kind::BISHOP,
            MovePattern::Rook | MovePattern::Dragon => Kind::ROOK,
            // The other patterns exist in every variant, as the king does.
            _ => Kind::KING,
        };
        if V::RULES.copies(kind) == 0 { V::Bits::EMPTY } else { self.by_pattern[pattern as usize] }
    }

    #[inline]
    pub(crate) fn king(&self, color: Color) -> Option<Square<V>> {
        self.kings[color.index()]
    }

    /// Gives the move to the other side.
    #[inline]
    pub(crate) fn pass(&mut self) {
        self.hash ^= 1;
    }

    /// Puts a piece on `square`, which must be empty.
    #[inline]
    pub(crate) fn put(&mut self, square: Square<V>, piece: Piece) {
        self.board.as_mut()[square.index()] = Some(piece);
        // The processor cannot predict which piece is a king, so this avoids a branch.
        let king = &mut self.kings[piece.color().index()];
        *king = select_unpredictable(piece.kind() == Kind::KING, Some(square), *king);
        self.toggle(square, piece);
        self.hash = self.hash.wrapping_add(KEYS[square.index()][piece.code()]);
    }

    /// Removes the piece from `square` and returns it.
    /// `kings` is not updated, so the caller must put a king back on the board.
    #[inline]
    pub(crate) fn take(&mut self, square: Square<V>) -> Option<Piece> {
        let piece = self.board.as_mut()[square.index()].take()?;
        self.toggle(square, piece);
        self.hash = self.hash.wrapping_sub(KEYS[square.index()][piece.code()]);
        Some(piece)
    }

    /// Adds a piece to the bitboards, or removes it if it is there.
    #[inline]
    fn toggle(&mut self, square: Square<V>, piece: Piece) {
        self.by_color[piece.color().index()] ^= square.bit();
        self.by_pattern[piece.kind().pattern() as usize] ^= square.bit();
    }

    #[inline]
    pub(crate) fn add_to_hand(&mut self, color: Color, kind: Kind, count: u8) {
        self.hands[color.index()][kind.slot()] += count;
        self.hash = self.hash.wrapping_add(hand_key(color, kind).wrapping_mul(count.into()));
    }

    /// Removes one piece from a hand, which must hold it.
    #[inline]
    pub(crate) fn remove_from_hand(&mut self, color: Color, kind: Kind) {
        self.hands[color.index()][kind.slot()] -= 1;
        self.hash = self.hash.wrapping_sub(hand_key(color, kind));
    }
}

impl<V: Variant> Hash for Position<V> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl<V: Variant> fmt::Display for Position<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Sfen::new(self.setup(), 1).fmt(f)
    }
}

impl<V: Variant> fmt::Debug for Position<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
