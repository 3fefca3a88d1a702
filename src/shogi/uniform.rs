//! Exactly uniform random positions.
//!
//! A *candidate* has the whole set, with each piece in a hand or on a square of its own, owned by
//! either side and promoted or not. Candidates are drawn with equal probability: first how many of
//! each kind stand on the board, weighted by the exact number of candidates with those counts, then
//! the squares and states. An illegal candidate is thrown away whole, at its first fault; mending
//! it would bias the draw.

use std::marker::PhantomData;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use ruint::aliases::U256;

use super::bitboard::Bits;
use super::legality::is_dead;

use super::tables::MAX_SQUARES;
use super::{Kind, Packed, Piece, Position, Setup, Square, Variant};
use crate::error::Result;
use crate::game::{Color, Generator, Labels, Note, PlayedGame, Random, Rows, Sample, Sampler};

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
            let Some(census) = self.scatter(turn, &mut deck, random) else { continue };
            let mut position = Position::<V>::empty(turn);
            for (&square, &piece) in deck.squares.iter().zip(&deck.pieces).take(deck.dealt) {
                position.put(Square::new(square.into()), piece);
            }
            if position.checkers_of(!turn).any() {
                continue;
            }
            for kind in V::RULES.hand_kinds() {
                let held = V::RULES.copies(kind) - census[kind.slot()];
                let blacks = random.random_range(0..=u32::from(held)) as u8;
                position.give(Color::Black, kind, blacks);
                position.give(Color::White, kind, held - blacks);
            }
            return position;
        }
    }

    /// Deals the board of one candidate. `None` at the first fault that no later piece could undo.
    #[inline(always)]
    fn scatter(&self, turn: Color, deck: &mut Deck<V>, random: &mut Random) -> Option<Census> {
        let tables = V::tables();
        deck.dealt = 0;
        let census = self.censuses.as_ref().map_or(V::RULES.set, |all| all.draw(random));
        let mut to_deal = census;
        if self.censuses.is_none() {
            deck.deal_starting_pawns(random)?;
            to_deal[Kind::PAWN.slot()] = 0;
        }
        let (their_king, _) = deck.deal(random, |_| Piece::new(!turn, Kind::KING));
        let (square, king) = deck.deal(random, |_| Piece::new(turn, Kind::KING));
        if tables.touches(king, square.index(), their_king.index()) {
            return None;
        }
        // Pawns break the most rules, so they go first.
        let mut pawn_files = [V::Bits::EMPTY; 2];
        for kind in Kind::IN_HAND.into_iter().rev() {
            for copy in 0..to_deal[kind.slot()].min(V::RULES.copies(kind)) {
                let (square, piece) = deck.deal(random, |coins| {
                    let state = if self.censuses.is_some() { coins } else { u32::from(copy & 1) };
                    Piece::new(
                        Color::white_if(state & 1 == 1),
                        [kind, kind.promoted()][state as usize >> 1 & 1],
                    )
                });
                let is_pawn = usize::from(piece.kind() == Kind::PAWN);
                let file = [V::Bits::EMPTY, tables.file_of[square.index()]][is_pawn];
                let taken = &mut pawn_files[piece.color().index()];
                // `&` and `|` leave the processor one unpredictable branch instead of four.
                let checks = (piece.color() == turn)
                    & tables.touches(piece, square.index(), their_king.index());
                if checks | (*taken & file).any() | is_dead(piece, square) {
                    return None;
                }
                *taken |= file;
            }
        }
        Some(census)
    }
}

/// The squares, shuffled only as far as they are dealt.
struct Deck<V> {
    squares: [u8; MAX_SQUARES],
    /// What stands on each square that was dealt.
    pieces: [Piece; MAX_SQUARES],
    dealt: usize,
    variant: PhantomData<V>,
}

impl<V: Variant> Deck<V> {
    fn new() -> Self {
        Self {
            squares: std::array::from_fn(|index| index as u8),
            pieces: [Piece::new(Color::Black, Kind::KING); _],
            dealt: 0,
            variant: PhantomData,
        }
    }

    /// Gives each side its pawns on files of their own, since 18 scattered ones are hardly ever
    /// legal. Every legal layout is as likely as any other. `None` if two pawns meet.
    fn deal_starting_pawns(&mut self, random: &mut Random) -> Option<()> {
        for color in Color::BOTH {
            let mut columns: [usize; Setup::MAX_SIDE] = std::array::from_fn(|column| column);
            let pawns = usize::from(V::RULES.copies(Kind::PAWN) / 2);
            for &mut column in columns[..V::FILES].partial_shuffle(random, pawns).0 {
                let row = random.random_range(1..V::RANKS as u32) as usize - color.index();
                let free = self.squares[self.dealt..]
                    .iter()
                    .position(|&square| usize::from(square) == row * V::FILES + column)?;
                self.squares.swap(self.dealt, self.dealt + free);
                self.pieces[self.dealt] = Piece::new(color, Kind::PAWN);
                self.dealt += 1;
            }
        }
        Some(())
    }

    /// Puts a piece, chosen from 32 spare random bits, on a free square.
    #[inline(always)]
    fn deal(&mut self, random: &mut Random, choose: impl Fn(u32) -> Piece) -> (Square<V>, Piece) {
        let free = (V::SQUARES - self.dealt) as u32;
        loop {
            let bits = random.next_u64();
            // Lemire's multiply-and-reject, which has no bias at all.
            let product = (bits >> 32) * u64::from(free);
            if product as u32 >= free || product as u32 >= free.wrapping_neg() % free {
                let (pick, piece) = (self.dealt + (product >> 32) as usize, choose(bits as u32));
                let square = self.squares[pick];
                self.squares[pick] = self.squares[self.dealt];
                (self.squares[self.dealt], self.pieces[self.dealt]) = (square, piece);
                self.dealt += 1;
                return (Square::new(square.into()), piece);
            }
        }
    }
}

impl<V: Variant> Generator for Uniform<V> {
    fn cost(&self) -> u64 {
        1
    }
}

impl<V: Variant> Sampler<V> for Uniform<V> {
    fn positions_per_draw(&self) -> usize {
        1
    }

    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows<V>,
        _: &mut Vec<Note>,
    ) -> Result<Option<PlayedGame<V>>> {
        rows.samples.push(Sample {
            position: Packed::new(&self.position(random)),
            labels: Labels::UNKNOWN,
        });
        Ok(None)
    }
}
