//! Turning a record into rows of training data.

use kifuset_core::{
    Color, Labels, Outcome, PackedPosition, RowOptions, Rows, UNKNOWN_PLY, extend_line,
    with_fast_instructions,
};

use super::engine_comment;
use super::record::{GivenLabels, ShogiRecord, TimedMove};
use crate::rules::packed::length;
use crate::rules::{Packed, Packer, Variant};

impl<V: Variant> ShogiRecord<'_, V> {
    /// Appends the record's rows.
    pub(super) fn push_rows(&self, options: RowOptions, rows: &mut Rows) {
        match &self.given_labels {
            GivenLabels::Rows(given) => rows.extend(given.view()),
            GivenLabels::OfStart(labels) => Packed::new(&self.start).push_to(rows, *labels),
            GivenLabels::None if self.is_bare_position => {
                let ply = self.moves_before_start().map_or(UNKNOWN_PLY, ply_label);
                Packed::new(&self.start).push_to(rows, Labels { ply, ..Labels::UNKNOWN });
            }
            GivenLabels::Visits(visits) if options.soft_policy => {
                let mut plain = Rows::new(rows.stride());
                self.push_main_line(options.all_results, &mut plain);
                for (row, soft) in plain.iter().zip(visits) {
                    rows.push(row.position, *row.labels, soft);
                }
            }
            GivenLabels::None | GivenLabels::Scores(_) | GivenLabels::Visits(_) => {
                self.push_main_line(options.all_results, rows);
            }
        }
    }

    /// See [`Record::main_line`](kifuset_core::Record::main_line).
    pub(super) fn line_of_rows(&self) -> Rows {
        let mut line = Rows::new(length(V::RULES));
        let mut packer = Packer::new(&self.start);
        let ply = ply_label(self.moves_before_start().unwrap_or(0));
        packer.packed().push_to(&mut line, Labels { ply, ..Labels::UNKNOWN });
        for played in &self.main.moves {
            packer.play(played.mv);
            extend_line(&mut line, played.mv.code(), packer.packed().bytes());
        }
        line
    }

    /// The rows with all that the record says: any result, and the distance of each mate.
    pub(super) fn exact_rows(&self) -> Rows {
        let mut rows = Rows::new(length(V::RULES));
        self.push_rows(RowOptions { all_results: true, soft_policy: false }, &mut rows);
        if let GivenLabels::Scores(scores) = &self.given_labels {
            for (ply, (labels, score)) in rows.labels_mut().iter_mut().zip(scores).enumerate() {
                // The same change of sign leads back from Black's view to the mover's.
                labels.eval = score.seen_by_black(self.turn_after(ply)).0 as f32;
            }
        }
        rows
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
        if let GivenLabels::Scores(scores) = &self.given_labels {
            for (ply, (labels, score)) in all.iter_mut().zip(scores).enumerate() {
                labels.eval = score.eval_for(self.turn_after(ply));
            }
        }
        // If several comments score one position, the first one counts.
        for (ply, score) in engine_comment::scores(&self.main.comments, self.start.turn()) {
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
