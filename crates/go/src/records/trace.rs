//! Finding a position in games of Go.

use std::any::Any;

use crate::rules::{Board, Dihedral, Line, Position, Size, move_name, parse_line};
use kifuset_core::Symmetry;
use kifuset_core::{Match, Query, Trace};

struct GoQuery {
    /// The position under each symmetry.
    copies: [Position; 8],
    same_turn: bool,
}

/// The query for a position under all eight symmetries.
pub fn parse_query(text: &str, same_turn: bool) -> Result<Box<dyn Query>, String> {
    let position = parse_line(text, Size::USUAL)?.position(usize::MAX);
    let copies = Dihedral::ALL.map(|symmetry| position.transformed(symmetry));
    Ok(Box::new(GoQuery { copies, same_turn }))
}

impl Query for GoQuery {
    fn keys(&self) -> Vec<u32> {
        let key = |board: &Board| board.stones().fold(0, |key, stone| key ^ stone.hash() as u32);
        self.copies.iter().map(|copy| key(&copy.board)).collect()
    }
}

pub(super) fn trace(line: &Line, keys: &mut Vec<u32>) -> Box<dyn Trace> {
    let mut key = 0;
    keys.extend(line.steps().map(|(toggles, ..)| {
        key = toggles.iter().fold(key, |key, stone| key ^ stone.hash() as u32);
        key
    }));
    Box::new(line.clone())
}

impl Trace for Line {
    fn find(&self, ply: usize, query: &dyn Query) -> Option<Match> {
        let query = (query as &dyn Any).downcast_ref::<GoQuery>()?;
        let found = self.position(ply);
        let at = query.copies.iter().position(|copy| copy.board == found.board)?;
        let back = |point| Dihedral::ALL[at].inverse().point(point, self.size);
        (query.copies[at].turn == found.turn || !query.same_turn).then(|| Match {
            symmetry: Dihedral::ALL[at].name(),
            mover: found.turn,
            mover_in_query: found.turn,
            next_move: self.moves.get(ply).map(|mv| move_name(mv.point.map(back))),
        })
    }
}
