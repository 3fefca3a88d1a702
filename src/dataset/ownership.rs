//! The arrays `ownership` and `has_ownership`, which lie the same way up as a dataset's planes.
//!
//! In memory, a row has both at its end. See [`GameSpec::ownership_at`].

use kifuset_core::{Encoding, GameSpec, RowsView};

use super::column::Column;

/// Appends the array `ownership`.
pub(super) fn write_owners(rows: RowsView, game: GameSpec, encoding: Encoding, out: &mut Vec<u8>) {
    let first = out.len();
    out.resize(first + rows.len() * game.squares(), 0);
    let Some(start) = game.ownership_at(rows.stride()) else { return };
    for (row, out) in rows.positions().zip(out[first..].chunks_exact_mut(game.squares())) {
        copy_board(&row[start + 1..], game, encoding, out);
    }
}

/// Appends the array `has_ownership`.
pub(super) fn write_flags(rows: RowsView, game: GameSpec, out: &mut Vec<u8>) {
    let start = game.ownership_at(rows.stride());
    out.extend(rows.positions().map(|row| start.map_or(0, |start| row[start])));
}

/// Both arrays of one shard.
pub(super) struct StoredOwnership {
    pub owners: Column,
    pub flags: Column,
    pub game: GameSpec,
    pub encoding: Encoding,
}

impl StoredOwnership {
    /// Copies the ownership of `row` to the end of `out`, if `out` has room for it.
    pub fn read(&self, row: usize, out: &mut [u8]) {
        let Some(start) = self.game.ownership_at(out.len()) else { return };
        out[start] = self.flags[row];
        let owners = &self.owners[row * self.game.squares()..][..self.game.squares()];
        copy_board(owners, self.game, self.encoding, &mut out[start + 1..]);
    }
}

/// Copies a board into the order of an encoding's planes, or back from that order.
#[inline]
fn copy_board(board: &[u8], game: GameSpec, encoding: Encoding, out: &mut [u8]) {
    if !encoding.is_upside_down() {
        return out.copy_from_slice(board);
    }
    let [_, files] = game.board;
    for (rank, out) in board.rchunks_exact(files).zip(out.chunks_exact_mut(files)) {
        out.copy_from_slice(rank);
    }
}
