//! [`SplitReader`]: the rows of one split of a dataset, fetched by their numbers.

use std::path::Path;

use kifuset_core::{Augment, Encoding, Error, Result, Rows};
use once_cell::race::OnceBox;

use super::batch::BatchEncoder;
use super::buffer::{BufferPool, NamedArray};
use super::options::LoadOptions;
use super::order::mix;
use crate::config::Extra;
use crate::dataset::{Dataset, RowCheck, RowEncoder, ShardEntry, ShardReader};

/// How many rows are prefetched together. See [`ShardReader::prefetch`].
const PREFETCH_ROWS: usize = 32;

/// One split of a dataset, in one encoding.
pub struct SplitReader {
    dataset: Dataset,
    batches: BatchEncoder,
    /// Each row is given under one of these symmetries.
    symmetries: Vec<u8>,
    /// A shard is opened when it is first read. No lock is held meanwhile, because a process that
    /// is forked then would wait for that lock for ever.
    shards: Vec<(ShardEntry, OnceBox<ShardReader>)>,
    /// The number of each shard's first row, and then the number of all rows.
    starts: Vec<u64>,
}

impl SplitReader {
    /// `options` is JSON. This checks each array's header and length. Checksums wait until a shard
    /// is first read.
    pub fn open(folder: &Path, options: &str) -> Result<Self, Error> {
        let dataset = Dataset::open(folder)?;
        let options = with_defaults_of(&dataset, LoadOptions::parse(options)?)?;
        let mut arrays = options.arrays()?;
        arrays.carry_over(dataset.manifest.arrays.keys(), true);
        let symmetries = arrays.resolve_symmetries(dataset.game())?;
        let encoder = RowEncoder::new(dataset.game(), arrays)?;
        dataset.require_history_for(encoder.options.encoding)?;

        let mut shards = Vec::new();
        let mut starts = vec![0];
        for shard in dataset.shards_of(options.split.as_deref())? {
            dataset.check_headers(shard)?;
            starts.push(starts[shards.len()] + shard.rows);
            shards.push((shard.clone(), OnceBox::new()));
        }
        Ok(Self { dataset, batches: BatchEncoder { encoder, options }, symmetries, shards, starts })
    }

    /// JSON with the manifest, the number of rows, the encoding with its shapes, and warnings.
    pub fn description(&self) -> String {
        let encoder = &self.batches.encoder;
        let description = serde_json::json!({
            "manifest": self.dataset.manifest,
            "rows": self.rows(),
            "shape": encoder.encoder.spec().shape(),
            "policy_size": encoder.encoder.spec().policy_size,
            "encoding": encoder.options.encoding,
            "warnings": Vec::from_iter(self.why_copies_are_redundant()),
        });
        description.to_string()
    }

    fn why_copies_are_redundant(&self) -> Option<String> {
        let game = self.dataset.game();
        let names = |symmetries: &[u8]| -> Vec<&str> {
            symmetries.iter().map(|&symmetry| game.symmetry_name(symmetry)).collect()
        };
        let view = self.batches.encoder.options.view;
        let distinct_in_view = names(&game.symmetries(Augment::All, view).ok()?);
        let applied = names(&self.symmetries);
        // The first symmetry is the identity.
        let mut copies = self.dataset.manifest.symmetries.iter().skip(1).map(String::as_str);
        let why = if copies.clone().any(|copy| !distinct_in_view.contains(&copy)) {
            "rotated copies, which are the same rows in the mover's view, so each row comes twice"
        } else if copies.any(|copy| applied.contains(&copy)) {
            "symmetric copies that augment= makes again, so they are redundant"
        } else {
            return None;
        };
        let folder = self.dataset.folder().display();
        Some(format!("{folder} stores {why}; write the dataset with --augment none"))
    }

    /// Fails if a batch of so many rows does not fit in memory.
    pub fn require_memory(&self, rows: usize) -> Result<(), Error> {
        self.batches.require_memory(rows)
    }

    /// The batch of these rows. `key` is the seed that picks each row's symmetry.
    pub fn gather(&self, rows: &[u64], key: u64) -> Result<Vec<NamedArray>, Error> {
        self.gather_into(rows, key, &BufferPool::default())
    }

    pub(super) fn rows(&self) -> u64 {
        self.starts[self.shards.len()]
    }

    pub(super) fn gather_into(
        &self,
        numbers: &[u64],
        key: u64,
        pool: &BufferPool,
    ) -> Result<Vec<NamedArray>> {
        self.require_memory(numbers.len())?;
        let mut rows = self.read_rows(numbers)?;
        if self.symmetries.len() > 1 {
            let choose =
                |&number| ((mix(key, number) >> 32) as usize % self.symmetries.len()) as u8;
            let choices: Vec<u8> = numbers.iter().map(choose).collect();
            let mut turned = Rows::new(rows.stride());
            self.dataset.game().transform(rows.view(), &self.symmetries, &choices, &mut turned);
            rows = turned;
        }
        Ok(self.batches.arrays(rows.view(), pool))
    }

    fn read_rows(&self, numbers: &[u64]) -> Result<Rows> {
        // Without checksums, each position is checked against the rules.
        let check =
            if self.batches.options.verify { RowCheck::Nothing } else { RowCheck::Position };
        let places: Vec<_> = numbers.iter().map(|&row| self.locate(row)).collect::<Result<_>>()?;
        let mut rows = Rows::new(self.batches.encoder.stride());
        rows.reserve(numbers.len());
        for group in places.chunks(PREFETCH_ROWS) {
            std::hint::black_box(
                group.iter().fold(0, |bytes, (shard, row)| bytes ^ shard.prefetch(*row)),
            );
            for &(shard, row) in group {
                shard.read_row(row, check, &mut rows)?;
            }
        }
        Ok(rows)
    }

    /// The shard that holds a row, and the row's index in it.
    #[inline]
    fn locate(&self, row: u64) -> Result<(&ShardReader, usize)> {
        let index = self.starts.partition_point(|&start| start <= row) - 1;
        let Some((entry, shard)) = self.shards.get(index) else {
            return Err(Error::usage(format!("there is no row {row}")));
        };
        let shard = shard.get_or_try_init(|| self.open_shard(entry))?;
        Ok((shard, (row - self.starts[index]) as usize))
    }

    #[cold]
    fn open_shard(&self, entry: &ShardEntry) -> Result<Box<ShardReader>> {
        let shard = ShardReader::open(&self.dataset, entry, self.batches.options.verify);
        // A job removes the old manifest before any old shard. So if that manifest is still there,
        // the files that were just opened are the old ones.
        self.dataset.require_not_replaced()?;
        shard.map(Box::new)
    }
}

/// Fills in the encoding, the view and the extra arrays from the dataset.
fn with_defaults_of(dataset: &Dataset, mut options: LoadOptions) -> Result<LoadOptions> {
    let stored = &dataset.encoder.options;
    let encoding = *options.encoding.get_or_insert(stored.encoding);
    if encoding == stored.encoding {
        options.view.get_or_insert(stored.view);
    } else if encoding == Encoding::Minimal {
        return Err(Error::usage(
            "the minimal encoding cannot show this dataset's hands and promotions",
        ));
    }
    let extra = options.extra.get_or_insert_with(|| stored.extra.iter().copied().collect());
    // A soft policy cannot be made from a position. `carry_over` adds it if the dataset has one.
    extra.retain(|&extra| extra != Extra::Soft);
    Ok(options)
}
