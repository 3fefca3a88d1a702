//! A playable position: its state, its attacks and the making of a move.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::bitboard::Bits;
use super::piece::{GAITS, Gait};
use super::setup::Hand;
use super::tables::{KEYS, MAX_SQUARES};
use super::{Flip, Kind, Move, Origin, Piece, Setup, Sfen, Square, Variant};
use kifuset_core::Color;
use kifuset_core::Error;

/// A playable position: board, hands and side to move. It reads and prints as SFEN.
///
/// Pieces may be missing, kings too, as in tsume problems. Anything else that the rules forbid is
/// refused when the position is made. There is no move counter: the printed move number is 1.
///
/// ```
/// use kifuset::shogi::{Gorogoro, Position};
///
/// let error = "2k2/p4/5/p4/5/2K2 b - 1".parse::<Position<Gorogoro>>().unwrap_err();
/// assert_eq!(error.to_string(), "White has two pawns on file 5");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Position<V: Variant> {
    /// The sum of the pieces' keys, with the side to move in bit 0.
    hash: u64,
    by_color: [V::Bits; 2],
    by_gait: [V::Bits; GAITS],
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

    /// Whether the king of the side to move is attacked.
    #[inline]
    pub fn in_check(&self) -> bool {
        self.checkers_of(self.turn()).any()
    }

    /// The half turn of the board, with the colours swapped.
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
            by_gait: [V::Bits::EMPTY; _],
            board: V::EMPTY_BOARD,
            hands: [[0; _]; _],
            kings: [None; _],
        }
    }

    /// `setup` must have the board of `V`.
    pub(crate) fn unchecked(setup: &Setup) -> Self {
        let mut position = Self::empty(setup.turn);
        for square in Square::all() {
            if let Some(piece) = setup.board[square.index()] {
                position.put(square, piece);
            }
        }
        for color in Color::BOTH {
            for (kind, count) in setup.hand(color) {
                position.give(color, kind, count);
            }
        }
        position
    }

    pub(crate) fn setup(&self) -> Setup {
        let mut setup = Setup::empty(V::FILES, V::RANKS);
        setup.board[..V::SQUARES].copy_from_slice(self.board.as_ref());
        Setup { hands: self.hands, turn: self.turn(), ..setup }
    }

    /// Whether part of the set is neither on the board nor in a hand.
    pub(crate) fn lacks_pieces(&self) -> bool {
        let held: u8 = self.hands.as_flattened().iter().sum();
        self.occupied().count() as usize + usize::from(held) < V::RULES.pieces()
    }

    /// A hash that is kept up to date move by move.
    #[inline]
    pub(crate) fn key(&self) -> u64 {
        self.hash
    }

    /// A short hash that leaves out the side to move.
    #[inline]
    pub(crate) fn search_key(&self) -> u32 {
        (self.hash >> 32) as u32
    }

    #[inline]
    pub(crate) fn piece_on(&self, square: Square<V>) -> Option<Piece> {
        self.board.as_ref()[square.index()]
    }

    /// `square` must be occupied.
    #[inline]
    pub(crate) fn gait_on(&self, square: Square<V>) -> Gait {
        self.piece_on(square).map_or(Gait::King, |piece| piece.kind().gait())
    }

    #[inline]
    pub(crate) fn held(&self, color: Color, kind: Kind) -> u8 {
        self.hands[color.index()][kind.slot()]
    }

    #[inline]
    pub(crate) fn hands(&self) -> &[Hand; 2] {
        &self.hands
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = (Square<V>, Piece)> {
        let squares = self.occupied().indices().map(Square::new);
        squares.filter_map(|square| Some((square, self.piece_on(square)?)))
    }

    #[inline]
    pub(crate) fn occupied(&self) -> V::Bits {
        self.by_color[0] | self.by_color[1]
    }

    #[inline]
    pub(crate) fn side(&self, color: Color) -> V::Bits {
        self.by_color[color.index()]
    }

    /// Both sides' pieces of a gait. For a kind that the variant lacks, this folds to a constant.
    #[inline(always)]
    pub(crate) fn of_gait(&self, gait: Gait) -> V::Bits {
        let kind = match gait {
            Gait::Lance => Kind::LANCE,
            Gait::Knight => Kind::KNIGHT,
            Gait::Bishop | Gait::Horse => Kind::BISHOP,
            Gait::Rook | Gait::Dragon => Kind::ROOK,
            _ => Kind::KING,
        };
        if V::RULES.copies(kind) == 0 { V::Bits::EMPTY } else { self.by_gait[gait as usize] }
    }

    #[inline]
    pub(crate) fn king(&self, color: Color) -> Option<Square<V>> {
        self.kings[color.index()]
    }

    #[inline]
    pub(crate) fn checkers_of(&self, color: Color) -> V::Bits {
        self.king(color)
            .map_or(V::Bits::EMPTY, |king| self.attackers(king, !color, self.occupied()))
    }

    /// The pieces of `by` that bear on `square`, with `occupied` blocking the sliders.
    #[inline(always)]
    pub(crate) fn attackers(&self, square: Square<V>, by: Color, occupied: V::Bits) -> V::Bits {
        let mut attackers = self.stepping_attackers(square, by);
        for slider in self.sliders_aimed_at(square, by).indices() {
            if !(V::tables().between(square.index(), slider) & occupied).any() {
                attackers |= V::tables().square[slider];
            }
        }
        attackers
    }

    /// The pieces of `by` that reach `square` by a step or a jump.
    #[inline(always)]
    pub(crate) fn stepping_attackers(&self, square: Square<V>, by: Color) -> V::Bits {
        let reach = &V::tables().reach[(!by).index()][square.index()];
        let stepping = |gait: Gait| reach[gait as usize] & self.of_gait(gait);
        let crowned =
            self.of_gait(Gait::King) | self.of_gait(Gait::Horse) | self.of_gait(Gait::Dragon);
        self.side(by)
            & (stepping(Gait::Pawn)
                | stepping(Gait::Knight)
                | stepping(Gait::Silver)
                | stepping(Gait::Gold)
                | reach[Gait::King as usize] & crowned)
    }

    /// Of both sides.
    #[inline(always)]
    pub(crate) fn sliders(&self) -> V::Bits {
        self.of_gait(Gait::Lance)
            | self.of_gait(Gait::Bishop)
            | self.of_gait(Gait::Rook)
            | self.of_gait(Gait::Horse)
            | self.of_gait(Gait::Dragon)
    }

    /// The sliders of `by` that would bear on `square` if nothing stood between.
    #[inline]
    pub(crate) fn sliders_aimed_at(&self, square: Square<V>, by: Color) -> V::Bits {
        let reach = &V::tables().reach[(!by).index()][square.index()];
        self.side(by)
            & (reach[Gait::Lance as usize] & self.of_gait(Gait::Lance)
                | reach[Gait::Rook as usize]
                    & (self.of_gait(Gait::Rook) | self.of_gait(Gait::Dragon))
                | reach[Gait::Bishop as usize]
                    & (self.of_gait(Gait::Bishop) | self.of_gait(Gait::Horse)))
    }

    /// The squares on which a piece of `color` on `from` bears, whoever stands there.
    #[inline(always)]
    pub(crate) fn attacks(gait: Gait, color: Color, from: Square<V>, occupied: V::Bits) -> V::Bits {
        let reach = &V::tables().reach[color.index()][from.index()];
        let rays = &V::tables().rays[from.index()];
        let line = |pair: usize| V::Bits::slide(rays[2 * pair], rays[2 * pair + 1], occupied);
        match gait {
            _ if !V::RULES.has_sliders() => reach[gait as usize],
            Gait::Lance => line(0) & reach[gait as usize],
            Gait::Rook => line(0) | line(1),
            Gait::Bishop => line(2) | line(3),
            Gait::Dragon => line(0) | line(1) | reach[Gait::King as usize],
            Gait::Horse => line(2) | line(3) | reach[Gait::King as usize],
            _ => reach[gait as usize],
        }
    }

    /// Plays a move that is known to be legal.
    #[inline(always)]
    pub(crate) fn play_unchecked(&mut self, mv: Move<V>) {
        let (us, to) = (self.turn(), mv.to());
        match mv.origin() {
            Origin::Hand(kind) => {
                self.withdraw(us, kind);
                self.put(to, Piece::new(us, kind));
            }
            Origin::Board(from) => {
                if let Some(captured) = self.take(to) {
                    self.give(us, captured.kind().unpromoted(), 1);
                }
                if let Some(piece) = self.take(from) {
                    let kind = if mv.promotes() { piece.kind().promoted() } else { piece.kind() };
                    self.put(to, Piece::new(us, kind));
                }
            }
        }
        self.pass();
    }

    /// Gives the move to the other side.
    #[inline]
    pub(crate) fn pass(&mut self) {
        self.hash ^= 1;
    }

    /// The position after a move that is known to be legal.
    #[inline]
    pub(crate) fn after(&self, mv: Move<V>) -> Self {
        let mut next = self.clone();
        next.play_unchecked(mv);
        next
    }

    /// `square` must be empty.
    #[inline]
    pub(crate) fn put(&mut self, square: Square<V>, piece: Piece) {
        self.board.as_mut()[square.index()] = Some(piece);
        let king = &mut self.kings[piece.color().index()];
        *king = std::hint::select_unpredictable(piece.kind() == Kind::KING, Some(square), *king);
        self.toggle(square, piece);
        self.hash = self.hash.wrapping_add(KEYS[square.index()][piece.code()]);
    }

    #[inline]
    pub(crate) fn take(&mut self, square: Square<V>) -> Option<Piece> {
        let piece = self.board.as_mut()[square.index()].take()?;
        self.toggle(square, piece);
        self.hash = self.hash.wrapping_sub(KEYS[square.index()][piece.code()]);
        Some(piece)
    }

    #[inline]
    fn toggle(&mut self, square: Square<V>, piece: Piece) {
        self.by_color[piece.color().index()] ^= square.bit();
        self.by_gait[piece.kind().gait() as usize] ^= square.bit();
    }

    #[inline]
    pub(crate) fn give(&mut self, color: Color, kind: Kind, count: u8) {
        self.hands[color.index()][kind.slot()] += count;
        self.hash = self.hash.wrapping_add(hand_key(color, kind).wrapping_mul(count.into()));
    }

    /// Takes one piece out of a hand that has it.
    #[inline]
    pub(crate) fn withdraw(&mut self, color: Color, kind: Kind) {
        self.hands[color.index()][kind.slot()] -= 1;
        self.hash = self.hash.wrapping_sub(hand_key(color, kind));
    }
}

impl Setup {
    /// The [`Position::search_key`] of this position in any variant.
    pub(crate) fn search_key(&self) -> u32 {
        let on_board =
            self.board.iter().zip(&KEYS).filter_map(|(cell, keys)| Some(keys[(*cell)?.code()]));
        let hand = |color| {
            self.hand(color)
                .map(move |(kind, count)| hand_key(color, kind).wrapping_mul(count.into()))
        };
        (on_board.chain(Color::BOTH.into_iter().flat_map(hand)).fold(0, u64::wrapping_add) >> 32)
            as u32
    }
}

#[inline]
fn hand_key(color: Color, kind: Kind) -> u64 {
    KEYS[MAX_SQUARES][Piece::new(color, kind).code()]
}

impl<V: Variant> Hash for Position<V> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl<V: Variant> FromStr for Position<V> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let sfen: Sfen = text.parse().map_err(Error::data)?;
        Self::from_setup(&sfen.setup).map_err(Error::data)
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
