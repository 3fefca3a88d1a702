//! The transposition table of one search.

/// This many entries take 64 MiB.
const MAX_ENTRIES: u64 = 1 << 22;

/// How the true score relates to a stored score.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Bound {
    /// The entry is empty.
    #[default]
    Unknown,
    AtMost,
    AtLeast,
    Exact,
}

/// The stored result of searching one position.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub key: u64,
    /// The code of the best move, or 0.
    pub best: u16,
    /// The score. A mate score counts its plies from this position, not from the root.
    pub score: i16,
    pub depth: i8,
    pub bound: Bound,
}

/// A hash table in which a new entry always replaces the old one.
pub(super) struct TranspositionTable(Vec<Entry>);

impl TranspositionTable {
    /// Makes a table for a search of about `nodes` nodes. A short search gets a small table, so
    /// that it spends almost no time on clearing it.
    pub fn for_nodes(nodes: u64) -> Self {
        let entries = (nodes / 2).clamp(64, MAX_ENTRIES).next_power_of_two();
        Self(vec![Entry::default(); entries as usize])
    }

    #[inline]
    fn index(&self, key: u64) -> usize {
        // The low half of the key must be mixed in, because bit 0 is the side to move.
        ((key >> 32) ^ key) as usize & (self.0.len() - 1)
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<Entry> {
        let entry = self.0[self.index(key)];
        if entry.key == key && entry.bound != Bound::Unknown { Some(entry) } else { None }
    }

    #[inline]
    pub fn put(&mut self, entry: Entry) {
        let index = self.index(entry.key);
        self.0[index] = entry;
    }
}
