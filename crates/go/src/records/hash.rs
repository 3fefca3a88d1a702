//! The hash of a recorded game, which its symmetric copies share.

use kifuset_core::{Labels, PackedPosition, Rows, packed};
use twox_hash::XxHash3_128;

use crate::rules::{Dihedral, GoLine, Packed, Size, packed_words};

/// On a board that a dataset can have, this is the game's hash in that dataset. 0 if there is no move.
pub(super) fn game_hash(line: &GoLine) -> u128 {
    match line.size {
        _ if line.moves.is_empty() => 0,
        Size { columns: 9, rows: 9 } => hash_of_rows::<9, { packed_words(9) }>(line),
        Size { columns: 13, rows: 13 } => hash_of_rows::<13, { packed_words(13) }>(line),
        Size { columns: 19, rows: 19 } => hash_of_rows::<19, { packed_words(19) }>(line),
        _ => hash_on_any_board(line),
    }
}

fn hash_of_rows<const N: usize, const L: usize>(line: &GoLine) -> u128 {
    let mut rows = Rows::new(Packed::<N, L>::ROW_BYTES);
    rows.reserve(line.moves.len());
    Packed::<N, L>::for_each_position(line, |ply, position| {
        if let Some(mv) = line.moves.get(ply) {
            position.push_to(
                &mut rows,
                Labels { move_code: line.size.move_code(mv.point), ..Labels::UNKNOWN },
            );
        }
    });
    packed::recorded_game_hash::<Packed<N, L>>(rows.view())
}

/// Hashes the copy whose start and moves sort first.
fn hash_on_any_board(line: &GoLine) -> u128 {
    let start = line.position(0);
    let bytes_under = |symmetry: Dihedral| {
        let size = symmetry.size(line.size);
        let mut bytes = start.transformed(symmetry).to_string().into_bytes();
        for mv in &line.moves {
            let point = mv.point.map(|point| symmetry.point(point, line.size));
            bytes.push(mv.color as u8);
            bytes.extend(size.move_code(point).to_le_bytes());
        }
        bytes
    };
    XxHash3_128::oneshot(&Dihedral::ALL.map(bytes_under).into_iter().min().unwrap_or_default())
}
