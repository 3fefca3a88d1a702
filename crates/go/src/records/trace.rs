//! Finding a position in games of Go, for `search`.

use std::any::Any;

use kifuset_core::{Match, Query, Symmetry, Trace};

use crate::rules::{Board, Dihedral, GoLine, Position, Size, Toggle, move_name, parse_line};

/// A position to look for.
struct GoQuery {
    /// The position under each of [`Dihedral::ALL`].
    copies: [Position; 8],
    /// Whether a match must have the same side to move.
    same_turn: bool,
}

/// Parses a position into a query that matches it under all eight symmetries.
pub fn parse_query(text: &str, same_turn: bool) -> Result<Box<dyn Query>, String> {
    let position = parse_line(text, Size::USUAL)?.final_position();
    let copies = Dihedral::ALL.map(|symmetry| position.transformed(symmetry));
    Ok(Box::new(GoQuery { copies, same_turn }))
}

/// Adds a stone to the search key of a board, or removes it. The key of an empty board is 0.
#[inline]
fn toggled_key(key: u32, stone: Toggle) -> u32 {
    key ^ stone.hash() as u32
}

impl Query for GoQuery {
    fn keys(&self) -> Vec<u32> {
        let key_of = |board: &Board| board.stones().fold(0, toggled_key);
        self.copies.iter().map(|copy| key_of(&copy.board)).collect()
    }
}

impl GoQuery {
    /// The first symmetry under which the query matches `found`.
    fn matching_symmetry(&self, found: &Position) -> Option<Dihedral> {
        let index = self.copies.iter().position(|copy| copy.board == found.board)?;
        let has_other_turn = self.copies[index].turn != found.turn;
        if self.same_turn && has_other_turn { None } else { Some(Dihedral::ALL[index]) }
    }
}

/// Appends the search key of each position of a line, and returns a copy of the line to search in.
pub(super) fn trace(line: &GoLine, keys: &mut Vec<u32>) -> Box<dyn Trace> {
    let mut key = 0;
    keys.reserve(line.moves.len() + 1);
    for change in line.changes() {
        key = change.toggles.iter().copied().fold(key, toggled_key);
        keys.push(key);
    }
    Box::new(line.clone())
}

impl Trace for GoLine {
    fn find(&self, plies: &[usize], query: &dyn Query) -> Vec<Match> {
        let mut matches = Vec::new();
        let Some(query) = (query as &dyn Any).downcast_ref::<GoQuery>() else { return matches };
        let mut position = Position::start(self.size);
        let mut changes = self.changes();
        let mut applied = 0;
        for &ply in plies {
            // The first change makes the position at ply 0.
            for change in changes.by_ref().take(ply + 1 - applied) {
                change.apply_to(&mut position);
            }
            applied = ply + 1;
            let Some(symmetry) = query.matching_symmetry(&position) else { continue };
            let point_in_query = |point| symmetry.inverse().point(point, self.size);
            matches.push(Match {
                ply,
                symmetry: symmetry.name(),
                mover: position.turn,
                mover_in_query: position.turn,
                next_move: self
                    .moves
                    .get(ply)
                    .map(|mv| move_name(mv.point.map(point_in_query)).to_string()),
            });
        }
        matches
    }
}
