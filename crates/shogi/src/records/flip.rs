//! A whole record under a symmetry.

use super::ending::{Ending, Special};
use super::record::{Branch, Comment, Line, Played, Record, Variation};
use super::remark;
use crate::rules::{Flip, Variant};
use kifuset_core::{Outcome, Symmetry};

impl<'a, V: Variant> Record<'a, V> {
    /// The labels of training data are not kept.
    pub fn flipped(&self, flip: Flip) -> Self {
        let variation = |Variation { branch, line }: &Variation<'a, V>| Variation {
            branch: Branch {
                position: branch.position.flipped(flip),
                previous: branch.previous.map(|square| square.flipped(flip)),
                ..*branch
            },
            line: line.flipped(flip),
        };
        Self {
            header: if flip.swaps_colors() {
                self.header.with_sides_swapped()
            } else {
                self.header.clone()
            },
            start: self.start.flipped(flip),
            main: self.main.flipped(flip),
            variations: self.variations.iter().map(variation).collect(),
            given_rows: None,
            ..*self
        }
    }
}

impl<'a, V: Variant> Line<'a, V> {
    fn flipped(&self, flip: Flip) -> Self {
        let comment = |comment: &Comment<'a>| Comment {
            text: remark::flipped::<V>(comment, flip)
                .map_or_else(|| comment.text.clone(), Into::into),
            ..*comment
        };
        Self {
            moves: self
                .moves
                .iter()
                .map(|played| Played { mv: played.mv.flipped(flip), ..*played })
                .collect(),
            comments: self.comments.iter().map(comment).collect(),
            ending: self.ending.map(|ending| {
                if flip.swaps_colors() { ending.with_sides_swapped() } else { ending }
            }),
        }
    }
}

impl Ending {
    /// Words that go by the side to move stay as they are.
    fn with_sides_swapped(self) -> Self {
        let special = match self.special {
            Special::IllegalAction(offender) => Special::IllegalAction(!offender),
            special => special,
        };
        let swap =
            |outcome: Outcome| outcome.winner().map_or(outcome, |winner| Outcome::win_for(!winner));
        Self { special, outcome: self.outcome.map(swap), ..self }
    }
}
