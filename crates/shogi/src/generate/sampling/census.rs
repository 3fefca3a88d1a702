//! How many pieces of each kind go where, drawn in exact proportion to the ways of placing them.

use rand::Rng;
use ruint::aliases::U256;

use super::Constraints;
use crate::rules::{Kind, Rules};
use kifuset_core::Random;

/// Where the pieces of one kind are. Each pair is Black's and White's.
#[derive(Clone, Copy, Default)]
pub(super) struct Census {
    /// Unpromoted pawns, which need a file each.
    pub filed: [u8; 2],
    /// All others on the board.
    pub scattered: [u8; 2],
    pub held: [u8; 2],
}

impl Census {
    fn on_board(&self) -> usize {
        usize::from(self.filed[0] + self.filed[1] + self.scattered[0] + self.scattered[1])
    }

    /// Every census of a kind that the constraints allow.
    fn all(kind: Kind, rules: &Rules, constraints: &Constraints) -> Vec<Self> {
        let is_pawn = kind == Kind::PAWN;
        let most_filed = if is_pawn { rules.files as u8 } else { 0 };
        let splits = move |owned: u8| {
            let places = (0..=owned.min(most_filed)).flat_map(move |filed| {
                (0..=owned - filed)
                    .map(move |scattered| [filed, scattered, owned - filed - scattered])
            });
            places.filter(move |&[_, scattered, held]| {
                !(constraints.no_hands && held > 0
                    || constraints.no_promotions && is_pawn && scattered > 0)
            })
        };
        let copies = rules.copies(kind);
        let owners: Vec<_> = match constraints.material {
            Some(material) => vec![material.map(|side| side[kind.slot()])],
            None => (0..=copies).map(|blacks| [blacks, copies - blacks]).collect(),
        };
        let pairs = owners.into_iter().flat_map(|[blacks, whites]| {
            splits(blacks).flat_map(move |black| splits(whites).map(move |white| (black, white)))
        });
        pairs
            .map(|([a, b, c], [x, y, z])| Self { filed: [a, x], scattered: [b, y], held: [c, z] })
            .collect()
    }

    /// The ways to place these pieces after `placed` others. The kings count with the pawns.
    fn placements(
        &self,
        kind: Kind,
        placed: usize,
        rules: &Rules,
        constraints: &Constraints,
    ) -> U256 {
        let mut ways = U256::ONE;
        let mut free = (rules.files * rules.ranks - placed) as u128;
        for pawns in self.filed {
            let ranks = (rules.ranks as u128 - 1).pow(pawns.into());
            ways *= U256::from(choose(rules.files as u128, pawns) * ranks);
            free = free.saturating_sub(pawns.into());
        }
        if kind == Kind::PAWN {
            ways *= U256::from(free * free.saturating_sub(1));
        }
        free = free.saturating_sub(2);
        let has_two_faces = kind.can_promote() && kind != Kind::PAWN && !constraints.no_promotions;
        for pieces in self.scattered {
            ways *= U256::from(choose(free, pieces) << (pieces * u8::from(has_two_faces)));
            free = free.saturating_sub(pieces.into());
        }
        ways
    }
}

fn choose(from: u128, count: u8) -> u128 {
    (0..u128::from(count)).fold(1, |ways, taken| ways * from.saturating_sub(taken) / (taken + 1))
}

/// The kinds in the order of their draws. Pawns come first, and every variant has some.
pub(super) const KINDS: [Kind; 7] =
    [Kind::PAWN, Kind::LANCE, Kind::KNIGHT, Kind::SILVER, Kind::GOLD, Kind::BISHOP, Kind::ROOK];

/// For each kind, and each number of earlier pieces on the board, a choice among its censuses.
pub(super) struct Censuses {
    lotteries: [Vec<Lottery>; KINDS.len()],
    /// The number of candidates with one side to move.
    pub total: U256,
}

impl Censuses {
    pub fn new(rules: &Rules, constraints: &Constraints) -> Self {
        let mut lotteries = [const { Vec::new() }; _];
        let mut earlier = rules.pieces() - 2;
        // By the pieces on the board so far: the ways to place all later kinds.
        let is_wanted = |placed: usize| {
            constraints.on_board.is_none_or(|span| span.contains(placed as u64 + 2))
        };
        let mut completions: Vec<_> =
            (0..=earlier).map(|placed| U256::from(is_wanted(placed))).collect();
        for (kind, lotteries) in KINDS.into_iter().zip(&mut lotteries).rev() {
            earlier -= usize::from(rules.copies(kind));
            let censuses = Census::all(kind, rules, constraints);
            let lottery = |placed| {
                let ways = |census: &Census| {
                    census.placements(kind, placed, rules, constraints)
                        * completions[placed + census.on_board()]
                };
                Lottery::new(censuses.iter().map(|census| (*census, ways(census))).collect())
            };
            (*lotteries, completions) = (0..=earlier).map(lottery).unzip();
        }
        Self { lotteries, total: completions[0] }
    }

    /// The census of `KINDS[stage]`. `placed` counts the pieces that are on the board so far.
    #[inline(always)]
    pub fn draw(&self, stage: usize, placed: &mut usize, random: &mut Random) -> Census {
        let census = self.lotteries[stage][*placed].draw(random);
        *placed += census.on_board();
        census
    }
}

/// Censuses, each with its share of the 256-bit numbers.
struct Lottery {
    /// With the top 64 bits of each end, which nearly always settle a draw.
    tickets: Vec<(u64, Census)>,
    /// Where each share ends. All are scaled by one whole number, so the ratios are exact.
    ends: Vec<U256>,
    /// By a number's leading bits: the first ticket that can hold it.
    guide: Vec<u32>,
}

impl Lottery {
    /// Also returns the sum of the weights. If that is 0, nothing may be drawn.
    fn new(mut weighted: Vec<(Census, U256)>) -> (Self, U256) {
        weighted.retain(|(_, weight)| !weight.is_zero());
        weighted.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
        let total: U256 = weighted.iter().map(|(_, weight)| weight).sum();
        let (scale, mut end) = (U256::MAX / total.max(U256::ONE), U256::ZERO);
        let (tickets, ends): (Vec<_>, Vec<_>) = weighted
            .into_iter()
            .map(|(census, weight)| {
                end += weight * scale;
                ((end.as_limbs()[3], census), end)
            })
            .unzip();
        let parts = (4 * tickets.len()).next_power_of_two().clamp(2, 1 << 14) as u64;
        let first = |part: u64| {
            tickets.partition_point(|&(top, _)| top < part << (64 - parts.ilog2())) as u32
        };
        (Self { guide: (0..parts).map(first).collect(), tickets, ends }, total)
    }

    #[inline(always)]
    fn draw(&self, random: &mut Random) -> Census {
        loop {
            let top = random.next_u64();
            let part = (u128::from(top) * self.guide.len() as u128) >> 64;
            let later = &self.tickets[self.guide[part as usize] as usize..];
            let ticket = match later.iter().find(|ticket| ticket.0 >= top) {
                Some(ticket) if ticket.0 == top => self.settle_tie(top, random),
                ticket => ticket,
            };
            if let Some(&(_, census)) = ticket {
                return census;
            }
        }
    }

    #[cold]
    fn settle_tie(&self, top: u64, random: &mut Random) -> Option<&(u64, Census)> {
        let [low, middle, high] = std::array::from_fn(|_| random.next_u64());
        let number = U256::from_limbs([low, middle, high, top]);
        self.tickets.get(self.ends.partition_point(|&end| end <= number))
    }
}
