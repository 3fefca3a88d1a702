//! Finding a position in games of Go.

use crate::format::{Match, Query, Trace};
use crate::game::Symmetry;
use crate::go::{Board, Dihedral, Line, Position, Size, move_name, parse_line};

/// A position to look for, under each symmetry.
pub(crate) struct Twins([Position; 8]);

impl Twins {
    pub fn parse(text: &str) -> Result<Self, String> {
        let position = parse_line(text, Size::USUAL)?.position(usize::MAX);
        Ok(Self(Dihedral::ALL.map(|symmetry| position.transformed(symmetry))))
    }

    pub fn keys(&self) -> Vec<u32> {
        let key = |board: &Board| board.stones().fold(0, |key, stone| key ^ stone.hash() as u32);
        self.0.iter().map(|twin| key(&twin.board)).collect()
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
    fn find(&self, ply: usize, query: &Query) -> Option<Match> {
        let (twins, found) = (&query.stones()?.0, self.position(ply));
        let at = twins.iter().position(|twin| twin.board == found.board)?;
        let back = |point| Dihedral::ALL[at].inverse().point(point, self.size);
        (twins[at].turn == found.turn || !query.same_turn).then(|| Match {
            symmetry: Dihedral::ALL[at].name(),
            mover: found.turn,
            mover_in_query: found.turn,
            next_move: self.moves.get(ply).map(|mv| move_name(mv.point.map(back))),
        })
    }
}
