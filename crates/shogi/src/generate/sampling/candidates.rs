//! Drawing candidate positions, each with exactly the same probability.
//!
//! In a *candidate*, each piece is in a hand or on the board as the constraints allow, and no side
//! has two unpromoted pawns on one file. It may break the other rules.
//!
//! The counts of each kind are drawn first, and then the squares. An illegal candidate is thrown
//! away as soon as it breaks a rule. Repairing it would make some positions more likely than
//! others.

use std::marker::PhantomData;

use kifuset_core::{Color, Random};

use super::Constraints;
use super::piece_counts::{KINDS, PieceCountTables, PieceCounts};
use super::random_squares::{FreeSquares, draw_pawns};
use crate::rules::playable::is_dead;
use crate::rules::{Bits, Kind, MovePattern, Piece, Position, Square, Variant};

/// The capacity of a [`PieceList`]. It holds the largest set, and one fixed-length write after it.
const LIST_CAPACITY: usize = 64;

/// All the candidates of one variant that meet some constraints.
pub(crate) struct Candidates<V> {
    count_tables: PieceCountTables,
    pub(super) constraints: Constraints,
    variant: PhantomData<V>,
}

impl<V: Variant> Default for Candidates<V> {
    fn default() -> Self {
        Self::new(Constraints::default())
    }
}

impl<V: Variant> Candidates<V> {
    pub(super) fn new(constraints: Constraints) -> Self {
        let count_tables = PieceCountTables::new(V::RULES, &constraints);
        Self { count_tables, constraints, variant: PhantomData }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count_tables.total.is_zero()
    }

    /// The number of candidates with one side to move.
    pub fn total(&self) -> f64 {
        let mut total = 0.0;
        for &limb in self.count_tables.total.as_limbs().iter().rev() {
            total = total * 2_f64.powi(64) + limb as f64;
        }
        total
    }

    /// Draws one candidate, with either side to move. `None` if it is not legal.
    #[inline(always)]
    pub fn draw(&self, random: &mut Random) -> Option<Position<V>> {
        // The pawns and the kings come first. If they break a rule, nothing else is drawn.
        let tables = V::tables();
        let mut placed = 0;
        let mut counts = [PieceCounts::default(); KINDS.len()];
        counts[0] = self.count_tables.draw(0, &mut placed, random);
        let pawns = draw_pawns::<V>(counts[0].pawns, random)?;
        let mut free = FreeSquares::<V>::without(pawns[0] | pawns[1]);
        let (their_king, spare_bits) = free.draw(random);
        let (our_king, _) = free.draw(random);
        let us = Color::white_if(spare_bits & 1 == 1);
        let check_squares = &tables.empty_board_attacks[(!us).index()][their_king.index()];
        let checkers = (check_squares[MovePattern::King as usize] & our_king.bit())
            | (check_squares[MovePattern::Pawn as usize] & pawns[us.index()]);
        if checkers.any() {
            return None;
        }

        let mut lists = [PieceList::new(); 2];
        self.draw_other_counts(&mut counts, placed, &mut lists, random);

        // Most candidates fail because the mover attacks the other king. So the mover's pieces get
        // their squares next, before any time is spent on building a position.
        let mut our_squares = [our_king; LIST_CAPACITY];
        for (piece, square) in lists[us.index()].pieces().iter_mut().zip(&mut our_squares) {
            let placement = self.draw_placement(*piece, &mut free, random);
            *square = placement.square;
            *piece = placement.piece;
            // `|` makes one branch where `||` would make two.
            if placement.is_dead
                | tables.attacks_by_step(*piece, square.index(), their_king.index())
            {
                return None;
            }
        }
        let mut position = Position::<V>::empty(us);
        for &mut piece in lists[(!us).index()].pieces() {
            let placement = self.draw_placement(piece, &mut free, random);
            if placement.is_dead {
                return None;
            }
            position.put(placement.square, placement.piece);
        }

        position.put(our_king, Piece::new(us, Kind::KING));
        position.put(their_king, Piece::new(!us, Kind::KING));
        for (&mut piece, square) in lists[us.index()].pieces().iter_mut().zip(our_squares) {
            position.put(square, piece);
        }
        put_pawns(&mut position, pawns);
        fill_hands(&mut position, counts);
        let slider_gives_check = V::RULES.has_sliders() && position.checkers_of(!us).any();
        if slider_gives_check { None } else { Some(position) }
    }

    /// Draws the counts of the kinds after the pawn, and lists each side's pieces that still need a
    /// square. `placed` is the number of pawns on the board, promoted or not.
    #[inline(always)]
    fn draw_other_counts(
        &self,
        counts: &mut [PieceCounts; KINDS.len()],
        mut placed: usize,
        lists: &mut [PieceList; 2],
        random: &mut Random,
    ) {
        for (kind_index, kind) in KINDS.into_iter().enumerate() {
            if V::RULES.copies(kind) == 0 {
                continue;
            }
            if kind_index > 0 {
                counts[kind_index] = self.count_tables.draw(kind_index, &mut placed, random);
            }
            // The unpromoted pawns have their squares already.
            let listed_kind = if kind == Kind::PAWN { kind.promoted() } else { kind };
            for color in Color::BOTH {
                let count = counts[kind_index].others[color.index()];
                lists[color.index()].push::<V>(Piece::new(color, listed_kind), count);
            }
        }
    }

    /// Draws a square for a piece, and whether the piece is promoted.
    #[inline(always)]
    fn draw_placement(
        &self,
        piece: Piece,
        free: &mut FreeSquares<V>,
        random: &mut Random,
    ) -> Placement<V> {
        let (square, spare_bits) = free.draw(random);
        // `&` avoids a branch on a random bit.
        let piece = piece.promoted_if((spare_bits & 1 == 1) & !self.constraints.no_promotions);
        let can_be_dead = V::RULES.copies(Kind::LANCE) + V::RULES.copies(Kind::KNIGHT) > 0;
        Placement { square, piece, is_dead: can_be_dead && is_dead(piece, square) }
    }
}

#[inline(always)]
fn put_pawns<V: Variant>(position: &mut Position<V>, pawns: [V::Bits; 2]) {
    for square in (pawns[0] | pawns[1]).indices().map(Square::new) {
        let color = Color::white_if((pawns[1] & square.bit()).any());
        position.put(square, Piece::new(color, Kind::PAWN));
    }
}

#[inline(always)]
fn fill_hands<V: Variant>(position: &mut Position<V>, counts: [PieceCounts; KINDS.len()]) {
    for (kind, counts) in KINDS.into_iter().zip(counts) {
        if V::RULES.copies(kind) > 0 {
            for color in Color::BOTH {
                position.add_to_hand(color, kind, counts.in_hand[color.index()]);
            }
        }
    }
}

/// A piece and the square that was drawn for it.
struct Placement<V> {
    square: Square<V>,
    piece: Piece,
    /// Whether the piece could never move from that square.
    is_dead: bool,
}

/// One side's pieces of all kinds in one list, so that one loop can place them.
#[derive(Clone, Copy)]
struct PieceList {
    pieces: [Piece; LIST_CAPACITY],
    length: usize,
}

impl PieceList {
    #[inline(always)]
    fn new() -> Self {
        Self { pieces: [Piece::new(Color::Black, Kind::KING); _], length: 0 }
    }

    /// Appends `count` copies of a piece.
    #[inline(always)]
    fn push<V: Variant>(&mut self, piece: Piece, count: u8) {
        // A write of constant length needs no loop. The extra copies lie past the end of the list.
        let max_count = V::RULES.copies(Kind::PAWN).next_multiple_of(8);
        self.pieces[self.length..][..max_count.into()].fill(piece);
        self.length += usize::from(count);
    }

    #[inline(always)]
    fn pieces(&mut self) -> &mut [Piece] {
        &mut self.pieces[..self.length]
    }
}
