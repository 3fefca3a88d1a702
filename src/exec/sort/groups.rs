//! Finding equal positions in runs that are sorted by symmetric hash.
//!
//! `--dedup`, `--split`, `--exclude` and the leak check of `verify` all use this.

use std::ops::Range;

use kifuset_core::Result;

use super::entry::Entry;
use super::reader::SortedReader;

/// Is told of each group of entries whose positions are equal, or symmetric copies of each other.
pub(crate) trait GroupVisitor {
    /// What the visitor remembers of a group.
    type Group;

    /// The symmetry that turns the position of one payload into that of another, if there is one.
    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8>;

    /// Starts a group with its first entry, which has the lowest tie.
    fn start(&mut self, first: Entry) -> Result<Self::Group>;

    /// Adds a later entry. `symmetry` turns its position into that of the first entry.
    fn add(&mut self, group: &mut Self::Group, entry: Entry, symmetry: u8) -> Result<()>;

    /// Ends a group. `first_payload` is the payload of its first entry.
    fn end(&mut self, _group: Self::Group, _first_payload: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// Each entry's key is the symmetric hash of a position. Positions are compared in full, so
/// different positions that share a hash are never grouped.
pub(crate) fn group_equal_positions<V: GroupVisitor>(
    mut reader: SortedReader,
    visitor: &mut V,
) -> Result<()> {
    let mut hash = 0;
    // The groups of the current hash, each with the place of its first payload in `payloads`.
    // There is nearly always just one.
    let mut groups: Vec<(V::Group, Range<usize>)> = Vec::new();
    let mut payloads = Vec::new();
    loop {
        let next = reader.next_with_hint()?;
        if !groups.is_empty() && next.is_none_or(|(entry, _)| entry.key != hash) {
            while let Some((group, first)) = groups.pop() {
                visitor.end(group, &payloads[first])?;
            }
            payloads.clear();
        }
        let Some((entry, may_repeat)) = next else { return Ok(()) };
        if groups.is_empty() && !may_repeat {
            let group = visitor.start(entry)?;
            visitor.end(group, entry.payload)?;
            continue;
        }
        hash = entry.key;

        let found = groups.iter_mut().find_map(|(group, first)| {
            Some((group, visitor.symmetry_between(entry.payload, &payloads[first.clone()])?))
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
