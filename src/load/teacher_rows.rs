//! The part of [`ShardList`] that fetches rows from files of PSV and HCPE, and decodes them.

use std::ops::Range;

use kifuset_core::{Error, FactFinder, Result, Rows, RowsOut, TeacherCodec, prefetch};

use super::shards::{PREFETCH_DISTANCE, ReadAround, Shard, ShardList};
use crate::dataset::{Column, Dataset, TeacherFile};

const ROWS_DECODED_AT_ONCE: usize = 8;

impl ShardList {
    /// Whether none of the datasets is a teacher file.
    pub fn has_only_shards(&self) -> bool {
        self.datasets.iter().all(|listed| listed.dataset.teacher_file.is_none())
    }

    /// Fails if a teacher file has changed. A mapped file that was cut short must not be read.
    pub fn require_unchanged_files(&self) -> Result<()> {
        let datasets = self.datasets.iter().map(|listed| &listed.dataset);
        datasets
            .filter(|dataset| dataset.teacher_file.is_some())
            .try_for_each(Dataset::require_not_replaced)
    }

    /// All these rows are in teacher files.
    pub(super) fn read_from_files(
        &self,
        numbers: &[u64],
        around: ReadAround,
        out: &mut Rows,
    ) -> Result<()> {
        let mut places = Vec::with_capacity(numbers.len());
        for &number in numbers {
            let (index, row) = self.locate(number);
            let shard = &self.shards[index];
            let Some(file) = &self.datasets[shard.dataset].dataset.teacher_file else { continue };
            let mapped =
                shard.mapped_file.get_or_try_init(|| self.map_file(shard, file, around))?;
            let length = file.format.row_bytes();
            places.push((file, row, &mapped[row as usize * length..][..length]));
        }
        let mut waiting = TeacherRows::new(self.codec, self.ignores_moves);
        let mut later = places.iter().map(|(_, _, bytes)| bytes);
        let mut start_loading = |rows: usize| {
            for bytes in later.by_ref().take(rows) {
                prefetch(&bytes[0]);
                prefetch(&bytes[bytes.len() - 1]);
            }
        };
        start_loading(PREFETCH_DISTANCE);
        // The next rows arrive from memory while these are decoded.
        for some in places.chunks(ROWS_DECODED_AT_ONCE) {
            start_loading(some.len());
            for &(file, row, bytes) in some {
                waiting.add(file, row, bytes, out)?;
            }
            waiting.decode(out)?;
        }
        Ok(())
    }

    /// Reads the rows of `span` at once, and appends those at these `offsets` from its start.
    pub(super) fn read_span_of_file(
        &self,
        shard: &Shard,
        file: &TeacherFile,
        span: Range<u64>,
        offsets: impl Iterator<Item = usize>,
        out: &mut Rows,
    ) -> Result<()> {
        let bytes = self.with_dataset(shard, |_| file.read(span.clone()))?;
        let length = file.format.row_bytes();
        let mut waiting = TeacherRows::new(self.codec, self.ignores_moves);
        for offset in offsets {
            waiting.add(
                file,
                span.start + offset as u64,
                &bytes[offset * length..][..length],
                out,
            )?;
        }
        waiting.decode(out)
    }

    #[cold]
    fn map_file(
        &self,
        shard: &Shard,
        file: &TeacherFile,
        around: ReadAround,
    ) -> Result<Box<Column>> {
        let mapped = self.with_dataset(shard, |_| file.map())?;
        if around == ReadAround::Nothing {
            mapped.expect_random_reads();
        }
        Ok(Box::new(mapped))
    }
}

/// Rows that wait to be decoded together. A file has no checksum, so each row
/// is checked against the rules as it is decoded.
struct TeacherRows<'a> {
    codec: Option<&'static dyn TeacherCodec>,
    ignores_moves: bool,
    /// All these rows have one format.
    bytes: Vec<u8>,
    /// The file and the number of each row.
    places: Vec<(&'a TeacherFile, u64)>,
}

impl<'a> TeacherRows<'a> {
    fn new(codec: Option<&'static dyn TeacherCodec>, ignores_moves: bool) -> Self {
        Self { codec, ignores_moves, bytes: Vec::new(), places: Vec::new() }
    }

    /// Adds row number `row` of `file`. The rows that wait go to `out` if they have another format.
    #[inline]
    fn add(&mut self, file: &'a TeacherFile, row: u64, bytes: &[u8], out: &mut Rows) -> Result<()> {
        if self.places.last().is_some_and(|(last, _)| last.format != file.format) {
            self.decode(out)?;
        }
        self.bytes.extend_from_slice(bytes);
        self.places.push((file, row));
        Ok(())
    }

    /// Appends the rows that wait to `out`, with the labels that a dataset of them would have.
    fn decode(&mut self, out: &mut Rows) -> Result<()> {
        let Some((first, _)) = self.places.first() else { return Ok(()) };
        let codec = self.codec.ok_or_else(|| Error::usage("teacher files hold only shogi"))?;
        let start = out.len();
        let mut finder = self.ignores_moves.then(|| FactFinder::new(true, false));
        let read = codec.read(first.format, &self.bytes, RowsOut::Packed(out), finder.as_mut());
        if let Err((index, error)) = read {
            let (file, row) = self.places[index];
            return Err(file.damaged(row, &error));
        }
        out.labels_mut()[start..].iter_mut().for_each(|labels| labels.round_mate_score());
        self.bytes.clear();
        self.places.clear();
        Ok(())
    }
}
