//! Finding a position in shogi games, for `search`.

use std::any::Any;

use kifuset_core::{Match, Query, QueryOptions, Symmetry, Trace};

use super::record::ShogiRecord;
use crate::rules::{Flip, Move, Packed, Setup, Sfen, Variant};

/// A position to look for.
struct ShogiQuery {
    /// The position under each symmetry that counts.
    copies: Vec<(Flip, Setup)>,
    keys: Vec<u32>,
    /// Whether a match must have the same side to move.
    same_turn: bool,
}

/// Parses an SFEN into a query that also matches the position rotated by 180 degrees.
/// With `mirror`, it matches the mirror images of both too.
pub fn parse_query(text: &str, options: QueryOptions) -> Result<Box<dyn Query>, String> {
    let QueryOptions { game, mirror, same_turn, .. } = options;
    let setup = Sfen::from_argument(text, game)?.setup;
    let why_unplayable = |turn| Setup { turn, ..setup.clone() }.why_unplayable(None);
    // If the side to move need not match, it is enough that the other side could be to move.
    if let Some(why) = why_unplayable(setup.turn)
        && (same_turn || why_unplayable(!setup.turn).is_some())
    {
        return Err(format!("the position is not playable: {why}"));
    }
    let flips = if mirror { &Flip::ALL[..] } else { &[Flip::Identity, Flip::Rotate] };
    let copies: Vec<_> = flips.iter().map(|&flip| (flip, setup.flipped(flip))).collect();
    let keys = copies.iter().map(|(_, copy)| copy.search_key()).collect();
    Ok(Box::new(ShogiQuery { copies, keys, same_turn }))
}

impl Query for ShogiQuery {
    fn keys(&self) -> &[u32] {
        &self.keys
    }
}

impl ShogiQuery {
    /// The symmetry under which the query matches `found`.
    ///
    /// A symmetric position matches in several ways. One with the same side to move is preferred.
    fn matching_flip(&self, found: &Setup) -> Option<Flip> {
        let mut with_other_turn = None;
        for (flip, copy) in &self.copies {
            let has_same_pieces = *copy == Setup { turn: copy.turn, ..found.clone() };
            if !has_same_pieces {
                continue;
            }
            if copy.turn == found.turn {
                return Some(*flip);
            }
            with_other_turn.get_or_insert(*flip);
        }
        if self.same_turn { None } else { with_other_turn }
    }
}

/// The main line of a game, in little memory.
struct ShogiTrace<V: Variant> {
    start: Packed<V>,
    moves: Box<[Move<V>]>,
}

/// Appends the search key of each position of the main line, and returns that line to search in.
pub(super) fn trace<V: Variant>(record: &ShogiRecord<V>, keys: &mut Vec<u32>) -> Box<dyn Trace> {
    let mut position = record.start.clone();
    keys.push(position.search_key());
    // `extend` checks the capacity of `keys` once, and not for each move.
    keys.extend(record.main.moves.iter().map(|played| {
        position.play_unchecked(played.mv);
        position.search_key()
    }));
    Box::new(ShogiTrace {
        start: Packed::new(&record.start),
        moves: record.main.moves.iter().map(|played| played.mv).collect(),
    })
}

impl<V: Variant> Trace for ShogiTrace<V> {
    fn find(&self, plies: &[usize], query: &dyn Query) -> Vec<Match> {
        let mut matches = Vec::new();
        let Some(query) = (query as &dyn Any).downcast_ref::<ShogiQuery>() else { return matches };
        let mut position = self.start.position();
        let mut played = 0;
        for &ply in plies {
            for &mv in &self.moves[played..ply] {
                position.play_unchecked(mv);
            }
            played = ply;
            let Some(flip) = query.matching_flip(&position.setup()) else { continue };
            let mover = position.turn();
            matches.push(Match {
                ply,
                symmetry: flip.name(),
                mover,
                mover_in_query: mover.swapped_if(flip.swaps_colors()),
                next_move: self.moves.get(ply).map(|mv| mv.flipped(flip).to_string()),
            });
        }
        matches
    }
}
