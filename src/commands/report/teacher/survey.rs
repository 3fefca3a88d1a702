//! [`Survey`]: what a worker finds in one batch of teacher rows.

use kifuset_core::{
    FactFinder, MATE_THRESHOLD, ParseError, RawRecord, RecordStats, RowFacts, Rows, RowsOut,
};
use serde::Serialize;

use super::signs::{MIN_STRETCH_ROWS, Stretch};
use crate::games;
use crate::input::{BatchReader, TeacherRows};

/// Each is a number of good rows.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct RowCounts {
    pub rows: u64,
    pub in_check: u64,
    pub missing_moves: u64,
    pub illegal_moves: u64,
    pub mate_evals: u64,
    /// The position looks as if it were a few moves from that of the row before.
    pub like_previous_row: u64,
    /// The same for a row that lies far away. In a shuffled file, the two numbers are about equal.
    pub like_distant_row: u64,
}

impl RowCounts {
    pub(super) fn add(&mut self, more: &Self) {
        self.rows += more.rows;
        self.in_check += more.in_check;
        self.missing_moves += more.missing_moves;
        self.illegal_moves += more.illegal_moves;
        self.mate_evals += more.mate_evals;
        self.like_previous_row += more.like_previous_row;
        self.like_distant_row += more.like_distant_row;
    }
}

#[derive(Default)]
pub(super) struct Survey {
    pub counts: RowCounts,
    pub hashes: Vec<u64>,
    /// Those that are no mates.
    pub scores: Vec<i16>,
    /// The rows in short stretches.
    pub parts: Vec<Stretch>,
    /// The name of a file that holds other records.
    pub other_file: Option<String>,
}

impl BatchReader for Survey {
    fn read_record(&mut self, raw: &RawRecord) -> Result<(usize, RecordStats), ParseError> {
        self.other_file.get_or_insert_with(|| raw.file.name.clone());
        Ok((0, RecordStats::default()))
    }

    fn read_rows(&mut self, given: TeacherRows) -> Option<(usize, Option<(usize, ParseError)>)> {
        let (spec, codec) = games::teacher_codec(None)?;
        let game = games::game(spec.id).ok()?;
        let mut rows = Rows::new(spec.position_bytes);
        let mut finder = FactFinder::new(true, true);
        let out = RowsOut::Packed(&mut rows);
        let fault = codec.read(given.format, given.bytes, out, Some(&mut finder)).err();
        game.symmetric_hashes(rows.view(), &mut self.hashes);

        let counts = &mut self.counts;
        counts.rows += rows.len() as u64;
        for (index, (row, facts)) in rows.iter().zip(finder.facts).enumerate() {
            let is_illegal = facts.has(RowFacts::IGNORED_MOVE);
            let is_mate = row.labels.eval.abs() >= MATE_THRESHOLD;
            let is_like = |other: usize| {
                other != index && codec.are_alike(row.position, rows.position(other))
            };
            let is_like_previous = is_like(index.saturating_sub(1));
            counts.in_check += u64::from(facts.has(RowFacts::IN_CHECK));
            counts.illegal_moves += u64::from(is_illegal);
            counts.missing_moves += u64::from(row.labels.move_code == 0 && !is_illegal);
            counts.mate_evals += u64::from(is_mate);
            counts.like_previous_row += u64::from(is_like_previous);
            counts.like_distant_row += u64::from(is_like((index + rows.len() / 2) % rows.len()));
            self.scores.extend((!is_mate).then_some(row.labels.eval as i16));
            if (index as u64).is_multiple_of(MIN_STRETCH_ROWS) {
                self.parts.push(Stretch::starting_at(&given.file.name, given.first + index as u64));
            }
            self.parts.last_mut()?.add_row(game.turn(row.position), row.labels, !is_like_previous);
        }
        Some((0, fault))
    }
}
