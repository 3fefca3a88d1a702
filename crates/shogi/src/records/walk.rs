//! Going through the lines of a record move by move, for the writers that keep variations.

use std::collections::HashMap;

use super::record::{Branch, Comment, Line, ShogiRecord};
use crate::rules::{Kind, Move, Position, Square, Variant};

/// Gives a writer the [`Step`]s of each line of a record.
pub(super) struct RecordWalker<'r, V: Variant> {
    record: &'r ShogiRecord<'r, V>,
    /// For a parent line and a ply, the variations that branch there, in the order of the file.
    variations_at: HashMap<(Option<usize>, usize), Vec<usize>>,
}

/// Names a line of the record, and holds the clocks at its start.
#[derive(Clone, Copy)]
pub(super) struct LineStart {
    /// The line's index in the record's variations, or `None` for the main line.
    pub variation: Option<usize>,
    /// The milliseconds that each side has used.
    clocks: [u64; 2],
}

impl LineStart {
    pub const MAIN: Self = Self { variation: None, clocks: [0; 2] };
}

/// A move or the end of a line, with all that a writer needs to know about it.
pub(super) struct Step<'r, V: Variant> {
    /// The position before the step.
    pub position: Position<V>,
    /// The square that the move before went to.
    pub last_destination: Option<Square<V>>,
    /// The number of moves from the start of the record to `position`.
    pub ply: usize,
    /// The move, and the kind of piece that moves. `None` at the end of the line.
    pub mv: Option<(Move<V>, Kind)>,
    pub is_last_move: bool,
    pub time: Option<StepTime>,
    /// The comments that follow the step.
    pub comments: &'r [Comment<'r>],
    /// The variations that replace this step.
    pub variations: Vec<LineStart>,
}

#[derive(Clone, Copy)]
pub(super) struct StepTime {
    /// The time that the move or the ending took.
    pub seconds: u64,
    /// The time that the same side has used so far, this step included.
    pub total_seconds: u64,
}

impl<'r, V: Variant> RecordWalker<'r, V> {
    pub fn new(record: &'r ShogiRecord<'r, V>) -> Self {
        let mut variations_at: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, variation) in record.variations.iter().enumerate() {
            let Branch { parent, ply, .. } = variation.branch;
            variations_at.entry((parent, ply)).or_default().push(index);
        }
        Self { record, variations_at }
    }

    pub fn line(&self, start: LineStart) -> &'r Line<'r, V> {
        match start.variation {
            Some(index) => &self.record.variations[index].line,
            None => &self.record.main,
        }
    }

    /// One step for each move of a line, and one more for its end.
    pub fn steps(&self, start: LineStart) -> impl Iterator<Item = Step<'r, V>> {
        let branch = match start.variation {
            Some(index) => self.record.variations[index].branch.clone(),
            None => Branch::root(self.record.start.clone()),
        };
        let Branch { mut position, mut last_destination, ply: first_ply, .. } = branch;
        let line = self.line(start);
        let mut clocks = start.clocks;
        (0..=line.moves.len()).map(move |index| {
            let played = line.moves.get(index);
            let ply = first_ply + index;
            // A variation replaces this step, so its clocks do not include this step's time.
            let variations = self.variations_from(start, ply, clocks);

            let millis = match played {
                Some(played) => played.millis,
                None => line.ending_millis(),
            };
            let clock = &mut clocks[position.turn().index()];
            *clock += u64::from(millis.unwrap_or(0));
            let time = millis.map(|millis| StepTime {
                seconds: u64::from(millis) / 1000,
                total_seconds: *clock / 1000,
            });

            let step = Step {
                position: position.clone(),
                last_destination,
                ply,
                mv: played.and_then(|played| Some((played.mv, position.moving_kind(played.mv)?))),
                is_last_move: index + 1 == line.moves.len(),
                time,
                comments: line.comments_after(index + 1),
                variations,
            };
            if let Some(played) = played {
                position.play_unchecked(played.mv);
                last_destination = Some(played.mv.to());
            }
            step
        })
    }

    /// The variations that leave the line `parent` at `ply`, when the clocks show `clocks`.
    fn variations_from(&self, parent: LineStart, ply: usize, clocks: [u64; 2]) -> Vec<LineStart> {
        let Some(indices) = self.variations_at.get(&(parent.variation, ply)) else {
            return Vec::new();
        };
        indices.iter().map(|&index| LineStart { variation: Some(index), clocks }).collect()
    }
}
