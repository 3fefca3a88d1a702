//! Exactly uniform random positions.
//!
//! A *candidate* has the whole set, with each piece in a hand or on a square of its own, owned by
//! either side and promoted or not. Candidates are drawn with equal probability: first how many of
//! each kind stand on the board, weighted by the exact number of candidates with those counts, then
//! the squares and states. An illegal candidate is thrown away whole, at its first fault; mending
//! it would bias the draw.

use std::marker::PhantomData;

use rand::{Rng, RngExt};
use ruint::aliases::U256;

use super::bitboard::Bits;
use super::legality::is_dead;
use super::piece::Gait;
use super::tables::MAX_SQUARES;
use super::{Kind, Packed, Piece, Position, Square, Variant};
use crate::game::{Color, Labels, PlayedGame, Random, Sample, Sampler};

/// How many pieces stand on the board, by [`Kind::slot`].
type Census = [u8; 8];

/// Every census, with its share of the 256-bit numbers.
struct Censuses {
    counts: Vec<Census>,
    /// Where each share ends. All are scaled by one whole number, so the ratios are exact.
    ends: Vec<U256>,
    /// The top 64 bits of `ends`, which nearly always settle a draw.
    tops: Vec<u64>,
}

/// Each census with the number of candidates that have it, for one side to move.
pub(super) fn weigh_censuses<V: Variant>() -> Vec<(Census, U256)> {
    let kings = U256::from(V::SQUARES * (V::SQUARES - 1));
    let mut censuses = vec![(Census::default(), kings)];
    for kind in V::RULES.hand_kinds() {
        let copies = V::RULES.copies(kind);
        let states = if kind.can_promote() { 4 } else { 2 };
        let mut longer = Vec::with_capacity(censuses.len() * usize::from(copies + 1));
        for (mut census, weight) in censuses {
            let free = V::SQUARES as u128 - 2 - u128::from(census.iter().sum::<u8>());
            let mut placements: u128 = 1;
            for placed in 0..=copies {
                census[kind.slot()] = placed;
                let hand_splits = u128::from(copies - placed + 1);
                longer.push((census, weight * U256::from(placements * hand_splits)));
                let placed = u128::from(placed);
                placements = placements * (free - placed) * states / (placed + 1);
            }
        }
        censuses = longer;
    }
    censuses
}

impl Censuses {
    fn new(weighted: Vec<(Census, U256)>) -> Self {
        let scale = U256::MAX / weighted.iter().map(|(_, weight)| weight).sum::<U256>();
        let ends: Vec<U256> = weighted
            .iter()
            .scan(U256::ZERO, |end, &(_, weight)| {
                *end += weight * scale;
                Some(*end)
            })
            .collect();
        let tops = ends.iter().map(|end| end.as_limbs()[3]).collect();
        Self { counts: weighted.into_iter().map(|(census, _)| census).collect(), ends, tops }
    }

    #[inline]
    fn draw(&self, random: &mut Random) -> Census {
        loop {
            let top = random.next_u64();
            let mut index = self.tops.partition_point(|&end| end < top);
            if self.tops.get(index) == Some(&top) {
                let [low, middle, high] = std::array::from_fn(|_| random.next_u64());
                let number = U256::from_limbs([low, middle, high, top]);
                index = self.ends.partition_point(|&end| end <= number);
            }
            if let Some(&census) = self.counts.get(index) {
                return census;
            }
        }
    }
}

pub(super) struct Uniform<V> {
    /// `None` when each side has just its starting pieces, unpromoted, on the board.
    censuses: Option<Censuses>,
    variant: PhantomData<V>,
}

impl<V: Variant> Uniform<V> {
    pub fn new(starting_pieces: bool) -> Self {
        let censuses = (!starting_pieces).then(|| Censuses::new(weigh_censuses::<V>()));
        Self { censuses, variant: PhantomData }
    }

    pub fn position(&self, random: &mut Random) -> Position<V> {
        // Both sides have equally many legal positions, so the turn needs no redraw.
        let turn = Color::white_if(random.random());
        let mut deck = Deck::new();
        loop {
            let mut position = Position::empty(turn);
            if self.fill(&mut position, &mut deck, random).is_some() {
                return position;
            }
        }
    }

    /// Draws one candidate into an empty position. `None` if it is illegal.
    #[inline(always)]
    fn fill(
        &self,
        position: &mut Position<V>,
        deck: &mut Deck<V>,
        random: &mut Random,
    ) -> Option<()> {
        let us = position.turn();
        deck.dealt = 0;
        let their_king = deck.deal(random).0;
        position.put(their_king, Piece::new(!us, Kind::KING));
        place(position, their_king, deck.deal(random).0, Piece::new(us, Kind::KING))?;

        let census = self.censuses.as_ref().map_or(V::RULES.set, |all| all.draw(random));
        // Pawns break the most rules, so they go first.
        for kind in Kind::IN_HAND.into_iter().rev() {
            for copy in 0..census[kind.slot()].min(V::RULES.copies(kind)) {
                let (square, coins) = deck.deal(random);
                let state = if self.censuses.is_some() { coins } else { u32::from(copy & 1) };
                let kind = [kind, kind.promoted()][state as usize >> 1 & 1];
                place(
                    position,
                    their_king,
                    square,
                    Piece::new(Color::white_if(state & 1 == 1), kind),
                )?;
            }
        }
        if position.checkers_of(!us).any() {
            return None;
        }
        for kind in V::RULES.hand_kinds() {
            let held = V::RULES.copies(kind) - census[kind.slot()];
            let blacks = random.random_range(0..=u64::from(held)) as u8;
            position.give(Color::Black, kind, blacks);
            position.give(Color::White, kind, held - blacks);
        }
        Some(())
    }
}

/// Puts a piece down, unless that is a fault which no later piece could undo.
#[inline(always)]
fn place<V: Variant>(
    position: &mut Position<V>,
    their_king: Square<V>,
    square: Square<V>,
    piece: Piece,
) -> Option<()> {
    let (tables, gait) = (V::tables(), piece.kind().gait());
    let reach = tables.reach[piece.color().index()][square.index()][gait as usize];
    let unblockable = !tables.between[their_king.index()][square.index()].any();
    // `&` and `|` leave the processor one unpredictable branch instead of five.
    let checks =
        (piece.color() == position.turn()) & (reach & their_king.bit()).any() & unblockable;
    let doubled = (gait == Gait::Pawn) & position.pawns_on_file_of(square, piece.color()).any();
    (!(checks | doubled | is_dead(piece, square))).then(|| position.put(square, piece))
}

/// The squares, shuffled only as far as they are dealt.
struct Deck<V> {
    squares: [u8; MAX_SQUARES],
    dealt: usize,
    variant: PhantomData<V>,
}

impl<V: Variant> Deck<V> {
    fn new() -> Self {
        Self { squares: std::array::from_fn(|index| index as u8), dealt: 0, variant: PhantomData }
    }

    /// A free square, and 32 spare random bits.
    #[inline(always)]
    fn deal(&mut self, random: &mut Random) -> (Square<V>, u32) {
        let free = (V::SQUARES - self.dealt) as u32;
        loop {
            let bits = random.next_u64();
            // Lemire's multiply-and-reject, which has no bias at all.
            let product = (bits >> 32) * u64::from(free);
            if product as u32 >= free || product as u32 >= free.wrapping_neg() % free {
                self.squares.swap(self.dealt, self.dealt + (product >> 32) as usize);
                self.dealt += 1;
                return (Square::new(self.squares[self.dealt - 1].into()), bits as u32);
            }
        }
    }
}

impl<V: Variant> Sampler<V> for Uniform<V> {
    fn positions_per_draw(&self) -> usize {
        1
    }

    fn draw(&self, random: &mut Random, samples: &mut Vec<Sample<V>>) -> Option<PlayedGame> {
        samples.push(Sample {
            position: Packed::new(&self.position(random)),
            labels: Labels::UNKNOWN,
        });
        None
    }
}
