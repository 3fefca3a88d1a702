//! Turning a record into rows of training data.

use kifuset_core::{
    Color, Labels, Outcome, PackedPosition, Rows, UNKNOWN_PLY, with_fast_instructions,
};

use super::engine_comment;
use super::record::{GivenLabels, ShogiRecord, TimedMove};
use crate::rules::{Packed, Packer, Variant};

impl<V: Variant> ShogiRecord<'_, V> {
    /// Appends the record's rows. With `all_results`, a result that play did not decide counts too.
    pub(super) fn push_rows(&self, all_results: bool, rows: &mut Rows) {
        match &self.given_labels {
            GivenLabels::Rows(given) => rows.extend(given.view()),
            GivenLabels::OfStart(labels) => Packed::new(&self.start).push_to(rows, *labels),
            GivenLabels::None if self.is_bare_position => {
                let ply = self.moves_before_start().map_or(UNKNOWN_PLY, ply_label);
                Packed::new(&self.start).push_to(rows, Labels { ply, ..Labels::UNKNOWN });
            }
            GivenLabels::None => self.push_main_line(all_results, rows),
        }
    }

    /// The labels of the position before each move of the main line, except for `swappable`.
    pub(super) fn labels_of_moves(&self, all_results: bool) -> Vec<Labels> {
        let ending = self.main.ending;
        let trusted = ending.filter(|ending| all_results || ending.reason.is_decided_by_play());
        let outcome = trusted.and_then(|ending| ending.outcome);
        let values = Color::BOTH.map(|mover| Outcome::value(outcome, mover));
        let first_mover = self.start.turn().index();
        let first_ply = self.moves_before_start().unwrap_or(0);
        let labels_of = |(index, played): (usize, &TimedMove<V>)| Labels {
            value: values[(first_mover + index) % 2],
            move_code: played.mv.code(),
            ply: ply_label(first_ply.saturating_add(index)),
            ..Labels::UNKNOWN
        };
        let mut all: Vec<_> = self.main.moves.iter().enumerate().map(labels_of).collect();
        // If several comments score one position, the first one counts.
        for (ply, score) in engine_comment::scores(&self.main.comments) {
            if let Some(labels) = all.get_mut(ply)
                && labels.eval.is_nan()
            {
                labels.eval = score.eval_for(self.turn_after(ply));
            }
        }
        all
    }

    /// Appends a row for the position before each move of the main line.
    fn push_main_line(&self, all_results: bool, rows: &mut Rows) {
        let first_row = rows.len();
        let all_labels = self.labels_of_moves(all_results);
        let mut packer = Packer::new(&self.start);
        rows.reserve(all_labels.len());
        with_fast_instructions(
            #[inline(always)]
            || {
                for (played, &labels) in self.main.moves.iter().zip(&all_labels) {
                    packer.packed().push_to(rows, labels);
                    packer.play(played.mv);
                }
            },
        );
        let ending = self.main.ending;
        if ending
            .is_some_and(|ending| !packer.packed().position().result_survives_swap(ending.reason))
        {
            for labels in &mut rows.labels_mut()[first_row..] {
                labels.swappable = false;
            }
        }
    }
}

/// The `ply` label of the position after this many moves.
#[inline]
fn ply_label(moves: usize) -> u16 {
    u16::try_from(moves).unwrap_or(UNKNOWN_PLY)
}
