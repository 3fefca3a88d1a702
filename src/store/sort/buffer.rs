//! Gathering records in memory, and writing them as a sorted run.

use super::{RANGES, Record, Run, range_of};
use crate::error::Result;
use crate::store::{SummedFile, Work, unique};

/// Records are parted by the top of their keys as they come, so that each part is sorted and
/// gathered within the cache, however large the run.
const PART_BITS: u32 = 7;
/// A record's number takes the low bits of its key, so that plain integers are sorted.
const NUMBER_BITS: u32 = 26;
const NUMBER: u64 = (1 << NUMBER_BITS) - 1;

pub(crate) struct RunBuffer {
    parts: Vec<Part>,
    records: usize,
    record_bytes: usize,
}

#[derive(Clone, Default)]
struct Part {
    records: Vec<u8>,
    starts: Vec<u32>,
}

impl Default for RunBuffer {
    fn default() -> Self {
        Self { parts: vec![Part::default(); 1 << PART_BITS], records: 0, record_bytes: 0 }
    }
}

impl Part {
    #[inline]
    fn record(&self, number: usize) -> &[u8] {
        let end = self.starts.get(number + 1).map_or(self.records.len(), |&end| end as usize);
        &self.records[self.starts[number] as usize..end]
    }

    #[inline]
    fn place(&self, number: usize) -> (u64, u64) {
        Record::first_of(self.record(number)).map_or((0, 0), |record| (record.key, record.tie))
    }

    /// The records' numbers, in the low bits and in their order.
    fn sort(&self, order: &mut Vec<u64>) {
        order.clear();
        order.extend(
            (0..self.starts.len()).map(|number| self.place(number).0 & !NUMBER | number as u64),
        );
        order.sort_unstable();
        for close in order.chunk_by_mut(|left, right| (left ^ right) <= NUMBER) {
            close.sort_unstable_by_key(|&entry| self.place((entry & NUMBER) as usize));
        }
    }
}

impl RunBuffer {
    /// Well within what the numbers and the starts can count.
    pub(super) const MAX_BYTES: usize = 1 << 30;

    /// `fill` appends the payload.
    #[inline]
    pub fn push(&mut self, key: u64, tie: u64, fill: impl FnOnce(&mut Vec<u8>)) {
        let part = &mut self.parts[(key >> (64 - PART_BITS)) as usize];
        let start = part.records.len();
        part.starts.push(start as u32);
        Record::write(key, tie, &mut part.records, fill);
        self.records += 1;
        self.record_bytes += part.records.len() - start;
    }

    /// The memory in use.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.record_bytes + 12 * self.records
    }

    pub fn is_empty(&self) -> bool {
        self.records == 0
    }

    /// Leaves the buffer empty, with its memory ready for the next run.
    pub fn spill(&mut self, work: &Work) -> Result<Run> {
        let mut index = vec![[0_u32; 2]; RANGES + 1];
        for part in &self.parts {
            for number in 0..part.starts.len() {
                let sums = &mut index[range_of(part.place(number).0) + 1];
                *sums = [sums[0] + part.record(number).len() as u32, sums[1] + 1];
            }
        }
        for range in 1..=RANGES {
            index[range] = [0, 1].map(|column| index[range][column] + index[range - 1][column]);
        }

        let (name, mut order) = (unique("run"), Vec::new());
        let mut file = SummedFile::create(work.file(&name))?;
        file.reserve(self.record_bytes as u64, 0);
        file.append(|out| {
            out.extend(index.as_flattened().iter().flat_map(|sum| sum.to_le_bytes()))
        })?;
        for part in &mut self.parts {
            part.sort(&mut order);
            for entries in order.chunks(64) {
                let records = entries.iter().map(|entry| part.record((entry & NUMBER) as usize));
                file.append(|out| records.for_each(|record| out.extend_from_slice(record)))?;
            }
            // The next run may crowd into other parts, so none keeps much more than it has used.
            part.records.shrink_to(2 * part.records.len());
            part.starts.shrink_to(2 * part.starts.len());
            part.records.clear();
            part.starts.clear();
        }
        let ((checksum, bytes), records) = (file.finish(false)?, self.records as u64);
        (self.records, self.record_bytes) = (0, 0);
        Ok(Run { name, records, bytes, checksum })
    }
}
