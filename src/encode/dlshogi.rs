//! The encodings of dlshogi, python-dlshogi and python-dlshogi2. All are in the mover's view.
//!
//! Planes are built as 81-bit numbers with the first square in the highest bit, so that they can be
//! joined into a row by shifts alone. A square's *bit* is 80 less its place in the plane.

use super::expand::expand_bytes;
use super::policy::{FIRST_DROP, MOVE_KINDS, move_kind};
use super::{Encoder, Encoding};
use crate::game::Color;
use crate::shogi::{
    Bits, Flip, Kind, Move, Origin, Packed, Piece, Position, Shogi, Square, Variant,
};

const FULL: u128 = (1 << 81) - 1;
/// dlshogi's 119 planes, rounded up to whole groups of eight.
const MAX_PLANES: usize = 120;
const GROUP_BYTES: usize = 81;
const HAND_ORDER: [Kind; 7] =
    [Kind::PAWN, Kind::LANCE, Kind::KNIGHT, Kind::SILVER, Kind::GOLD, Kind::BISHOP, Kind::ROOK];
const SIDES: [&str; 2] = ["mover", "opponent"];
/// In dlshogi, the planes of a side's attacks follow its 14 kinds, and their counts follow those.
const ATTACKS: usize = 14;
const COUNTS: usize = 28;
const SIDE_PLANES: usize = 31;

pub(super) struct Dlshogi {
    encoding: Encoding,
    names: Vec<String>,
    /// By square.
    bits: [u8; 128],
    /// By piece code, with the mover as Black.
    piece_planes: [u8; 32],
    /// By side and [`Kind::slot`]: the first plane, and how many there are.
    hand_planes: [[(u8, u8); 8]; 2],
    /// By bit and piece code: the squares that no other piece can block.
    steps: Box<[[u128; 32]; 128]>,
    /// By bit: the halves below and above of the file, the rank and the two diagonals.
    lines: Box<[[[u128; 2]; 4]; 128]>,
}

impl Dlshogi {
    pub fn new(encoding: Encoding) -> Self {
        let mut encoder = Self {
            encoding,
            names: Vec::new(),
            bits: [0; _],
            piece_planes: [0; _],
            hand_planes: [[(0, 0); _]; _],
            steps: Box::new([[0; _]; _]),
            lines: Box::new([[[0; _]; _]; _]),
        };
        for square in Square::<Shogi>::all() {
            let by_file = 9 * (8 - square.column()) + square.row();
            encoder.bits[square.index()] =
                80 - if encoding == Encoding::Pydlshogi { square.index() } else { by_file } as u8;
        }
        encoder.lay_out_planes();
        Square::<Shogi>::all().for_each(|square| encoder.add_attacks_from(square));
        encoder
    }

    fn lay_out_planes(&mut self) {
        let mut kinds: Vec<Kind> = Kind::all().collect();
        if self.encoding == Encoding::Pydlshogi {
            kinds[..7].copy_from_slice(&HAND_ORDER);
        }
        for (color, side) in Color::BOTH.into_iter().zip(SIDES) {
            for &kind in &kinds {
                self.piece_planes[Piece::new(color, kind).code()] = self.names.len() as u8;
                self.names.push(format!("{side} {}", kind.symbol()));
            }
            match self.encoding {
                Encoding::Dlshogi => {
                    self.names.extend(
                        kinds.iter().map(|kind| format!("{side} attacks by {}", kind.symbol())),
                    );
                    self.names.extend((1..=3).map(|count| format!("{side} attacks {count}")));
                }
                Encoding::Pydlshogi => self.lay_out_hand(color),
                _ => {}
            }
        }
        if self.encoding != Encoding::Pydlshogi {
            Color::BOTH.into_iter().for_each(|color| self.lay_out_hand(color));
        }
        self.names.extend((self.encoding == Encoding::Dlshogi).then(|| "in check".into()));
    }

    fn lay_out_hand(&mut self, color: Color) {
        for kind in HAND_ORDER {
            let most = if self.encoding == Encoding::Dlshogi { 8 } else { 18 };
            let planes = Position::<Shogi>::copies_in_set(kind).min(most);
            self.hand_planes[color.index()][kind.slot()] = (self.names.len() as u8, planes);
            self.names.extend(
                (1..=planes).map(|count| {
                    format!("{} hand {} {count}", SIDES[color.index()], kind.symbol())
                }),
            );
        }
    }

    fn add_attacks_from(&mut self, from: Square<Shogi>) {
        let from_bit = usize::from(self.bits[from.index()]);
        for to in Square::<Shogi>::all().filter(|&to| to != from) {
            let bit = usize::from(self.bits[to.index()]);
            for piece in (0..32)
                .filter_map(Piece::from_code)
                .filter(|&piece| Position::always_bears_on(piece, from, to))
            {
                self.steps[from_bit][piece.code()] |= 1 << bit;
            }
            let (rows, columns) = (
                to.row() as isize - from.row() as isize,
                to.column() as isize - from.column() as isize,
            );
            if let Some(line) = [columns == 0, rows == 0, rows == columns, rows == -columns]
                .iter()
                .position(|&is_on| is_on)
            {
                self.lines[from_bit][line][usize::from(bit > from_bit)] |= 1 << bit;
            }
        }
    }

    #[inline(always)]
    fn planes<V: Variant>(&self, position: &Packed<V>, planes: &mut [u128; 128]) {
        let turned = position.turn() == Color::White;
        let (mut pieces, mut count, mut occupied) = ([(0, 0); 64], 0, 0);
        let hands = position.visit(|square, code| {
            let (bit, code) = (self.bits[square.index() % 128], code ^ u8::from(turned) << 4);
            let bit = if turned { 80 - bit } else { bit };
            planes[usize::from(self.piece_planes[usize::from(code % 32)] % 128)] |= 1 << bit;
            occupied |= 1 << bit;
            pieces[count % 64] = (bit, code);
            count += 1;
        });
        for (side, hand) in hands.iter().enumerate() {
            let mut counts = u64::from_le_bytes(*hand);
            while counts != 0 {
                let slot = counts.trailing_zeros() as usize / 8;
                counts &= !(0xff << (8 * slot));
                let (first, most) = self.hand_planes[side ^ usize::from(turned)][slot];
                planes[first.into()..][..hand[slot].min(most).into()].fill(FULL);
            }
        }
        if self.encoding == Encoding::Dlshogi {
            self.add_attack_planes(&pieces[..count], occupied, planes);
        }
    }

    #[inline(always)]
    fn add_attack_planes(&self, pieces: &[(u8, u8)], occupied: u128, planes: &mut [u128; 128]) {
        /// A bit for the code of each lance, bishop, rook, horse and dragon.
        const SLIDERS: u32 = 0x6064_6064;
        let mut add = |code: u8, attacks: u128| {
            planes[(usize::from(self.piece_planes[usize::from(code % 32)]) + ATTACKS) % 128] |=
                attacks;
            let counts = &mut planes[COUNTS + SIDE_PLANES * usize::from(code / 16 % 2)..][..3];
            counts[2] |= counts[1] & attacks;
            counts[1] |= counts[0] & attacks;
            counts[0] |= attacks;
        };
        let (mut sliders, mut count) = ([(0, 0); 16], 0);
        for &(bit, code) in pieces {
            add(code, self.steps[usize::from(bit % 128)][usize::from(code % 32)]);
            sliders[count % 16] = (bit, code);
            count += (SLIDERS >> (code % 32) & 1) as usize;
        }
        for &(bit, code) in &sliders[..count] {
            let lines = &self.lines[usize::from(bit % 128)];
            let slide = |line: usize| u128::slide(lines[line][0], lines[line][1], occupied);
            let slides = match usize::from(code % 8) {
                // The mover's lance runs towards the first square of its file, which is a higher bit.
                slot if slot == Kind::LANCE.slot() => slide(0) & lines[0][usize::from(code < 16)],
                slot if slot == Kind::ROOK.slot() => slide(0) | slide(1),
                _ => slide(2) | slide(3),
            };
            add(code, slides & !self.steps[usize::from(bit % 128)][usize::from(code % 32)]);
        }
        let king = planes[usize::from(self.piece_planes[Kind::KING.index()])];
        planes[self.names.len() - 1] =
            if king & planes[COUNTS + SIDE_PLANES] != 0 { FULL } else { 0 };
    }

    /// The planes as one string of bits, with zeros after it.
    #[inline(always)]
    fn bitmap<V: Variant>(&self, position: &Packed<V>) -> [u8; MAX_PLANES / 8 * GROUP_BYTES + 16] {
        let (mut planes, mut bytes) = ([0; 128], [0; _]);
        self.planes(position, &mut planes);
        for (group, planes) in planes[..MAX_PLANES].chunks_exact(8).enumerate() {
            // Plane `i` of a group starts `i` bits into byte `10 * i`, after the end of the one before.
            for (index, &plane) in planes.iter().enumerate() {
                let before = if index == 0 { 0 } else { planes[index - 1] << (128 - index) };
                let window = before | plane << (128 - 81 - index);
                bytes[group * GROUP_BYTES + 10 * index..][..16]
                    .copy_from_slice(&window.to_be_bytes());
            }
        }
        bytes
    }
}

impl<V: Variant> Encoder<V> for Dlshogi {
    fn plane_names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn piece_planes(&self) -> Vec<usize> {
        (0..32)
            .filter_map(Piece::from_code)
            .map(|piece| self.piece_planes[piece.code()].into())
            .collect()
    }

    fn policy_size(&self) -> usize {
        MOVE_KINDS * 81
    }

    fn paint_dense(&self, position: &Packed<V>, row: &mut [u8]) {
        expand_bytes(&self.bitmap(position), row);
    }

    fn paint_bits(&self, position: &Packed<V>, row: &mut [u8]) {
        row.copy_from_slice(&self.bitmap(position)[..row.len()]);
    }

    fn label(&self, position: &Packed<V>, move_code: u16) -> i16 {
        let (Some(mv), mover) = (Move::<V>::from_code(move_code), position.turn()) else {
            return -1;
        };
        let kind = match mv.origin() {
            // dlshogi alone puts the gold last.
            Origin::Hand(kind) if self.encoding == Encoding::Dlshogi => {
                FIRST_DROP + kind.index() - 1
            }
            _ => move_kind(mv, mover),
        };
        let to = if mover == Color::White { mv.to().flipped(Flip::Rotate) } else { mv.to() };
        (81 * kind + 80 - usize::from(self.bits[to.index()])) as i16
    }
}
