//! A block of rows in memory. Planes are made from it only at the last moment.

use super::Labels;
use crate::Result;

/// One move of a soft policy. The weights of a row need not add up to 1.
#[derive(Clone, Copy, Debug)]
pub struct SoftMove {
    pub code: u16,
    pub weight: f32,
}

impl SoftMove {
    /// Scales the weights, so that they add up to 1.
    pub fn normalize(policy: &mut [Self]) {
        let total: f32 = policy.iter().map(|entry| entry.weight).sum();
        policy.iter_mut().for_each(|entry| entry.weight /= total);
    }
}

/// Positions of one game, each with its labels and its soft policy.
#[derive(Clone, Debug)]
pub struct Rows {
    /// The length of one position. See [`GameSpec::stride`](crate::GameSpec::stride).
    stride: usize,
    positions: Vec<u8>,
    labels: Vec<Labels>,
    /// The soft policies of all rows, one after another.
    soft: Vec<SoftMove>,
}

/// A borrowed slice of [`Rows`].
#[derive(Clone, Copy)]
pub struct RowsView<'a> {
    stride: usize,
    positions: &'a [u8],
    labels: &'a [Labels],
    soft: &'a [SoftMove],
}

/// One borrowed row.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub position: &'a [u8],
    pub labels: &'a Labels,
    pub soft: &'a [SoftMove],
}

impl Rows {
    pub fn new(stride: usize) -> Self {
        Self { stride, positions: Vec::new(), labels: Vec::new(), soft: Vec::new() }
    }

    /// The memory that a row without a soft policy takes.
    pub const fn row_bytes(stride: usize) -> usize {
        stride + size_of::<Labels>()
    }

    /// The memory that these rows take.
    pub fn bytes(&self) -> usize {
        self.len() * Self::row_bytes(self.stride) + size_of_val(&self.soft[..])
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    #[inline]
    pub fn view(&self) -> RowsView<'_> {
        let Self { stride, positions, labels, soft } = self;
        RowsView { stride: *stride, positions, labels, soft }
    }

    /// The rows from number `start` to the end.
    pub fn since(&self, start: usize) -> RowsView<'_> {
        let labels = &self.labels[start..];
        let soft_start = self.soft.len() - count_soft_moves(labels, &self.soft);
        let positions = &self.positions[start * self.stride..];
        RowsView { stride: self.stride, positions, labels, soft: &self.soft[soft_start..] }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        self.view().iter()
    }

    /// The last row. There must be one.
    #[inline]
    pub fn last(&self) -> Row<'_> {
        let labels = &self.labels[self.len() - 1];
        let soft = &self.soft[self.soft.len() - usize::from(labels.soft_moves)..];
        Row { position: self.position(self.len() - 1), labels, soft }
    }

    #[inline]
    pub fn position(&self, row: usize) -> &[u8] {
        &self.positions[row * self.stride..][..self.stride]
    }

    #[inline]
    pub fn position_mut(&mut self, row: usize) -> &mut [u8] {
        &mut self.positions[row * self.stride..][..self.stride]
    }

    #[inline]
    pub fn labels(&self) -> &[Labels] {
        &self.labels
    }

    /// The caller must leave `soft_moves` as it is.
    #[inline]
    pub fn labels_mut(&mut self) -> &mut [Labels] {
        &mut self.labels
    }

    /// Makes room for this many more rows.
    pub fn reserve(&mut self, rows: usize) {
        self.positions.reserve(rows * self.stride);
        self.labels.reserve(rows);
    }

    /// Appends a row. A position that is shorter than the stride gets an empty history.
    #[inline(always)]
    pub fn push(&mut self, position: &[u8], labels: Labels, soft: &[SoftMove]) {
        debug_assert!(position.len() <= self.stride);
        self.positions.extend_from_slice(position);
        self.labels.push(Labels { soft_moves: soft.len() as u16, ..labels });
        if position.len() < self.stride {
            self.positions.resize(self.labels.len() * self.stride, 0);
        }
        if !soft.is_empty() {
            self.soft.extend_from_slice(soft);
        }
    }

    /// Adds a move to the soft policy of the last row.
    #[inline]
    pub fn push_soft_move(&mut self, soft: SoftMove) {
        if let Some(last) = self.labels.last_mut() {
            last.soft_moves += 1;
            self.soft.push(soft);
        }
    }

    /// `rows` must have the same stride.
    pub fn extend(&mut self, rows: RowsView) {
        assert_eq!(self.stride, rows.stride);
        self.positions.extend_from_slice(rows.positions);
        self.labels.extend_from_slice(rows.labels);
        self.soft.extend_from_slice(rows.soft);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.positions.clear();
        self.labels.clear();
        self.soft.clear();
    }

    /// Keeps the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        if rows < self.len() {
            self.soft.truncate(count_soft_moves(&self.labels[..rows], &self.soft));
            self.positions.truncate(rows * self.stride);
            self.labels.truncate(rows);
        }
    }

    /// Keeps the rows for which `keep` returns true. It is given each row's index, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &Labels) -> bool) {
        let stride = self.stride;
        let mut kept = 0;
        let mut soft_read = 0;
        let mut soft_kept = 0;
        for row in 0..self.len() {
            let labels = self.labels[row];
            let soft_moves = usize::from(labels.soft_moves);
            if keep(row, &labels) {
                if kept < row {
                    self.positions.copy_within(row * stride..(row + 1) * stride, kept * stride);
                    self.labels[kept] = labels;
                }
                if soft_moves > 0 {
                    self.soft.copy_within(soft_read..soft_read + soft_moves, soft_kept);
                    soft_kept += soft_moves;
                }
                kept += 1;
            }
            soft_read += soft_moves;
        }
        self.positions.truncate(kept * stride);
        self.labels.truncate(kept);
        self.soft.truncate(soft_kept);
    }

    /// Removes what a labeller replaces: the soft policies, and the `relabelled` label columns.
    pub fn clear_for_relabelling(&mut self) {
        self.soft.clear();
        for labels in &mut self.labels {
            labels.clear_relabelled();
            labels.soft_moves = 0;
        }
    }

    /// For a labeller that works row by row. The rows must have no soft policies yet.
    ///
    /// `label` gets a row's index, position and labels, and a list to append its soft policy to.
    #[inline]
    pub fn label_each(
        &mut self,
        mut label: impl FnMut(usize, &[u8], &mut Labels, &mut Vec<SoftMove>) -> Result<()>,
    ) -> Result<()> {
        debug_assert!(self.soft.is_empty());
        let rows = self.positions.chunks_exact(self.stride).zip(&mut self.labels);
        for (index, (position, labels)) in rows.enumerate() {
            let soft_before = self.soft.len();
            label(index, position, labels, &mut self.soft)?;
            labels.soft_moves = (self.soft.len() - soft_before) as u16;
        }
        Ok(())
    }

    /// Removes the soft policy of each row that has no move.
    pub fn drop_soft_policies_without_move(&mut self) {
        let old_soft = std::mem::take(&mut self.soft);
        let mut rest = &old_soft[..];
        for labels in &mut self.labels {
            let soft = rest.split_off(..labels.soft_moves.into()).unwrap_or_default();
            if labels.move_code == 0 {
                labels.soft_moves = 0;
            } else {
                self.soft.extend(soft);
            }
        }
    }

    /// Gives each row that has a move, but no soft policy, that move as its soft policy.
    pub fn fill_soft_policies(&mut self) {
        let old_soft = std::mem::take(&mut self.soft);
        let mut rest = &old_soft[..];
        for labels in &mut self.labels {
            if labels.soft_moves > 0 {
                self.soft.extend(rest.split_off(..labels.soft_moves.into()).unwrap_or_default());
            } else if labels.move_code != 0 {
                self.soft.push(SoftMove { code: labels.move_code, weight: 1.0 });
                labels.soft_moves = 1;
            }
        }
    }
}

impl<'a> RowsView<'a> {
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    #[inline]
    pub fn positions(&self) -> std::slice::ChunksExact<'a, u8> {
        self.positions.chunks_exact(self.stride)
    }

    /// All positions as one slice.
    #[inline]
    pub fn position_bytes(&self) -> &'a [u8] {
        self.positions
    }

    #[inline]
    pub fn labels(&self) -> &'a [Labels] {
        self.labels
    }

    /// The soft policies of all rows, one after another.
    #[inline]
    pub fn soft(&self) -> &'a [SoftMove] {
        self.soft
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Row<'a>> {
        let mut rest = self.soft;
        self.positions().zip(self.labels).map(move |(position, labels)| {
            let soft = rest.split_off(..usize::from(labels.soft_moves)).unwrap_or_default();
            Row { position, labels, soft }
        })
    }

    /// Splits off the first `rows` rows, or all if there are fewer. This view keeps the rest.
    #[inline]
    pub fn take(&mut self, rows: usize) -> Self {
        let (labels, later_labels) = self.labels.split_at(rows.min(self.len()));
        let (positions, later_positions) = self.positions.split_at(labels.len() * self.stride);
        let (soft, later_soft) = self.soft.split_at(count_soft_moves(labels, self.soft));
        self.labels = later_labels;
        self.positions = later_positions;
        self.soft = later_soft;
        Self { stride: self.stride, positions, labels, soft }
    }

    /// The view in blocks of `rows` rows. The last block may be shorter.
    #[inline]
    pub fn blocks(mut self, rows: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || (!self.is_empty()).then(|| self.take(rows)))
    }
}

impl<'a> Row<'a> {
    /// The moves of the soft policy, and then the row's own move if it has one.
    pub fn moves(&self) -> impl Iterator<Item = u16> + use<'a> {
        let own_move = (self.labels.move_code != 0).then_some(self.labels.move_code);
        self.soft.iter().map(|soft| soft.code).chain(own_move)
    }
}

/// How many entries of `soft` belong to these rows. Most jobs have no soft policy to count.
#[inline]
fn count_soft_moves(labels: &[Labels], soft: &[SoftMove]) -> usize {
    if soft.is_empty() { 0 } else { labels.iter().map(|row| usize::from(row.soft_moves)).sum() }
}
