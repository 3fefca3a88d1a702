//! Going through a record's lines for a writer, with the position, the clocks and the forks at hand.

use std::collections::HashMap;

use super::record::{Branch, Comment, Line, Record};
use crate::rules::{Kind, Move, Position, Square, Variant};

/// Milliseconds used by each side.
pub(super) type Clocks = [u64; 2];

pub(super) struct Walk<'r, V: Variant> {
    record: &'r Record<'r, V>,
    /// The variations that leave a line at a ply, in the order of the file.
    forks: HashMap<(Option<usize>, usize), Vec<usize>>,
}

/// A line, and the clocks at its start. `variation` is `None` for the main line.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub variation: Option<usize>,
    clocks: Clocks,
}

/// The state before a move, or before the end of a line.
pub(super) struct Step<'r, V: Variant> {
    pub position: Position<V>,
    pub previous: Option<Square<V>>,
    pub ply: usize,
    /// With the piece that moves. `None` at the end.
    pub mv: Option<(Move<V>, Kind)>,
    pub is_last_move: bool,
    /// The move's or the ending's own time, and its side's total, in seconds.
    pub time: Option<(u64, u64)>,
    pub comments: &'r [Comment<'r>],
    /// The variations that replace this step.
    pub forks: Vec<Path>,
}

impl Path {
    pub const MAIN: Self = Self { variation: None, clocks: [0; 2] };
}

impl<'r, V: Variant> Walk<'r, V> {
    pub fn new(record: &'r Record<'r, V>) -> Self {
        let mut forks: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, variation) in record.variations.iter().enumerate() {
            forks.entry((variation.branch.parent, variation.branch.ply)).or_default().push(index);
        }
        Self { record, forks }
    }

    pub fn line(&self, path: Path) -> &'r Line<'r, V> {
        path.variation.map_or(&self.record.main, |index| &self.record.variations[index].line)
    }

    /// One step for each move, and one more for the end of the line.
    pub fn steps(&self, path: Path) -> impl Iterator<Item = Step<'r, V>> {
        let own = path.variation.map(|index| self.record.variations[index].branch.clone());
        let Branch { mut position, mut previous, ply: first, .. } =
            own.unwrap_or_else(|| Branch::root(self.record.start.clone()));
        let (line, mut clocks) = (self.line(path), path.clocks);
        (0..=line.moves.len()).map(move |index| {
            let (played, ply) = (line.moves.get(index), first + index);
            let forks = self.forks.get(&(path.variation, ply)).into_iter().flatten();
            let forks =
                forks.map(|&variation| Path { variation: Some(variation), clocks }).collect();
            let millis = played
                .map_or(line.ending.and_then(|ending| ending.millis), |played| played.millis)
                .map(u64::from);
            let mover = position.turn();
            clocks[mover.index()] += millis.unwrap_or(0);
            let step = Step {
                mv: played.and_then(|played| Some((played.mv, position.moving_kind(played.mv)?))),
                time: millis.map(|millis| (millis / 1000, clocks[mover.index()] / 1000)),
                is_last_move: index + 1 == line.moves.len(),
                position: position.clone(),
                previous,
                ply,
                comments: line.comments_after(index + 1),
                forks,
            };
            if let Some(played) = played {
                position.play_unchecked(played.mv);
                previous = Some(played.mv.to());
            }
            step
        })
    }
}
