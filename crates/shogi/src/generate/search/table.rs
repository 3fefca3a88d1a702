//! The transposition table of one search.

/// 64 MiB.
const MOST_ENTRIES: u64 = 1 << 22;

/// How a score relates to the true one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Bound {
    #[default]
    Unknown,
    AtMost,
    AtLeast,
    Exact,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub key: u64,
    /// The code of the best move, or 0.
    pub best: u16,
    /// A mate counts its plies from this position.
    pub score: i16,
    pub depth: i8,
    pub bound: Bound,
}

pub(super) struct Table(Vec<Entry>);

impl Table {
    /// The size follows the budget, so a fresh table costs a short search next to nothing.
    pub fn for_nodes(nodes: u64) -> Self {
        let entries = (nodes / 2).clamp(64, MOST_ENTRIES).next_power_of_two();
        Self(vec![Entry::default(); entries as usize])
    }

    #[inline]
    fn index(&self, key: u64) -> usize {
        // The side to move is bit 0.
        ((key >> 32) ^ key) as usize & (self.0.len() - 1)
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<Entry> {
        Some(self.0[self.index(key)])
            .filter(|entry| entry.key == key && entry.bound != Bound::Unknown)
    }

    #[inline]
    pub fn put(&mut self, entry: Entry) {
        let index = self.index(entry.key);
        self.0[index] = entry;
    }
}
