//! Gathering records in memory, and writing them as a sorted run.

use super::{RANGES, Record, Run, range_of};
use crate::error::Result;
use crate::store::{SummedFile, Work, unique};

/// A record's number takes the low bits of its key, so that plain integers are sorted.
const NUMBER_BITS: u32 = 26;
const NUMBER: u64 = (1 << NUMBER_BITS) - 1;

#[derive(Default)]
pub(crate) struct RunBuffer {
    records: Vec<u8>,
    starts: Vec<u32>,
    order: Vec<u64>,
}

impl RunBuffer {
    /// Well within what the numbers and the starts can count.
    pub(super) const MAX_BYTES: usize = 1 << 30;

    /// `fill` appends the payload.
    #[inline]
    pub fn push(&mut self, key: u64, tie: u64, fill: impl FnOnce(&mut Vec<u8>)) {
        self.order.push(key & !NUMBER | self.starts.len() as u64);
        self.starts.push(self.records.len() as u32);
        Record::write(key, tie, &mut self.records, fill);
    }

    /// The memory in use.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.records.len() + 12 * self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// Leaves the buffer empty, with its memory ready for the next run.
    pub fn spill(&mut self, work: &Work) -> Result<Run> {
        let records = self.starts.len() as u64;
        self.starts.push(self.records.len() as u32);
        let bytes_of = |entry: u64| {
            let number = (entry & NUMBER) as usize;
            &self.records[self.starts[number] as usize..self.starts[number + 1] as usize]
        };
        let mut index = vec![[0_u32; 2]; RANGES + 1];
        for &entry in &self.order {
            let sums = &mut index[range_of(entry) + 1];
            *sums = [sums[0] + bytes_of(entry).len() as u32, sums[1] + 1];
        }
        for range in 1..=RANGES {
            index[range] = [0, 1].map(|column| index[range][column] + index[range - 1][column]);
        }
        self.order.sort_unstable();
        for close in self.order.chunk_by_mut(|left, right| (left ^ right) <= NUMBER) {
            close.sort_unstable_by_key(|&entry| {
                Record::first_of(bytes_of(entry)).map(|record| (record.key, record.tie))
            });
        }

        let name = unique("run");
        let mut file = SummedFile::create(work.file(&name))?;
        file.reserve(self.records.len() as u64);
        file.append(|out| {
            out.extend(index.as_flattened().iter().flat_map(|sum| sum.to_le_bytes()))
        })?;
        for entries in self.order.chunks(32) {
            // Touching the records first lets their cache misses overlap.
            let ends = |bytes: &[u8]| bytes[0] ^ bytes[bytes.len() - 1];
            std::hint::black_box(entries.iter().fold(0, |all, &entry| all ^ ends(bytes_of(entry))));
            file.append(|out| {
                entries.iter().for_each(|&entry| out.extend_from_slice(bytes_of(entry)))
            })?;
        }
        let (checksum, bytes) = file.finish(false)?;
        self.records.clear();
        self.starts.clear();
        self.order.clear();
        Ok(Run { name, records, bytes, checksum })
    }
}
