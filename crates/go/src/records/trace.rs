//! Finding a position in games of Go, for `search`.

use std::any::Any;

use kifuset_core::{Coordinates, Match, Query, QueryOptions, Symmetry, Trace};

use crate::rules::{Dihedral, GoLine, Point, Position, Size, Toggle, move_name_in, parse_line};

/// A position to look for.
struct GoQuery {
    /// The position under each of [`Dihedral::ALL`].
    copies: [Position; 8],
    keys: [u32; 8],
    /// Whether a match must have the same side to move.
    same_turn: bool,
    /// Those of the moves in matches.
    coordinates: Coordinates,
}

/// Parses a position into a query that matches it under all eight symmetries.
pub fn parse_query(text: &str, options: QueryOptions) -> Result<Box<dyn Query>, String> {
    let QueryOptions { size, same_turn, coordinates, .. } = options;
    let side = size.unwrap_or(Size::USUAL.rows).into();
    let size = Size::new(side, side).ok_or("there is no Go board of this size")?;
    let position = parse_line(text, size)?.final_position();
    let copies = Dihedral::ALL.map(|symmetry| position.transformed(symmetry));
    let keys = copies.each_ref().map(|copy| copy.board.stones().fold(0, toggled_key));
    Ok(Box::new(GoQuery { copies, keys, same_turn, coordinates }))
}

/// Adds a stone to the search key of a board, or removes it. The key of an empty board is 0.
#[inline]
fn toggled_key(key: u32, stone: Toggle) -> u32 {
    key ^ stone.hash() as u32
}

impl Query for GoQuery {
    fn keys(&self) -> &[u32] {
        &self.keys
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
            let name_in_query = |point: Option<Point>| {
                move_name_in(point.map(point_in_query), symmetry.size(self.size), query.coordinates)
            };
            matches.push(Match {
                ply,
                symmetry: symmetry.name(),
                mover: position.turn,
                mover_in_query: position.turn,
                next_move: self.moves.get(ply).map(|mv| name_in_query(mv.point).to_string()),
            });
        }
        matches
    }
}
