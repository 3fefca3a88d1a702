//! dlshogi's own planes with AVX2. The plain version is `DlshogiEncoder::write_planes`.
//!
//! A plane is two words here. The first has its first 40 squares, and the second the other 41, each
//! with its first square in the highest of those bits. So a word is five bytes of the row, and a few
//! bits. Squares are row-major, and turned so that the mover is Black.
//!
//! `attacks` makes the planes of the board, and `row` writes the bytes.

mod attacks;
mod row;

use std::sync::LazyLock;

use kifuset_core::{Color, PackedPosition, has_fast_instructions};

use self::attacks::AttackTables;
use self::row::FlagTables;
use super::layout::{DlshogiLayout, Project};
use crate::encode::piece_list::PieceList;
use crate::rules::{Packed, Shogi};

pub(super) struct Tables {
    attacks: AttackTables,
    flags: FlagTables,
}

impl Tables {
    /// `None` unless the processor has the instructions that [`Tables::write_planes`] uses.
    pub fn get() -> Option<&'static Self> {
        static TABLES: LazyLock<Box<Tables>> = LazyLock::new(|| {
            let layout = DlshogiLayout::new(Project::Dlshogi);
            Box::new(Tables {
                attacks: AttackTables::new(&layout),
                flags: FlagTables::new(&layout),
            })
        });
        has_fast_instructions().then(|| &**TABLES)
    }

    /// Writes all planes as bits. `row` need not be zeroed.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn write_planes(&self, position: &Packed<Shogi>, row: &mut [u8]) {
        let pieces = PieceList::new(position.bytes(), position.turn() == Color::White);
        let mut planes = attacks::empty_planes();
        let in_check = self.attacks.paint(&pieces, &mut planes);
        row::write_board(bytemuck::cast_slice(&planes), row);
        self.flags.write(pieces.in_hand(), in_check, row);
    }
}
