//! Making a symmetric copy of a whole record.

use kifuset_core::{Color, Outcome, Symmetry};

use super::ending::{EndMarker, Ending};
use super::engine_comment;
use super::record::{Branch, Comment, GivenLabels, Line, ShogiRecord, TimedMove, Variation};
use crate::rules::{Flip, Variant};

impl<V: Variant> ShogiRecord<'_, V> {
    /// The record under a symmetry. Of the labels of training data, the copy has only the scores.
    pub fn flipped(&self, flip: Flip) -> Self {
        let header = if flip.swaps_colors() {
            self.header.with_sides_swapped()
        } else {
            self.header.clone()
        };
        let given_labels = match &self.given_labels {
            GivenLabels::Scores(scores) => {
                let viewer = Color::white_if(flip.swaps_colors());
                GivenLabels::Scores(
                    scores.iter().map(|score| score.seen_by_black(viewer)).collect(),
                )
            }
            _ => GivenLabels::None,
        };
        Self {
            header,
            start: self.start.flipped(flip),
            main: self.main.flipped(flip),
            variations: self.variations.iter().map(|variation| variation.flipped(flip)).collect(),
            given_labels,
            ..*self
        }
    }
}

impl<V: Variant> Variation<'_, V> {
    fn flipped(&self, flip: Flip) -> Self {
        let branch = Branch {
            position: self.branch.position.flipped(flip),
            last_destination: self.branch.last_destination.map(|square| square.flipped(flip)),
            ..self.branch
        };
        Self { branch, line: self.line.flipped(flip) }
    }
}

impl<'a, V: Variant> Line<'a, V> {
    fn flipped(&self, flip: Flip) -> Self {
        let flip_move =
            |played: &TimedMove<V>| TimedMove { mv: played.mv.flipped(flip), ..*played };
        let flip_comment = |comment: &Comment<'a>| match engine_comment::flipped::<V>(comment, flip)
        {
            Some(text) => Comment { text: text.into(), ..*comment },
            None => comment.clone(),
        };
        let ending = if flip.swaps_colors() {
            self.ending.map(Ending::with_sides_swapped)
        } else {
            self.ending
        };
        Self {
            moves: self.moves.iter().map(flip_move).collect(),
            comments: self.comments.iter().map(flip_comment).collect(),
            ending,
            foul_move: self.foul_move.map(|mv| mv.flipped(flip)),
            omissions: Vec::new(),
        }
    }
}

impl Ending {
    fn with_sides_swapped(self) -> Self {
        // The other markers speak of the side to move, so they stay as they are.
        let marker = match self.marker {
            EndMarker::IllegalAction(offender) => EndMarker::IllegalAction(!offender),
            marker => marker,
        };
        let outcome = match self.outcome {
            Some(Outcome::Black) => Some(Outcome::White),
            Some(Outcome::White) => Some(Outcome::Black),
            Some(Outcome::Draw) | None => self.outcome,
        };
        Self { marker, outcome, ..self }
    }
}
