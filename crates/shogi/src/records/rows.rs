//! Turning a record into rows of training data.

use kifuset_core::{Color, Labels, Outcome, PackedPosition, Rows, UNKNOWN_PLY};

use super::engine_comment;
use super::record::{GivenLabels, ShogiRecord};
use crate::rules::{Packed, Packer, Variant};

impl<V: Variant> ShogiRecord<'_, V> {
    /// Appends the record's rows. With `all_results`, a result that play did not decide counts too.
    pub(super) fn push_rows(&self, all_results: bool, rows: &mut Rows) {
        match &self.given_labels {
            GivenLabels::Rows(given) => rows.extend(given.view()),
            GivenLabels::OfStart(labels) => Packed::new(&self.start).push_to(rows, *labels),
            GivenLabels::None if self.is_bare_position => {
                let knows_ply = self.moves_before_start().is_some();
                let ply = if knows_ply { self.ply_label(0) } else { UNKNOWN_PLY };
                Packed::new(&self.start).push_to(rows, Labels { ply, ..Labels::UNKNOWN });
            }
            GivenLabels::None => self.push_main_line(all_results, rows),
        }
    }

    /// The `ply` label of the position after this many of the record's moves.
    fn ply_label(&self, moves: usize) -> u16 {
        let ply = self.moves_before_start().unwrap_or(0).saturating_add(moves);
        u16::try_from(ply).unwrap_or(UNKNOWN_PLY)
    }

    /// Appends a row for the position before each move of the main line.
    fn push_main_line(&self, all_results: bool, rows: &mut Rows) {
        let ending = self.main.ending;
        let trusted = ending.filter(|ending| all_results || ending.reason.is_decided_by_play());
        let outcome = trusted.and_then(|ending| ending.outcome);
        let values = Color::BOTH.map(|mover| Outcome::value(outcome, mover));

        let first_row = rows.len();
        let mut packer = Packer::new(self.start.clone());
        rows.reserve(self.main.moves.len());
        for (index, played) in self.main.moves.iter().enumerate() {
            let labels = Labels {
                value: values[packer.position().turn().index()],
                move_code: played.mv.code(),
                ply: self.ply_label(index),
                ..Labels::UNKNOWN
            };
            packer.packed().push_to(rows, labels);
            packer.play(played.mv);
        }

        let new_rows = &mut rows.labels_mut()[first_row..];
        if ending.is_some_and(|ending| !packer.position().result_survives_swap(ending.reason)) {
            for labels in new_rows.iter_mut() {
                labels.swappable = false;
            }
        }
        // If several comments score one position, the first one counts.
        for (ply, score) in engine_comment::scores(&self.main.comments) {
            if let Some(labels) = new_rows.get_mut(ply)
                && labels.eval.is_nan()
            {
                labels.eval = score.eval_for(self.turn_after(ply));
            }
        }
    }
}
