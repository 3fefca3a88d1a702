//! `--dedup merge`: combining the rows of one position into one row.

use kifuset_core::{FIXED_POINT_ONE, LabelSums, Labels, Row, Rows, SoftMove};

/// The rule for each label is in the table of label columns. The soft policy is merged here.
#[derive(Default)]
pub(super) struct LabelAverager {
    sums: LabelSums,
    /// Each move with its summed share, in fixed point. The list is sorted by move.
    votes: Vec<(u16, u128)>,
}

impl LabelAverager {
    /// `row` has been transformed so that its position equals that of the first row.
    pub fn add(&mut self, row: Row) {
        let mut labels = *row.labels;
        // A row without a value and an eval has nothing that a swap of the colours could spoil.
        labels.swappable |= labels.value.is_nan() && labels.eval.is_nan();
        self.sums.add(&labels);

        let total: f64 = row.soft.iter().map(|soft| f64::from(soft.weight)).sum();
        for soft in row.soft {
            let share = if total > 0.0 {
                f64::from(soft.weight) / total
            } else {
                1.0 / row.soft.len() as f64
            };
            self.vote(soft.code, share, labels.count);
        }
        if row.soft.is_empty() && labels.move_code != 0 {
            self.vote(labels.move_code, 1.0, labels.count);
        }
    }

    fn vote(&mut self, code: u16, share: f64, rows: u32) {
        let weight = u128::from((share * FIXED_POINT_ONE).round() as u64) * u128::from(rows);
        match self.votes.binary_search_by_key(&code, |&(code, _)| code) {
            Ok(index) => self.votes[index].1 += weight,
            Err(index) => self.votes.insert(index, (code, weight)),
        }
    }

    /// Appends the merged row. `position` and `first` are those of the earliest row.
    pub fn push_merged(&self, position: &[u8], first: &Labels, out: &mut Rows) {
        out.push(position, self.sums.merged(first), &[]);
        let total = self.votes.iter().map(|(_, weight)| weight).sum::<u128>() as f64;
        for &(code, weight) in &self.votes {
            out.push_soft_move(SoftMove { code, weight: (weight as f64 / total) as f32 });
        }
    }
}
