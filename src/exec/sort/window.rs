//! [`Window`]: the entries of a few ranges of keys, sorted in memory.

use std::ops::Range;

use kifuset_core::Result;

use super::arena::Arena;
use super::entry::Entry;
use super::run::first_key_of;

/// The memory that sorting takes for each entry.
pub(super) const SORT_BYTES_PER_ENTRY: usize = 2 * size_of::<u64>();
/// One pass of the radix sort orders this many bits.
const DIGIT_BITS: u32 = 11;
/// Fewer entries are not worth the radix sort's tables.
const MIN_RADIX_ENTRIES: usize = 256;
/// With more entries, too many of them would share the bits of two passes.
const MAX_TWO_PASS_ENTRIES: usize = 1 << 18;
const PREFETCH_DISTANCE: usize = 12;

pub(super) struct Window {
    pub entries: Arena,
    /// One item for each entry. Its high half is the leading bits in which the window's keys differ,
    /// and its low half is the entry's offset.
    order: Vec<u64>,
    scratch: Vec<u64>,
}

impl Window {
    pub fn new(bytes: usize) -> Result<Self> {
        Ok(Self { entries: Arena::with_capacity(bytes)?, order: Vec::new(), scratch: Vec::new() })
    }

    pub fn clear(&mut self) {
        self.entries.set_len(0);
        self.order.clear();
    }

    /// The number of entries that have been sorted.
    #[inline]
    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// Entry number `place` in sorted order.
    #[inline(always)]
    pub fn entry(&self, place: usize) -> Option<Entry<'_>> {
        if let Some(&later) = self.order.get(place + PREFETCH_DISTANCE) {
            self.entries.prefetch(offset_of(later));
        }
        Entry::first_of(&self.entries.bytes()[offset_of(self.order[place])..])
    }

    pub fn stored_entries(&self) -> impl Iterator<Item = &[u8]> {
        self.order.iter().map(|&item| Entry::stored_at(self.entries.bytes(), offset_of(item)))
    }

    /// Whether the entry after number `place` may have the same key.
    #[inline(always)]
    pub fn may_share_key_with_next(&self, place: usize) -> bool {
        self.order.get(place + 1).is_some_and(|next| (next ^ self.order[place]) >> u32::BITS == 0)
    }

    /// Sorts the entries, whose keys lie in `ranges`.
    pub fn sort(&mut self, ranges: Range<usize>) {
        let first_key = first_key_of(ranges.start);
        let common_bits = first_key_of(ranges.len()).wrapping_sub(1).leading_zeros();
        let bytes = self.entries.bytes();
        self.order.clear();
        for (offset, entry) in Entry::all_in(bytes) {
            let differing_bits = entry.key.wrapping_sub(first_key) << common_bits;
            self.order.push((differing_bits >> u32::BITS << u32::BITS) | offset as u64);
        }

        let mut sorted_bits = 0;
        if self.order.len() >= MIN_RADIX_ENTRIES {
            let passes = if self.order.len() > MAX_TWO_PASS_ENTRIES { 3 } else { 2 };
            self.scratch.resize(self.order.len(), 0);
            for pass in (1..=passes).rev() {
                sort_by_digit(&self.order, u64::BITS - pass * DIGIT_BITS, &mut self.scratch);
                std::mem::swap(&mut self.order, &mut self.scratch);
            }
            sorted_bits = (passes * DIGIT_BITS).min(u32::BITS);
        }
        // The entries that share those bits are sorted by the whole key and tie.
        let key_and_tie = |&item: &u64| {
            Entry::first_of(&bytes[offset_of(item)..]).map(|entry| (entry.key, entry.tie))
        };
        let mask = !(u64::MAX >> sorted_bits);
        for close in self.order.chunk_by_mut(|left, right| (left ^ right) & mask == 0) {
            if close.len() > 1 {
                close.sort_unstable_by_key(key_and_tie);
            }
        }
    }
}

#[inline(always)]
fn offset_of(item: u64) -> usize {
    item as u32 as usize
}

/// A stable counting sort by the digit that starts at bit `shift`.
fn sort_by_digit(items: &[u64], shift: u32, sorted: &mut [u64]) {
    let digit_of = |item: u64| (item >> shift) as usize % (1 << DIGIT_BITS);
    let mut places = [0_u32; 1 << DIGIT_BITS];
    for &item in items {
        places[digit_of(item)] += 1;
    }
    let mut before = 0;
    for place in &mut places {
        before += std::mem::replace(place, before);
    }
    for &item in items {
        let place = &mut places[digit_of(item)];
        sorted[*place as usize] = item;
        *place += 1;
    }
}
