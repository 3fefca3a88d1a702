//! Counting finished rows by the labels that they have.

use kifuset_core::{Contents, RowsView, TeacherFormat, name_of};

use crate::summary::Summary;

pub(super) struct RowCounts {
    /// The format that the job writes in place of a dataset.
    format: Option<TeacherFormat>,
    by_contents: [u64; Contents::COUNT],
    /// For each value of [`Contents`], whether such a row is written.
    is_written: [bool; Contents::COUNT],
}

impl RowCounts {
    pub fn new(format: Option<TeacherFormat>) -> Self {
        let is_written = std::array::from_fn(|bits| {
            format.is_none_or(|format| format.lack_in(Contents(bits as u8)).is_none())
        });
        Self { format, by_contents: [0; _], is_written }
    }

    /// Counts a row, and returns whether it is written. A teacher file cannot hold every row.
    #[inline(always)]
    pub fn add(&mut self, contents: Contents) -> bool {
        let index = usize::from(contents.0) % Contents::COUNT;
        self.by_contents[index] += 1;
        self.is_written[index]
    }

    /// Counts the rows of a dataset.
    pub fn add_all(&mut self, rows: RowsView) {
        for labels in rows.labels() {
            self.add(Contents::new(labels, true));
        }
    }

    pub fn add_to(&self, summary: &mut Summary) {
        for (bits, &rows) in (0..).zip(&self.by_contents).filter(|(_, rows)| **rows > 0) {
            let contents = Contents(bits);
            if let Some(lack) = self.format.and_then(|format| format.lack_in(contents)) {
                *summary.skipped.entry(name_of(&lack)).or_default() += rows;
                continue;
            }
            summary.rows += rows;
            summary.rows_with_policy += rows * u64::from(contents.has(Contents::MOVE));
            summary.rows_with_value += rows * u64::from(contents.has(Contents::RESULT));
            summary.rows_with_eval += rows * u64::from(contents.has(Contents::EVAL));
        }
    }
}
