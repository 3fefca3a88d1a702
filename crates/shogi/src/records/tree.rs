//! Putting variations in their place as KIF lists them: one after another, by move number alone.

use std::ops::Range;

use super::header::Header;
use super::record::{Branch, Line, MAX_DEPTH, MAX_VARIATIONS, Record, Variation};
use super::replayer::Replayer;
use crate::rules::{Position, Variant};
use kifuset_core::{MAX_MOVES, ParseError, RejectKind};

pub(super) struct Tree<'a, V: Variant> {
    start: Position<V>,
    main: Option<Line<'a, V>>,
    variations: Vec<Variation<'a, V>>,
    /// Where the line that is being read began, unless it is the main line.
    open: Option<Branch<V>>,
    /// For each ply, the branch off the latest line that has a move there.
    latest: Vec<Branch<V>>,
}

impl<'a, V: Variant> Tree<'a, V> {
    pub fn new(start: Position<V>) -> Self {
        Self { start, main: None, variations: Vec::new(), open: None, latest: Vec::new() }
    }

    pub fn is_in_variation(&self) -> bool {
        self.open.is_some()
    }

    /// Closes the line in `replayer`, and starts it on one that replaces the move after `ply` moves.
    pub fn branch(
        &mut self,
        replayer: &mut Replayer<'a, V>,
        ply: usize,
        span: Range<usize>,
    ) -> Result<(), ParseError> {
        let line = std::mem::replace(replayer, Replayer::new(self.start.clone(), Vec::new(), 0))
            .finish()?;
        self.note_branches(&line);
        self.close(line);
        let branch = self.latest.get(ply).filter(|_| ply < MAX_MOVES);
        let branch = branch.ok_or_else(|| {
            ParseError::syntax(span.clone(), "no line has the move that this variation replaces")
        })?;
        check_size(branch, self.variations.len(), span)?;
        *replayer = Replayer::at(branch);
        self.open = Some(branch.clone());
        Ok(())
    }

    fn note_branches(&mut self, line: &Line<V>) {
        let own = self.open.as_ref().map(|_| self.variations.len());
        let mut branch = self.open.clone().unwrap_or_else(|| Branch::root(self.start.clone()));
        let depth = self.open.as_ref().map_or(1, |open| open.depth + 1);
        // An alternative to a variation's first move is its sibling, so the first entry is kept.
        for step in 0..=line.moves.len() {
            let is_replaceable = step < line.moves.len() || line.ending.is_some();
            match self.latest.get_mut(branch.ply) {
                Some(entry) if is_replaceable => *entry = branch.clone(),
                Some(_) => {}
                None => self.latest.push(branch.clone()),
            }
            if let Some(played) = line.moves.get(step) {
                let previous = Some(played.mv.to());
                branch = Branch {
                    parent: own,
                    depth,
                    ply: branch.ply + 1,
                    position: branch.position.after(played.mv),
                    previous,
                };
            }
        }
    }

    fn close(&mut self, line: Line<'a, V>) {
        match self.open.take() {
            Some(branch) => self.variations.push(Variation { branch, line }),
            None => self.main = Some(line),
        }
    }

    pub fn finish(
        mut self,
        header: Header<'a>,
        replayer: Replayer<'a, V>,
    ) -> Result<Record<'a, V>, ParseError> {
        self.close(replayer.finish()?);
        let main = self.main.unwrap_or_default();
        Ok(Record { variations: self.variations, ..Record::new(header, self.start, main) })
    }
}

pub(super) fn check_size<V: Variant>(
    branch: &Branch<V>,
    variations: usize,
    span: Range<usize>,
) -> Result<(), ParseError> {
    if variations < MAX_VARIATIONS && branch.depth <= MAX_DEPTH {
        return Ok(());
    }
    Err(ParseError::new(
        RejectKind::TooLarge,
        span,
        format!("a record may have {MAX_VARIATIONS} variations at most, {MAX_DEPTH} deep"),
    ))
}
