//! The limits on variations, and finding the parent of a variation in KIF.

use std::ops::Range;

use kifuset_core::{MAX_MOVES, ParseError, RejectKind};

use super::header::Header;
use super::line_builder::LineBuilder;
use super::record::{Branch, Line, ShogiRecord, Variation};
use crate::rules::{Position, Variant};

const MAX_VARIATIONS: usize = 50_000;
/// How deeply variations may be nested. Readers and writers recurse once for each level.
pub(super) const MAX_VARIATION_DEPTH: usize = 200;

/// Checks that a record which has `count` variations may get another one at `branch`.
pub(super) fn check_variation_limits<V: Variant>(
    branch: &Branch<V>,
    count: usize,
    span: Range<usize>,
) -> Result<(), ParseError> {
    if count < MAX_VARIATIONS && branch.depth <= MAX_VARIATION_DEPTH {
        return Ok(());
    }
    let why = format!(
        "a record may have {MAX_VARIATIONS} variations at most, {MAX_VARIATION_DEPTH} deep"
    );
    Err(ParseError::new(RejectKind::TooLarge, span, why))
}

/// Collects the lines of a record that lists them one after another, as KIF does.
///
/// Such a variation gives only the number of its first move. It branches from the latest line that
/// has a move with that number.
pub(super) struct VariationTree<'a, V: Variant> {
    start: Position<V>,
    main: Option<Line<'a, V>>,
    variations: Vec<Variation<'a, V>>,
    /// The branch of the line that is being read. `None` while that is the main line.
    current_branch: Option<Branch<V>>,
    /// For each ply, the branch that a variation would get if it started there.
    branch_at_ply: Vec<Branch<V>>,
}

impl<'a, V: Variant> VariationTree<'a, V> {
    pub fn new(start: Position<V>) -> Self {
        Self {
            start,
            main: None,
            variations: Vec::new(),
            current_branch: None,
            branch_at_ply: Vec::new(),
        }
    }

    pub fn is_in_variation(&self) -> bool {
        self.current_branch.is_some()
    }

    /// Finishes the line in `builder`, and resets `builder` for a variation after `ply` moves.
    pub fn start_variation(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
        ply: usize,
        span: Range<usize>,
    ) -> Result<(), ParseError> {
        let placeholder = LineBuilder::new(self.start.clone(), Vec::new(), 0);
        let line = std::mem::replace(builder, placeholder).finish()?;
        self.update_branches(&line);
        self.store(line);

        if ply >= self.branch_at_ply.len() || ply >= MAX_MOVES {
            let why = "no line has the move that this variation replaces";
            return Err(ParseError::syntax(span, why));
        }
        let branch = &self.branch_at_ply[ply];
        check_variation_limits(branch, self.variations.len(), span)?;
        *builder = LineBuilder::at_branch(branch);
        self.current_branch = Some(branch.clone());
        Ok(())
    }

    /// Makes later variations branch from `line`, the current line, wherever it has a move.
    fn update_branches(&mut self, line: &Line<V>) {
        let line_index = if self.is_in_variation() { Some(self.variations.len()) } else { None };
        let child_depth = self.current_branch.as_ref().map_or(1, |current| current.depth + 1);
        // An alternative to the line's first move is the line's sibling, so it gets the same
        // branch.
        let mut branch =
            self.current_branch.clone().unwrap_or_else(|| Branch::root(self.start.clone()));
        for played in &line.moves {
            let next_branch = Branch {
                parent: line_index,
                depth: child_depth,
                ply: branch.ply + 1,
                position: branch.position.after(played.mv),
                last_destination: Some(played.mv.to()),
            };
            self.set_branch(branch);
            branch = next_branch;
        }
        // A variation can replace the line's ending, or go on from a ply that no other line
        // reaches.
        if line.ending.is_some() || branch.ply >= self.branch_at_ply.len() {
            self.set_branch(branch);
        }
    }

    fn set_branch(&mut self, branch: Branch<V>) {
        match self.branch_at_ply.get_mut(branch.ply) {
            Some(entry) => *entry = branch,
            None => self.branch_at_ply.push(branch),
        }
    }

    /// Stores the current line, which has been read to its end.
    fn store(&mut self, line: Line<'a, V>) {
        match self.current_branch.take() {
            Some(branch) => self.variations.push(Variation { branch, line }),
            None => self.main = Some(line),
        }
    }

    /// Finishes the last line, and makes the record.
    pub fn finish(
        mut self,
        header: Header<'a>,
        builder: LineBuilder<'a, V>,
    ) -> Result<ShogiRecord<'a, V>, ParseError> {
        self.store(builder.finish()?);
        let main = self.main.unwrap_or_default();
        let record = ShogiRecord::new(header, self.start, main);
        Ok(ShogiRecord { variations: self.variations, ..record })
    }
}
