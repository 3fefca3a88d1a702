//! Exactly uniform random positions.
//!
//! A *candidate* has each piece in a hand or on the board, within the constraints, and each side's
//! unpromoted pawns on files of their own. Candidates are drawn with equal probability: first the
//! census of each kind, then the squares. An illegal candidate is thrown away whole, at its first
//! fault; mending it would bias the draw.

use std::marker::PhantomData;

use rand::Rng;

use super::census::{Census, Censuses, KINDS};
use super::{Constraints, Verdict};
use crate::rules::MovePattern;
use crate::rules::bitboard::Bits;
use crate::rules::playable::is_dead;
use crate::rules::variant_rules::MAX_SQUARES;
use crate::rules::{Kind, Packed, Piece, Position, Setup, Square, Variant};
use kifuset_core::{Color, Event, Labels, PackedPosition, PlayedGame, Random, Rows, Sampler};
use kifuset_core::{Error, Result};

/// A guard against constraints that only illegal or unreachable positions meet.
const MOST_ATTEMPTS: usize = 20_000_000;
/// Room for the largest set, and for a run of one kind to be written in one store past its end.
const LINE: usize = 64;

pub(crate) struct Candidates<V> {
    censuses: Censuses,
    constraints: Constraints,
    variant: PhantomData<V>,
}

impl<V: Variant> Default for Candidates<V> {
    fn default() -> Self {
        Self::new(Constraints::default())
    }
}

impl<V: Variant> Candidates<V> {
    fn new(constraints: Constraints) -> Self {
        Self { censuses: Censuses::new(V::RULES, &constraints), constraints, variant: PhantomData }
    }

    /// How many there are with one side to move.
    pub fn total(&self) -> f64 {
        self.censuses
            .total
            .as_limbs()
            .iter()
            .rev()
            .fold(0.0, |high, &limb| high * 2_f64.powi(64) + limb as f64)
    }

    /// Draws one candidate, with either side to move. `None` if it is not legal.
    #[inline(always)]
    pub fn draw(&self, random: &mut Random) -> Option<Position<V>> {
        let (tables, mut placed) = (V::tables(), 0);
        let mut censuses = [Census::default(); KINDS.len()];
        censuses[0] = self.censuses.draw(0, &mut placed, random);
        let pawns = file_pawns::<V>(censuses[0].filed, random)?;
        let mut deck = Deck::<V>::without(pawns[0] | pawns[1]);
        let (their_king, coins) = deck.deal(random);
        let (our_king, turn) = (deck.deal(random).0, Color::white_if(coins & 1 == 1));
        let around = &tables.empty_board_attacks[(!turn).index()][their_king.index()];
        let checkers = around[MovePattern::King as usize] & our_king.bit()
            | around[MovePattern::Pawn as usize] & pawns[turn.index()];
        if checkers.any() {
            return None;
        }

        let mut lines = [Line::new(); 2];
        for (stage, kind) in KINDS.into_iter().enumerate() {
            if V::RULES.copies(kind) > 0 {
                if stage > 0 {
                    censuses[stage] = self.censuses.draw(stage, &mut placed, random);
                }
                let face = if kind == Kind::PAWN { kind.promoted() } else { kind };
                for color in Color::BOTH {
                    let count = censuses[stage].scattered[color.index()];
                    lines[color.index()].push::<V>(Piece::new(color, face), count);
                }
            }
        }
        let mut deal = |piece: Piece| {
            let (square, coins) = deck.deal(random);
            let piece = piece.promoted_if((coins & 1 == 1) & !self.constraints.no_promotions);
            let can_be_dead = V::RULES.copies(Kind::LANCE) + V::RULES.copies(Kind::KNIGHT) > 0;
            (square, piece, can_be_dead && is_dead(piece, square))
        };
        // The mover's pieces go first, as most candidates fail by their check.
        let mut squares = [our_king; LINE];
        for (slot, place) in lines[turn.index()].pieces().iter_mut().zip(&mut squares) {
            let is_dead;
            (*place, *slot, is_dead) = deal(*slot);
            if is_dead | tables.attacks_by_step(*slot, place.index(), their_king.index()) {
                return None;
            }
        }
        let mut position = Position::<V>::empty(turn);
        for &mut piece in lines[(!turn).index()].pieces() {
            let (square, piece, false) = deal(piece) else { return None };
            position.put(square, piece);
        }
        position.put(our_king, Piece::new(turn, Kind::KING));
        position.put(their_king, Piece::new(!turn, Kind::KING));
        for (&mut piece, square) in lines[turn.index()].pieces().iter_mut().zip(squares) {
            position.put(square, piece);
        }
        for square in (pawns[0] | pawns[1]).indices().map(Square::new) {
            position.put(
                square,
                Piece::new(Color::white_if((pawns[1] & square.bit()).any()), Kind::PAWN),
            );
        }
        for (kind, census) in
            KINDS.into_iter().zip(censuses).filter(|&(kind, _)| V::RULES.copies(kind) > 0)
        {
            Color::BOTH
                .into_iter()
                .for_each(|color| position.add_to_hand(color, kind, census.held[color.index()]));
        }
        let is_checked_from_afar = V::RULES.has_sliders() && position.checkers_of(!turn).any();
        (!is_checked_from_afar).then_some(position)
    }
}

/// One side's pieces in a row, so that one loop deals them.
#[derive(Clone, Copy)]
struct Line {
    pieces: [Piece; LINE],
    length: usize,
}

impl Line {
    #[inline(always)]
    fn new() -> Self {
        Self { pieces: [Piece::new(Color::Black, Kind::KING); _], length: 0 }
    }

    #[inline(always)]
    fn push<V: Variant>(&mut self, piece: Piece, count: u8) {
        let longest_run = V::RULES.copies(Kind::PAWN).next_multiple_of(8);
        self.pieces[self.length..][..longest_run.into()].fill(piece);
        self.length += usize::from(count);
    }

    #[inline(always)]
    fn pieces(&mut self) -> &mut [Piece] {
        &mut self.pieces[..self.length]
    }
}

/// Each side's pawns on files of their own, since many scattered ones are hardly ever legal.
/// `None` if two meet.
#[inline(always)]
fn file_pawns<V: Variant>(counts: [u8; 2], random: &mut Random) -> Option<[V::Bits; 2]> {
    let mut columns = [std::array::from_fn::<u8, { Setup::MAX_SIDE }, _>(|column| column as u8); 2];
    let (mut pawns, blacks) = ([V::Bits::EMPTY; 2], usize::from(counts[0]));
    for pawn in 0..blacks + usize::from(counts[1]) {
        let side = usize::from(pawn >= blacks);
        let (taken, rows) = (pawn - side * blacks, V::RANKS - 1);
        let cell = below((V::FILES - taken) * rows, random).0;
        let pick = taken + cell / rows;
        let (row, column) = (cell % rows + 1 - side, usize::from(columns[side][pick]));
        columns[side][pick] = columns[side][taken];
        pawns[side] |= Square::<V>::new(row * V::FILES + column).bit();
    }
    (!(pawns[0] & pawns[1]).any()).then_some(pawns)
}

/// A number below `end`, and 32 spare random bits.
#[inline(always)]
fn below(end: usize, random: &mut Random) -> (usize, u32) {
    let end = end as u32;
    loop {
        let bits = random.next_u64();
        // Lemire's multiply-and-reject, which has no bias at all.
        let product = (bits >> 32) * u64::from(end);
        if product as u32 >= end || product as u32 >= end.wrapping_neg() % end {
            return ((product >> 32) as usize, bits as u32);
        }
    }
}

/// The free squares, which are those from `dealt` on.
struct Deck<V> {
    squares: [u8; MAX_SQUARES],
    dealt: usize,
    variant: PhantomData<V>,
}

impl<V: Variant> Deck<V> {
    #[inline(always)]
    fn without(taken: V::Bits) -> Self {
        let mut deck = Self {
            squares: std::array::from_fn(|index| index as u8),
            dealt: 0,
            variant: PhantomData,
        };
        // In ascending order, each is still in its own place when its turn comes.
        for square in taken.indices() {
            deck.remove(square);
        }
        deck
    }

    #[inline(always)]
    fn remove(&mut self, place: usize) -> Square<V> {
        let square = self.squares[place];
        self.squares[place] = self.squares[self.dealt];
        self.dealt += 1;
        Square::new(square.into())
    }

    /// A free square, and 32 spare random bits.
    #[inline(always)]
    fn deal(&mut self, random: &mut Random) -> (Square<V>, u32) {
        let (pick, coins) = below(V::SQUARES - self.dealt, random);
        (self.remove(self.dealt + pick), coins)
    }
}

/// Every legal position within some constraints, with equal probability.
pub(crate) struct Uniform<V>(Candidates<V>);

impl<V: Variant> Uniform<V> {
    pub fn new(constraints: Constraints) -> Result<Self> {
        let candidates = Candidates::new(constraints);
        if candidates.censuses.total.is_zero() {
            let most = constraints.material.map_or(V::RULES.pieces(), |material| {
                2 + material
                    .iter()
                    .flat_map(|side| &side[1..])
                    .map(|&count| usize::from(count))
                    .sum::<usize>()
            });
            let least = if constraints.no_hands { most } else { 2 };
            let reason = match constraints.on_board {
                Some(span) if span.high < least as u64 || span.low > most as u64 => {
                    format!("--on-board counts the kings, and here it can be {least}..{most}")
                }
                _ => "a side's unpromoted pawns need a file each".into(),
            };
            return Err(Error::usage(format!(
                "no position of {} meets the constraints: {reason}",
                V::RULES.name
            )));
        }
        Ok(Self(candidates))
    }

    pub fn position(&self, random: &mut Random, events: &mut Vec<Event>) -> Result<Position<V>> {
        let constraints = &self.0.constraints;
        for _ in 0..MOST_ATTEMPTS {
            let Some(position) = self.0.draw(random) else { continue };
            if constraints.no_check && position.in_check() {
                continue;
            }
            match if constraints.only_reachable {
                position.reachability()
            } else {
                Verdict::Reachable
            } {
                Verdict::Reachable => return Ok(position),
                Verdict::Unreachable => {}
                Verdict::Undecided => events.push(Event::Undecided),
            }
        }
        Err(Error::usage(format!(
            "none of {MOST_ATTEMPTS} random positions met the constraints; loosen them"
        )))
    }
}

impl<V: Variant> Sampler for Uniform<V> {
    fn cost(&self) -> u64 {
        if self.0.constraints.only_reachable { V::SQUARES as u64 } else { 1 }
    }

    fn positions_per_draw(&self) -> usize {
        1
    }

    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows,
        events: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>> {
        let position = Packed::new(&self.position(random, events)?);
        position.push_to(rows, Labels::UNKNOWN);
        Ok(None)
    }
}
