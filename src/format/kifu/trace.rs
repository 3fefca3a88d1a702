//! Finding a position in shogi games.

use super::record::Record;
use crate::format::{Match, Query, Trace};
use crate::game::Symmetry;
use crate::shogi::{Move, Packed, Variant};

struct Moves<V: Variant> {
    start: Packed<V>,
    moves: Box<[Move<V>]>,
}

pub(super) fn trace<V: Variant>(record: &Record<V>, keys: &mut Vec<u32>) -> Box<dyn Trace> {
    let mut position = record.start.clone();
    keys.push(position.search_key());
    keys.extend(record.main.moves.iter().map(|played| {
        position.play_unchecked(played.mv);
        position.search_key()
    }));
    Box::new(Moves {
        start: Packed::new(&record.start),
        moves: record.main.moves.iter().map(|played| played.mv).collect(),
    })
}

impl<V: Variant> Trace for Moves<V> {
    fn find(&self, ply: usize, query: &Query) -> Option<Match> {
        let mut position = self.start.position();
        self.moves[..ply].iter().for_each(|&mv| position.play_unchecked(mv));
        let (flip, turn) = (query.symmetry_of(&position.setup())?, position.turn());
        Some(Match {
            symmetry: flip.name(),
            mover: turn,
            mover_in_query: turn.swapped_if(flip.swaps_colors()),
            next_move: self.moves.get(ply).map(|mv| mv.flipped(flip).to_string()),
        })
    }
}
