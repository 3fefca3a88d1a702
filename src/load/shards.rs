//! [`ShardList`]: the shards of a list of datasets, with their rows numbered from first to last.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use kifuset_core::{ArrayName, Augment, Error, LabelColumn, Result, Rows, TeacherCodec};
use once_cell::race::OnceBox;

use super::options::LoadOptions;
use super::selection::RowNumbers;
use crate::dataset::{Column, Dataset, RowCheck, RowEncoder, ShardEntry, ShardLayout, ShardReader};

/// A loader checks the headers of this many shards when it is opened, and the others when it reads them.
const SHARDS_CHECKED_AT_ONCE: usize = 128;
/// The row that is this far ahead is loaded into the cache while one is read.
pub(super) const PREFETCH_DISTANCE: usize = 12;
/// To read the rows in a gap of up to this length is cheaper than to start another read.
const MAX_GAP_ROWS: u64 = 512;
/// One read takes about this much at most.
const MAX_READ_BYTES: u64 = 4 << 20;

pub(super) struct ShardList {
    pub datasets: Vec<ListedDataset>,
    pub shards: Vec<Shard>,
    /// The number of each shard's first row, and then the number of all rows.
    starts: Vec<u64>,
    stride: usize,
    /// How a row is checked while its shard's checksums have not been.
    check_without_checksum: RowCheck,
    /// These two are for the teacher files among the datasets.
    pub codec: Option<&'static dyn TeacherCodec>,
    pub ignores_moves: bool,
}

pub(super) struct ListedDataset {
    pub dataset: Dataset,
    pub rows: Range<u64>,
    /// The arrays that its rows are read from.
    pub arrays: Vec<ArrayName>,
}

/// No lock guards a shard, because a process that is forked would wait for that lock for ever.
pub(super) struct Shard {
    /// An index into [`ShardList::datasets`].
    pub dataset: usize,
    pub entry: ShardEntry,
    is_verified: AtomicBool,
    /// For reading single rows.
    mapped: OnceBox<ShardReader>,
    /// For reading blocks.
    layout: OnceBox<ShardLayout>,
    /// For reading single rows of a teacher file.
    pub mapped_file: OnceBox<Column>,
}

/// What the system should read from the disk when a single row is not in its cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadAround {
    Much,
    Nothing,
}

impl ListedDataset {
    /// The bytes that are read for each row, apart from its soft policy.
    pub fn row_bytes(&self) -> u64 {
        match &self.dataset.teacher_file {
            Some(file) => file.format.row_bytes() as u64,
            None => self.dataset.row_bytes_of(&self.arrays),
        }
    }
}

impl Shard {
    pub fn is_verified(&self) -> bool {
        self.is_verified.load(Ordering::Relaxed)
    }

    pub fn set_verified(&self) {
        self.is_verified.store(true, Ordering::Relaxed);
    }
}

impl ShardList {
    pub fn new(
        datasets: Vec<Dataset>,
        options: &LoadOptions,
        encoder: &RowEncoder,
    ) -> Result<Self> {
        // Only a playable position has legal moves.
        let needs_rules =
            [ArrayName::LEGAL, ArrayName::FLAGS].iter().any(|name| encoder.schema.has(name));
        let mut list = Self {
            datasets: Vec::new(),
            shards: Vec::new(),
            starts: vec![0],
            stride: encoder.stride(),
            check_without_checksum: if needs_rules || !options.verify {
                RowCheck::Position
            } else {
                RowCheck::Form
            },
            codec: encoder.game.teacher_codec(),
            ignores_moves: options.ignore_moves,
        };
        for dataset in datasets {
            let first_row = list.rows();
            let has_arrays = dataset.teacher_file.is_none();
            for entry in dataset.shards() {
                if has_arrays
                    && (!options.for_training || list.shards.len() < SHARDS_CHECKED_AT_ONCE)
                {
                    dataset.check_headers(entry)?;
                }
                list.starts.push(list.rows().saturating_add(entry.rows));
                list.shards.push(Shard {
                    dataset: list.datasets.len(),
                    entry: entry.clone(),
                    is_verified: AtomicBool::new(!has_arrays),
                    mapped: OnceBox::new(),
                    layout: OnceBox::new(),
                    mapped_file: OnceBox::new(),
                });
            }
            let mut arrays = dataset.row_arrays(encoder.options.encoding);
            if options.for_training {
                // In a batch, `symmetry` is the one that the loader applies.
                arrays.retain(|array| *array != LabelColumn::Symmetry.array());
            }
            if options.for_training && encoder.options.augment == Some(Augment::None) {
                arrays.retain(|array| *array != LabelColumn::Swappable.array());
            }
            list.datasets.push(ListedDataset { dataset, rows: first_row..list.rows(), arrays });
        }
        Ok(list)
    }

    pub fn rows(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The index of the shard that holds a row, and the row's index in it. The row must exist.
    #[inline]
    pub fn locate(&self, row: u64) -> (usize, u64) {
        let index = self.starts.partition_point(|&start| start <= row) - 1;
        (index, row - self.starts[index])
    }

    /// Adds how many of `numbers` each shard holds to `counts`.
    pub fn count_by_shard(&self, numbers: &RowNumbers, counts: &mut [u64]) {
        match numbers {
            RowNumbers::Range(range) => {
                for (count, bounds) in counts.iter_mut().zip(self.starts.windows(2)) {
                    *count += range.end.min(bounds[1]).saturating_sub(range.start.max(bounds[0]));
                }
            }
            RowNumbers::Listed(numbers) => {
                for &number in numbers {
                    counts[self.locate(number).0] += 1;
                }
            }
        }
    }

    /// The index of the dataset that holds a row.
    pub fn dataset_of(&self, row: u64) -> usize {
        self.datasets.partition_point(|listed| listed.rows.end <= row)
    }

    /// Runs `read` on a shard's dataset. Fails if the dataset has been replaced, whatever `read` gave.
    pub fn with_dataset<T>(
        &self,
        shard: &Shard,
        read: impl FnOnce(&ListedDataset) -> Result<T>,
    ) -> Result<T> {
        let listed = &self.datasets[shard.dataset];
        let result = read(listed);
        // A job removes the old manifest before any old shard. So if that manifest is still there,
        // the files that were just opened are the old ones.
        listed.dataset.require_not_replaced()?;
        result
    }

    /// Fails unless all the rows exist. With `verify`, it checks all arrays of their shards.
    pub fn require_rows(&self, numbers: &[u64], verify: bool) -> Result<()> {
        self.require_unchanged_files()?;
        for &number in numbers {
            let Some(shard) = self.shards.get(self.locate(number).0) else {
                return Err(Error::usage(format!("there is no row {number}")));
            };
            if verify && !shard.is_verified() {
                self.with_dataset(shard, |listed| listed.dataset.verify_shard(&shard.entry))?;
                shard.set_verified();
            }
        }
        Ok(())
    }

    /// Appends rows that may lie anywhere. Each is fetched on its own, from the mapped files.
    pub fn read_scattered(
        &self,
        numbers: &[u64],
        around: ReadAround,
        out: &mut Rows,
    ) -> Result<()> {
        if self.has_only_shards() {
            return self.read_from_shards(numbers, around, out);
        }
        let file_of =
            |number: u64| self.datasets[self.dataset_of(number)].dataset.teacher_file.as_ref();
        for some in
            numbers.chunk_by(|&left, &right| file_of(left).is_some() == file_of(right).is_some())
        {
            if file_of(some[0]).is_some() {
                self.read_from_files(some, around, out)?;
            } else {
                self.read_from_shards(some, around, out)?;
            }
        }
        Ok(())
    }

    fn read_from_shards(&self, numbers: &[u64], around: ReadAround, out: &mut Rows) -> Result<()> {
        let mut places = Vec::with_capacity(numbers.len());
        for &number in numbers {
            let (index, row) = self.locate(number);
            let shard = &self.shards[index];
            let reader = shard.mapped.get_or_try_init(|| self.map(shard, around))?;
            places.push((reader, row as usize, self.check_of(shard)));
        }
        for (at, &(reader, row, check)) in places.iter().enumerate() {
            if let Some(&(later_reader, later_row, _)) = places.get(at + PREFETCH_DISTANCE) {
                later_reader.prefetch(later_row);
            }
            reader.read_row(row, check, out)?;
        }
        Ok(())
    }

    /// Appends rows whose numbers are in ascending order. Rows that lie close together share one read.
    pub fn read_neighbours(&self, numbers: &RowNumbers, rows: &mut Rows) -> Result<()> {
        rows.reserve(numbers.len() as usize);
        let mut start = 0;
        while start < numbers.len() {
            let first = numbers.at(start);
            let (index, first_in_shard) = self.locate(first);
            let shard = &self.shards[index];
            let most_rows = MAX_READ_BYTES.div_ceil(self.datasets[shard.dataset].row_bytes());
            let limit = self.starts[index + 1].min(first + most_rows);
            let is_too_far = |&at: &u64| {
                numbers.at(at) >= limit || numbers.at(at) - numbers.at(at - 1) > MAX_GAP_ROWS
            };
            let end = (start + 1..numbers.len()).find(is_too_far).unwrap_or(numbers.len());
            let length = numbers.at(end - 1) + 1 - first;
            let span = first_in_shard..first_in_shard + length;
            let offsets = (start..end).map(|at| (numbers.at(at) - first) as usize);
            if let Some(file) = &self.datasets[shard.dataset].dataset.teacher_file {
                self.read_span_of_file(shard, file, span, offsets, rows)?;
            } else {
                let part = self.read_part(shard, span)?;
                let check = self.check_of(shard);
                for offset in offsets {
                    part.read_row(offset, check, rows)?;
                }
            }
            start = end;
        }
        Ok(())
    }

    #[inline]
    fn check_of(&self, shard: &Shard) -> RowCheck {
        if shard.is_verified() { RowCheck::Nothing } else { self.check_without_checksum }
    }

    #[cold]
    fn map(&self, shard: &Shard, around: ReadAround) -> Result<Box<ShardReader>> {
        let reader = self.with_dataset(shard, |listed| {
            ShardReader::map(&listed.dataset, &shard.entry, &listed.arrays)
        })?;
        if around == ReadAround::Nothing {
            reader.expect_random_reads();
        }
        Ok(Box::new(reader))
    }

    fn read_part(&self, shard: &Shard, rows: Range<u64>) -> Result<ShardReader> {
        self.with_dataset(shard, |ListedDataset { dataset, arrays, .. }| {
            let find_layout = || ShardLayout::new(dataset, &shard.entry, arrays).map(Box::new);
            shard.layout.get_or_try_init(find_layout)?.read_part(dataset, &shard.entry, rows)
        })
    }
}
