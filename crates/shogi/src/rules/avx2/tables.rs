//! Checking a position and its move on a [`Board`]. The plain versions are
//! [`Position::from_setup`](crate::Position::from_setup) and `Position::validate`.
//!
//! Each piece has some of eight *ways* to move, one bit each. For a target square, a table gives the
//! ways by which each other square reaches it. So one AND finds every piece that is aimed at it.

use std::arch::x86_64::*;
use std::hint::select_unpredictable;
use std::sync::LazyLock;

use bytemuck::{cast, cast_ref};
use kifuset_core::Color;

use super::board::{Board, ROW_MAJOR, Vectors, WHITE, by_kind, squares_with, squares_without};
use crate::rules::file_major::{FileMajorMove, LAST_SQUARE, file_major_index};
use crate::rules::playable::is_dead;
use crate::rules::setup::Hand;
use crate::rules::{Bits, Kind, Move, Piece, Shogi, Square, VariantData};

/// Bit `i` of the ways stands for the moves of the kind with index `i + 1`.
const WAYS_BY_KIND: [u8; 16] = {
    let [pawn, lance, knight, silver, bishop, rook, gold, king] = [1, 2, 4, 8, 16, 32, 64, 128];
    let horse = bishop | king;
    let dragon = rook | king;
    [
        0, pawn, lance, knight, silver, bishop, rook, gold, king, gold, gold, gold, gold, horse,
        dragon, 0,
    ]
};
/// The first square of each file.
const FIRST_RANK: u128 = 0x100_8040_2010_0804_0201;
/// A target that is never attacked. No move comes from there.
pub(super) const NO_TARGET: usize = LAST_SQUARE + 8;

pub(crate) struct RuleTables {
    /// By colour and target: the ways by which a piece on each square is aimed at the target.
    aimed: [[Vectors; NO_TARGET + 1]; 2],
    /// By colour: the ways of the pieces that could never move from each square.
    dead: [Vectors; 2],
    /// By colour, origin and destination.
    paths: Box<[[[Path; 81]; NO_TARGET]; 2]>,
    /// By origin and direction: the squares up to the edge of the board. A drop has none.
    rays: [[u128; 8]; NO_TARGET],
    /// By origin: the bitboard of its square.
    squares: [u128; NO_TARGET],
    /// By origin: the code of its move to the first row-major square.
    origin_codes: [u16; 96],
}

/// Which pieces could go from an origin to a destination on an empty board.
#[derive(Clone, Copy, Default)]
struct Path(u32);

impl Path {
    /// Bit `i` is set if the kind with index `i` can go without promoting, and bit `16 + i` if it can
    /// promote. No kind that can promote has an index above 6, so the top bits are free for the direction.
    const DIRECTION_SHIFT: u32 = 29;

    #[inline(always)]
    fn allows(self, kind: u8, promotes: bool) -> bool {
        (self.0 % (1 << Self::DIRECTION_SHIFT)) >> (kind + 16 * u8::from(promotes)) & 1 == 1
    }

    /// An index into the origin's rays. The opposite direction differs in bit 0.
    #[inline(always)]
    fn direction(self) -> usize {
        (self.0 >> Self::DIRECTION_SHIFT) as usize
    }
}

/// What the check of a move needs to know of the side that makes it.
pub(super) struct SideToMove<'a> {
    pub color: Color,
    pub hand: &'a Hand,
    pub other_king: usize,
}

impl RuleTables {
    pub fn get() -> &'static Self {
        static TABLES: LazyLock<RuleTables> = LazyLock::new(RuleTables::new);
        &TABLES
    }

    fn new() -> Self {
        let square = |index: usize| Square::<Shogi>::new(ROW_MAJOR[index].into());
        // For each square, the ways of the kinds that pass `test` there.
        let ways = |color, test: &dyn Fn(Piece, Square<Shogi>) -> bool| -> Vectors {
            let mut ways = [0_u8; 96];
            for (index, ways) in ways[..81].iter_mut().enumerate() {
                for (bit, kind) in Kind::all().take(8).enumerate() {
                    *ways |= u8::from(test(Piece::new(color, kind), square(index))) << bit;
                }
            }
            cast(ways)
        };
        let aimed_at = |color, to: usize| {
            ways(color, &|piece, from| {
                to <= LAST_SQUARE
                    && Shogi::tables().attacks_on_empty_board(
                        piece,
                        from.index(),
                        square(to).index(),
                    )
            })
        };
        // Lines stay lines when files and ranks are swapped, so the row-major rays fit here too.
        let rays_from = |from: usize| {
            Shogi::tables()
                .rays
                .get(from)
                .filter(|_| from <= LAST_SQUARE)
                .map_or([0; 8], |rays| *rays)
        };
        let mut tables = Self {
            aimed: Color::BOTH.map(|color| std::array::from_fn(|to| aimed_at(color, to))),
            dead: Color::BOTH.map(|color| ways(color, &is_dead)),
            paths: Box::new([[[Path::default(); _]; _]; _]),
            rays: std::array::from_fn(rays_from),
            squares: std::array::from_fn(|from| u128::from(from <= LAST_SQUARE) << from),
            origin_codes: std::array::from_fn(|from| {
                let to = file_major_index(Square::new(0));
                let mv = (from < NO_TARGET).then_some(FileMajorMove { from, to, promotes: false });
                mv.and_then(FileMajorMove::to_move::<Shogi>).map_or(0, Move::code)
            }),
        };
        for color in Color::BOTH {
            for from in 0..NO_TARGET {
                for to in 0..=LAST_SQUARE {
                    tables.paths[color.index()][from][to] = tables.path(color, from, to);
                }
            }
        }
        tables
    }

    fn path(&self, color: Color, from: usize, to: usize) -> Path {
        let is_drop = from > LAST_SQUARE;
        let ways = if is_drop { u8::MAX } else { byte_of(&self.aimed[color.index()][to], from) };
        let mut path = Path::default();
        if ways == 0 {
            return path;
        }
        let in_zone = |at: usize| Square::<Shogi>::new(ROW_MAJOR[at].into()).in_zone_of(color);
        for kind in Kind::all().filter(|kind| WAYS_BY_KIND[kind.index()] & ways != 0) {
            let may_stay = byte_of(&self.dead[color.index()], to) & WAYS_BY_KIND[kind.index()] == 0;
            let may_promote = !is_drop && kind.can_promote() && (in_zone(from) || in_zone(to));
            path.0 |= (u32::from(may_stay) | u32::from(may_promote) << 16) << kind.index();
        }
        // A jump keeps direction 0, in which no squares lie between its ends.
        let leads_there = |&ray: &u128| ray >> to & 1 == 1;
        let direction = self.rays[from].iter().position(leads_there).unwrap_or(0);
        Path(path.0 | (direction as u32) << Path::DIRECTION_SHIFT)
    }

    /// The code of the move, or 0 for no move. `None` if the position is not playable or the move
    /// is not legal. It is also `None` for a pawn drop that gives check, which may be a mate.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    #[inline]
    pub fn check(
        &self,
        board: &Board,
        kings: [usize; 2],
        hands: &[Hand; 2],
        turn: Color,
        mv: Option<FileMajorMove>,
    ) -> Option<u16> {
        let us = turn.index();
        let pawns = [squares_with(board.0, 1), squares_with(board.0, 1 | WHITE)];
        // Once no pawn is dead, Black's first rank and White's last rank have none.
        let mut is_good = !has_two_on_a_file(pawns[0] >> 1) & !has_two_on_a_file(pawns[1]);
        let occupied = squares_without(board.0, 0);

        let mut code = 0;
        let mut our_king = NO_TARGET;
        let mut occupied_after = occupied;
        let mut captured = 0;
        if let Some(mv) = mv {
            let side = SideToMove { color: turn, hand: &hands[us], other_king: kings[1 - us] };
            self.placed_piece(board, occupied, side, mv)?;
            our_king = select_unpredictable(mv.from == kings[us], mv.to, kings[us]);
            captured = self.squares[mv.to];
            occupied_after = self.occupied_after(occupied, mv);
            code = self.code_of(mv);
        }

        // We must not attack their king now, and they must not attack ours after the move.
        let mut targets = [kings[1 - us]; 2];
        targets[1 - us] = our_king;
        let mut dead = _mm256_setzero_si256();
        let mut aimed = board.0;
        for (part, codes) in aimed.iter_mut().enumerate() {
            let ways = by_kind(&WAYS_BY_KIND, *codes);
            let is_white = _mm256_slli_epi16::<3>(*codes);
            let of_owner = |black: &Vectors, white: &Vectors| {
                _mm256_and_si256(ways, _mm256_blendv_epi8(black[part], white[part], is_white))
            };
            dead = _mm256_or_si256(dead, of_owner(&self.dead[0], &self.dead[1]));
            *codes = of_owner(&self.aimed[0][targets[0]], &self.aimed[1][targets[1]]);
        }
        is_good &= _mm256_testz_si256(dead, dead) == 1;
        for attacker in (squares_without(aimed, 0) & !captured).indices() {
            let side = usize::from(board.code_on(attacker) / WHITE) % 2;
            let blockers = select_unpredictable(side == us, occupied, occupied_after);
            let path = self.paths[side][attacker][targets[side]];
            is_good &= !self.is_clear(path, attacker, targets[side], blockers);
        }
        is_good.then_some(code)
    }

    /// The code of the piece that a move leaves on its destination. `None` for an illegal move, and
    /// for a pawn drop that gives check. Whether the king is left in check is not looked at.
    #[inline(always)]
    pub(super) fn placed_piece(
        &self,
        board: &Board,
        occupied: u128,
        side: SideToMove,
        mv: FileMajorMove,
    ) -> Option<u8> {
        let us = side.color.index();
        let our_bit = WHITE * us as u8;
        let FileMajorMove { from, to, promotes } = mv;
        let path = self.paths[us][from][to];
        let on_target = board.code_on(to);
        // These are the indices of kinds for our pieces, and 0 or at least 16 for all else.
        let kind =
            if mv.is_drop() { (from - LAST_SQUARE) as u8 } else { board.code_on(from) ^ our_bit };
        let target_kind = on_target ^ our_bit;
        if kind >= WHITE || !path.allows(kind, promotes) {
            return None;
        }
        let is_possible = if mv.is_drop() {
            let pawn = Kind::PAWN.index() as u8;
            let gives_check = byte_of(&self.aimed[us][side.other_king], to) & WAYS_BY_KIND[1] != 0;
            let is_bad_pawn =
                kind == pawn && (gives_check || board.file_has(to / 9, pawn | our_bit));
            side.hand[usize::from(kind % 8)] > 0 && on_target == 0 && !is_bad_pawn
        } else {
            !(1..WHITE).contains(&target_kind) && self.is_clear(path, from, to, occupied)
        };
        is_possible.then_some((kind + 8 * u8::from(promotes)) | our_bit)
    }

    /// Whether no square between the ends of a path is occupied.
    #[inline(always)]
    fn is_clear(&self, path: Path, from: usize, to: usize, occupied: u128) -> bool {
        let direction = path.direction();
        self.rays[from][direction] & self.rays[to][direction ^ 1] & occupied == 0
    }

    #[inline(always)]
    pub(super) fn occupied_after(&self, occupied: u128, mv: FileMajorMove) -> u128 {
        (occupied ^ self.squares[mv.from]) | self.squares[mv.to]
    }

    /// Whether a piece of `by` attacks `target`, if `blockers` are occupied. A piece on `captured`
    /// does not count.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    #[inline]
    pub(super) fn is_attacked(
        &self,
        board: &Board,
        target: usize,
        by: Color,
        blockers: u128,
        captured: usize,
    ) -> bool {
        // The shuffle gives 0 where the top bit is set. That bit becomes set for the other side.
        let color = cast(const { &[[0_u8; 32], [WHITE; 32]] }[by.index()]);
        let mut aimed = self.aimed[by.index()][target];
        for (aimed, &codes) in aimed.iter_mut().zip(&board.0) {
            let codes = _mm256_add_epi8(_mm256_xor_si256(codes, color), _mm256_set1_epi8(0x70));
            *aimed = _mm256_and_si256(*aimed, by_kind(&WAYS_BY_KIND, codes));
        }
        let any = _mm256_or_si256(_mm256_or_si256(aimed[0], aimed[1]), aimed[2]);
        _mm256_testz_si256(any, any) == 0
            && self.has_clear_path(squares_without(aimed, 0), target, by, blockers, captured)
    }

    /// The second half of [`RuleTables::is_attacked`]. `aimed` are the pieces that are aimed at the target.
    #[target_feature(enable = "bmi1,bmi2")]
    #[inline(never)]
    fn has_clear_path(
        &self,
        aimed: u128,
        target: usize,
        by: Color,
        blockers: u128,
        captured: usize,
    ) -> bool {
        aimed.indices().any(|from| {
            from != captured
                && self.is_clear(self.paths[by.index()][from][target], from, target, blockers)
        })
    }

    #[inline(always)]
    pub(super) fn code_of(&self, mv: FileMajorMove) -> u16 {
        let first = Square::<Shogi>::new(0);
        let to = Square::new(ROW_MAJOR[mv.to].into());
        self.origin_codes[mv.from] | Move::on_board(first, to, mv.promotes).code()
    }
}

#[inline(always)]
fn byte_of(vectors: &Vectors, square: usize) -> u8 {
    cast_ref::<_, [u8; 96]>(vectors)[square]
}

/// The last square of each file must be empty. It stops the subtraction's borrow.
#[inline(always)]
fn has_two_on_a_file(pawns: u128) -> bool {
    ((pawns | FIRST_RANK << 8) - FIRST_RANK) & pawns != 0
}
