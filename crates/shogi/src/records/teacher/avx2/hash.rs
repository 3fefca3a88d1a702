//! The symmetric hash of a [`Board`].

use bytemuck::cast_ref;
use kifuset_core::Color;

use crate::rules::Shogi;
use crate::rules::avx2::{Board, ROW_MAJOR};
use crate::rules::setup::Hand;
use crate::rules::symmetric_hash::{hash_of_chosen_copy, keys};

const CODES: usize = 32;
/// The keys of one file. The room after them lets any byte be an index without a bounds check.
type FileKeys = [u64; 8 * CODES + 256];

pub(super) struct HashTable([FileKeys; 9]);

impl HashTable {
    pub fn new() -> Self {
        let mut table = Self([[0; _]; _]);
        for (square, &row_major) in ROW_MAJOR.iter().enumerate() {
            let keys = &keys::<Shogi>()[usize::from(row_major)];
            table.0[square / 9][square % 9 * CODES..][..CODES].copy_from_slice(keys);
        }
        table
    }

    /// This is a function of its own, so that it loads each code from memory. Taking the codes out
    /// of vector registers is slower.
    #[inline(never)]
    pub fn hash(&self, board: &Board, hands: [Hand; 2], turn: Color) -> u64 {
        let files = cast_ref::<_, [u8; 96]>(&board.0).as_chunks::<9>().0;
        let mut hash = 0;
        for (keys, codes) in self.0.iter().zip(files) {
            for (rank, &code) in codes.iter().enumerate() {
                hash ^= keys[rank * CODES + usize::from(code)];
            }
        }
        hash_of_chosen_copy(hash, hands, turn)
    }
}
