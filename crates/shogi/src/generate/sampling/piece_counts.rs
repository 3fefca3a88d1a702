//! Drawing how many pieces of each kind are on the board and in each hand.
//!
//! The chance of each choice is exactly proportional to the number of ways to place the pieces.

use kifuset_core::Random;
use ruint::aliases::U256;

use super::Constraints;
use super::weighted_table::WeightedTable;
use crate::rules::{Kind, Rules};

/// The kinds, in the order in which they are drawn. Pawns come first, and every variant has some.
pub(super) const KINDS: [Kind; 7] =
    [Kind::PAWN, Kind::LANCE, Kind::KNIGHT, Kind::SILVER, Kind::GOLD, Kind::BISHOP, Kind::ROOK];

/// The number of pieces of one kind in each place. Each pair is Black's count and White's.
#[derive(Clone, Copy, Default)]
pub(super) struct PieceCounts {
    /// The unpromoted pawns on the board, which each need a file of their own.
    pub pawns: [u8; 2],
    /// All other pieces on the board, including promoted pawns.
    pub others: [u8; 2],
    pub in_hand: [u8; 2],
}

/// One side's part of a [`PieceCounts`].
struct SideCounts {
    pawns: u8,
    others: u8,
    in_hand: u8,
}

impl SideCounts {
    /// All the ways that the constraints allow to divide the `owned` pieces of one side.
    fn all(owned: u8, kind: Kind, rules: &Rules, constraints: &Constraints) -> Vec<Self> {
        let is_pawn = kind == Kind::PAWN;
        let max_pawns = if is_pawn { owned.min(rules.files as u8) } else { 0 };
        let mut all = Vec::new();
        for pawns in 0..=max_pawns {
            for others in 0..=owned - pawns {
                let in_hand = owned - pawns - others;
                let breaks_no_hands = constraints.no_hands && in_hand > 0;
                let breaks_no_promotions = constraints.no_promotions && is_pawn && others > 0;
                if !breaks_no_hands && !breaks_no_promotions {
                    all.push(Self { pawns, others, in_hand });
                }
            }
        }
        all
    }
}

impl PieceCounts {
    fn on_board(&self) -> usize {
        usize::from(self.pawns[0] + self.pawns[1] + self.others[0] + self.others[1])
    }

    /// All the counts of one kind that the constraints allow.
    fn all(kind: Kind, rules: &Rules, constraints: &Constraints) -> Vec<Self> {
        let copies = rules.copies(kind);
        let ownerships: Vec<[u8; 2]> = match constraints.material {
            Some(material) => vec![material.map(|side| side[kind.slot()])],
            None => (0..=copies).map(|black_owns| [black_owns, copies - black_owns]).collect(),
        };
        let mut all = Vec::new();
        for [black_owns, white_owns] in ownerships {
            let white_choices = SideCounts::all(white_owns, kind, rules, constraints);
            for black in SideCounts::all(black_owns, kind, rules, constraints) {
                for white in &white_choices {
                    all.push(Self {
                        pawns: [black.pawns, white.pawns],
                        others: [black.others, white.others],
                        in_hand: [black.in_hand, white.in_hand],
                    });
                }
            }
        }
        all
    }

    /// The number of ways to place these pieces, when `placed` pieces of earlier kinds are on the
    /// board. The ways to place the two kings are counted together with the pawns.
    fn placements(
        &self,
        kind: Kind,
        placed: usize,
        rules: &Rules,
        constraints: &Constraints,
    ) -> U256 {
        let mut ways = U256::ONE;
        let mut free_squares = (rules.files * rules.ranks - placed) as u128;
        for pawns in self.pawns {
            let file_choices = binomial(rules.files as u128, pawns);
            // A pawn can stand on every rank but the last.
            let rank_choices = (rules.ranks as u128 - 1).pow(pawns.into());
            ways *= U256::from(file_choices * rank_choices);
            free_squares = free_squares.saturating_sub(pawns.into());
        }
        if kind == Kind::PAWN {
            let king_choices = free_squares * free_squares.saturating_sub(1);
            ways *= U256::from(king_choices);
        }
        // `placed` does not include the kings.
        free_squares = free_squares.saturating_sub(2);
        let may_be_promoted_or_not =
            kind.can_promote() && kind != Kind::PAWN && !constraints.no_promotions;
        for pieces in self.others {
            let mut choices = binomial(free_squares, pieces);
            if may_be_promoted_or_not {
                // Each piece is promoted or not, which doubles the choices.
                choices <<= pieces;
            }
            ways *= U256::from(choices);
            free_squares = free_squares.saturating_sub(pieces.into());
        }
        ways
    }
}

/// The number of ways to choose `count` of `total` things.
fn binomial(total: u128, count: u8) -> u128 {
    let mut ways = 1;
    for taken in 0..u128::from(count) {
        ways = ways * total.saturating_sub(taken) / (taken + 1);
    }
    ways
}

/// The tables from which the [`PieceCounts`] of all kinds are drawn, one kind after another.
pub(super) struct PieceCountTables {
    /// A table for each of [`KINDS`], and for each number of earlier pieces on the board.
    tables: [Vec<WeightedTable<PieceCounts>>; KINDS.len()],
    /// The number of candidates with one side to move.
    pub total: U256,
}

impl PieceCountTables {
    /// Builds the tables from the last kind to the first, because the weight of a choice includes
    /// the ways to place all later kinds.
    pub fn new(rules: &Rules, constraints: &Constraints) -> Self {
        let mut tables = [const { Vec::new() }; _];
        let mut max_placed = rules.pieces() - 2;
        // `later_ways[placed]` is the number of ways to place all later kinds, when `placed` pieces
        // and the two kings are on the board. After the last kind, it is 1 or 0.
        let is_allowed = |placed: usize| {
            constraints.on_board.is_none_or(|range| range.contains(placed as u64 + 2))
        };
        let mut later_ways: Vec<U256> =
            (0..=max_placed).map(|placed| U256::from(is_allowed(placed))).collect();

        for (kind, tables_of_kind) in KINDS.into_iter().zip(&mut tables).rev() {
            max_placed -= usize::from(rules.copies(kind));
            let choices = PieceCounts::all(kind, rules, constraints);
            let mut totals = Vec::new();
            for placed in 0..=max_placed {
                let with_weight = |&counts: &PieceCounts| {
                    let ways = counts.placements(kind, placed, rules, constraints);
                    (counts, ways * later_ways[placed + counts.on_board()])
                };
                let (table, total) = WeightedTable::new(choices.iter().map(with_weight).collect());
                tables_of_kind.push(table);
                totals.push(total);
            }
            later_ways = totals;
        }
        Self { tables, total: later_ways[0] }
    }

    /// Draws the counts of `KINDS[kind_index]`, and adds its pieces on the board to `placed`.
    #[inline(always)]
    pub fn draw(&self, kind_index: usize, placed: &mut usize, random: &mut Random) -> PieceCounts {
        let counts = self.tables[kind_index][*placed].draw(random);
        *placed += counts.on_board();
        counts
    }
}
