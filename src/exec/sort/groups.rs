//! Finding equal positions in runs that are sorted by symmetric hash.
//!
//! `--dedup`, `--split`, `--exclude` and the leak check of `verify` all use this.

use std::ops::Range;

use kifuset_core::{Game, Result};

use super::entry::Entry;
use super::merge::Merge;

/// Is told of each group of entries whose positions are equal, or symmetric copies of each other.
pub(crate) trait GroupVisitor {
    /// What the visitor remembers of a group.
    type Group;

    /// Starts a group with its first entry, which has the lowest tie.
    fn start(&mut self, first: Entry) -> Result<Self::Group>;

    /// Adds a later entry. `symmetry` turns its position into that of the first entry.
    fn add(&mut self, group: &mut Self::Group, entry: Entry, symmetry: u8) -> Result<()>;

    /// Ends a group. `first_payload` is the payload of its first entry.
    fn end(&mut self, _group: Self::Group, _first_payload: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// Each entry's key is the symmetric hash of a position, and its payload starts with that position.
/// Positions are compared in full, so different positions that share a hash are never grouped.
pub(crate) fn group_equal_positions<V: GroupVisitor>(
    mut merge: Merge,
    game: &dyn Game,
    visitor: &mut V,
) -> Result<()> {
    let position_bytes = game.spec().position_bytes;
    let mut hash = 0;
    // The groups of the current hash, each with the place of its first payload in `payloads`.
    // There is nearly always just one.
    let mut groups: Vec<(V::Group, Range<usize>)> = Vec::new();
    let mut payloads = Vec::new();
    loop {
        let entry = merge.next()?;
        if entry.is_none_or(|entry| entry.key != hash) {
            while let Some((group, first)) = groups.pop() {
                visitor.end(group, &payloads[first])?;
            }
            payloads.clear();
        }
        let Some(entry) = entry else { return Ok(()) };
        hash = entry.key;

        let found = groups.iter_mut().find_map(|(group, first)| {
            let first_position = &payloads[first.start..][..position_bytes];
            Some((group, game.symmetry_between(&entry.payload[..position_bytes], first_position)?))
        });
        if let Some((group, symmetry)) = found {
            visitor.add(group, entry, symmetry)?;
        } else {
            let start = payloads.len();
            payloads.extend_from_slice(entry.payload);
            groups.push((visitor.start(entry)?, start..payloads.len()));
        }
    }
}
