//! The encodings of dlshogi, python-dlshogi and python-dlshogi2. All are in the mover's view.
//!
//! Planes are built as 81-bit numbers with the first square in the highest bit, so that they can be
//! joined into a row by shifts alone. A square's *bit* is 80 less its place in the plane.

use super::pieces::for_each_held;
use super::policy::{FIRST_DROP, MOVE_KINDS, move_kind};
use crate::rules::{
    Bits, Flip, Geometry, Kind, Move, Origin, Packed, Piece, Position, Shogi, Square,
};
use kifuset_core::expand_bytes;
use kifuset_core::{BitWriter, PlaneWriter};
use kifuset_core::{Color, EncoderSpec, PackedPosition, PlaneEncoding};

/// The planes that are not constant lie among the first 72 in each encoding.
const BOARD_PLANES: usize = 72;
/// Eight planes fill this many bytes exactly.
const GROUP_BYTES: usize = 81;
const MAX_ROW_BYTES: usize = (119 * 81_usize).div_ceil(8);

const SIDES: [&str; 2] = ["mover", "opponent"];
/// In dlshogi, the planes of a side's attacks follow its 14 kinds, and their counts follow those.
const ATTACKS: usize = 14;
const COUNTS: usize = 28;
const SIDE_PLANES: usize = 31;

/// Two words, on which the compiler uses one vector instruction where a `u128` would take two.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Plane([u64; 2]);

impl Plane {
    #[inline(always)]
    fn new(bits: u128) -> Self {
        Self([bits as u64, (bits >> 64) as u64])
    }

    #[inline(always)]
    fn bits(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.0 = [self.0[0] | other.0[0], self.0[1] | other.0[1]];
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

/// The project whose planes are made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Project {
    Dlshogi,
    Pydlshogi,
    Pydlshogi2,
}

pub(super) struct Dlshogi {
    #[cfg(target_arch = "x86_64")]
    has_avx2: bool,
    project: Project,
    spec: EncoderSpec,
    /// By square.
    bits: [u8; 128],
    /// By piece code, with the mover as Black.
    piece_planes: [u8; 32],
    /// By side and [`Kind::slot`]: the first plane, and how many there are.
    hand_planes: [[(u8, u8); 8]; 2],
    /// By piece code and bit: the squares that no other piece can block. Code 0 has the bit itself.
    steps: Box<[[Plane; 128]; 32]>,
    /// How many groups of eight planes hold all those that are not constant.
    groups: usize,
    /// By bit: the halves below and above of the file, the rank and the two diagonals.
    lines: Box<[[[u128; 2]; 4]; 128]>,
}

impl Dlshogi {
    pub fn new(project: Project) -> Self {
        let mut encoder = Self {
            #[cfg(target_arch = "x86_64")]
            has_avx2: is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt"),
            project,
            spec: EncoderSpec {
                board: [9, 9],
                policy_size: MOVE_KINDS * 81,
                ..EncoderSpec::default()
            },
            bits: [0; _],
            piece_planes: [0; _],
            hand_planes: [[(0, 0); _]; _],
            steps: Box::new([[Plane::default(); _]; _]),
            groups: match project {
                Project::Dlshogi => 8,
                Project::Pydlshogi => 9,
                Project::Pydlshogi2 => 4,
            },
            lines: Box::new([[[0; _]; _]; _]),
        };
        for square in Square::<Shogi>::all() {
            let by_file = 9 * (8 - square.column()) + square.row();
            encoder.bits[square.index()] =
                80 - if project == Project::Pydlshogi { square.index() } else { by_file } as u8;
        }
        encoder.lay_out_planes();
        Square::<Shogi>::all().for_each(|square| encoder.add_attacks_from(square));
        encoder
    }

    fn lay_out_planes(&mut self) {
        let mut kinds: Vec<Kind> = Kind::all().collect();
        if self.project == Project::Pydlshogi {
            kinds[..7].copy_from_slice(&Kind::BY_VALUE);
        }
        for (color, side) in Color::BOTH.into_iter().zip(SIDES) {
            for &kind in &kinds {
                self.piece_planes[Piece::new(color, kind).code()] =
                    self.spec.plane_names.len() as u8;
                self.spec.piece_planes.push(self.spec.plane_names.len());
                self.spec.plane_names.push(format!("{side} {}", kind.symbol()));
            }
            match self.project {
                Project::Dlshogi => {
                    self.spec.plane_names.extend(
                        kinds.iter().map(|kind| format!("{side} attacks by {}", kind.symbol())),
                    );
                    self.spec
                        .plane_names
                        .extend((1..=3).map(|count| format!("{side} attacks {count}")));
                }
                Project::Pydlshogi => self.lay_out_hand(color),
                Project::Pydlshogi2 => {}
            }
        }
        if self.project != Project::Pydlshogi {
            Color::BOTH.into_iter().for_each(|color| self.lay_out_hand(color));
        }
        self.spec.plane_names.extend((self.project == Project::Dlshogi).then(|| "in check".into()));
    }

    fn lay_out_hand(&mut self, color: Color) {
        for kind in Kind::BY_VALUE {
            let most = if self.project == Project::Dlshogi { 8 } else { 18 };
            let planes = Shogi::RULES.copies(kind).min(most);
            self.hand_planes[color.index()][kind.slot()] =
                (self.spec.plane_names.len() as u8, planes);
            self.spec.plane_names.extend(
                (1..=planes).map(|count| {
                    format!("{} hand {} {count}", SIDES[color.index()], kind.symbol())
                }),
            );
        }
    }

    fn add_attacks_from(&mut self, from: Square<Shogi>) {
        let from_bit = usize::from(self.bits[from.index()]);
        self.steps[0][from_bit] = Plane::new(1 << from_bit);
        for to in Square::<Shogi>::all().filter(|&to| to != from) {
            let bit = usize::from(self.bits[to.index()]);
            for piece in (0..32)
                .filter_map(Piece::from_code)
                .filter(|&piece| Position::always_bears_on(piece, from, to))
            {
                self.steps[piece.code()][from_bit].add(Plane::new(1 << bit));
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

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
    fn encode_with_avx2(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        self.write_planes(position, row);
    }

    /// `row` is zeroed.
    #[inline(always)]
    fn write_planes(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        let turned = position.turn() == Color::White;
        let (mut planes, mut occupied) = ([Plane::default(); BOARD_PLANES], Plane::default());
        // Each side's pieces, as their bit and code: the mover's from the front, the others from the back.
        let (mut pieces, mut movers, mut others) = ([(0, 0); 64], 0, 64);
        let hands = position.visit(|square, code| {
            let (bit, code) =
                (self.bits[square.index() % 128], (code ^ u8::from(turned) << 4) % 32);
            let bit = if turned { 80 - bit } else { bit };
            let here = self.steps[0][usize::from(bit % 128)];
            planes[usize::from(self.piece_planes[usize::from(code)])].add(here);
            occupied.add(here);
            (pieces[movers % 64], pieces[(others - 1) % 64]) = ((bit, code), (bit, code));
            (movers, others) = (movers + usize::from(code < 16), others - usize::from(code >= 16));
        });
        let mut in_check = false;
        if self.project == Project::Dlshogi {
            let (ours, theirs) = planes.split_at_mut(SIDE_PLANES);
            self.add_attacks(&pieces[..movers], occupied.bits(), ours);
            self.add_attacks(&pieces[others..], occupied.bits(), theirs);
            in_check = ours[Kind::KING.index() - 1].and(theirs[COUNTS]).bits() != 0;
        }
        for (group, planes) in planes.as_chunks::<8>().0.iter().take(self.groups).enumerate() {
            let bytes = &mut row[group * GROUP_BYTES..][..70 + 16];
            // Plane `i` of a group starts `i` bits into byte `10 * i`, after the end of the one before.
            for index in 0..8 {
                let before = if index == 0 { 0 } else { planes[index - 1].bits() << (128 - index) };
                let window = before | planes[index].bits() << (128 - 81 - index);
                bytes[10 * index..][..16].copy_from_slice(&window.to_be_bytes());
            }
        }
        let mut writer = BitWriter(row);
        for_each_held(&hands, |side, slot, count| {
            let (first, most) = self.hand_planes[side ^ usize::from(turned)][slot];
            writer.fill(81 * usize::from(first)..81 * usize::from(first + count.min(most)));
        });
        if in_check {
            writer.fill(81 * (self.spec.plane_names.len() - 1)..81 * self.spec.plane_names.len());
        }
    }

    /// `planes` are those of the side that owns `pieces`.
    #[inline(always)]
    fn add_attacks(&self, pieces: &[(u8, u8)], occupied: u128, planes: &mut [Plane]) {
        /// A bit for each kind that slides: lance, bishop, rook, horse and dragon.
        const SLIDERS: u32 = 0x6064;
        let (planes, mut counts) = (&mut planes[..SIDE_PLANES], [Plane::default(); 3]);
        let mut add = |code: u8, attacks: Plane| {
            planes[ATTACKS - 1 + usize::from(code % 16)].add(attacks);
            counts[2].add(counts[1].and(attacks));
            counts[1].add(counts[0].and(attacks));
            counts[0].add(attacks);
        };
        let steps = |bit: u8, code: u8| self.steps[usize::from(code % 32)][usize::from(bit % 128)];
        let (mut sliders, mut count) = ([(0, 0); 16], 0);
        for &(bit, code) in pieces {
            add(code, steps(bit, code));
            sliders[count % 16] = (bit, code);
            count += (SLIDERS >> (code % 16) & 1) as usize;
        }
        for &(bit, code) in &sliders[..count] {
            let (lines, slot) = (&self.lines[usize::from(bit % 128)], usize::from(code % 8));
            let first = if slot == Kind::BISHOP.slot() { 2 } else { 0 };
            let slide = |line: usize| u128::slide(lines[line][0], lines[line][1], occupied);
            // The mover's lance runs towards the first square of its file, which is a higher bit.
            let allowed = [u128::MAX, lines[0][usize::from(code < 16)]]
                [usize::from(slot == Kind::LANCE.slot())];
            add(
                code,
                Plane::new((slide(first) | slide(first + 1)) & allowed & !steps(bit, code).bits()),
            );
        }
        planes[COUNTS..].copy_from_slice(&counts);
    }
}

impl PlaneEncoding for Dlshogi {
    type Position = Packed<Shogi>;

    fn spec(&self) -> &EncoderSpec {
        &self.spec
    }

    fn encode_bytes(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        let mut bits = [0; MAX_ROW_BYTES];
        self.encode_bits(position, &mut bits);
        expand_bytes(&bits, row);
    }

    #[allow(unsafe_code)]
    fn encode_bits(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            // SAFETY: the processor has each feature that the function is compiled for.
            return unsafe { self.encode_with_avx2(position, row) };
        }
        self.write_planes(position, row);
    }

    fn policy_label(&self, position: &Packed<Shogi>, move_code: u16) -> i16 {
        let (Some(mv), mover) = (Move::<Shogi>::from_code(move_code), position.turn()) else {
            return -1;
        };
        let kind = match mv.origin() {
            // dlshogi alone puts the gold last.
            Origin::Hand(kind) if self.project == Project::Dlshogi => FIRST_DROP + kind.index() - 1,
            _ => move_kind(mv, mover),
        };
        let to = if mover == Color::White { mv.to().flipped(Flip::Rotate) } else { mv.to() };
        (81 * kind + 80 - usize::from(self.bits[to.index()])) as i16
    }
}
