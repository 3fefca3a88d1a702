//! Finding a position in shogi games.

use std::any::Any;

use kifuset_core::{Match, Query, Symmetry, Trace};

use super::record::Record;
use crate::rules::{Flip, Move, Packed, Setup, Sfen, Variant};

struct ShogiQuery {
    /// The position under each symmetry that counts.
    copies: Vec<(Flip, Setup)>,
    same_turn: bool,
}

/// The query for an SFEN and its half turn. With `mirror`, their mirror images count too.
pub fn parse_query(text: &str, mirror: bool, same_turn: bool) -> Result<Box<dyn Query>, String> {
    let setup = Sfen::from_argument(text, None)?.setup;
    let fault = |turn| Setup { turn, ..setup.clone() }.fault(None);
    if let Some(why) = fault(setup.turn)
        && (same_turn || fault(!setup.turn).is_some())
    {
        return Err(format!("the position is not playable: {why}"));
    }
    let flips = if mirror { &Flip::ALL[..] } else { &[Flip::Identity, Flip::Rotate] };
    let copies = flips.iter().map(|&flip| (flip, setup.flipped(flip))).collect();
    Ok(Box::new(ShogiQuery { copies, same_turn }))
}

impl Query for ShogiQuery {
    fn keys(&self) -> Vec<u32> {
        self.copies.iter().map(|(_, copy)| copy.search_key()).collect()
    }
}

impl ShogiQuery {
    /// A symmetric position matches in several ways. One with the right side to move is preferred.
    fn symmetry_of(&self, found: &Setup) -> Option<Flip> {
        let has_same_pieces = |copy: &Setup| *copy == Setup { turn: copy.turn, ..found.clone() };
        let mut equal = self.copies.iter().filter(|(_, copy)| has_same_pieces(copy));
        let exact = equal.clone().find(|(_, copy)| copy.turn == found.turn);
        let best = if self.same_turn { exact } else { exact.or_else(|| equal.next()) };
        best.map(|(flip, _)| *flip)
    }
}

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
    fn find(&self, ply: usize, query: &dyn Query) -> Option<Match> {
        let query = (query as &dyn Any).downcast_ref::<ShogiQuery>()?;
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
