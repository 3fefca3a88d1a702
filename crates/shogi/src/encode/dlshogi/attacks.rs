//! dlshogi's planes of attacked squares.

use super::plane::Plane;
use crate::rules::{Bits, Kind, Piece, Shogi, Square, VariantData};

// In dlshogi each side has 14 planes of pieces, then 14 planes of the squares that each kind
// attacks, and then 3 planes of the squares that are attacked at least 1, 2 and 3 times.
pub(super) const FIRST_ATTACK_PLANE: usize = 14;
pub(super) const FIRST_COUNT_PLANE: usize = 28;
pub(super) const SIDE_PLANES: usize = 31;

/// A bit for the number of each kind that slides: dragon, horse, rook, bishop and lance.
const SLIDING_KINDS: u32 = 0b0110_0000_0110_0100;

// The four lines through a square.
const FILE: usize = 0;
const RANK: usize = 1;
const FIRST_DIAGONAL: usize = 2;
const SECOND_DIAGONAL: usize = 3;

/// Attack tables in which squares are numbered by their bit in a plane.
pub(super) struct PlaneTables {
    /// The squares that a piece attacks by a step or a jump, by piece code and bit.
    /// No piece has the code 0, so that row holds the square itself.
    steps: Box<[[Plane; 128]; 32]>,
    /// The four lines through each bit. Each line is split into its lower and its higher bits.
    lines: Box<[[[u128; 2]; 4]; 128]>,
}

impl PlaneTables {
    /// Builds the tables from the bit of each square.
    pub fn new(square_bits: &[u8; 128]) -> Self {
        let mut tables =
            Self { steps: Box::new([[Plane::default(); _]; _]), lines: Box::new([[[0; _]; _]; _]) };
        for from in Square::all() {
            tables.add_square(from, square_bits);
        }
        tables
    }

    fn add_square(&mut self, from: Square<Shogi>, square_bits: &[u8; 128]) {
        let from_bit = usize::from(square_bits[from.index()]);
        self.steps[0][from_bit] = Plane::new(1 << from_bit);
        for to in Square::<Shogi>::all().filter(|&to| to != from) {
            let to_bit = usize::from(square_bits[to.index()]);
            for piece in (0..32).filter_map(Piece::from_code) {
                if Shogi::tables().attacks_by_step(piece, from.index(), to.index()) {
                    self.steps[piece.code()][from_bit].add(Plane::new(1 << to_bit));
                }
            }
            if let Some(line) = shared_line(from, to) {
                let half = if to_bit < from_bit { 0 } else { 1 };
                self.lines[from_bit][line][half] |= 1 << to_bit;
            }
        }
    }

    /// The plane in which only this bit is set.
    #[inline(always)]
    pub fn square(&self, bit: u8) -> Plane {
        self.steps[0][usize::from(bit % 128)]
    }

    #[inline(always)]
    fn step_attacks(&self, bit: u8, code: u8) -> Plane {
        self.steps[usize::from(code % 32)][usize::from(bit % 128)]
    }

    /// Fills in the attack planes among the `planes` of one side.
    /// `pieces` has the bit and the code of each piece of that side.
    #[inline(always)]
    pub fn add_attacks(&self, pieces: &[(u8, u8)], occupied: u128, planes: &mut [Plane]) {
        let planes = &mut planes[..SIDE_PLANES];
        let mut counts = [Plane::default(); 3];
        let mut add = |code: u8, attacks: Plane| {
            // `code % 16` is the number of the kind, which starts at 1.
            planes[FIRST_ATTACK_PLANE - 1 + usize::from(code % 16)].add(attacks);
            counts[2].add(counts[1].and(attacks));
            counts[1].add(counts[0].and(attacks));
            counts[0].add(attacks);
        };
        let mut sliders = [(0, 0); 16];
        let mut slider_count = 0;
        for &(bit, code) in pieces {
            add(code, self.step_attacks(bit, code));
            // To avoid a branch, every piece is stored, but only a slider is counted and so kept.
            sliders[slider_count % 16] = (bit, code);
            slider_count += ((SLIDING_KINDS >> (code % 16)) & 1) as usize;
        }
        for &(bit, code) in &sliders[..slider_count] {
            // The neighbouring squares were counted above, and must not be counted twice.
            let distant = self.slides(bit, code, occupied) & !self.step_attacks(bit, code).bits();
            add(code, Plane::new(distant));
        }
        planes[FIRST_COUNT_PLANE..].copy_from_slice(&counts);
    }

    /// The squares that a slider attacks along its lines.
    #[inline(always)]
    fn slides(&self, bit: u8, code: u8, occupied: u128) -> u128 {
        let lines = &self.lines[usize::from(bit % 128)];
        let slot = usize::from(code % 8);
        let first_line = if slot == Kind::BISHOP.slot() { FIRST_DIAGONAL } else { FILE };
        let slide = |line: usize| u128::slide(lines[line][0], lines[line][1], occupied);
        // A lance is treated as a rook that may use only one half of its file. The mover's lance
        // moves towards the first square of the file, which has a higher bit. Both choices are
        // made by indexing, because branches on the kind would be hard to predict.
        let lance_squares = lines[FILE][usize::from(code < 16)];
        let allowed = [u128::MAX, lance_squares][usize::from(slot == Kind::LANCE.slot())];
        (slide(first_line) | slide(first_line + 1)) & allowed
    }
}

/// The line on which two different squares both lie, if there is one.
fn shared_line(from: Square<Shogi>, to: Square<Shogi>) -> Option<usize> {
    let rows = to.row() as isize - from.row() as isize;
    let columns = to.column() as isize - from.column() as isize;
    if columns == 0 {
        Some(FILE)
    } else if rows == 0 {
        Some(RANK)
    } else if rows == columns {
        Some(FIRST_DIAGONAL)
    } else if rows == -columns {
        Some(SECOND_DIAGONAL)
    } else {
        None
    }
}
